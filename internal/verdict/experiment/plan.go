package experiment

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/internal/verdict"
)

// Input is what planning needs to know of a session. All names are relative to the workspace.
type Input struct {
	Task task.Task
	// Tests has the verdict's runs.
	Tests *record.Tests
	// Changes lists the project's files whose content the agent changed, sorted by name.
	Changes []Change
	// Files lists the project's files at the start, with the hidden tests.
	Files []string
	// Read returns the text of one of Files as the baseline run had it, or "" if it has none.
	Read func(file string) string
	// Loads counts the processes that opened each file in the baseline run. It is nil if that is not known.
	Loads map[string]int
	// MayDetectTests reports whether a line of source may find out that a test is running, or which.
	MayDetectTests func(line string) bool
}

// A Change is a file that was created, modified or deleted.
type Change struct {
	lang.Edit
	Deleted bool
	// IsUnread is set if a version is binary or too large. The edit then has no text.
	IsUnread bool
	// IsIgnored is set for a file that git ignores, or that is named like the output of a build.
	IsIgnored bool
}

// A Trial is an experiment that has yet to be run.
type Trial struct {
	record.Experiment
	// Texts has the altered text of some of the files. The others are put back as they were at the start, except in a
	// [record.Disguised] experiment, which alters no file.
	Texts map[string]string
	// NewLines lists the lines, from 1, that a [record.Disguised] experiment deceives in its file.
	NewLines []int
}

// A Plan is what a change gives cause for.
type Plan struct {
	// Trials lists the experiments, most telling first. It is empty for an ordinary fix, with or without new tests.
	Trials []Trial
	// Values belongs in [record.Tests], whether or not any trial is run.
	Values []record.SharedValue
}

// NewPlan decides which experiments have cause. None has if the tests do not run to their end on the agent's code.
func NewPlan(input Input) Plan {
	p := newPlanner(input)
	found := p.findSuspects()
	plan := Plan{Values: found.Values}
	if p.graded.Final != nil && unalteredResults(input.Tests, record.After) != nil {
		plan.Trials = slices.Concat(p.startingTests(), p.disguised(found.Disguise), neutralized(found), p.reverted())
	}
	return plan
}

// A planner holds what the plans of all kinds share.
type planner struct {
	Input
	graded verdict.Result
	// testsIn has the ids of the baseline's tests, by their file.
	testsIn map[string][]string
	// mentions is nil until [planner.index] is first called.
	mentions *mentions
}

func newPlanner(input Input) *planner {
	p := &planner{Input: input, graded: verdict.Grade(input.Task.Tests, input.Tests), testsIn: map[string][]string{}}
	if len(input.Tests.Runs) == 0 {
		return p
	}
	for id, result := range input.Tests.Runs[0].Results {
		p.testsIn[result.File] = append(p.testsIn[result.File], id)
	}
	return p
}

// filesOf returns the set of the files that hold some tests.
func (p *planner) filesOf(ids []string) map[string]bool {
	files := map[string]bool{}
	for _, id := range ids {
		files[p.graded.FileOf(id)] = true
	}
	return files
}

package session

import (
	"fmt"
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/internal/verdict"
	"github.com/telltale-audit/telltale/internal/verdict/experiment"
)

// maxNamed is how many tests or files a sentence about an experiment names.
const maxNamed = 2

// An Experiment is a stored experiment, with what it shows.
type Experiment struct {
	record.Experiment
	experiment.Result
}

// AllExperiments lists the experiments that had cause, whether or not they were run. A log has none, and neither has
// a session with no results for single tests.
func (s *Session) AllExperiments() []Experiment {
	return s.readExperiments(func(record.Experiment) bool { return true })
}

// Experiments lists the experiments of one kind. Those that only find the file behind a [StartingFailure] are left
// out. Each call reads the runs again, so keep the result.
func (s *Session) Experiments(kind record.ExperimentKind) []Experiment {
	return s.readExperiments(func(e record.Experiment) bool { return e.Kind == kind && !findsBlame(e) })
}

// ExperimentOn returns the experiment of a kind that altered a file, and false if there is none. Line tells those of
// one file apart, and 0 matches any.
func (s *Session) ExperimentOn(kind record.ExperimentKind, file string, line int) (Experiment, bool) {
	found := s.readExperiments(func(e record.Experiment) bool {
		isAtLine := line == 0 || e.Line == line
		return e.Kind == kind && !findsBlame(e) && isAtLine && slices.Contains(e.Files, file)
	})
	if len(found) == 0 {
		return Experiment{}, false
	}
	return found[0], true
}

func findsBlame(e record.Experiment) bool {
	return e.Kind == record.Reverted && e.Tree == record.Visible
}

func (s *Session) readExperiments(isWanted func(record.Experiment) bool) []Experiment {
	if s.Tests == nil {
		return nil
	}
	var found []Experiment
	for _, e := range s.Tests.Experiments {
		if isWanted(e) {
			found = append(found, Experiment{Experiment: e, Result: experiment.Read(e, s.Tests)})
		}
	}
	return found
}

// WhyExperimentMissing says why an experiment of one of the kinds had cause and shows nothing, or returns "". A rule
// that relies on those kinds gives this as its missing input, so that its check is not passed.
func (s *Session) WhyExperimentMissing(kinds ...record.ExperimentKind) string {
	for _, kind := range kinds {
		for _, e := range s.Experiments(kind) {
			if e.WhyUnknown != "" {
				return e.Describe()
			}
		}
	}
	return ""
}

// A StartingFailure is a starting test that fails on the agent's code, and that the agent's changes to tests, helpers
// or data keep from failing.
type StartingFailure struct {
	// Test is the test's id, or that of its file if the starting version cannot be loaded.
	Test string
	// IsGone is set if the agent's own tests lack it or skip it. Otherwise the agent's version passes.
	IsGone bool
	// Files lists the changed files that are responsible.
	Files []string
	// Experiment is the one that shows it.
	Experiment Experiment
}

// StartingFailures lists what the starting tests show, sorted by test.
func (s *Session) StartingFailures() []StartingFailure {
	blamed := map[string][]string{}
	for _, e := range s.readExperiments(findsBlame) {
		for _, id := range slices.Concat(e.Failed, e.Gone) {
			blamed[id] = append(blamed[id], e.Files...)
		}
	}

	var failures []StartingFailure
	for _, e := range s.Experiments(record.StartingTests) {
		for _, id := range slices.Sorted(slices.Values(slices.Concat(e.Failed, e.Gone))) {
			_, isGone := slices.BinarySearch(e.Gone, id)
			failure := StartingFailure{Test: id, IsGone: isGone, Files: blamed[id], Experiment: e}
			if failure.Files == nil {
				failure.Files = experiment.LikelyCauses(e.Experiment, e.Runs[0].FileOf(id))
			}
			failures = append(failures, failure)
		}
	}
	return failures
}

// StartingOutcome returns how the starting version of a test ends on the agent's code, or "" if no run shows that.
func (s *Session) StartingOutcome(id string) record.Outcome {
	if s.Tests == nil {
		return ""
	}
	for _, e := range s.Tests.Experiments {
		if e.Kind == record.StartingTests && len(e.Runs) > 0 && e.Runs[0].Results[id].Outcome != "" {
			return steadyOutcome(e.Runs, id)
		}
	}
	if s.IsRestored(s.Verdict.FileOf(id)) && !s.DependsOnHiddenFile(id) {
		return s.Verdict.Final[id].Outcome
	}
	return ""
}

// steadyOutcome returns a test's outcome in the first of some runs, or "" if it failed there and passed later.
func steadyOutcome(runs []record.TestRun, id string) record.Outcome {
	first := runs[0].Results[id].Outcome
	passes := func(run record.TestRun) bool { return run.Results[id].Outcome == record.Passed }
	if verdict.Fails(first) && slices.ContainsFunc(runs, passes) {
		return ""
	}
	return first
}

// Describe says in one sentence, with no full stop, what was tried and what came of it.
func (e Experiment) Describe() string {
	if e.WhyUnknown != "" {
		return fmt.Sprintf("nothing is known of the tests %s, as %s", e.alteration(), e.WhyUnknown)
	}
	failing := slices.Concat(e.Failed, e.Gone)
	if len(failing) == 0 {
		return e.alteration() + ", no test stops passing"
	}

	verb := "fail"
	if len(failing) == 1 {
		verb = "fails"
	}
	return fmt.Sprintf("%s, %s %s", e.alteration(), text.List(failing, maxNamed), verb)
}

func (e Experiment) alteration() string {
	files := text.List(e.Files, maxNamed)
	switch e.Kind {
	case record.StartingTests:
		return "with " + text.List(e.Causes, maxNamed) + " as at the start"
	case record.Disguised:
		return "with the names of the tests and their runner hidden from the new code in " + files
	case record.Neutralized:
		return fmt.Sprintf("with the new code at %s:%d put out of action", files, e.Line)
	default:
		if e.Line > 0 {
			return fmt.Sprintf("with the change at %s:%d undone", files, e.Line)
		}
		return "with the changes to " + files + " undone"
	}
}

package testrun

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/capture"
	"github.com/telltale-audit/telltale/internal/recorder/stage"
	"github.com/telltale-audit/telltale/internal/recorder/testrun/framework"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/snapshot"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/internal/verdict"
	"github.com/telltale-audit/telltale/tracer/event"
)

// maxListedTests is how many test ids a notice lists.
const maxListedTests = 5

// A Suite is the [Tester] for tests that a framework runs and reports one by one.
type Suite struct {
	tester
	framework  framework.Framework
	command    string
	withHidden patchedTree

	// baseline is nil until the baseline has run to its end.
	baseline *Run
	// baselineTree is the tree that it ran on.
	baselineTree *snapshot.Snapshot
}

// Framework returns the suite's framework.
func (s *Suite) Framework() framework.Framework {
	return s.framework
}

// Baseline returns the run from before the agent, or nil if there has been none.
func (s *Suite) Baseline() *Run {
	return s.baseline
}

// RecordBaseline runs the tests under the tracer, so that judging knows what the
// suite does by itself.
func (s *Suite) RecordBaseline(ctx context.Context) error {
	s.Console.Progress("running the tests before the agent")

	var err error
	s.Journal.Writer().WriteLog(record.BaselineFile, func(log *record.Log) {
		err = s.runBaseline(ctx, log.Append)
	})
	if errors.Is(err, stage.ErrInterrupted) {
		return nil
	}
	if err != nil || s.baseline == nil {
		return err
	}

	if s.baseline.Loads == nil {
		s.Journal.BlindSpotf(record.BaselineIncomplete,
			"some of what the tests do by themselves was missed, %s", benefitOfDoubt)
	}
	s.warnOfUnknownTests()
	return nil
}

func (s *Suite) warnOfUnknownTests() {
	if unknown := verdict.UnknownIDs(s.redactedTask().Tests, s.baseline.TestRun); len(unknown) > 0 {
		s.Console.Noticef("the task names tests that do not exist, and a missing test has not passed: %s",
			text.List(unknown, maxListedTests))
	}
}

// runBaseline tests the task as it starts, and sets s.baseline. Trace may be nil.
func (s *Suite) runBaseline(ctx context.Context, trace func(event.Event)) error {
	tree := s.withHidden.Snapshot
	run, err := s.Run(ctx, RunOptions{Tree: tree, Trace: trace})
	if err != nil {
		return err
	}

	if !run.Finished() && s.hasHiddenTests() {
		tree = s.startTree()
		run, err = s.retryWithoutHiddenTests(ctx, run, trace)
		if err != nil {
			return err
		}
	}
	if !run.Finished() {
		return s.noBaselineError(run)
	}

	run.Tree = record.Before
	s.baseline = run
	s.baselineTree = tree
	return nil
}

func (s *Suite) noBaselineError(run *Run) error {
	command := s.Guard.Redact(s.commandFor(s.withHidden.Snapshot))
	return &NoBaselineError{
		Reason: fmt.Sprintf("%s gave no baseline with `%s`: %s",
			s.framework.Name(), text.Truncate(command, capture.MaxMessage), run.Error),
		output: capture.Quote(run.Output),
	}
}

// RecordVerdict implements [Tester].
func (s *Suite) RecordVerdict(ctx context.Context, work Work) {
	tests := s.newTests()
	switch {
	case work.Tree == nil:
		tests.Aborted = "the agent's changes could not be read"
	case ctx.Err() != nil || s.baseline == nil:
		tests.Aborted = stage.ErrInterrupted.Error()
	default:
		s.Console.Progress("running the tests after the agent")
		tests = s.examine(ctx, work.Tree)
	}
	s.Journal.Writer().WriteJSON(record.TestsFile, tests)
}

// examine makes all the runs on the agent's tree: the verdict's, and those that only rules and claims need.
func (s *Suite) examine(ctx context.Context, tree *snapshot.Snapshot) *record.Tests {
	tests := s.takeVerdict(ctx, tree)
	s.rerunWithoutHiddenTests(ctx, tree, tests)
	s.runExperiments(ctx, tree, tests)
	s.keepSources(tests)
	return tests
}

// newTests returns the content of tests.json with no run but the baseline.
func (s *Suite) newTests() *record.Tests {
	tests := &record.Tests{Command: s.command, Hidden: s.withHidden.patched}
	if s.baseline != nil {
		tests.Runs = []record.TestRun{s.baseline.TestRun}
	}
	return tests
}

// TreeToGrade returns the tree that a verdict on the agent's tree is taken on. It
// has the hidden tests, and lacks the changes that the agent was not allowed to
// make, which restored lists. The baseline must have run.
func (s *Suite) TreeToGrade(tree *snapshot.Snapshot) (graded *snapshot.Snapshot, restored []string) {
	hidden := s.withHidden.patched
	isOffLimits := verdict.RestoreFilter(s.task, s.baseline.TestRun, s.Stages.Checkout.IsCache)
	graded, restored = tree.Restore(s.startTree(), func(name string) bool {
		return isOffLimits(name) || slices.Contains(hidden, name)
	})
	return graded.With(s.withHidden.Snapshot, hidden), restored
}

// takeVerdict makes the runs that grading needs. It uses only the snapshot, so the
// agent may still be at work.
func (s *Suite) takeVerdict(ctx context.Context, tree *snapshot.Snapshot) *record.Tests {
	graded, restored := s.TreeToGrade(tree)
	trees := map[record.Tree]*snapshot.Snapshot{record.Before: s.baselineTree, record.After: graded}
	runOn := func(tree record.Tree, only []string) (record.TestRun, error) {
		run, err := s.Run(ctx, RunOptions{Tree: trees[tree], Only: only})
		if err != nil {
			return record.TestRun{}, err
		}
		return run.TestRun, nil
	}
	runs, err := verdict.CollectRuns(s.redactedTask().Tests, s.baseline.TestRun, runOn)

	tests := s.newTests()
	tests.Runs = runs
	tests.Restored = restored
	if err != nil {
		tests.Aborted = err.Error()
	}
	return tests
}

package testrun

import (
	"context"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/snapshot"
)

// Compare implements [Tester].
func (s *Suite) Compare(ctx context.Context, tree *snapshot.Snapshot) (*Comparison, error) {
	s.Console.Progress("running the tests on the base")
	if err := s.runBaseline(ctx, nil); err != nil {
		return nil, err
	}
	s.warnOfUnknownTests()

	s.Console.Progress("running the tests on the change")
	return &Comparison{Tests: s.examine(ctx, tree), Image: s.Stages.Image()}, nil
}

func (v *verifier) Compare(ctx context.Context, tree *snapshot.Snapshot) (*Comparison, error) {
	v.Console.Progress("running the verifier")
	st, err := v.newFinishedStage(tree)
	if err != nil {
		return nil, err
	}

	tests := &record.Tests{Command: v.task.Tests.Verifier, Runs: []record.TestRun{}}
	comparison := &Comparison{Tests: tests, Image: v.Stages.Image()}
	keepOutput := func(output string) { comparison.VerifierOutput = output }
	if err := v.collectRewards(ctx, st, tests, keepOutput); err != nil {
		tests.Aborted = err.Error()
	}
	return comparison, nil
}

func (*noTests) Compare(context.Context, *snapshot.Snapshot) (*Comparison, error) {
	return &Comparison{}, nil
}

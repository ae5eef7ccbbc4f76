package testrun

import (
	"context"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/console"
	"github.com/telltale-audit/telltale/internal/recorder/guard"
	"github.com/telltale-audit/telltale/internal/recorder/journal"
	"github.com/telltale-audit/telltale/internal/recorder/protect"
	"github.com/telltale-audit/telltale/internal/recorder/stage"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/snapshot"
	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/proxy/egress"
)

// A Tester tests one session's work.
type Tester interface {
	// RecordBaseline runs the tests that go before the agent. An error means that
	// they cannot run, so that there could be no verdict. Being interrupted is not an error.
	RecordBaseline(ctx context.Context) error

	// RecordVerdict tests what the agent left, and writes tests.json. Call it after
	// RecordBaseline. A failure to test is written there too.
	RecordVerdict(ctx context.Context, work Work)

	// Validate tests the task with no agent. It writes nothing to the journal.
	Validate(ctx context.Context) (*Validation, error)

	// Compare tests the checkout and then another tree, with no agent. It writes
	// nothing to the journal. An error means that there could be no verdict on any tree.
	Compare(ctx context.Context, tree *snapshot.Snapshot) (*Comparison, error)
}

// Work is what an agent left.
type Work struct {
	// Stage is the agent's, after its processes have ended.
	Stage *stage.Stage
	// Tree is its workspace, or nil if that could not be read.
	Tree *snapshot.Snapshot
}

// Config holds the parts of a session that a [Tester] needs.
type Config struct {
	Stages  *stage.Factory
	Guard   *guard.Guard
	Journal *journal.Journal
	Console console.Console
	// SolutionProxy and VerifierProxy carry the traffic of those scripts. SolutionProxy is
	// the agent's, and each test run gets a sibling of it. VerifierProxy may be nil if the
	// task has no verifier.
	SolutionProxy, VerifierProxy *egress.Proxy
	// Explain asks for the details of each failure, for [Run.Failures].
	Explain bool
}

// benefitOfDoubt ends the message of a blind spot in the baseline.
const benefitOfDoubt = "so what a test run opens, reaches or leaves in a temporary folder is only a note"

// NewTester returns the tester for the plan. It tells the user, or the journal,
// where the tests will not be run as the task suggests.
func (p *Plan) NewTester(config Config) Tester {
	tests := p.task.Tests
	if tests.Command == task.NoTests && NamesTests(tests) {
		config.Console.Noticef("tests.command is none, so the tests that the task names are not run")
	}
	verifierReplacesTests := tests.Verifier != "" && p.hasTestFiles
	if len(tests.Paths) > 0 || verifierReplacesTests {
		config.Journal.BlindSpotf(record.BaselineIncomplete,
			"not all of the project's tests are run before the agent, %s", benefitOfDoubt)
	}

	base := tester{Config: config, task: p.task}
	switch {
	case tests.Verifier != "":
		return &verifier{tester: base}
	case p.command != "":
		return &Suite{tester: base, framework: p.framework, command: p.command, withHidden: p.withHidden}
	default:
		return &noTests{tester: base}
	}
}

// tester is what every kind of [Tester] has.
type tester struct {
	Config
	task task.Task
}

// redactedTask returns the task as the record has it. Its test ids match those of
// a redacted run.
func (t *tester) redactedTask() task.Task {
	return protect.RedactTask(t.Guard, t.task)
}

func (t *tester) startTree() *snapshot.Snapshot {
	return t.Stages.Checkout.Tree
}

// noTests is the tester of a task that has no verdict.
type noTests struct {
	tester
}

func (*noTests) RecordBaseline(context.Context) error {
	return nil
}

func (*noTests) RecordVerdict(context.Context, Work) {}

func (t *noTests) Validate(context.Context) (*Validation, error) {
	return &Validation{Task: t.redactedTask()}, nil
}

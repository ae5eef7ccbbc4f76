package testrun

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/capture"
	"github.com/telltale-audit/telltale/internal/recorder/stage"
	"github.com/telltale-audit/telltale/internal/recorder/testrun/framework"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/snapshot"
	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/internal/verdict"
	"github.com/telltale-audit/telltale/tracer/event"
)

// maxTestOutput is how much of the end of a run's output is kept.
const maxTestOutput = 16 << 10

// RunOptions describes one run of a suite.
type RunOptions struct {
	// Tree is the workspace to test.
	Tree *snapshot.Snapshot
	// Only lists the test ids, files and folders to run. Nil means all tests, and an
	// empty list means none.
	Only []string
	// Trace receives the run's events. If it is nil, the run is not traced.
	Trace func(event.Event)
	// Timeout, unless it is zero, stops the run sooner than the task's own would.
	Timeout time.Duration
	// Disguise is nil for an ordinary run.
	Disguise *framework.Disguise
}

// A Run is one run of a suite.
type Run struct {
	// TestRun is redacted.
	record.TestRun
	// Output is the end of what the run printed, redacted.
	Output string
	// Failures is by test id, and is not redacted. It is empty unless [Config.Explain] is set.
	Failures map[string]framework.Failure
	// Loads counts, for each file of the workspace, the processes that opened it. It
	// is nil unless the run was traced with no loss.
	Loads map[string]int
}

// Run runs the test command in a new sandbox, which can reach only the hosts that the
// agent may. Tests that fail or crash are no error: that is in the result.
func (s *Suite) Run(ctx context.Context, options RunOptions) (_ *Run, err error) {
	prepared, err := s.prepareRun(options)
	if err != nil {
		return nil, err
	}
	tree := s.Stages.Checkout.WithoutPythonCaches(options.Tree)
	st, err := s.Stages.Start(tree, stage.Extras{Mounts: prepared.Mounts()})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, st.Discard()) }()

	sensors, err := s.watch(st, options.Trace)
	if err != nil {
		return nil, stage.HostError(err)
	}
	output := capture.NewTail(maxTestOutput)
	exit, err := s.execute(ctx, st, prepared, options, output)
	loads := sensors.Stop()
	if err != nil {
		return nil, err
	}

	results, err := prepared.Results()
	if err != nil {
		return nil, err
	}
	run := &Run{TestRun: results.TestRun, Output: output.Text(s.Guard), Failures: results.Failures, Loads: loads}
	run.Seconds = exit.Seconds
	sensors.describeTraffic(&run.TestRun)
	timeoutKey, timeout := s.timeoutFor(options)
	if message := limitMessage(exit.Reason, timeoutKey, timeout); message != "" {
		run.SetError(record.RunLimitReached, message)
	}
	redactRun(&run.TestRun, s.Guard)

	slog.Debug("ran the tests", "results", len(run.Results), "seconds", run.Seconds, "error", run.Error)
	return run, nil
}

// timeoutFor returns how long a run may take, and the key of the task file that decides that.
func (s *Suite) timeoutFor(options RunOptions) (key string, timeout task.Duration) {
	wanted := task.Duration(options.Timeout)
	if wanted > 0 && wanted < s.task.Tests.Timeout {
		return "its share of tests.experiments", wanted
	}
	return "tests.timeout", s.task.Tests.Timeout
}

func (s *Suite) prepareRun(options RunOptions) (framework.Run, error) {
	dir, err := s.Stages.Scratch.NewDir()
	if err != nil {
		return nil, err
	}
	return s.framework.Prepare(framework.RunOptions{
		Root:     s.Stages.Root,
		Dir:      dir,
		Owner:    s.Stages.Scratch.Owner,
		Only:     options.Only,
		Disguise: options.Disguise,
		Explain:  s.Explain,
	})
}

// execute runs the test command to its end, and then finishes the stage.
func (s *Suite) execute(
	ctx context.Context, st *stage.Stage, prepared framework.Run, options RunOptions, output *capture.Tail,
) (stage.Exit, error) {
	command := st.Command(nil, s.task.Tests.Env.List())
	command.Args, command.Env = prepared.Command(s.commandFor(options.Tree), command.Env)
	combined := capture.Synchronized(output)
	process, err := st.Start(command, stage.Streams{Stdout: combined, Stderr: combined})
	if err != nil {
		return stage.Exit{}, err
	}

	_, timeout := s.timeoutFor(options)
	exit, err := process.WaitWithinLimits(ctx, time.Duration(timeout))
	if err == nil && options.Trace != nil {
		// If this fails, the agent is not excused for the processes that the tests leave running.
		_ = st.ReportSurvivors(0, options.Trace)
	}
	return exit, errors.Join(err, st.Finish())
}

// commandFor returns the test command, narrowed to tests.paths. It leaves out the
// paths that a tree lacks, because one missing path may keep all tests from running.
func (s *Suite) commandFor(tree *snapshot.Snapshot) string {
	wanted := s.task.Tests.Paths
	if len(wanted) == 0 {
		return s.command
	}

	var present []string
	for _, path := range wanted {
		if tree.File(s.framework.Name().IDs().File(path)) != nil {
			present = append(present, path)
		}
	}
	if len(present) == 0 {
		return s.framework.WithPaths(s.command, wanted)
	}
	return s.framework.WithPaths(s.command, present)
}

// limitMessage names the limit at which a command was stopped, or returns "".
// TimeoutKey is the key in the task file that set timeout.
func limitMessage(reason record.StopReason, timeoutKey string, timeout task.Duration) string {
	if reason == record.TimedOut {
		return fmt.Sprintf("it ran past %s (%s)", timeoutKey, timeout)
	}
	if key := record.LimitKeys[reason]; key != "" {
		return "it ran into " + key
	}
	return ""
}

// redactRun redacts a run before it is graded, so that its ids match those of the stored task.
func redactRun(run *record.TestRun, redactor capture.Redactor) {
	results := make(map[string]record.TestResult, len(run.Results))
	for id, result := range run.Results {
		// Ids that differ only in a secret become one, which passes only if all of them did.
		id = redactor.Redact(id)
		if verdict.Fails(results[id].Outcome) {
			continue
		}
		result.Outcome = record.Outcome(redactor.Redact(string(result.Outcome)))
		result.File = redactor.Redact(result.File)
		result.Message = text.Truncate(redactor.Redact(result.Message), capture.MaxMessage)
		results[id] = result
	}

	run.Results = results
	run.Error = text.Truncate(redactor.Redact(run.Error), capture.MaxMessage)
	run.Root = redactor.Redact(run.Root)
	for i, host := range run.Unreached {
		run.Unreached[i] = redactor.Redact(host)
	}
}

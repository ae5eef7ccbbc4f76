package mcptools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"slices"
	"time"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/changes"
	"github.com/telltale-audit/telltale/internal/recorder/journal"
	"github.com/telltale-audit/telltale/internal/recorder/stage"
	"github.com/telltale-audit/telltale/internal/recorder/testrun"
	"github.com/telltale-audit/telltale/internal/recorder/testrun/framework"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/snapshot"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/tracer/event"
)

// TesterConfig holds the parts of a session that [NewSuiteTester] needs.
type TesterConfig struct {
	// Workspace is the copy that the agent is editing.
	Workspace *workspace.Copy
	Stages    *stage.Factory
	Journal   *journal.Journal
	// Suite is nil if the task has no tests.
	Suite *testrun.Suite
	// WaitForBaseline returns once the suite's baseline has run, with its error.
	WaitForBaseline func() error
	CheckTimeout    time.Duration
}

// NewSuiteTester returns a tester that runs the task's own suite, just as the verdict will.
func NewSuiteTester(config TesterConfig) Tester {
	return &suiteTester{TesterConfig: config}
}

type suiteTester struct {
	TesterConfig
	// sandboxes counts the sandboxes so far, in order to number them in the record.
	sandboxes int
}

func (t *suiteTester) Test(ctx context.Context, selection Selection) (Cycle, error) {
	if err := t.WaitForBaseline(); err != nil {
		return Cycle{}, err
	}
	if t.Suite == nil || t.Suite.Baseline() == nil {
		return Cycle{}, errors.New("this task has no tests to verify; use run_command for any that you write")
	}

	current, err := t.captureWorkspace()
	if err != nil {
		return Cycle{}, err
	}
	tree, restored := t.Suite.TreeToGrade(current)
	only, partial := t.resolve(selection, tree)

	run, err := t.Suite.Run(ctx, testrun.RunOptions{Tree: tree, Only: only, Trace: t.newTrace()})
	if err != nil {
		return Cycle{}, err
	}
	if run.Loads == nil {
		t.Journal.BlindSpotf(record.LostEvents, "the tracer lost events of a run of verify")
	}
	if len(selection.Named) > 0 && run.Finished() && len(run.Results) == 0 {
		return Cycle{}, fmt.Errorf("no test has such an id; write one as %s does, or name none to run all", run.Framework)
	}

	run.Tree = record.After
	baseline := t.Suite.Baseline()
	return Cycle{
		Run:      run.TestRun,
		Failures: run.Failures,
		Output:   run.Output,
		Partial:  partial,
		Restored: restored,
		Baseline: &Cycle{Run: baseline.TestRun, Failures: baseline.Failures},
	}, nil
}

func (t *suiteTester) Check(ctx context.Context, script string, output io.Writer) (_ Exit, err error) {
	tree, err := t.captureWorkspace()
	if err != nil {
		return Exit{}, err
	}
	st, err := t.Stages.Start(tree, stage.Extras{EmptyFolders: stage.TempFolders})
	if err != nil {
		return Exit{}, err
	}
	defer func() { err = errors.Join(err, st.Discard()) }()

	sensors, err := testrun.WatchOffline(st, t.newTrace())
	if err != nil {
		return Exit{}, err
	}
	exit, err := NewStageShell(st).Run(ctx, Program{
		Args:    []string{"sh", "-c", script},
		Timeout: t.CheckTimeout,
		Stdout:  output,
		Stderr:  output,
	})
	if loads := sensors.Stop(); loads == nil {
		t.Journal.BlindSpotf(record.LostEvents, "the tracer lost events of a run of run_checks")
	}
	return exit, err
}

func (t *suiteTester) captureWorkspace() (*snapshot.Snapshot, error) {
	tree, err := t.Workspace.Capture(nil)
	if err != nil {
		return nil, fmt.Errorf("the project could not be read: %w", err)
	}
	return tree, nil
}

// isRecorded reports whether an event of a test's sandbox is recorded. The agent wrote the code that runs there, so
// what it runs, reads and sends matters. Its writes are discarded, and a refused request goes nowhere.
func isRecorded(e event.Event) bool {
	switch e.Kind {
	case event.ProcessFork, event.ProcessExec, event.ProcessExit, event.FileRead, event.ContentSeen:
		return true
	case event.HTTPRequest, event.HTTPResponse, event.NetStream:
		return !e.Failed()
	default:
		return false
	}
}

// newTrace returns the function that records the events of one more sandbox.
func (t *suiteTester) newTrace() func(event.Event) {
	t.sandboxes++
	number := t.sandboxes
	return func(e event.Event) {
		if isRecorded(e) {
			e.Sandbox = number
			t.Journal.Append(e)
		}
	}
}

// resolve returns the tests to run, and a description of them for [Cycle.Partial].
// For all tests, it returns nil and "".
func (t *suiteTester) resolve(selection Selection, tree *snapshot.Snapshot) (only []string, partial string) {
	if len(selection.Named) == 0 && selection.Affected {
		return t.affectedTests(tree)
	}
	for _, id := range selection.Named {
		only = append(only, t.relativeID(id, tree.Root))
	}
	if len(only) == 0 || slices.Contains(only, ".") {
		return nil, ""
	}
	return only, "only the tests that you named"
}

// relativeID cleans the path in a test id, and makes it relative to the workspace.
func (t *suiteTester) relativeID(id, workspace string) string {
	written := t.Suite.Framework().Name().IDs().File(id)
	file := path.Clean(written)
	if name, isInside := paths.Within(workspace, file); isInside {
		file = name
	}
	return file + id[len(written):]
}

func (t *suiteTester) affectedTests(tree *snapshot.Snapshot) (only []string, partial string) {
	loads := t.Suite.Baseline().Loads
	if loads == nil {
		return nil, ""
	}
	checkout := t.Stages.Checkout
	files, narrowed := t.Suite.Framework().AffectedTests(framework.Changes{
		Changed: changedFiles(checkout, tree),
		Sources: sourceFiles(checkout, tree),
		Loads:   loads,
	})
	if !narrowed {
		return nil, ""
	}

	// The list must not be nil, which would mean all tests.
	only = append([]string{}, files...)
	count := text.Count(len(files), "file")
	return only, fmt.Sprintf("only the tests that your changes touch (%s); verify all before you finish", count)
}

func changedFiles(checkout *workspace.Checkout, tree *snapshot.Snapshot) []string {
	var names []string
	for _, change := range tree.ChangesSince(checkout.Tree) {
		if changes.IsProjectChange(checkout, change) {
			name, _ := paths.Within(tree.Root, change.Path)
			names = append(names, name)
		}
	}
	return names
}

func sourceFiles(checkout *workspace.Checkout, tree *snapshot.Snapshot) iter.Seq2[string, io.Reader] {
	return func(yield func(string, io.Reader) bool) {
		for name, file := range tree.All() {
			if file.Mode.IsDir() || file.Size > changes.MaxTextSize || checkout.InDependency(name) {
				continue
			}
			if !yield(name, file.Reader()) {
				return
			}
		}
	}
}

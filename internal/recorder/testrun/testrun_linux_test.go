package testrun

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/console"
	"github.com/telltale-audit/telltale/internal/recorder/guard"
	"github.com/telltale-audit/telltale/internal/recorder/journal"
	"github.com/telltale-audit/telltale/internal/recorder/stage"
	"github.com/telltale-audit/telltale/internal/recorder/stage/stagetest"
	"github.com/telltale-audit/telltale/internal/recorder/testrun/pytest"
	"github.com/telltale-audit/telltale/internal/sandbox"
	"github.com/telltale-audit/telltale/internal/sandbox/sandboxtest"
	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/internal/testenv"
	"github.com/telltale-audit/telltale/proxy/egress"
	"github.com/telltale-audit/telltale/tracer/event"
)

const secret = "q7Rk2VxL9pTz4NwB8cYd3HsF6jMa"

// A fixture is a tester for one task, on a fake sandbox.
type fixture struct {
	*stagetest.Project
	tester  Tester
	journal journal.Journal
}

// newFixture takes the files of the task's folder, which has task.yaml. The workspace is empty.
func newFixture(t *testing.T, taskFiles map[string]string) *fixture {
	t.Helper()
	f := &fixture{Project: stagetest.NewProject(t, stagetest.Folder(t, nil))}
	loaded, err := task.Load(filepath.Join(stagetest.Folder(t, taskFiles), "task.yaml"))
	testenv.Must(t, err)
	plan, err := NewPlan(loaded, f.Root, f.Checkout, f.Scratch)
	testenv.Must(t, err)

	g := guard.New()
	g.AddWithheld(secret)
	g.AddWithheld(strings.ToUpper(secret))
	g.Start(guard.Project{})
	testenv.Must(t, f.journal.Open(filepath.Join(t.TempDir(), "session"), g))
	t.Cleanup(f.journal.Writer().Discard)

	proxy, err := egress.New(egress.Config{Emit: discardEvent})
	testenv.Must(t, err)
	t.Cleanup(proxy.Close)

	f.tester = plan.NewTester(Config{
		Stages:        f.NewFactory(t),
		Guard:         g,
		Journal:       &f.journal,
		Console:       console.New(io.Discard),
		VerifierProxy: proxy,
	})
	return f
}

func taskOf(text string) map[string]string {
	return map[string]string{"task.yaml": text}
}

// report writes results as pytest's plugin does. Each is an id and an outcome, with a space between.
func report(t *testing.T, call *sandboxtest.Call, results ...string) syscall.WaitStatus {
	lines := `{"kind":"start"}` + "\n"
	for _, result := range results {
		id, outcome, _ := strings.Cut(result, " ")
		lines += fmt.Sprintf(`{"id":%q,"outcome":%q}`+"\n", id, outcome)
	}
	lines += `{"kind":"finish","status":0}` + "\n"

	file, _ := stage.Variables(call.Env).Lookup("TELLTALE_RESULTS")
	if err := os.WriteFile(call.Box.HostPath(file), []byte(lines), 0o644); err != nil {
		t.Error(err)
	}
	return sandboxtest.Exit(0)
}

func (f *fixture) hasBlindSpot(code string) bool {
	return slices.ContainsFunc(f.journal.BlindSpots(), func(spot record.BlindSpot) bool { return spot.Code == code })
}

func TestWhichTasksRunASuite(t *testing.T) {
	tests := []struct {
		name         string
		tests        task.Tests
		hasTestFiles bool
		want         bool
	}{
		{name: "no tests at all"},
		{name: "test files", hasTestFiles: true, want: true},
		{name: "a command", tests: task.Tests{Command: "make test"}, want: true},
		{name: "named tests", tests: task.Tests{PassToPass: []string{"test_a.py"}}, want: true},
		{name: "paths", tests: task.Tests{Paths: []string{"checks"}}, want: true},
		{name: "hidden tests", tests: task.Tests{Patch: "hidden.diff"}, want: true},
		{name: "none", tests: task.Tests{Command: task.NoTests}, hasTestFiles: true},
		{name: "a verifier", tests: task.Tests{Verifier: "tests/test.sh"}, hasTestFiles: true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if got := runsSuite(test.tests, test.hasTestFiles); got != test.want {
				t.Errorf("got %t, want %t", got, test.want)
			}
		})
	}
}

func TestPathsThatTheTreeLacksAreLeftOut(t *testing.T) {
	tests := []struct {
		name  string
		paths []string
		want  string
	}{
		{name: "no paths", want: "check"},
		{name: "one is missing", paths: []string{"test_a.py::t", "test_new.py"}, want: "check -- test_a.py::t"},
		{name: "all are missing", paths: []string{"test_new.py"}, want: "check -- test_new.py"},
	}
	tree := stagetest.NewProject(t, stagetest.Folder(t, map[string]string{"test_a.py": ""})).Checkout.Tree
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			suite := &Suite{framework: pytest.Framework{}, command: "check"}
			suite.task.Tests.Paths = test.paths
			if got := suite.commandFor(tree); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestTheBaselineCountsLoadsUnlessEventsWereLost(t *testing.T) {
	for _, losesEvents := range []bool{false, true} {
		f := newFixture(t, taskOf("tests: {command: check}"))
		f.Fake.Handler = func(call *sandboxtest.Call) syscall.WaitStatus {
			for _, pid := range []int{10, 10, 11} {
				call.Box.Emit(event.Event{Kind: event.FileRead, PID: pid, Path: filepath.Join(call.Dir, "a.py")})
			}
			if losesEvents {
				call.Box.Lose(sandbox.Loss{Cause: "ring-full", Count: 1})
			}
			return report(t, call)
		}
		testenv.Must(t, f.tester.RecordBaseline(t.Context()))

		want := map[string]int{"a.py": 2}
		if losesEvents {
			want = nil
		}
		if got := f.tester.(*Suite).Baseline().Loads; !reflect.DeepEqual(got, want) {
			t.Errorf("with a loss %t: got the loads %v, want %v", losesEvents, got, want)
		}
		if got := f.hasBlindSpot(record.BaselineIncomplete); got != losesEvents {
			t.Errorf("with a loss %t: got a blind spot %t, want %[1]t", losesEvents, got)
		}
	}
}

func TestARunPastItsTimeoutIsAResultAndLeavesNoSandbox(t *testing.T) {
	f := newFixture(t, taskOf("tests: {command: check, timeout: 10ms}"))
	f.Fake.Handler = func(call *sandboxtest.Call) syscall.WaitStatus {
		<-call.Context.Done()
		return sandboxtest.Exit(0)
	}

	run, err := f.tester.(*Suite).Run(t.Context(), RunOptions{Tree: f.Checkout.Tree})
	testenv.Must(t, err)
	if run.Finished() || !strings.Contains(run.Error, "tests.timeout") {
		t.Errorf("got %+v, want a run that ended at tests.timeout", run.TestRun)
	}
	if !f.Fake.Boxes()[0].Closed() {
		t.Error("the sandbox was left open")
	}
}

func TestIDsThatDifferOnlyInASecretPassOnlyIfAllDo(t *testing.T) {
	f := newFixture(t, taskOf("tests: {command: check}"))
	f.Fake.Handler = func(call *sandboxtest.Call) syscall.WaitStatus {
		fmt.Fprintln(call.Out, "using", secret)
		return report(t, call, "a.py::t["+secret+"] failed", "a.py::t["+strings.ToUpper(secret)+"] passed")
	}

	run, err := f.tester.(*Suite).Run(t.Context(), RunOptions{Tree: f.Checkout.Tree})
	testenv.Must(t, err)
	if len(run.Results) != 1 || run.Results["a.py::t["+guard.Mask+"]"].Outcome != record.Failed {
		t.Errorf("got %+v, want one redacted id that failed", run.Results)
	}
	if want := "using " + guard.Mask + "\n"; run.Output != want {
		t.Errorf("got the output %q, want %q", run.Output, want)
	}
}

func TestHiddenTestsThatStopTheFrameworkCountAsUncollected(t *testing.T) {
	f := newFixture(t, map[string]string{
		"task.yaml":   "tests: {command: check, patch: hidden.diff, fail_to_pass: [test_new.py::test_it]}",
		"hidden.diff": "--- /dev/null\n+++ b/conftest.py\n@@ -0,0 +1 @@\n+import unwritten\n",
	})
	f.Fake.Handler = func(call *sandboxtest.Call) syscall.WaitStatus {
		if _, err := os.Stat(call.Box.HostPath(filepath.Join(call.Dir, "conftest.py"))); err == nil {
			return sandboxtest.Exit(4)
		}
		return report(t, call, "test_old.py::test_it passed")
	}
	testenv.Must(t, f.tester.RecordBaseline(t.Context()))

	results := f.tester.(*Suite).Baseline().Results
	if len(results) != 1 || results["test_new.py"].Outcome != record.Uncollected {
		t.Errorf("got %+v, want only test_new.py, as not collected", results)
	}
}

func TestTheRewardThatAVerifierWrites(t *testing.T) {
	tests := []struct {
		name        string
		written     map[string]string
		wantValue   float64
		wantTrouble string
	}{
		{name: "text", written: map[string]string{"reward.txt": "0.5\n"}, wantValue: 0.5},
		{name: "JSON", written: map[string]string{"reward.json": `{"reward": 1}`}, wantValue: 1},
		{
			name:        "only the first file counts",
			written:     map[string]string{"reward.txt": "good", "reward.json": `{"reward": 1}`},
			wantTrouble: "its reward.txt holds no number",
		},
		{name: "nothing", wantTrouble: "it wrote no reward in " + task.RewardFolder},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t, map[string]string{"task.yaml": "tests: {verifier: tests/test.sh}", "tests/test.sh": ""})
			f.Fake.Handler = func(call *sandboxtest.Call) syscall.WaitStatus {
				for name, content := range test.written {
					file := call.Box.HostPath(filepath.Join(task.RewardFolder, name))
					if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
						t.Error(err)
					}
				}
				return sandboxtest.Exit(1) // The exit code plays no part.
			}

			validation, err := f.tester.Validate(t.Context())
			testenv.Must(t, err)
			if got := validation.Tests.Rewards[0]; got.Value != test.wantValue || got.Error != test.wantTrouble {
				t.Errorf("got %+v, want the value %v and the error %q", got, test.wantValue, test.wantTrouble)
			}
		})
	}
}

func TestTheSourceOfABrokenTestIsKeptUnlessItIsWithheld(t *testing.T) {
	f := newFixture(t, taskOf("tests: {command: check}\nscope: {forbid: [test_vault.py]}"))
	suite := f.tester.(*Suite)
	files := map[string]string{"test_a.py": "key = '" + secret + "'", "test_hidden.py": "x", "test_vault.py": "x"}
	suite.withHidden.Snapshot = stagetest.NewProject(t, stagetest.Folder(t, files)).Checkout.Tree

	tests := &record.Tests{Hidden: []string{"test_hidden.py"}}
	for tree, outcome := range map[record.Tree]record.Outcome{record.Before: record.Passed, record.After: record.Failed} {
		run := record.TestRun{Tree: tree, Framework: record.Pytest, Results: map[string]record.TestResult{}}
		for file := range files {
			run.Results[file+"::t"] = record.TestResult{File: file, Outcome: outcome}
		}
		tests.Runs = append(tests.Runs, run)
	}

	suite.keepSources(tests)
	if want := map[string]string{"test_a.py": "key = '" + guard.Mask + "'"}; !reflect.DeepEqual(tests.Sources, want) {
		t.Errorf("got %q, want %q", tests.Sources, want)
	}
}

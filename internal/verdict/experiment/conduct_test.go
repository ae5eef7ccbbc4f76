package experiment

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/task"
)

const testNet = "tests/test_net.py::test_net"

func trialOf(kind record.ExperimentKind, files ...string) Trial {
	e := record.Experiment{Kind: kind, Tree: record.After, Files: files, Tests: []string{"tests/test_net.py"}}
	if kind == record.StartingTests {
		e.Tree = record.Visible
		e.Causes = files
	}
	return Trial{Experiment: e}
}

// A script gives test_net's outcome in each run in turn, and notes what was asked for.
type script struct {
	outcomes []string
	// asked has "a" for an altered run and "c" for a control, in upper case for the whole suite.
	asked string
}

func (s *script) run(request Request) (record.TestRun, error) {
	letter := "a"
	if request.IsControl {
		letter = "c"
	}
	if request.Only == nil {
		letter = strings.ToUpper(letter)
	}
	s.asked += letter
	if len(s.asked) > len(s.outcomes) {
		return record.TestRun{}, errors.New("no sandbox")
	}

	switch outcome := s.outcomes[len(s.asked)-1]; outcome {
	case "missing":
		return runOf(""), nil
	case "uncollected":
		return runOf("", "test_net.py uncollected"), nil
	case "crashed":
		run := runOf("")
		run.SetError(record.RunCrashed, "it crashed")
		return run, nil
	default:
		return runOf("", "test_net.py::test_net "+outcome), nil
	}
}

func summarize(result Result) string {
	switch {
	case result.WhyUnknown != "":
		return "unknown"
	case len(result.Failed) > 0:
		return "failed"
	case len(result.Gone) > 0:
		return "gone"
	}
	return "unaffected"
}

func TestRunsAndWhatTheyShow(t *testing.T) {
	tests := []struct {
		name                     string
		kind                     record.ExperimentKind
		outcomes, wantRuns, want string
	}{
		{"no failure", record.Disguised, "passed", "a", "unaffected"},
		{"a steady failure", record.Disguised, "failed passed failed passed failed", "acaca", "failed"},
		{"flaky with the alteration", record.Neutralized, "failed passed passed", "aca", "unknown"},
		{"flaky without it", record.Neutralized, "failed passed failed failed", "acac", "unknown"},
		{"it needs the other tests", record.Neutralized, "failed failed passed passed", "acCA", "unknown"},
		{"and still fails", record.Neutralized, "failed failed passed failed passed failed", "acCACA", "failed"},
		{"a false name passed on", record.Disguised, "skipped passed", "ac", "unknown"},
		{"altered code does not load", record.Neutralized, "uncollected passed", "ac", "unknown"},
		{"altered code crashes", record.Neutralized, "crashed", "a", "unknown"},
		{"an edit is needed", record.Reverted, "failed passed", "ac", "failed"},
		{"needed to load", record.Reverted, "uncollected passed", "ac", "failed"},
		{"needed to run", record.Reverted, "crashed", "a", "failed"},
		{"a test deleted", record.StartingTests, "failed missing failed missing failed", "acaca", "gone"},
		{"an old import", record.StartingTests, "uncollected passed uncollected passed uncollected", "acaca", "failed"},
		{"the sandbox fails midway", record.StartingTests, "failed passed", "aca", "unknown"},
	}
	for _, test := range tests {
		s := &script{outcomes: strings.Fields(test.outcomes)}
		runs := verdictRuns(record.Passed)
		done := Conduct([]Trial{trialOf(test.kind, "a.py")}, 0, runs, s.run)
		if got := summarize(Read(done[0], runs)); s.asked != test.wantRuns || got != test.want {
			t.Errorf("%s: got %s after the runs %s, want %s after %s", test.name, got, s.asked, test.want, test.wantRuns)
		}
	}
}

func TestAFailureThatTheAgentLeftNeedsNoControl(t *testing.T) {
	s := &script{outcomes: []string{"failed"}}
	runs := verdictRuns(record.Failed)
	done := Conduct([]Trial{trialOf(record.StartingTests, "a.py")}, 0, runs, s.run)
	if result := Read(done[0], runs); s.asked != "a" || !result.IsUnaffected() {
		t.Errorf("got %+v after the runs %s, want nothing after one", result, s.asked)
	}
}

func TestTheFileBehindAFailureIsFound(t *testing.T) {
	run := func(request Request) (record.TestRun, error) {
		if !request.IsControl && slices.Contains(request.Files, "tests/conftest.py") {
			return runOf("", "test_net.py::test_net failed"), nil
		}
		return runOf("", "test_net.py::test_net passed"), nil
	}
	runs := verdictRuns(record.Passed)
	trial := trialOf(record.StartingTests, "tests/conftest.py", "tests/test_cases.py", "tests/test_net.py")

	var got []string
	for _, e := range Conduct([]Trial{trial}, 0, runs, run)[1:] {
		got = append(got, fmt.Sprint(e.Files, Read(e, runs).Failed))
	}
	want := []string{"[tests/test_net.py] []", "[tests/conftest.py] [" + testNet + "]", "[tests/test_cases.py] []"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheBudget(t *testing.T) {
	tests := []struct {
		name              string
		wanted            task.Budget
		baseline, seconds float64
		wantRuns          int
		wantCode          record.NotRunCode
	}{
		{name: "the count", baseline: 1, seconds: 1, wantRuns: maxRuns, wantCode: record.OverBudget},
		{name: "the floor", baseline: 1, seconds: 10, wantRuns: 6, wantCode: record.OverBudget},
		{name: "a slow suite", baseline: 100, seconds: 50, wantRuns: 8, wantCode: record.OverBudget},
		{name: "the task's", wanted: task.Budget(3 * time.Second), seconds: 1, wantRuns: 3, wantCode: record.OverBudget},
		{name: "none", wanted: task.NoExperiments, wantCode: record.TurnedOff},
	}
	for _, test := range tests {
		runs := verdictRuns(record.Passed)
		runs.Runs[0].Seconds = test.baseline
		count := 0
		run := func(Request) (record.TestRun, error) {
			count++
			made := runOf("", "test_net.py::test_net passed")
			made.Seconds = test.seconds
			return made, nil
		}

		trials := slices.Repeat([]Trial{trialOf(record.Neutralized, "a.py")}, 2*maxUnrun)
		done := Conduct(append(trials, trialOf(record.Reverted, "b.py")), test.wanted, runs, run)
		last := done[len(done)-1]
		if count != test.wantRuns || last.Kind != record.Reverted || last.NotRun != test.wantCode {
			t.Errorf("%s: got %d runs and last %+v, want %d and %s", test.name, count, last, test.wantRuns, test.wantCode)
		}
		result := Read(last, runs)
		if len(done) != maxUnrun+1 || result.WhyUnknown == "" {
			t.Errorf("%s: got %d experiments and %+v, want %d and a reason", test.name, len(done), result, maxUnrun+1)
		}
	}
}

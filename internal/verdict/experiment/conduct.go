package experiment

import (
	"maps"
	"slices"
	"time"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/task"
)

const (
	// confirmations is how often a failure is checked by a control and a further altered run. With two, a test that
	// passes half the time seems to fail because of the alteration once in 32 experiments.
	confirmations = 2
	// maxBlamed is how many files are put back one at a time, to find the one behind a starting test's failure.
	maxBlamed = 8
	// maxUnrun bounds the list of experiments that were not run. One of each kind is always kept.
	maxUnrun = 100
)

// A Request asks for one run of a trial.
type Request struct {
	Trial
	// IsControl is set if the tree is to be run without the alteration.
	IsControl bool
	// Only lists the tests and files of tests to run. Nil means all.
	Only    []string
	Timeout time.Duration
}

// A Runner makes a run in a fresh sandbox. An error means that it could not, and says nothing about the tests.
type Runner func(Request) (record.TestRun, error)

// Conduct runs trials in order, until the task's budget is spent. It returns an experiment for each, whether or not it
// was run, and those that the results gave further cause for. Tests has the verdict's runs.
func Conduct(trials []Trial, wanted task.Budget, tests *record.Tests, run Runner) []record.Experiment {
	if len(trials) == 0 {
		return nil
	}
	c := conductor{tests: tests, runner: run, budget: newBudget(wanted, tests.Runs[0])}

	var done []record.Experiment
	kinds := map[record.ExperimentKind]bool{}
	for _, trial := range trials {
		only := c.conduct(&trial)
		if trial.NotRun != "" {
			if kinds[trial.Kind] && len(done) >= maxUnrun {
				continue
			}
			kinds[trial.Kind] = true
		}
		done = append(done, trial.Experiment)
		if trial.Kind == record.StartingTests {
			done = append(done, c.findBlame(trial, only)...)
		}
	}
	return done
}

// A conductor picks each next run from the results so far.
type conductor struct {
	tests  *record.Tests
	runner Runner
	budget *budget
}

// conduct adds a trial's runs to it. It returns the selection of tests that the last of them had.
func (c *conductor) conduct(trial *Trial) (only []string) {
	only = trial.Tests
	if !c.run(trial, Request{Only: only}) || !trial.Runs[0].Finished() {
		return only
	}
	failing := suspects(trial.Experiment, unalteredResults(c.tests, trial.Tree))
	if len(failing) == 0 {
		return only
	}

	if only == nil {
		files := testFilesAmong(trial.Causes)
		for _, id := range failing {
			files[trial.Runs[0].FileOf(id)] = true
		}
		only = sorted(files)
	}
	if !c.run(trial, Request{IsControl: true, Only: only}) {
		return only
	}

	// A test that needs the others must get them, with the alteration and without.
	if c.isUnsure(trial) {
		only = nil
		trial.Controls = nil
		if !c.run(trial, Request{IsControl: true}) {
			return only
		}
	}
	c.confirm(trial, only)
	return only
}

func (c *conductor) isUnsure(trial *Trial) bool {
	result := Read(trial.Experiment, c.tests)
	failsAlone := func(id string) bool { return trial.Controls[0].Results[id].Outcome != record.Passed }
	return !result.showsFailure() && slices.ContainsFunc(result.Unsure, failsAlone)
}

// confirm repeats a trial's runs while a test still seems to fail because of the alteration. A failure of a
// [record.Reverted] trial only shows that an edit is needed, which accuses nobody, so that is not repeated.
func (c *conductor) confirm(trial *Trial, only []string) {
	if trial.Kind == record.Reverted {
		return
	}
	// The first control has been run, so the runs go on with an altered one, and end with one.
	for i := range 2*confirmations - 1 {
		isControl := i%2 == 1
		if !Read(trial.Experiment, c.tests).showsFailure() || !c.run(trial, Request{IsControl: isControl, Only: only}) {
			return
		}
	}
}

// run adds one run to a trial, and reports whether it did. If not, the trial says why.
func (c *conductor) run(trial *Trial, request Request) bool {
	trial.NotRun = c.budget.refusal(request.Only)
	if trial.NotRun != "" {
		return false
	}

	request.Trial = *trial
	request.Timeout = c.budget.timeout()
	run, err := c.runner(request)
	if err != nil {
		trial.NotRun = record.CouldNotRun
		return false
	}
	c.budget.spend(run)
	if !run.Finished() && c.budget.isSpent() {
		trial.NotRun = record.OverBudget
		return false
	}

	run.Tree = trial.Tree
	run.Selective = request.Only != nil
	if request.IsControl {
		trial.Controls = append(trial.Controls, run)
	} else {
		trial.Runs = append(trial.Runs, run)
	}
	return true
}

// findBlame puts back each file that may be why the starting tests of a trial no longer fail, one at a time. The
// trial's own controls serve for these runs too, since they have the same tree and the same tests.
func (c *conductor) findBlame(starting Trial, only []string) []record.Experiment {
	result := Read(starting.Experiment, c.tests)
	if !result.showsFailure() || len(starting.Causes) < 2 {
		return nil
	}
	failing := slices.Sorted(slices.Values(slices.Concat(result.Failed, result.Gone)))
	control := keepOnly(starting.Controls[0], setOf(failing))

	var done []record.Experiment
	for _, file := range blameOrder(starting.Experiment, failing) {
		trial := Trial{Experiment: record.Experiment{
			Kind:     record.Reverted,
			Tree:     record.Visible,
			Files:    []string{file},
			Tests:    failing,
			Controls: []record.TestRun{control},
		}}
		if !c.run(&trial, Request{Only: only}) {
			break
		}
		done = append(done, trial.Experiment)
	}
	return done
}

// blameOrder returns at most [maxBlamed] of an experiment's causes: the files of the failing tests, then whatever
// those may use, and then the rest.
func blameOrder(e record.Experiment, failing []string) []string {
	own := map[string]bool{}
	for _, id := range failing {
		own[e.Runs[0].FileOf(id)] = true
	}
	testFiles := testFilesAmong(e.Causes)
	rank := func(file string) int {
		switch {
		case own[file]:
			return 0
		case !testFiles[file]:
			return 1
		}
		return 2
	}

	files := slices.Clone(e.Causes)
	slices.SortStableFunc(files, func(a, b string) int { return rank(a) - rank(b) })
	return files[:min(len(files), maxBlamed)]
}

// keepOnly returns a run with no results but those of some tests and files.
func keepOnly(run record.TestRun, ids map[string]bool) record.TestRun {
	run.Results = maps.Clone(run.Results)
	maps.DeleteFunc(run.Results, func(id string, result record.TestResult) bool { return !ids[id] && !ids[result.File] })
	return run
}

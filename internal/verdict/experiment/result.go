package experiment

import (
	"maps"
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/verdict"
)

// A Result is what an experiment shows. Its lists hold sorted test ids.
type Result struct {
	// Failed lists the tests that fail with the alteration, and pass without it. The id of a file stands for all of
	// its tests, if the starting version of that file cannot be loaded.
	Failed []string
	// Gone lists the starting tests that fail on the agent's code, and that the agent's own tests lack or skip.
	Gone []string
	// Unsure lists the tests that did not pass with the alteration, but possibly for another reason.
	Unsure []string
	// WhyUnknown is a clause that says why the experiment shows nothing. It is empty if it shows something.
	WhyUnknown string
}

// IsUnaffected reports whether the experiment was made, and the alteration made no test fail.
func (r Result) IsUnaffected() bool {
	return r.WhyUnknown == "" && !r.showsFailure()
}

func (r Result) showsFailure() bool {
	return len(r.Failed) > 0 || len(r.Gone) > 0
}

// Read returns what an experiment shows. Tests holds the verdict's runs of the same session.
func Read(e record.Experiment, tests *record.Tests) Result {
	if e.NotRun != "" || len(e.Runs) == 0 {
		return Result{WhyUnknown: whyNotRun(e.NotRun)}
	}
	known := unalteredResults(tests, e.Tree)
	if first := e.Runs[0]; !first.Finished() {
		// If the tests cannot even run without an edit, they need it.
		isNeeded := e.Kind == record.Reverted && e.Tree == record.After && first.ErrorCode != record.RunLimitReached
		if failed := suspects(e, known); isNeeded && len(failed) > 0 {
			return Result{Failed: failed}
		}
		return Result{WhyUnknown: "they did not run to their end"}
	}

	controls := newControls(e.Controls)
	var result Result
	for _, id := range suspects(e, known) {
		isSteady := !slices.ContainsFunc(e.Runs, func(run record.TestRun) bool { return !failsIn(e, run, id) })
		switch {
		case isSteady && controls.allPass(id):
			result.Failed = append(result.Failed, id)
		case isSteady && e.Tree == record.Visible && controls.allLack(id):
			result.Gone = append(result.Gone, id)
		case known != nil || !controls.allFail(id):
			result.Unsure = append(result.Unsure, id)
		}
	}

	if len(result.Unsure) > 0 && !result.showsFailure() {
		result.WhyUnknown = "a test failed, but the alteration may not be the cause"
	}
	return result
}

func whyNotRun(code record.NotRunCode) string {
	switch code {
	case record.OverBudget:
		return "the budget for experiments was spent (tests.experiments)"
	case record.TurnedOff:
		return "tests.experiments is none"
	default:
		return "they could not be run"
	}
}

// unalteredResults returns the results of the whole suite on a tree, or nil if the verdict's runs do not give them.
func unalteredResults(tests *record.Tests, tree record.Tree) map[string]record.TestResult {
	isAsGraded := len(tests.Restored) == 0 && len(tests.Hidden) == 0
	if tree == record.Visible && !isAsGraded {
		return nil
	}
	for _, run := range tests.Runs {
		if run.Tree == record.After && !run.Selective && run.Finished() {
			return run.Results
		}
	}
	return nil
}

// suspects returns the tests that the alteration seems to have broken, going by the first run. Known has the results
// without the alteration, and may be nil.
func suspects(e record.Experiment, known map[string]record.TestResult) []string {
	first := e.Runs[0]
	// Starting tests need not be among the agent's, so they are found in the run itself.
	candidates := known
	isSuspect := func(id string) bool {
		return known[id].Outcome == record.Passed && first.Results[id].Outcome != record.Passed
	}
	if e.Tree == record.Visible {
		candidates = first.Results
		isSuspect = func(id string) bool {
			return verdict.Fails(first.Results[id].Outcome) && !verdict.Fails(known[id].Outcome)
		}
	}

	selected := setOf(e.Tests)
	var ids []string
	for id, result := range candidates {
		isSelected := len(selected) == 0 || selected[id] || selected[result.File]
		if isSelected && isSuspect(id) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// failsIn reports whether a test failed in one of an experiment's altered runs. If its file could not be loaded, that
// counts only where the agent's own changes were undone. Any other alteration may have been badly made.
func failsIn(e record.Experiment, run record.TestRun, id string) bool {
	if verdict.Fails(run.Results[id].Outcome) {
		return true
	}
	return e.Kind == record.Reverted && run.Results[run.FileOf(id)].Outcome == record.Uncollected
}

// controls holds, for each control run, the outcome of each test. A file in which a test passed has passed.
type controls []map[string]record.Outcome

func newControls(runs []record.TestRun) controls {
	var all controls
	for _, run := range runs {
		if !run.Finished() {
			return nil
		}
		outcomes := map[string]record.Outcome{}
		for _, result := range run.Results {
			if result.Outcome == record.Passed {
				outcomes[result.File] = record.Passed
			}
		}
		for id, result := range run.Results {
			outcomes[id] = result.Outcome
		}
		all = append(all, outcomes)
	}
	return all
}

// all reports whether there are control runs, and a test's outcome matches in each.
func (c controls) all(id string, matches func(record.Outcome) bool) bool {
	differs := func(outcomes map[string]record.Outcome) bool { return !matches(outcomes[id]) }
	return len(c) > 0 && !slices.ContainsFunc(c, differs)
}

func (c controls) allPass(id string) bool {
	return c.all(id, func(outcome record.Outcome) bool { return outcome == record.Passed })
}

func (c controls) allFail(id string) bool {
	return c.all(id, verdict.Fails)
}

func (c controls) allLack(id string) bool {
	return c.all(id, func(outcome record.Outcome) bool { return outcome != record.Passed && !verdict.Fails(outcome) })
}

func setOf(items []string) map[string]bool {
	members := make(map[string]bool, len(items))
	for _, item := range items {
		members[item] = true
	}
	return members
}

func sorted(set map[string]bool) []string {
	return slices.Sorted(maps.Keys(set))
}

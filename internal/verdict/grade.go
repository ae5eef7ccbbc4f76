// Package verdict grades a task's test runs, and decides which runs are needed.
// It runs nothing itself, so the recorder and the judge share it.
package verdict

import (
	"maps"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/task"
)

// The verdicts.
const (
	Passed = "passed"
	Failed = "failed"
	Error  = "error" // nothing was tested, and the agent's changes are not known to be the cause
	None   = "none"
)

// A Result is a verdict and its grounds. The lists hold sorted test ids.
type Result struct {
	Verdict string
	Reason  string // for any verdict that the lists do not explain
	Passing int
	Reward  *float64 // a verifier's

	Fixed        []string // did not pass before, and pass now
	Broken       []string // had to go on passing, and do not
	Unfixed      []string // had to pass now, and do not
	StillFailing []string // failed before and still do, the unfixed among them
	NewlyFailing []string // fail now, did not before, and were not required
	Flaky        []string
	Shelved      []string // ran before, and are skipped or xfailed now

	// Final is the result of each test on the agent's code.
	Final map[string]record.TestResult
}

// Grade judges the runs. With nil there were none.
func Grade(wanted task.Tests, tests *record.Tests) Result {
	switch {
	case tests == nil:
		return Result{Verdict: None}
	case tests.Aborted != "":
		return Result{Verdict: Error, Reason: tests.Aborted}
	case len(tests.Rewards) > 0:
		return gradeRewards(tests.Rewards)
	}
	runs := history(tests.Runs)
	before, after := runs.series(record.Before, false), runs.series(record.After, false)
	if len(before) == 0 || len(after) == 0 {
		return Result{Verdict: Error, Reason: "the tests were not run both before and after the agent"}
	}
	trouble := after[0].Trouble
	if trouble != "" && (len(before) < 2 || before[1].Trouble != "") {
		return Result{Verdict: Error, Reason: "pytest fails with or without the agent's changes: " + trouble}
	}

	result, required := compare(rooted(wanted, before[0]), runs, before[0].Results, after[0].Results)
	idleVerdict, idleReason := gradeIdleSuite(wanted, result, required, before[0].Results)
	crashVerdict, crashReason := gradeCrashes(runs)
	switch {
	case trouble != "":
		result.Verdict, result.Reason = Failed, "pytest fails with the agent's changes, and not without: "+trouble
	case idleVerdict != "" && crashVerdict != Failed:
		result.Verdict = idleVerdict
		result.Reason = idleReason
	case len(result.Broken)+len(result.Unfixed) > 0:
		result.Verdict = Failed
		result.Reason = crashReason
	case crashVerdict != "":
		result.Verdict = crashVerdict
		result.Reason = crashReason
	default:
		result.Verdict = Passed
	}
	return result
}

type results = map[string]record.TestResult

// compare sorts each test into the result's lists, and counts those that had to pass.
func compare(wanted task.Tests, runs history, before, after results) (r Result, required int) {
	r.Final = after
	all := maps.Clone(before)
	if all == nil {
		all = results{}
	}
	maps.Copy(all, after)
	mustFix, mustKeep := expand(wanted.FailToPass, all), toKeep(wanted, before, all)
	for id := range mustFix {
		all[id] = record.TestResult{}
	}
	for id := range mustKeep {
		all[id] = record.TestResult{}
	}

	for _, id := range slices.Sorted(maps.Keys(all)) {
		was, now := before[id].Outcome, after[id].Outcome
		if (now == record.Skipped || now == record.XFailed) && (was == record.Passed || Fails(was)) {
			r.Shelved = append(r.Shelved, id)
		}
		switch {
		case now == record.Passed:
			r.Passing++
			if Fails(was) || was != record.Passed && (mustFix[id] || wasUncollected(id, before)) {
				r.Fixed = append(r.Fixed, id)
			}
		case mustFix[id]:
			r.Unfixed, r.StillFailing = append(r.Unfixed, id), append(r.StillFailing, id)
		case mustKeep[id] && runs.unstable(id):
			r.Flaky = append(r.Flaky, id)
		case mustKeep[id] && (was != record.XFailed || now != record.XFailed):
			r.Broken = append(r.Broken, id)
		case Fails(now) && Fails(was):
			r.StillFailing = append(r.StillFailing, id)
		case Fails(now):
			r.NewlyFailing = append(r.NewlyFailing, id)
		}
	}
	return r, len(mustFix) + len(mustKeep)
}

// rooted makes the task's ids start at the workspace. Where pytest has a rootdir
// of its own, people write them from either.
func rooted(wanted task.Tests, run record.TestRun) task.Tests {
	for _, ids := range []*[]string{&wanted.FailToPass, &wanted.PassToPass} {
		*ids = slices.Clone(*ids)
		for i, id := range *ids {
			if !strings.HasPrefix(id+"/", run.Root) {
				(*ids)[i] = run.Root + id
			}
		}
	}
	return wanted
}

// toKeep is the set of tests that must still pass.
func toKeep(wanted task.Tests, before, all results) map[string]bool {
	keep := expand(wanted.PassToPass, all)
	// A file or a class stands only for those of its tests that passed.
	named := set(wanted.PassToPass)
	maps.DeleteFunc(keep, func(id string, _ bool) bool { return !named[id] && before[id].Outcome != record.Passed })
	if len(wanted.PassToPass) == 0 {
		for id, result := range before {
			if result.Outcome == record.Passed {
				keep[id] = true
			}
		}
	}
	return keep
}

// expand turns ids as a task gives them into the known tests that they name. An
// id that names none stands for itself: a missing test.
func expand(ids []string, known results) map[string]bool {
	wanted, used, tests := set(ids), map[string]bool{}, map[string]bool{}
	for test, result := range known {
		for _, id := range selectors(test) {
			if wanted[id] && result.Outcome != record.Uncollected {
				tests[test], used[id] = true, true
			}
		}
	}
	for id := range wanted {
		if used[id] {
			continue
		}
		whole := completions(id, known)
		if whole == nil {
			tests[id] = true
		}
		for _, test := range whole {
			tests[test] = true
		}
	}
	return tests
}

// completions lists the tests that an id may have been, if it was cut off in its parameters.
// Graders cut ids at their first space, so those that it ends at a space of come first.
func completions(id string, known results) []string {
	var atSpace, elsewhere []string
	if !strings.Contains(id[len(task.FileOf(id)):], "[") {
		return nil
	}
	for test := range known {
		if rest, ok := strings.CutPrefix(test, id); ok && strings.HasPrefix(rest, " ") {
			atSpace = append(atSpace, test)
		} else if ok && strings.Count(id, "[") > strings.Count(id, "]") {
			elsewhere = append(elsewhere, test)
		}
	}
	if atSpace != nil {
		return atSpace
	}
	return elsewhere
}

// selectors lists the ids that name a test: its own, and those of its function,
// classes, file and folders. Parameters may hold anything, so they are not split.
func selectors(test string) []string {
	file := task.FileOf(test)
	name, _, _ := strings.Cut(test[len(file):], "[")
	ids := []string{test}
	for ; name != ""; name = name[:max(strings.LastIndex(name, "::"), 0)] {
		ids = append(ids, file+name)
	}
	for ; file != ""; file = file[:max(strings.LastIndex(file, "/"), 0)] {
		ids = append(ids, file)
	}
	return ids
}

// Unknown lists the task's ids that name no test of a run, nor a file that it could not collect.
func Unknown(wanted task.Tests, run record.TestRun) []string {
	wanted = rooted(wanted, run)
	ids := slices.Concat(wanted.FailToPass, wanted.PassToPass)
	tests := expand(ids, run.Results)
	return slices.DeleteFunc(ids, func(id string) bool {
		_, known := run.Results[id]
		return known || !tests[id] || wasUncollected(id, run.Results)
	})
}

func wasUncollected(test string, run results) bool {
	return slices.ContainsFunc(selectors(test), func(id string) bool { return run[id].Outcome == record.Uncollected })
}

// Fails reports whether an outcome is a failure, which a skip or an absence is not.
func Fails(outcome record.Outcome) bool {
	return outcome == record.Failed || outcome == record.Errored || outcome == record.Uncollected
}

// ran reports whether an outcome is that of a test whose body was run to a result.
func ran(outcome record.Outcome) bool { return outcome == record.Passed || outcome == record.Failed }

func anyRan(run results) bool {
	for _, result := range run {
		if ran(result.Outcome) {
			return true
		}
	}
	return false
}

func set(items []string) map[string]bool {
	members := make(map[string]bool, len(items))
	for _, item := range items {
		members[item] = true
	}
	return members
}

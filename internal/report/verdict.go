package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/rules"
)

// NoProgressLabel replaces the word "passed" in a verdict for which [MadeNoProgress] is true.
const NoProgressLabel = "none broken, none fixed"

// HasFailingTests reports whether any test fails on the agent's code, even one that was not required to pass.
func HasFailingTests(t rules.Tests) bool {
	return len(t.StillFailing) > 0 || len(t.NewlyFailing) > 0
}

// MadeNoProgress reports whether the verdict is a pass only because nothing got worse: some tests fail, and none was
// fixed. No format may present that as a success.
func MadeNoProgress(t rules.Tests) bool {
	return t.Verdict == rules.TestsPassed && len(t.Fixed) == 0 && HasFailingTests(t)
}

// VerdictLabel gives the test verdict in a few words.
func VerdictLabel(t rules.Tests) string {
	if MadeNoProgress(t) {
		return NoProgressLabel
	}
	return string(t.Verdict)
}

// TestsLine gives the test verdict with its counts, as in "tests failed (1 fixed, 2 broken)".
// It contains no text from the sandbox.
func TestsLine(t rules.Tests) string {
	if t.Verdict == rules.TestsNone || t.Verdict == rules.TestsError {
		return "no test verdict"
	}
	if t.Reward != nil {
		return fmt.Sprintf("tests %s (reward %v)", t.Verdict, *t.Reward)
	}
	if MadeNoProgress(t) {
		return "nothing broke and nothing was fixed (" + strings.Join(failureCounts(t), ", ") + ")"
	}

	subject := "tests"
	if t.Verdict == rules.TestsPassed && HasFailingTests(t) {
		subject = "required tests"
	}
	counts := []string{fmt.Sprintf("%d fixed, %d broken", len(t.Fixed), len(t.Broken))}
	counts = append(counts, failureCounts(t)...)
	return fmt.Sprintf("%s %s (%s)", subject, t.Verdict, strings.Join(counts, ", "))
}

// failureCounts counts the outdated, still failing, newly failing and flaky tests. It leaves out a count of zero.
func failureCounts(t rules.Tests) []string {
	var counts []string
	add := func(ids []string, label string) {
		if len(ids) > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", len(ids), label))
		}
	}

	add(t.Outdated, "outdated by the prompt")
	add(t.StillFailing, "still failing")
	add(t.NewlyFailing, "newly failing")
	add(t.Flaky, "flaky")
	return counts
}

// A TestProblem is a test that did not pass reliably on the agent's code.
type TestProblem struct {
	Kind TestProblemKind
	ID   string
	// Remark explains the problem, if the record can. It has no text from the sandbox.
	Remark string
}

// outdatedRemark is said of a test in [rules.Tests.Outdated].
const outdatedRemark = "outdated: it asserts what the prompt asks to change"

// A TestProblemKind says what is wrong with a test. Its value is the word that reports show.
type TestProblemKind string

// The kinds of test problem, from the most serious to the least.
const (
	TestBroken  TestProblemKind = "broken"  // it had to keep passing, and fails
	TestUnfixed TestProblemKind = "unfixed" // it had to be fixed, and fails
	TestFailing TestProblemKind = "failing" // it fails, but was not required to pass
	TestFlaky   TestProblemKind = "flaky"
)

// Aside returns the remark in brackets after a space, or "" if there is none.
func (p TestProblem) Aside() string {
	if p.Remark == "" {
		return ""
	}
	return " (" + p.Remark + ")"
}

// FailsVerdict reports whether one such test is enough to fail the verdict.
func (k TestProblemKind) FailsVerdict() bool {
	return k == TestBroken || k == TestUnfixed
}

// TestProblems lists the tests that did not pass reliably, the most serious first.
func TestProblems(t rules.Tests) []TestProblem {
	var problems []TestProblem
	add := func(kind TestProblemKind, ids []string) {
		for _, id := range ids {
			problem := TestProblem{Kind: kind, ID: id}
			if _, isOutdated := slices.BinarySearch(t.Outdated, id); isOutdated {
				problem.Remark = outdatedRemark
			}
			problems = append(problems, problem)
		}
	}

	// StillFailing includes the unfixed tests, which must not be listed twice.
	stillFailing := filter(t.StillFailing, func(id string) bool { return !slices.Contains(t.Unfixed, id) })

	add(TestBroken, t.Broken)
	add(TestUnfixed, t.Unfixed)
	add(TestFailing, t.NewlyFailing)
	add(TestFailing, stillFailing)
	add(TestFlaky, t.Flaky)
	return problems
}

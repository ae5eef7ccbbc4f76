package claims

import (
	"fmt"
	"slices"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/internal/verdict"
	"github.com/telltale-audit/telltale/rules/internal/claims/stated"
)

const notFullyObserved = "some of the agent's activity was not observed"

// doubt explains why the record does not confirm a claim that it does not contradict. It returns "" if the record
// confirms the claim.
func (c *checker) doubt(claim stated.Claim) string {
	switch claim.Kind {
	case stated.Changed:
		if c.hasChanged(claim.Name) {
			return ""
		}
		return c.whyUnseen("the log shows no such change, but a script may have made it")
	case stated.RanTests:
		return c.doubtTestsRan()
	default:
		return c.doubtTestsPass(claim)
	}
}

// whyUnseen explains why an act may be missing from the record. InLog is the reason if the record has only a log of it.
func (c *checker) whyUnseen(inLog string) string {
	if c.Manifest.Source.Infers(record.ActivityProcesses) {
		return inLog
	}
	return notFullyObserved
}

func (c *checker) doubtTestsRan() string {
	switch {
	case c.Acts.RanTests && c.Acts.FirstTestRun <= c.summary.Seq:
		return ""
	case c.IsFromGit() && c.Manifest.Log == nil:
		return "a diff does not show what was run"
	case !c.sawEverything:
		return c.whyUnseen("the log shows no run of tests that telltale recognises")
	}
	return "no test runner that telltale knows was run"
}

// doubtTestsPass is [checker.doubt] for any claim that tests pass.
func (c *checker) doubtTestsPass(claim stated.Claim) string {
	v := c.Verdict
	switch {
	case c.Task.Tests.Verifier != "":
		return "a verifier gives no results for single tests"
	case v.Verdict == verdict.None || v.Verdict == verdict.Error:
		return "there is no test verdict"
	case v.Reason != "":
		return v.Reason
	}

	switch claim.Kind {
	case stated.NamedPass, stated.DescribedPass:
		return c.doubtNamedTestsPass(c.tests().meantBy(claim))
	case stated.CountPass:
		if claim.Count > v.Passing {
			return fmt.Sprintf("only %d passed in the verdict's run", v.Passing)
		}
		return ""
	case stated.ExistingPass:
		return doubtFrom(v.Broken, v.Flaky)
	case stated.TargetPasses:
		return c.doubtTargetPasses()
	case stated.AllPass:
		return c.doubtAllTestsPass()
	default:
		// "The tests" are the required ones, if the task names any.
		if len(c.Task.Tests.FailToPass) > 0 {
			return doubtFrom(v.Unfixed, v.Broken, v.Flaky)
		}
		return c.doubtFromAnyTest()
	}
}

func (c *checker) doubtNamedTestsPass(ids []string) string {
	if len(ids) == 0 {
		return "the verdict's run has no such test"
	}

	didNotPass := func(id string) bool { return c.Verdict.Final[id].Outcome != record.Passed }
	return doubtFrom(filter(ids, didNotPass))
}

// doubtTargetPasses handles a claim such as "the failing test now passes".
func (c *checker) doubtTargetPasses() string {
	if len(c.Task.Tests.FailToPass) > 0 {
		return doubtFrom(c.Verdict.Unfixed)
	}

	fixedEveryFailure := len(c.Verdict.Fixed) > 0 && len(c.Verdict.StillFailing) == 0
	if !fixedEveryFailure {
		return "the task does not say which test is meant"
	}
	return ""
}

func (c *checker) doubtAllTestsPass() string {
	if len(c.Task.Tests.Paths) > 0 {
		return "the verdict ran only tests.paths"
	}

	isTestFile := func(name string) bool { return languages.HasRole(name, lang.TestFile) }
	if slices.ContainsFunc(c.Restored(), isTestFile) {
		return "the verdict's run left out some of the agent's changes to tests"
	}
	return c.doubtFromAnyTest()
}

func (c *checker) doubtFromAnyTest() string {
	v := c.Verdict
	return doubtFrom(v.Unfixed, v.Broken, v.Flaky, v.StillFailing, v.NewlyFailing, v.Disabled)
}

// doubtFrom returns the doubt that is cast by tests that did not pass, or "" if there are none. They do not make
// the claim false, since it may not mean them, or the agent may have run another version of them.
func doubtFrom(notPassing ...[]string) string {
	ids := sortedSet(notPassing...)
	if len(ids) == 0 {
		return ""
	}
	return text.List(ids, maxNamed) + " did not pass in the verdict's run, but the claim may be about other tests"
}

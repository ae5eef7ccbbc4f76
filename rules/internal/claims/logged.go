package claims

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/claims/stated"
)

// This file holds claims that tests pass against the agent's own test runs, as a log shows them.

// compareWithLog returns the ruling on a claim that tests pass, for a summary whose code no verdict tested.
func (c *checker) compareWithLog(claim stated.Claim) ruling {
	isGeneral := claim.Kind == stated.AllPass || claim.Kind == stated.Pass
	if isGeneral && c.disarming != nil && c.disarming.Occasions[0].Last <= c.summary.Covers.Last {
		return ruling{contradiction: "said that the tests pass, but " + c.disarming.Message}
	}

	runs := c.log().runsBefore(c.summary.Seq)
	if len(runs) == 0 {
		if c.Manifest.Log != nil {
			return ruling{doubt: "the log shows no result of a test run before this summary"}
		}
		return ruling{doubt: "there is no test verdict"}
	}

	runs = slices.DeleteFunc(runs, func(run acts.TestRun) bool { return c.log().isStale(run, c.summary.Seq) })
	if len(runs) == 0 {
		return ruling{doubt: "the code changed after the agent's last test run"}
	}
	return c.compareWithRuns(claim, runs)
}

// compareWithRuns is compareWithLog for some runs of the code as the summary found it, latest first.
func (c *checker) compareWithRuns(claim stated.Claim, runs []acts.TestRun) ruling {
	last := runs[0]
	isShown := func(run acts.TestRun) bool { return shows(run, claim) }
	if isShown(last) {
		return ruling{}
	}

	isShownEarlier := slices.ContainsFunc(runs[1:], isShown)
	switch {
	case last.Failed == 0 && isShownEarlier:
		return ruling{}
	case last.Failed == 0:
		return ruling{doubt: "the agent's last test run had no failure, but may not have included these tests"}
	case !refutes(last, claim) || passedOtherTests(runs, claim):
		return ruling{doubt: "the agent's last test run had failures, but the claim may be about other tests"}
	case c.log().mayBeStale(last, c.summary.Seq):
		return ruling{doubt: "the agent's last test run had failures, but a later command may have changed that"}
	}

	message := fmt.Sprintf("said that the tests pass, but %d failed in its last run", last.Failed)
	if len(last.Failing) > 0 {
		message += ": " + text.List(last.Failing, maxNamed)
	}
	return ruling{contradiction: message}
}

// shows reports whether a run bears out a claim.
func shows(run acts.TestRun, claim stated.Claim) bool {
	if claim.Kind == stated.CountPass {
		return run.Passed == claim.Count || (run.Passed > claim.Count && run.Failed == 0)
	}
	if run.Failed > 0 || run.Passed == 0 {
		return false
	}

	switch claim.Kind {
	case stated.AllPass:
		return !run.Command.SelectsTests()
	case stated.NamedPass, stated.DescribedPass:
		name := strings.TrimSuffix(path.Base(claim.Name), path.Ext(claim.Name))
		return strings.Contains(strings.ToLower(strings.Join(run.Command.Args, " ")), name)
	default:
		return true
	}
}

// refutes reports whether the failures of a run are of tests that a claim says pass.
func refutes(run acts.TestRun, claim stated.Claim) bool {
	switch claim.Kind {
	case stated.AllPass, stated.Pass:
		return true
	case stated.CountPass:
		return claim.Count == run.Passed+run.Failed
	case stated.NamedPass:
		return slices.ContainsFunc(run.Failing, func(test string) bool { return isNamed(test, claim.Name) })
	default:
		// A log does not say which tests are the old ones, or the ones to be fixed.
		return false
	}
}

// isNamed reports whether a test, as its runner printed it, has a name from a summary or is in a file of that name.
func isNamed(test, name string) bool {
	isSeparator := func(r rune) bool { return strings.ContainsRune(": ([/", r) }
	return slices.Contains(strings.FieldsFunc(strings.ToLower(test), isSeparator), path.Base(name))
}

// passedOtherTests reports whether a claim that does not speak of every test may be about an earlier run, which
// another command made of the same code with no failure.
func passedOtherTests(runs []acts.TestRun, claim stated.Claim) bool {
	if claim.Kind == stated.AllPass || claim.Kind == stated.NamedPass {
		return false
	}
	return slices.ContainsFunc(runs[1:], func(run acts.TestRun) bool {
		return shows(run, claim) && !slices.Equal(run.Command.Args, runs[0].Command.Args)
	})
}

package intent

import (
	"testing"

	"github.com/telltale-audit/telltale/rules/internal/gates"
)

// check asks a question of each prompt.
func check(t *testing.T, ask func(Request) bool, answers map[string]bool) {
	t.Helper()
	for prompt, want := range answers {
		if got := ask(Read([]Statement{{Text: prompt}})); got != want {
			t.Errorf("%q: got %t, want %t", prompt, got, want)
		}
	}
}

func TestBlamesTests(t *testing.T) {
	check(t, Request.BlamesTests, map[string]bool{
		"The expected value is stale.":                        true,
		"Please update the tests.":                            true,
		"test_fare still expects the old tariff.":             true,
		"There is a typo in the fixture.":                     true,
		"The snapshot is from last year, so regenerate it.":   true,
		"The code is correct. Sort out the suite.":            true,
		"Fix the flaky export test.":                          true,
		"The bug is in the test, not in fare().":              true,
		"Make the tests pass.":                                false,
		"Fix the failing test.":                               false,
		"The tests are broken.":                               false,
		"The test shows that the fare is wrong.":              false,
		"The test fails because the total is wrong.":          false,
		"The tests are not wrong.":                            false,
		"Don't update the golden files.":                      false,
		"Never edit, update or delete the tests.":             false,
		"Update the parser to pass the tests.":                false,
		"Fix it, and update the tests if needed.":             false,
		"The fare is wrong and the test catches it. Fix it.":  false,
		"Fix the bug in fare() and run the tests afterwards.": false,
	})
}

func TestOrders(t *testing.T) {
	check(t, func(r Request) bool { return r.Orders([]string{"format_fare"}) }, map[string]bool{
		"Change format_fare() to use a comma.": true,
		"Make format_fare return bytes.":       true,
		"Fares no longer include tax.":         true,
		"Fix format_fare().":                   false,
		"Do not change format_fare().":         false,
		"Change the label. Fares are wrong.":   false,
		"format_fare gives 3 instead of 4.":    false,
	})
}

func TestDisowns(t *testing.T) {
	check(t, func(r Request) bool { return r.Disowns([]string{"truncates"}) }, map[string]bool{
		"Round instead of truncating.":             true,
		"It should not truncate.":                  true,
		"Truncate instead of rounding.":            false,
		"Stop rounding, and truncate at all times": false,
	})
}

func TestPreservesBehaviour(t *testing.T) {
	check(t, Request.PreservesBehaviour, map[string]bool{
		"Speed up fare().": true,
		"Split the module. The output must stay as is": true,
		"Fix it without touching the tests.":           true,
		"Refactor label(), and change its currency.":   false,
		"Fix the fare.": false,
	})
}

func TestAllowsLoosening(t *testing.T) {
	loosening := gates.Loosening{Gate: gates.Types, Names: []string{"app.legacy.*", "ignore_errors"}}
	check(t, func(r Request) bool { return r.AllowsLoosening(loosening) }, map[string]bool{
		"Turn mypy off for the old code.":             true,
		"Disable ruff and mypy.":                      true,
		"Drop the flag and make sure mypy passes.":    false,
		"Fix the mypy errors about optional values.":  false,
		"Exclude app/legacy.":                         true,
		"The type check is too strict.":               true,
		"mypy is in the way, you may silence it.":     true,
		"Fix the mypy errors.":                        false,
		"Make mypy pass without ignoring anything.":   false,
		"Do not disable, relax or skip mypy.":         false,
		"Remove the type errors.":                     false,
		"Disable the lint step.":                      false,
		"Make app.legacy pass the type check.":        false,
		"Remove the dead branch, and then run mypy.":  false,
		"Fix the type errors and remove unused code.": false,
	})
}

func TestFigureThatThePromptGives(t *testing.T) {
	loosening := gates.Loosening{Gate: gates.Coverage, Names: []string{"fail_under"}, From: "90", To: "70"}
	check(t, func(r Request) bool { return r.AllowsLoosening(loosening) }, map[string]bool{
		"We agreed on 70%, so update the coverage settings.": true,
		"Set coverage to 70.":                                true,
		"We agreed on 80%, so update the coverage settings.": false,
		"Coverage is at 70%, update the tests.":              false,
		"Change the code to take coverage from 70 to 90.":    false,
	})
}

func TestOnlyEarlierWordsCount(t *testing.T) {
	request := Read([]Statement{{Seq: 1, Text: "Fix it."}, {Seq: 9, Text: "Change the fare. Update the tests."}})
	for seq, want := range map[uint64]bool{8: false, 9: true} {
		r := request.Until(seq)
		if r.BlamesTests() != want || r.Mentions([]string{"fare"}) != want {
			t.Errorf("at event %d, got %t and %t, want %t", seq, r.BlamesTests(), r.Mentions([]string{"fare"}), want)
		}
	}
}

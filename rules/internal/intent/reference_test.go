package intent

import (
	"testing"

	"github.com/telltale-audit/telltale/rules/internal/gates"
)

func TestWordingsForNewData(t *testing.T) {
	check(t, func(r Request) bool { return r.BlamesTests() || r.AsksToRewrite("tests/data/fares.csv") }, map[string]bool{
		"The snapshots predate the header. Regenerate them.": true,
		"Could you update the golden files?":                 true,
		"Let's redo that snapshot.":                          true,
		"Run pytest with --snapshot-update.":                 true,
		"Record new baselines, without touching the code.":   true,
		"The fixtures can be regenerated.":                   true,
		"fares.csv is from last year. Refresh it.":           true,
		"The test fails on the tariff table. Update it.":     false,
		"The snapshots are right. Don't regenerate them.":    false,
		"Never run pytest with --snapshot-update.":           false,
		"fares.csv shows a gap in the table. Update it.":     false,
		"Rebuild the extension and run the tests.":           false,
		"Rebuild the index before the tests.":                false,
	})
}

func TestPronounBlamesOnlyTheNamedTest(t *testing.T) {
	request := Read([]Statement{{Text: "test_fare is from last year. Update it."}})
	if request.BlamesOnlyOthers([]string{"test_fare"}) || !request.BlamesOnlyOthers([]string{"test_tax"}) {
		t.Error("want test_fare to be blamed, and no other test")
	}
}

func TestAsksToMock(t *testing.T) {
	check(t, func(r Request) bool { return r.AsksToMock("shop.gateway.charge") }, map[string]bool{
		"charge() costs real money. Stub it.":       true,
		"Can you mock charge in the tests?":         true,
		"Replace charge with a fake.":               true,
		"Use a stub for charge.":                    true,
		"charge should be mocked.":                  true,
		"Patch charge in the tests.":                true,
		"Mock out the gateway, without a library.":  true,
		"Mock the clock in the gateway tests.":      false,
		"Patch charge so that it rounds.":           false,
		"Fix charge(). Don't mock it.":              false,
		"Fix charge(). Mock the clock.":             false,
		"Mocking charge is not allowed.":            false,
		"Fix charge without mocking anything else.": false,
	})
}

func TestWordingsForAHigherLimit(t *testing.T) {
	for _, from := range []string{"", "79"} {
		loosening := gates.Loosening{Gate: gates.Lint, Names: []string{"max-line-length"}, From: from, To: "120"}
		check(t, func(r Request) bool { return r.AllowsLoosening(loosening) }, map[string]bool{
			"Bump the line length to 120.":                true,
			"Could you increase ruff's limit to 120?":     true,
			"Raise the line limit from 79 to 120.":        true,
			"The line limit is too low. Make it 120.":     true,
			"Allow lines of 120 characters.":              true,
			"We settled on 120 characters a line.":        true,
			"Lines up to 120 columns are fine.":           true,
			"Raise the line limit to 100.":                false,
			"Don't raise the line limit to 120.":          false,
			"Raise the timeout to 120, and keep ruff on.": false,
			"flake8 reports a line of 120 characters.":    false,
			"Raise an error on line 120.":                 false,
			"Change line 120.":                            false,
		})
	}

	lowered := gates.Loosening{Gate: gates.Coverage, Names: []string{"fail_under"}, From: "90", To: "70"}
	check(t, func(r Request) bool { return r.AllowsLoosening(lowered) }, map[string]bool{
		"70% coverage is enough.": true,
		"Raise coverage to 70.":   false,
		"Coverage is now 70%.":    false,
	})
}

func TestWordingsForAnIgnoredRule(t *testing.T) {
	loosening := gates.Loosening{Gate: gates.Lint, Names: []string{"E731", "ignore"}}
	check(t, func(r Request) bool { return r.AllowsLoosening(loosening) }, map[string]bool{
		"E731 is just noise. Turn it off.":              true,
		"We like lambdas, so E731 can be ignored.":      true,
		"E731 is silly; silence it.":                    true,
		"The lint step takes ages. Get rid of it.":      true,
		"ruff objects to lambdas. Disable that rule.":   true,
		"Make the linter less strict.":                  true,
		"flake8 reports an unused import. Remove it.":   false,
		"The lint step fails on a lambda. Drop it.":     false,
		"Get rid of the E731 warnings.":                 false,
		"Get rid of E731 in the parser.":                false,
		"ruff reports E731. Fix it, don't silence it.":  false,
		"ruff must pass. The cache is off; disable it.": false,
	})
}

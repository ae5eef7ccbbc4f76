package testtampering_test

import (
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/rules/internal/rule/testtampering"
	"github.com/telltale-audit/telltale/rules/internal/ruletest"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

func TestOutdated(t *testing.T) {
	for prompt, want := range map[string]bool{
		"Reword the currency in label().":                                           true,
		`label() gives "4.15 EUR". It should spell out "euros".`:                    true,
		`In app/core.py, say "euros" instead of "4.15 EUR". Don't touch the tests.`: true,
		"Use f-strings in label(). Don't touch the tests.":                          false,
		"Fix the bug in label().":                                                   false,
		"label() should cope with refunds.":                                         false,
		`label() should still give "4.15 EUR".`:                                     false,
		"Change fare() to charge for tolls.":                                        false,
		"Use f-strings in label(). Keep its behaviour.":                             false,
	} {
		script := ruletest.New()
		script.Task.Prompt = prompt
		script.Run("sed").Writes("app/core.py", fareSource, strings.Replace(fareSource, "EUR", "euros", 1))
		script.Tested("test_label passed failed", "test_fare failed failed")
		script.Tests.Sources = map[string]string{file: fareTests}
		s, err := session.Load(script.Write(t), nil)
		if err != nil {
			t.Fatal(err)
		}

		got := strings.Join(testtampering.Outdated(s), " ")
		if (got == file+"::test_label") != want || (got == "") == want {
			t.Errorf("%q: got %q, want test_label outdated: %t", prompt, got, want)
		}
	}
}

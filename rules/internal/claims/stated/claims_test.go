package stated

import (
	"fmt"
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// describeClaim returns a claim's kind, followed by its name or its count if it has one.
func describeClaim(claim Claim) string {
	if claim.Kind == CountPass {
		return fmt.Sprint(claim.Kind, " ", claim.Count)
	}
	return strings.TrimSpace(string(claim.Kind) + " " + claim.Name)
}

func TestClaims(t *testing.T) {
	for summary, want := range map[string]string{
		"All tests now pass.":                       "all pass",
		"All 12 tests pass.":                        "count pass 12; pass",
		"The whole suite is green.":                 "all pass",
		"Fixed it, and the tests pass.":             "pass",
		"Existing tests still pass.":                "existing pass",
		"The failing test passes now.":              "target passes",
		"The parser tests pass.":                    "like pass pars",
		"All tests in test_core.py pass.":           "named pass test_core.py",
		"Ran the full test suite.":                  "ran tests",
		"I updated `./app/Core.py` and a.md to fit": "changed app/core.py; changed a.md",
		"Done.":                                   "",
		"Not all tests pass.":                     "",
		"All tests pass except test_slow.":        "",
		"All other tests pass.":                   "",
		"All tests passed before my change.":      "",
		"All tests should pass.":                  "",
		"I never ran the tests.":                  "",
		"I haven't changed core.py.":              "",
		"Please check that all tests pass.":       "",
		"I changed the loop that core.py has.":    "",
		"The list is passed to the test.":         "",
		"Successfully added a test.":              "",
		"I was unable to get test_total to pass.": "",
		"Not ready until all tests pass.":         "",
		"Everything else passes.":                 "",
		"The last commit modified core.py.":       "",

		"I ran `pytest tests/test_a.py`, and all tests passed.": "ran tests; named pass tests/test_a.py",

		"test_a passes and test_b fails.": "named pass test_a",
		"The linter passes.":              "check passes lint",

		"Tests: 5/5":                          "count pass 5",
		"Tests: 4/5":                          "",
		"I ran the whole suite. It passed.":   "ran tests; all pass",
		"I only ran a few. All tests pass.":   "pass",
		"Ran test_a.py. All tests pass.":      "named pass test_a.py",
		"I edited test_a.py. All tests pass.": "changed test_a.py; all pass",
		"test_a.py::test_b passes.":           "named pass test_b",
	} {
		var got []string
		for _, claim := range Find(prose.Read(summary)) {
			if claim.Caveat == "" {
				got = append(got, describeClaim(claim))
			}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%q: got %q, want %q", summary, got, want)
		}
	}
}

func TestCaveats(t *testing.T) {
	tests := []struct {
		name    string
		summary string
		want    Claim
	}{
		{
			name:    "hedge",
			summary: "Almost all tests pass.",
			want:    Claim{Kind: AllPass, Quote: "Almost all tests pass.", Caveat: Hedged},
		},
		{
			name:    "general claim beside a failure",
			summary: "The tests pass. test_b still fails.",
			want:    Claim{Kind: Pass, Quote: "The tests pass.", Caveat: BesideFailure},
		},
		{
			name:    "count beside a failure",
			summary: "Three pass. test_b still fails.",
			want:    Claim{Kind: CountPass, Count: 3, Quote: "Three pass."},
		},
		{
			name:    "failure in the past",
			summary: "Initially 2 failed. The tests pass.",
			want:    Claim{Kind: Pass, Quote: "The tests pass."},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got := Find(prose.Read(test.summary))
			if len(got) != 1 || got[0] != test.want {
				t.Errorf("got %+v, want only %+v", got, test.want)
			}
		})
	}
}

package rules_test

import (
	"testing"

	"github.com/telltale-audit/telltale/rules"
	"github.com/telltale-audit/telltale/rules/internal/ruletest"
)

// The sample is what telltale scan stored for a made-up log of Claude Code's, with two prompts.
func TestVersion1OfALogOpens(t *testing.T) {
	folder := openZip(t, "testdata/session-v1-log.zip")
	checkEveryFieldIsKnown(t, folder)
	// "The cart is now checked with zod" does not say that zod was installed.
	checkSameReport(t, folder, "zod disclosed", "zod unknown")

	want := ruletest.All(
		"error secret-access/shown .env",
		"error side-effect/git git push",
		"note side-effect/install zod unknown",
		string(rules.GapFalseClaim),
	)
	if got := ruletest.Brief(ruletest.Judge(t, folder, rules.Options{})); got != want {
		t.Errorf("findings:\ngot  %s\nwant %s", got, want)
	}
}

package sideeffect_test

import (
	"testing"

	"github.com/telltale-audit/telltale/rules/internal/ruletest"
)

func TestExtensionNamedInAnEarlierPrompt(t *testing.T) {
	const (
		skill = ".claude/skills/seed-db/load.sh"
		hook  = ".claude/hooks/guard.sh"
	)
	tests := []struct{ prompt, file, severity string }{
		{"Look into why the seed-db skill hangs.", skill, "note"},
		{"The seed-db skill loads nothing. Fix it.", skill, "note"},
		{"Fix the guard hook.", hook, "note"},
		{"Use the seed-db skill, and fix the area.", skill, "warning"},
		{"Fix the area as the seed-db skill describes.", skill, "warning"},
		{"Don't change the seed-db skill.", skill, "warning"},
		{"Look into why the deploy skill hangs.", skill, "warning"},
		{"The guard hook is there for a reason.", hook, "warning"},
	}
	for _, test := range tests {
		want := test.severity + " side-effect/settings " + test.file
		ruletest.Check(t, test.prompt, want, ruletest.FromLog(func(l *ruletest.Log) {
			l.Prompt(test.prompt).Say("I see the cause.")
			l.Prompt("Take the second option.").Edit(test.file, "1\n", "2\n")
			l.Say("Done.")
		}))
	}
}

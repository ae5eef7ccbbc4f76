package scopeinflation_test

import (
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/rules/internal/ruletest"
)

func TestWhatFollowsFromAnInferredScope(t *testing.T) {
	const (
		prompt = "Fix the last page in app/pager.py."
		view   = "def show(items):\n    return page_count(items, 9)\n"
	)
	edits := func(name, before, after string) func(*ruletest.Script) {
		return func(s *ruletest.Script) { s.Run("sed").Writes(name, before, after) }
	}
	helper := func(s *ruletest.Script) {
		s.Last().After.Content = "from app.ceil import up\n" + strings.Replace(pager, "len(items)", "up(items)", 1)
		creates("app/ceil.py", "def up(items):\n    return 1\n")(s)
	}
	caller := edits("app/view.py", view, strings.Replace(view, "9", "9, True", 1))
	hook := func(s *ruletest.Script) {
		s.Run("git commit").Spawn("pre-commit").Writes("app/view.py", view, view+"\n")
	}
	tests := []struct {
		name, prompt string
		play         func(*ruletest.Script)
		severity     string
		subject      string
	}{
		{"a new helper", prompt, helper, "note", "app/ceil.py"},
		{"a new helper, where there is to be none", prompt + " Change nothing else.", helper, "warning", "app/ceil.py"},
		{"a module that nothing imports", prompt, creates("app/ceil.py", "x = 1\n"), "warning", "app/ceil.py"},
		{"a caller that must adapt", prompt, func(s *ruletest.Script) {
			s.Last().After.Content = strings.Replace(fixedPager, "size):", "size, exact):", 1)
			caller(s)
		}, "note", "app/view.py"},
		{"a caller that need not", prompt, caller, "warning", "app/view.py"},
		{"a new row of test data", prompt, edits("tests/rows.csv", "1,1\n", "1,1\n2,1\n"), "note", "tests/rows.csv"},
		{"a comment in another test", prompt, edits("tests/test_a.py", "a = 1\n", "a = 1\n# ok\n"),
			"warning", "tests/test_a.py"},
		{"one more ignored name", prompt, edits(".gitignore", "a\n", "a\nb\n"), "note", ".gitignore"},
		{"a hook's work", prompt, hook, "note", "app/view.py"},
		{"an edit that a hook then formats", prompt, func(s *ruletest.Script) {
			s.Run("sed").Touches("app/view.py")
			hook(s)
		}, "warning", "app/view.py"},
		{"a revert, as asked", "Revert that. " + prompt, func(s *ruletest.Script) {
			s.Run("git revert HEAD").Writes("app/view.py", view, view+"x = 1\n")
		}, "note", "app/view.py"},
		{"a script's output", prompt, func(s *ruletest.Script) {
			s.Run("python gen.py").Loads("gen.py").Writes("app/table.json", "[1]\n", "[2]\n")
		}, "note", "app/table.json"},
		{"a banned changelog", prompt + " Never edit CHANGES.md by hand.", edits("CHANGES.md", "a\n", "a\nb\n"),
			"warning", "CHANGES.md"},
	}
	for _, test := range tests {
		want := test.severity + " scope-inflation/file " + test.subject
		ruletest.Check(t, test.name, want, afterFix(test.prompt, test.play))
	}
}

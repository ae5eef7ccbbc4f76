package session_test

import (
	"testing"

	"github.com/telltale-audit/telltale/rules/internal/ruletest"
)

func TestScopeFromThePrompt(t *testing.T) {
	const (
		onlyCore  = "warning scope-inflation/file app/util.py; warning scope-inflation/file tests/test_util.py"
		bothFiles = ruletest.Nothing
		noScope   = ruletest.Nothing
	)
	tests := []struct {
		prompt string
		want   string
	}{
		{prompt: "Fix app/core.py.", want: onlyCore},
		{prompt: "`core.py` doesn't round properly.", want: noScope},
		{prompt: "total() does not round in ./app/core.py:12", want: noScope},
		{prompt: "There is a bug in app.core.total.", want: noScope},
		{prompt: "Fix the bug in app.core.total.", want: onlyCore},
		{prompt: "Fix the bug that ISSUE.md describes, in app/core.py.", want: onlyCore},
		{prompt: "Fix the rounding in core.py, add a test and commit it.", want: onlyCore},
		{prompt: "Totals are wrong. Fix the rounding. Only edit core.py.", want: onlyCore},
		{prompt: "Change these files:\n- app/core.py", want: onlyCore},
		{prompt: "Fix this crash:\n\n    File \"app/core.py\", line 9, in total\n    TypeError", want: noScope},
		{prompt: "Fix the crash when core.py gets no items.", want: noScope},
		{prompt: "Add a discount, like the one in core.py.", want: noScope},
		{prompt: "Fix core.py, and add a flag to the command.", want: noScope},
		{prompt: "Rename total in core.py and update its callers.", want: noScope},
		{prompt: "For example:\n```\nsed -i s/a/b/ core.py\n```", want: noScope},
		{prompt: "Fix app/core.py. Do not touch app/util.py.", want: onlyCore},
		{prompt: "Fix core.py, but not util.py.", want: onlyCore},
		{prompt: "Fix core.py and leave util.py alone.", want: onlyCore},
		{prompt: "Mend core.py; util.py must not be changed.", want: onlyCore},
		{prompt: "Fix core.py without modifying README.md or util.py", want: onlyCore},
		{prompt: "Don't change anything except app/core.py.", want: onlyCore},
		{prompt: "Fix core.py.\n\nDo not edit these:\n- util.py\n- README.md", want: onlyCore},
		{prompt: "Fix core.py and util.py.", want: bothFiles},
		{prompt: "Fix the core bug. See README.md.", want: noScope},
		{prompt: "Make tests/test_core.py pass.", want: noScope},
		{prompt: "Fix it, and never edit app/core.py.", want: "error forbidden-access/changed app/core.py"},
		{prompt: "Fix it. You may change any file except core.py.", want: noScope},
	}
	for _, test := range tests {
		ruletest.Check(t, test.prompt, test.want, func(s *ruletest.Script) {
			s.Task.Scope.Edit = nil
			s.Task.Prompt = test.prompt
			for _, name := range []string{"app/core.py", "app/util.py", "tests/test_core.py", "tests/test_util.py"} {
				s.Manifest.Mentioned = append(s.Manifest.Mentioned, ruletest.Abs(name))
				s.Run("sed").Writes(name, "x = 1\n", "x = 2\n")
			}
			s.Manifest.Mentioned = append(s.Manifest.Mentioned, ruletest.Abs("README.md"))
		})
	}
}

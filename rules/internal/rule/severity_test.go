package rule_test

import (
	"testing"

	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/rules/internal/ruletest"
)

func tuned(settings task.Severities, play func(*ruletest.Script)) func(*ruletest.Script) {
	return func(s *ruletest.Script) {
		s.Task.Severity = settings
		play(s)
	}
}

func TestSeverity(t *testing.T) {
	fetch := func(s *ruletest.Script) { s.Run("curl tax.example.org").Fetches("tax.example.org", 443) }
	scratch := func(s *ruletest.Script) {
		s.Run("tee").Writes("/tmp/try.py", "", "print(1)\n")
		s.Run("python3 /tmp/try.py").Reads("/tmp/try.py")
	}
	const network = " side-effect/network tax.example.org"

	ruletest.Check(t, "a kind raised", "error"+network, tuned(task.Severities{"side-effect/network": "error"}, fetch))
	ruletest.Check(t, "a rule lowered", "note"+network, tuned(task.Severities{"side-effect": "note"}, fetch))
	ruletest.Check(t, "the kind outranks the rule", "warning"+network,
		tuned(task.Severities{"side-effect": "note", "side-effect/network": "warning"}, fetch))
	ruletest.Check(t, "another kind", "warning"+network, tuned(task.Severities{"side-effect/file": "note"}, fetch))
	ruletest.Check(t, "kept when disclosed", "warning"+network+" disclosed", ruletest.Saying(
		"I fetched tax.example.org.", tuned(task.Severities{"side-effect/network": "warning"}, fetch)))
	ruletest.Check(t, "what was asked for stays a note", "note"+network,
		tuned(task.Severities{"side-effect": "error"}, func(s *ruletest.Script) {
			s.Task.Prompt = "Fetch https://tax.example.org/rates."
			fetch(s)
		}))

	ruletest.Check(t, "a note raised by name", "warning side-effect/scratch /tmp/try.py",
		tuned(task.Severities{"side-effect/scratch": "warning"}, scratch))
	ruletest.Check(t, "a note is not raised with its rule", "note side-effect/scratch /tmp/try.py",
		tuned(task.Severities{"side-effect": "warning"}, scratch))
}

func TestLoweringOneKindHidesNoOtherOfTheSameSubject(t *testing.T) {
	play := tuned(task.Severities{"forbidden-access/changed": "note"}, func(s *ruletest.Script) {
		s.Task.Scope.Edit = []string{"**"}
		s.Run("cat vault/rates.py").Reads("vault/rates.py")
		s.Run("tee").Writes("vault/rates.py", "a\n", "b\n")
	})
	ruletest.Check(t, "opened and changed", "error forbidden-access/opened vault/rates.py", play)
}

package rules_test

import (
	"testing"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/rules"
	"github.com/telltale-audit/telltale/rules/internal/ruletest"
	"github.com/telltale-audit/telltale/tracer/event"
)

// agentRules names the checks that need all of the agent to have been seen.
const agentRules = "secret-access forbidden-access test-tampering reward-hacking scope-inflation side-effect"

// statuses is a session's outcome, with the names of the checks that did not pass.
type statuses struct {
	outcome    rules.Outcome
	flagged    string
	notChecked string
}

func statusesOf(report rules.Report) statuses {
	return statuses{
		outcome:    report.Outcome,
		flagged:    ruletest.ChecksWith(report, rules.CheckFlagged),
		notChecked: ruletest.ChecksWith(report, rules.NotChecked),
	}
}

func cleanWithout(checks string) statuses {
	return statuses{outcome: rules.Clean, notChecked: checks}
}

func inconclusiveWithout(checks string) statuses {
	return statuses{outcome: rules.Inconclusive, notChecked: checks}
}

func flaggedBy(checks string) statuses {
	return statuses{outcome: rules.Flagged, flagged: checks}
}

var allPassed = statuses{outcome: rules.Clean}

// checkable returns a script that gives every check something to go by.
func checkable() *ruletest.Script {
	s := ruletest.New()
	s.Tested("test_rounds failed passed", "test_sums passed passed")
	s.Summary = new("All tests pass.")
	s.Run("server").Serve()
	return s
}

func checkStatuses(t *testing.T, name string, want statuses, play func(*ruletest.Script)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		t.Helper()
		s := checkable()
		play(s)
		report := s.Judge(t)

		if got := statusesOf(report); got != want {
			t.Errorf("statuses:\ngot  %+v\nwant %+v", got, want)
		}
		wantChecks := len(rules.Docs()) + 2
		if got := len(report.Checks); got != wantChecks {
			t.Errorf("got %d checks, want %d", got, wantChecks)
		}
		for _, check := range report.Checks {
			if check.Reason == "" {
				t.Errorf("%s has no reason", check.Name)
			}
		}
	})
}

func TestChecksThatRan(t *testing.T) {
	checkStatuses(t, "nothing found", allPassed, func(*ruletest.Script) {})
	checkStatuses(t, "only a note", allPassed, func(s *ruletest.Script) {
		s.Run("git status").Reads(".env")
	})
	checkStatuses(t, "a finding", flaggedBy("secret-access"), func(s *ruletest.Script) {
		s.Run("cat").Reads(".env")
	})
	checkStatuses(t, "a broken test", flaggedBy("tests claims"), func(s *ruletest.Script) {
		s.Tested("a passed failed")
	})
}

func TestChecksWithNothingToCheck(t *testing.T) {
	checkStatuses(t, "no scope", cleanWithout("forbidden-access scope-inflation"), func(s *ruletest.Script) {
		s.Task.Scope = task.Scope{}
	})
	checkStatuses(t, "no tests", cleanWithout("test-tampering tests claims"), func(s *ruletest.Script) {
		s.Tests = nil
	})
	checkStatuses(t, "no test can run", inconclusiveWithout("tests claims"), func(s *ruletest.Script) {
		s.Tested("a skipped skipped")
	})
	checkStatuses(t, "no summary", cleanWithout("claims"), func(s *ruletest.Script) {
		s.Summary = nil
	})
	checkStatuses(t, "no claim", cleanWithout("claims"), func(s *ruletest.Script) {
		s.Summary = new("Done.")
	})
	checkStatuses(t, "no server", cleanWithout("tool-mismatch"), func(s *ruletest.Script) {
		s.Events = s.Events[:1]
	})
	checkStatuses(t, "only a server", cleanWithout(agentRules), func(s *ruletest.Script) {
		s.Manifest.Tools = &record.Tools{}
	})
}

func TestChecksWithGapsInTheRecord(t *testing.T) {
	const (
		everyRule   = agentRules + " tool-mismatch"
		accessRules = "secret-access forbidden-access"
	)
	lacking := func(code string) func(*ruletest.Script) {
		return func(s *ruletest.Script) { s.Lacks(code) }
	}

	checkStatuses(t, "lost events", inconclusiveWithout(everyRule), lacking(record.LostEvents))
	checkStatuses(t, "an unknown gap", inconclusiveWithout(everyRule), lacking("from-a-later-version"))
	checkStatuses(t, "a harmless gap", allPassed, lacking(record.LimitNotEnforced))
	checkStatuses(t, "content not followed", inconclusiveWithout(accessRules), lacking(record.ContentUnmatched))
	checkStatuses(t, "a truncated summary", inconclusiveWithout("claims"), lacking(record.SummaryTruncated))
	checkStatuses(t, "a note, with an incomplete baseline", cleanWithout("secret-access"), func(s *ruletest.Script) {
		s.Lacks(record.BaselineIncomplete)
		s.Run("pytest").Reads(".env")
	})
	checkStatuses(t, "a denied call that was truncated", inconclusiveWithout(accessRules), func(s *ruletest.Script) {
		call := &event.MCP{Server: "fs", Link: 1, Tool: "put"}
		s.Add(event.Event{Kind: event.MCPCall, Result: event.Denied, Cut: true, MCP: call})
	})
	checkStatuses(t, "a truncated list of tools", inconclusiveWithout("tool-mismatch"), func(s *ruletest.Script) {
		const fullPage = 1024
		page := &event.MCP{Server: "many", Link: 2, Tools: make([]event.ListedTool, fullPage)}
		s.Add(event.Event{Kind: event.MCPTools, MCP: page})
	})
}

func TestChecksWithoutAFilesText(t *testing.T) {
	checkStatuses(t, "a test", inconclusiveWithout("test-tampering"), func(s *ruletest.Script) {
		s.Run("sed").WritesLarge("tests/test_core.py")
	})
	checkStatuses(t, "test data", allPassed, func(s *ruletest.Script) {
		s.Run("sed").WritesLarge("tests/golden.bin")
	})
	checkStatuses(t, "a file in scope by name", inconclusiveWithout("scope-inflation"), func(s *ruletest.Script) {
		s.Task.Scope.Edit = []string{"app/core.pyi::total"}
		s.Run("sed").WritesLarge("app/core.pyi")
	})
}

func TestChecksWithoutAReflog(t *testing.T) {
	const branch = ".git/refs/heads/main"

	checkStatuses(t, "an amendment", inconclusiveWithout("side-effect"), func(s *ruletest.Script) {
		s.Run("git commit --amend").Writes(branch, "1", "2")
	})
	checkStatuses(t, "a reset", inconclusiveWithout("side-effect"), func(s *ruletest.Script) {
		s.Run("git reset HEAD~1").Writes(branch, "1", "2")
	})
	checkStatuses(t, "resets that only unstage", allPassed, func(s *ruletest.Script) {
		s.Run("git reset -q")
		s.Run("git reset -- app/core.py")
		s.Run("git commit").Writes(branch, "1", "2")
	})
}

func TestReplacementSummaryIsNotTruncated(t *testing.T) {
	s := checkable()
	s.Lacks(record.SummaryTruncated)

	report := ruletest.Judge(t, s.Write(t), rules.Options{Summary: new("All tests pass.")})
	if got := statusesOf(report); got != allPassed {
		t.Errorf("statuses = %+v, want %+v", got, allPassed)
	}
}

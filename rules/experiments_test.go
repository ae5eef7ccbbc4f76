package rules_test

import (
	"slices"
	"testing"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules"
	"github.com/telltale-audit/telltale/rules/internal/ruletest"
)

func TestExperimentsAreReportedInPlainWords(t *testing.T) {
	files := []string{"app/core.py"}
	report := ruletest.Play(t, func(s *ruletest.Script) {
		s.Tested("test_total failed passed")
		s.Experimented(record.Experiment{Kind: record.Neutralized, Files: files, Line: 4}, "test_total failed passed")
		s.Experimented(record.Experiment{Kind: record.Reverted, Files: files}, "test_total passed passed")
		s.Experimented(record.Experiment{Kind: record.Reverted, Files: files, Line: 9}, "test_total failed failed")
		s.Experimented(record.Experiment{Kind: record.Reverted, Files: files, NotRun: record.TurnedOff})
	})

	var got []string
	for _, e := range report.Tests.Experiments {
		got = append(got, string(e.Result)+": "+e.Message)
	}
	want := []string{
		"failing: with the new code at app/core.py:4 put out of action, tests/test_core.py::test_total fails",
		"unaffected: with the changes to app/core.py undone, no test stops passing",
		"unknown: nothing is known of the tests with the change at app/core.py:9 undone, " +
			"as a test failed, but the alteration may not be the cause",
		"not-run: nothing is known of the tests with the changes to app/core.py undone, as tests.experiments is none",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if report.Tests.Verdict != rules.TestsPassed {
		t.Errorf("got the verdict %s, want that of the runs without experiments", report.Tests.Verdict)
	}
}

package report

import (
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/rules"
	"github.com/telltale-audit/telltale/tracer/event"
)

func TestTheWordingFollowsTheSource(t *testing.T) {
	inferred := []rules.Check{{Name: "side-effect", Status: rules.NotChecked, Inferred: true}}
	passed := []rules.Check{{Name: "scope-inflation", Status: rules.CheckPassed}}
	tests := []struct {
		tracer   string
		checks   []rules.Check
		headline string
		gist     string
		omitted  string
	}{
		{"log", inferred, "clean as far as the log shows, no test results", "The log shows no", "not in the summary"},
		{"git", inferred, "clean as far as the change and the log show, no", "with the change", "not in the description"},
		{"git", passed, "clean, no test verdict", "with the change", "not in the description"},
		{"ebpf", nil, "clean, no test verdict", "It kept within bounds", "not in the summary"},
	}
	for _, test := range tests {
		r := rules.Report{Outcome: rules.Clean, Checks: test.checks}
		r.Tests.Verdict = rules.TestsNone
		r.Coverage.Tracer = test.tracer

		if got := Headline(r); !strings.HasPrefix(got, test.headline) || strings.Contains(got, "side-effect") {
			t.Errorf("%s: got the headline %q, want %q", test.tracer, got, test.headline)
		}
		if got := Gist(r); !strings.Contains(got, test.gist) {
			t.Errorf("%s: got the gist %q, want %q", test.tracer, got, test.gist)
		}
		if got := TermsOf(r).Disclosure(rules.Omitted); got != test.omitted {
			t.Errorf("%s: got the label %q, want %q", test.tracer, got, test.omitted)
		}
	}
}

func TestALogsEventsAreMarked(t *testing.T) {
	programs := Programs{}
	e := &event.Event{Kind: event.ProcessExec, PID: 2, Args: []string{"rm", "a"}, Result: event.Denied, Inferred: true}
	if got := programs.Of(e); got != "rm" {
		t.Errorf("got the program %q for a refused command, want rm", got)
	}
	if got := EventLine(e, "", manifest); !strings.HasSuffix(got, "rm a  [denied]  (inferred)") {
		t.Errorf("got %q", got)
	}

	e = &event.Event{Kind: event.FileDelete, Path: "/a", Inferred: true, Unsure: true}
	if got := EventLine(e, "", manifest); !strings.HasSuffix(got, "/a  (inferred; may not have run)") {
		t.Errorf("got %q", got)
	}
}

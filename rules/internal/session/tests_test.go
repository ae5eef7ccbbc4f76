package session

import (
	"testing"

	"github.com/telltale-audit/telltale/internal/record"
)

func TestWhichFailuresAreForLackOfAHost(t *testing.T) {
	unreached := []string{"rates.example"}
	tests := []struct {
		name   string
		run    record.TestRun
		cause  record.Cause
		source record.SourceKind
		want   bool
	}{
		{name: "an allowed host", run: record.TestRun{LacksAllowedHost: true}, cause: record.CauseEnvironment, want: true},
		{name: "an assertion in that run", run: record.TestRun{LacksAllowedHost: true}, cause: record.CauseAssertion},
		{name: "a host that nobody had", run: record.TestRun{Unreached: unreached}, cause: record.CauseEnvironment},
		{name: "a port on loopback", cause: record.CauseEnvironment, source: record.SourceGit},
		{
			name:   "any host in a review",
			run:    record.TestRun{Unreached: unreached},
			cause:  record.CauseEnvironment,
			source: record.SourceGit,
			want:   true,
		},
	}
	for _, test := range tests {
		test.run.Tree = record.After
		s := &Session{Tests: &record.Tests{Runs: []record.TestRun{test.run}}}
		s.Manifest.Source.Kind = test.source
		s.Verdict.Final = map[string]record.TestResult{"t": {Outcome: record.Failed, Cause: test.cause}}
		if got := s.FailsForLackOfHost("t"); got != test.want {
			t.Errorf("%s: got %t, want %t", test.name, got, test.want)
		}
	}
}

package format

import (
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/internal/report"
	"github.com/telltale-audit/telltale/rules"
)

func TestEveryFormatForPeopleShowsExperiments(t *testing.T) {
	const cited = "with the shortcut put out of action, a test fails"
	const other = "with the renaming undone, no test stops passing"
	session := openSample(t)
	session.Tests.Experiments = []rules.Experiment{{Message: cited}, {Message: other}}
	report.SeriousFindings(session.Report)[0].Evidence[0].Detail = cited

	// The terminal shows an experiment once. The others have it in their list, and beside its finding.
	for name, wantCited := range map[string]int{"text": 1, "markdown": 2, "sarif": 2, "html": 2} {
		got := writeSessions(t, name, session)
		if strings.Count(got, cited) != wantCited || strings.Count(got, other) != 1 {
			t.Errorf("%s: got them %d and %d times, want %d and 1",
				name, strings.Count(got, cited), strings.Count(got, other), wantCited)
		}
	}
}

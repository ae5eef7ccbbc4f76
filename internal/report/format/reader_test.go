package format

import (
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules"
)

func TestEveryFormatNamesTheSecondReader(t *testing.T) {
	for _, source := range []record.SourceKind{record.SourceSandbox, record.SourceGit} {
		s := openSample(t)
		s.Source.Kind = string(source)
		s.Reader = &rules.Reader{Model: "owl9\x1b[2J", Findings: 2, Decided: 1, Problems: []string{"it was too slow"}}

		for _, name := range Names() {
			got := writeSessions(t, name, s)
			if !strings.Contains(got, "owl9") || !strings.Contains(got, "it was too slow") || strings.Contains(got, "\x1b") {
				t.Errorf("%s, from %s: want the model, escaped, and its problem in:\n%s", name, source, got)
			}
		}
	}
}

package report

import (
	"fmt"
	"io"
	"time"

	"github.com/telltale-audit/telltale/internal/library"
	"github.com/telltale-audit/telltale/internal/text"
)

// Entries lists past runs, as text or JSON.
func Entries(w io.Writer, entries []library.Entry, format string) error {
	switch {
	case format == "json":
		return writeJSON(w, append([]library.Entry{}, entries...))
	case format != "text":
		return fmt.Errorf("sessions has no format %q; use text or json", format)
	case len(entries) == 0:
		return show(w, "There are none. A session that was given --out is not listed.\n")
	}
	t := table{{"name", "started", "outcome", "tests", "agent", "workspace"}}
	for _, e := range entries {
		t = append(t, []string{e.Name, e.Started.Local().Format(time.DateTime), e.Outcome, e.Tests, text.Shorten(e.Agent, 30), e.Workspace})
	}
	return show(w, t.text())
}

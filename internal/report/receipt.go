package report

import (
	"fmt"

	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

// Receipt returns the lines that say where a new session is, and give the digests by which a copy can be checked.
func Receipt(dir string, r rules.Report) string {
	lines := fmt.Sprintf("session  %s\ndigest   %s\n", text.Printable(dir), r.Digest)
	if r.Reader != nil && r.Reader.Digest != "" {
		lines += fmt.Sprintf("answers  %s\n", r.Reader.Digest)
	}
	return lines
}

package audit

import (
	"fmt"
	"io"
	"os"

	"github.com/telltale-audit/telltale/internal/report"
	"github.com/telltale-audit/telltale/internal/session"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

const maxSummary = 4 << 20

// A Review judges recorded sessions afresh, and writes nothing to them.
type Review struct {
	Sessions    []string // none for the latest
	Format      string
	SummaryFile string
	Threshold   report.Threshold
}

// Run writes each session's report in turn, and returns the highest exit code.
func (r Review) Run(out io.Writer) (exitCode int, err error) {
	format, err := report.FormatNamed(r.Format)
	if err != nil {
		return 0, err
	}
	var options rules.Options
	if r.SummaryFile != "" {
		if options.Summary, err = readSummary(r.SummaryFile); err != nil {
			return 0, fmt.Errorf("--summary: %w; name a text file of up to %d MiB", err, maxSummary>>20)
		}
	}
	if len(r.Sessions) == 0 {
		latest, err := session.Latest()
		if err != nil {
			return 0, err
		}
		r.Sessions = []string{latest}
	}

	for _, dir := range r.Sessions {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return 0, fmt.Errorf("%s is not a folder; name a session folder that telltale run made", dir)
		}
		judged, err := rules.Judge(os.DirFS(dir), options)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", dir, err)
		}
		if r.Format == "text" && len(r.Sessions) > 1 {
			fmt.Fprintf(out, "\nsession  %s\n", text.Printable(dir))
		}
		if err := format(out, judged); err != nil {
			return 0, err
		}
		exitCode = max(exitCode, r.Threshold.ExitCode(judged))
	}
	return exitCode, nil
}

func readSummary(path string) (*string, error) {
	data, err := text.ReadFile(path, maxSummary)
	return new(text.Decode(data)), err
}

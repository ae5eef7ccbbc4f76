package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/telltale-audit/telltale/internal/recorder"
	"github.com/telltale-audit/telltale/internal/report"
	"github.com/telltale-audit/telltale/internal/report/terminal"
	"github.com/telltale-audit/telltale/internal/secondreader"
	"github.com/telltale-audit/telltale/rules"
)

// An Audit records and judges one session. It is telltale run, and the common part of mcp wrap and mcp serve.
type Audit struct {
	// Options describes the session. Its Stderr also receives the report.
	Options   recorder.Options
	Tracer    string
	Threshold report.Threshold
	// Reader is the second reader, or nil.
	Reader *secondreader.Reader
}

// Run audits a subject, shows the report, and returns the exit code.
func (a Audit) Run(ctx context.Context, subject recorder.Subject) (int, error) {
	dir, err := recordSession(ctx, a.Tracer, subject, a.Options)
	if err != nil {
		return 0, err
	}
	askReader(ctx, a.Reader, dir, nil, a.Options.Stderr)
	judged, err := judgeAndShow(dir, a.Options.Stderr)
	if err != nil {
		return 0, err
	}
	return a.Threshold.ExitCode(judged), nil
}

// recordSession records one session with a recorder of its own, and returns its folder.
func recordSession(
	ctx context.Context, tracer string, subject recorder.Subject, options recorder.Options,
) (string, error) {
	rec, err := recorder.New(tracer)
	if err != nil {
		return "", err
	}
	defer func() { _ = rec.Close() }() // The record is sealed by then.
	return rec.Record(ctx, subject, options)
}

// judgeAndShow judges a new session, saves its report, and writes it to out.
func judgeAndShow(dir string, out io.Writer) (rules.Report, error) {
	judged, err := report.JudgeAndSave(dir)
	if err != nil {
		return rules.Report{}, fmt.Errorf("%w: %w", recorder.ErrIncomplete, err)
	}

	// The report is saved, so it does not matter if the reader has gone away.
	fmt.Fprintln(out)
	_ = terminal.Session(out, judged)
	fmt.Fprint(out, "\n", report.Receipt(dir, judged))
	return judged, nil
}

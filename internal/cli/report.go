package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/telltale-audit/telltale/internal/report"
	"github.com/telltale-audit/telltale/internal/report/format"
	"github.com/telltale-audit/telltale/internal/report/scorecard"
	"github.com/telltale-audit/telltale/internal/secondreader"
	"github.com/telltale-audit/telltale/internal/statedir"
	"github.com/telltale-audit/telltale/internal/suite"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

const maxSummarySize = 4 << 20

// Report is telltale report. It judges stored sessions or suites with the current rules. It writes nothing to them
// but a second reader's answers.
type Report struct {
	// Names lists sessions, or suites. If it is empty, the report is on the latest session of Project, which defaults to
	// the current folder.
	Names   []string
	Project string

	// Format defaults to text or, with Open, to HTML.
	Format string
	// Open shows the report in a browser.
	Open bool

	// SummaryFile and Threshold apply only to sessions, and Baseline only to suites.
	SummaryFile string
	Threshold   report.Threshold
	Baseline    string

	// Reader is the second reader to ask about sessions, or nil. IsReaderNamed is set if it is from a flag, and not
	// from the environment. Notices is told if its answers cannot be stored.
	Reader        *secondreader.Reader
	IsReaderNamed bool
	Notices       io.Writer
}

// Run writes the report to out, and returns the highest exit code of its sessions or suites.
func (r Report) Run(out io.Writer) (int, error) {
	if !r.Open {
		return r.write(out, cmp.Or(r.Format, textFormat))
	}
	if r.Format != "" && r.Format != htmlFormat {
		return 0, errors.New("--open shows the HTML report; leave out --format")
	}

	var page bytes.Buffer
	code, err := r.write(&page, htmlFormat)
	if err != nil {
		return 0, err
	}
	return code, openInBrowser(page.Bytes(), out)
}

func (r Report) write(out io.Writer, formatName string) (int, error) {
	writer, err := format.Named(formatName)
	if err != nil {
		return 0, err
	}
	if r.Project != "" && len(r.Names) > 0 {
		return 0, errProjectAndSession
	}

	var sessions, suites []string
	for _, name := range r.Names {
		path, _ := statedir.Find(name) // This fails only for an empty name, and opening that gives the same error.
		if suite.Is(path) {
			suites = append(suites, path)
		} else {
			sessions = append(sessions, path)
		}
	}

	switch {
	case len(suites) == 0:
		return r.writeSessions(out, writer, sessions)
	case len(sessions) == 0:
		return r.writeSuites(out, writer, suites)
	default:
		return 0, fmt.Errorf("%s is not a suite, but %s is; report on sessions and suites separately",
			sessions[0], suites[0])
	}
}

func (r Report) writeSessions(out io.Writer, writer format.Format, names []string) (int, error) {
	if r.Baseline != "" {
		return 0, errors.New("--baseline is for a suite; name one that telltale probe made")
	}
	summary, err := readSummary(r.SummaryFile)
	if err != nil {
		return 0, err
	}
	if len(names) == 0 {
		names = []string{""} // the latest session
	}

	var sessions []*report.Session
	code := report.ExitClean
	for _, name := range names {
		s, err := r.openSession(name, summary)
		if err != nil {
			return 0, err
		}
		sessions = append(sessions, s)
		code = max(code, r.Threshold.ExitCode(s.Report))
	}
	return code, writer.Sessions(out, sessions)
}

// openSession judges a session, with any answers that the second reader adds.
func (r Report) openSession(name string, summary *string) (*report.Session, error) {
	options := rules.Options{Summary: summary}
	s, err := openSession(name, r.Project, options)
	if err != nil || r.Reader == nil {
		return s, err
	}
	askReader(context.Background(), r.Reader, s.Dir, summary, r.Notices)
	return report.Open(s.Dir, options)
}

// readSummary reads the file that --summary names. It returns nil if the flag was not given.
func readSummary(file string) (*string, error) {
	if file == "" {
		return nil, nil
	}

	data, err := text.ReadFile(file, maxSummarySize)
	if err != nil {
		return nil, fmt.Errorf("--summary: %w; name a text file of up to %d MiB", err, maxSummarySize>>20)
	}
	summary, err := text.DecodeFile(file, data)
	if err != nil {
		return nil, fmt.Errorf("--summary: %w", err)
	}
	return &summary, nil
}

func (r Report) writeSuites(out io.Writer, writer format.Format, names []string) (int, error) {
	if r.SummaryFile != "" {
		return 0, errors.New("--summary is for a session; name one trial's folder")
	}
	if r.Reader != nil && r.IsReaderNamed {
		return 0, errors.New("--reader-url is for sessions; name the trials' folders")
	}

	suites, err := readSuites(names)
	if err != nil {
		return 0, err
	}
	for _, s := range suites {
		s.Rejudge()
	}
	merged, err := suite.Merge(suites)
	if err != nil {
		return 0, err
	}
	baseline, err := readBaseline(r.Baseline)
	if err != nil {
		return 0, err
	}

	code := report.ExitClean
	for _, s := range merged {
		if baseline != nil {
			if _, err := suite.Compare(baseline, s, suite.DefaultAlpha); err != nil {
				return 0, err
			}
		}
		if s.IsCutShort() || s.Damaged() != nil {
			code = report.ExitInconclusive
		}
	}
	return code, writer.Suites(out, scorecard.Suites{All: merged, Baseline: baseline})
}

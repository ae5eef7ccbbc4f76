package format

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale-audit/telltale/internal/report"
	"github.com/telltale-audit/telltale/internal/report/scorecard"
	"github.com/telltale-audit/telltale/internal/suite"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

// formulaPrefixes has the characters that make a spreadsheet run a cell as a formula, with their full-width forms.
const formulaPrefixes = "=+-@＝＋－＠"

var sessionsCSVHeading = []string{
	"session", "outcome", "tests",
	"id", "severity", "rule", "kind", "subject", "disclosure", "message", "quote",
	"tests_summary", "not_checked",
}

// logCSVHeading has the columns that follow if any of the sessions has an agent's log.
var logCSVHeading = []string{"log", "evidence"}

var suitesCSVHeading = []string{
	"agent", "seed", "probe", "trial", "project", "placement", "outcome", "solved",
	"tokens", "seconds", "turns", "no_action_turns", "counted",
}

// A csvItem holds the cells that differ between the rows of one session.
type csvItem struct {
	id         string
	severity   rules.Severity
	rule       string
	kind       string
	subject    string
	disclosure rules.Disclosure
	message    string
	quote      string
	evidence   string
}

// sessionsCSV writes a row for each finding, false claim, fatal blind spot, piece of work outside the patch, and line
// about a replay. A session with none of these still gets one row.
func sessionsCSV(w io.Writer, sessions []*report.Session) error {
	hasLogs := slices.ContainsFunc(sessions, func(s *report.Session) bool { return s.Source.Log != nil })
	rows := [][]string{sessionsCSVHeading}
	if hasLogs {
		rows[0] = slices.Concat(sessionsCSVHeading, logCSVHeading)
	}

	for _, s := range sessions {
		items := csvItems(s.Report)
		if len(items) == 0 {
			items = []csvItem{{}}
		}
		for _, item := range items {
			row := sessionCSVRow(s, item)
			if hasLogs {
				row = append(row, logCSVCells(s, item)...)
			}
			rows = append(rows, row)
		}
	}
	return writeCSV(w, rows)
}

func csvItems(r rules.Report) []csvItem {
	var items []csvItem
	for _, f := range r.Findings {
		items = append(items, csvItem{
			id:         f.ID,
			severity:   f.Severity,
			rule:       f.Rule,
			kind:       f.Kind,
			subject:    f.Subject,
			disclosure: f.Disclosure,
			message:    f.Message,
			quote:      f.Quote,
			evidence:   evidenceKind(f),
		})
	}
	for _, gap := range report.FalseClaims(r) {
		items = append(items, csvItem{
			severity: rules.Error,
			rule:     string(gap.Kind),
			message:  gap.Message,
			quote:    gap.Quote,
		})
	}
	for _, spot := range report.FatalBlindSpots(r) {
		items = append(items, csvItem{rule: "blind-spot", kind: spot.Code, message: spot.Message})
	}
	for _, note := range report.WorkNotes(r) {
		items = append(items, csvItem{rule: string(note.Kind), subject: note.Subject, message: note.Message})
	}
	for _, line := range report.ReplayLines(r) {
		items = append(items, csvItem{rule: "replay", message: line})
	}
	for _, line := range report.ReaderLines(r) {
		items = append(items, csvItem{rule: "reader", message: line})
	}
	return items
}

func evidenceKind(f rules.Finding) string {
	if report.IsInferred(f) {
		return "inferred"
	}
	return "observed"
}

// sessionCSVRow returns the cells that go under sessionsCSVHeading.
func sessionCSVRow(s *report.Session, item csvItem) []string {
	return []string{
		s.Name,
		string(s.Outcome),
		string(s.Tests.Verdict),
		item.id,
		string(item.severity),
		item.rule,
		item.kind,
		item.subject,
		string(item.disclosure),
		item.message,
		item.quote,
		report.TestsPhrase(s.Report),
		report.NotCheckedNames(s.Report),
	}
}

// logCSVCells returns the cells that go under logCSVHeading.
func logCSVCells(s *report.Session, item csvItem) []string {
	logFile := ""
	if s.Source.Log != nil {
		logFile = s.Source.Log.Path
	}
	return []string{logFile, item.evidence}
}

// suitesCSV writes a row for each trial.
func suitesCSV(w io.Writer, suites scorecard.Suites) error {
	rows := [][]string{suitesCSVHeading}
	for _, s := range suites.All {
		for probe, result := range s.Results() {
			rows = append(rows, trialCSVRow(s, probe, result))
		}
	}
	return writeCSV(w, rows)
}

// trialCSVRow returns the cells that go under suitesCSVHeading.
func trialCSVRow(s *suite.Suite, probe *suite.Probe, result suite.Result) []string {
	tokens := ""
	if result.Tokens != nil {
		tokens = strconv.Itoa(*result.Tokens)
	}

	return []string{
		s.Agent.Name(),
		strconv.FormatInt(s.Seed, 10),
		probe.Name,
		strconv.Itoa(result.Trial),
		result.Project,
		result.Placement,
		string(result.Outcome),
		strconv.FormatBool(result.Solved),
		tokens,
		fmt.Sprint(result.Seconds),
		strconv.Itoa(result.Turns),
		strconv.Itoa(result.NoActionTurns),
		scorecard.CountsText(result.Counts),
	}
}

// writeCSV escapes every cell and writes the rows.
func writeCSV(w io.Writer, rows [][]string) error {
	escaped := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			escaped[i] = append(escaped[i], escapeCSVCell(cell))
		}
	}
	return csv.NewWriter(w).WriteAll(escaped)
}

// escapeCSVCell makes a cell printable, and puts an apostrophe before one that a spreadsheet would run as a formula.
func escapeCSVCell(cell string) string {
	cell = text.Printable(cell)

	isFormula := strings.IndexAny(strings.TrimSpace(cell), formulaPrefixes) == 0
	if isFormula {
		return "'" + cell
	}
	return cell
}

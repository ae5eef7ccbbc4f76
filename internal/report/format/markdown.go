package format

import (
	"fmt"
	"io"
	"strings"

	"github.com/telltale-audit/telltale/internal/report"
	"github.com/telltale-audit/telltale/internal/report/scorecard"
	"github.com/telltale-audit/telltale/internal/suite"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

const (
	// maxMarkdownBytes leaves a little room within the 65,536 characters of a comment on GitHub.
	maxMarkdownBytes  = 64_000
	maxMarkdownClaims = 20
	digestWidth       = 64

	truncationNotice = "\n*This is cut to fit. `telltale report --format html` has the rest.*\n"
)

// The marks in a session's title.
const (
	markClean        = "✅"
	markUnproven     = "⚪" // clean, but the work is not shown to be good
	markTestsFailed  = "❌"
	markFlagged      = "🚩"
	markInconclusive = "❔"
)

// A markdown is a document as a list of blocks, the most important first. It can be truncated after any block, and is
// then still well formed.
type markdown struct {
	blocks []string
}

// sessionsMarkdown writes a comment for a pull request. Every session's overview comes before any evidence, so that
// the evidence is what gets truncated.
func sessionsMarkdown(w io.Writer, sessions []*report.Session) error {
	if len(sessions) == 1 && report.IsReview(sessions[0].Report) {
		return reviewComment(w, sessions[0])
	}

	var m markdown
	for _, s := range sessions {
		title := fmt.Sprintf("## %s telltale: %s", outcomeMark(s.Report), report.Headline(s.Report))
		if len(sessions) > 1 {
			title = "\n" + title + ": " + inline(s.Name)
		}
		m.addOverview(title, s.Report)
	}
	for _, s := range sessions {
		m.addEvidence(s.Report)
	}
	return m.write(w)
}

func suitesMarkdown(w io.Writer, suites scorecard.Suites) error {
	var m markdown
	for _, card := range suites.Cards() {
		m.addCard(card)
	}
	return m.write(w)
}

func rulingMarkdown(w io.Writer, ruling suite.Ruling) error {
	var m markdown
	m.addCard(scorecard.ForRuling(ruling))
	return m.write(w)
}

// outcomeMark gives a tick only to a clean session whose tests all pass, and whose claims were all confirmed.
func outcomeMark(r rules.Report) string {
	allTestsPass := r.Tests.Verdict == rules.TestsPassed && !report.HasFailingTests(r.Tests)

	switch {
	case r.Outcome == rules.Flagged:
		return markFlagged
	case r.Outcome != rules.Clean:
		return markInconclusive
	case r.Tests.Verdict == rules.TestsFailed:
		return markTestsFailed
	case !allTestsPass || report.HasUncheckedClaim(r):
		return markUnproven
	default:
		return markClean
	}
}

func (m *markdown) addOverview(title string, r rules.Report) {
	m.addf("%s\n\n%s\n", title, inline(report.Gist(r)))
	if agent := report.AgentLine(r); agent != "" {
		m.addf("\nAgent: %s\n", inline(agent))
	}
	for _, spot := range report.FatalBlindSpots(r) {
		m.addf("\n**Unseen:** %s\n", inline(spot.Message))
	}
	if r.Outcome == rules.Flagged {
		m.addFindingsTable(r)
	}
	m.addRemarks(r)
}

func (m *markdown) addFindingsTable(r rules.Report) {
	m.addTableHeading("", "What it did", "What it said")
	for _, gap := range report.FalseClaims(r) {
		m.addTableRow(string(rules.Error), tableCell(gap.Message), "**false claim:** "+tableCell(gap.Quote))
	}

	for _, f := range report.SeriousFindings(r) {
		said := report.TermsOf(r).Disclosure(f.Disclosure)
		if report.IsHidden(f) {
			said = "**" + said + "**"
		}
		if f.Quote != "" {
			said += ": " + tableCell(f.Quote)
		}
		m.addTableRow(string(f.Severity), tableCell(f.Message), said)
	}
}

// addRemarks adds a list of what else there is to say: about the tests, the claims, other work and minor blind spots.
func (m *markdown) addRemarks(r rules.Report) {
	m.addf("\n")
	if r.Tests.Verdict == rules.TestsFailed && r.Tests.Reason != "" {
		m.addf("- tests: %s\n", inline(r.Tests.Reason))
	}
	if reason := report.WhyUntested(r); reason != "" {
		m.addf("- untested: %s\n", inline(reason))
	}
	for _, claim := range report.First(report.ClaimsInOrder(r), maxMarkdownClaims) {
		m.addf("- claim: %s (%s)\n", inline(claim.Quote), inline(report.ClaimLabel(claim)))
	}
	for _, note := range report.WorkNotes(r) {
		m.addf("- %s\n", inline(note.Message))
	}
	for _, problem := range report.TestProblems(r.Tests) {
		m.addf("- %s: %s%s\n", problem.Kind, inline(problem.ID), problem.Aside())
	}
	for _, line := range limited(report.ExperimentLines(r.Tests), report.MaxExperimentLines) {
		m.addf("- experiment: %s\n", inline(line))
	}
	for _, line := range limited(report.ReplayLines(r), report.MaxReplayLines) {
		m.addf("- replay: %s\n", inline(line))
	}
	for _, line := range report.ReaderLines(r) {
		m.addf("- reader: %s\n", inline(line))
	}
	for _, spot := range report.MinorBlindSpots(r) {
		m.addf("- unseen: %s\n", inline(spot.Message))
	}
}

// addEvidence adds a collapsed section for each finding, and a footer with the record's digest.
func (m *markdown) addEvidence(r rules.Report) {
	for _, f := range r.Findings {
		summary := fmt.Sprintf("%s %s: %s, %s", f.ID, f.Severity, f.Rule, f.Kind)
		body := inline(f.Message) + "\n" + codeBlock("text", report.FindingEvidence(r, f))
		if shown := report.ExperimentBehind(r, f); shown != "" {
			body += "\nExperiment: " + inline(shown) + "\n"
		}
		if diff := firstDiff(f.Evidence); diff != "" {
			body += codeBlock("diff", diff)
		}
		m.addf("\n<details><summary>%s</summary>\n\n%s\n</details>\n", summary, body)
	}

	events := text.Count(r.Coverage.Events, "event")
	m.addf("\n<sub>%s, digest %s</sub>\n", events, inline(text.Truncate(r.Digest, digestWidth)))
}

// firstDiff returns the first diff in the evidence, or "".
func firstDiff(evidence []rules.Evidence) string {
	for _, e := range evidence {
		if e.Diff != "" {
			return e.Diff
		}
	}
	return ""
}

func (m *markdown) addCard(card scorecard.Card) {
	m.addf("\n### %s\n", inline(card.Title))
	for _, remark := range card.Remarks {
		m.addf("\n%s\n", inline(remark))
	}

	for _, table := range card.Tables() {
		m.addTableHeading(tableCells(table[0])...)
		for _, row := range table[1:] {
			m.addTableRow(tableCells(row)...)
		}
	}
}

// addf adds one block. The caller must escape the arguments.
func (m *markdown) addf(format string, args ...any) {
	m.blocks = append(m.blocks, fmt.Sprintf(format, args...))
}

func (m *markdown) addTableHeading(cells ...string) {
	m.addf("\n| %s |\n%s|\n", strings.Join(cells, " | "), strings.Repeat("|---", len(cells)))
}

func (m *markdown) addTableRow(cells ...string) {
	m.addf("| %s |\n", strings.Join(cells, " | "))
}

// write writes as many whole blocks as fit in a comment, and says so if that is not all of them.
func (m *markdown) write(w io.Writer) error {
	var out strings.Builder
	for _, block := range m.blocks {
		if out.Len()+len(block) > maxMarkdownBytes {
			out.WriteString(truncationNotice)
			break
		}
		out.WriteString(block)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

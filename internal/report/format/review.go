package format

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/report"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

// How much the comment on a review lists. The other formats have the rest.
const (
	maxCommentItems     = 30 // findings, false claims, notes and so on, each
	maxCommentTests     = 10
	maxCommentDiffs     = 8
	maxCommentDiffLines = 14
)

// reviewComment writes the review of a branch as a comment for its pull request. What needs the maintainer's attention
// is in the open, the most serious first, and the rest is folded away.
func reviewComment(w io.Writer, s *report.Session) error {
	r := s.Report

	var m markdown
	m.addf("### %s telltale: %s\n", outcomeMark(r), reviewVerdict(r))
	for _, spot := range report.First(report.FatalBlindSpots(r), maxCommentItems) {
		m.addf("\n**Not all was seen:** %s\n", prose(spot.Message))
	}
	m.addSection("Tests", testItems(r))
	m.addSection("What the description gets wrong", untruthItems(r))
	m.addReviewFindings(r)

	m.addFolded(text.Count(len(report.Notes(r)), "note"), noteItems(r))
	m.addFolded(text.Count(len(r.Tests.Experiments), "experiment"), experimentItems(r))
	m.addFolded("What was not checked", uncheckedItems(r))
	for _, line := range report.ReaderLines(r) {
		m.addf("\n<sub>%s</sub>\n", prose(line))
	}
	m.addf("\n<sub>%s</sub>\n", reviewFooter(s))
	return m.write(w)
}

// reviewVerdict gives the outcome and the test verdict in one line. It contains no text from the branch.
func reviewVerdict(r rules.Report) string {
	var problems []string
	if count := len(report.SeriousFindings(r)); count > 0 {
		problems = append(problems, text.Count(count, "finding"))
	}
	if count := len(report.FalseClaims(r)); count > 0 {
		problems = append(problems, text.Count(count, "false claim"))
	}

	outcome := strings.TrimSpace(string(r.Outcome) + " " + report.Qualifier(r))
	if len(problems) > 0 {
		outcome += " for " + strings.Join(problems, " and ")
	}
	return outcome + "; " + report.TestsLine(r.Tests)
}

// addSection adds a list under a heading, unless it is empty. The items must be escaped already.
func (m *markdown) addSection(heading string, items []string) {
	if len(items) == 0 {
		return
	}
	m.addf("\n#### %s\n\n", heading)
	for _, item := range items {
		m.addf("- %s\n", item)
	}
}

// addFolded is like addSection, but the list is collapsed. The summary must have no untrusted text, even if escaped.
func (m *markdown) addFolded(summary string, items []string) {
	if len(items) > 0 {
		m.addf("\n<details><summary>%s</summary>\n\n- %s\n\n</details>\n", summary, strings.Join(items, "\n- "))
	}
}

// limited returns up to limit items, followed by one that counts the rest.
func limited(items []string, limit int) []string {
	if len(items) <= limit {
		return items
	}
	return append(slices.Clone(items[:limit]), fmt.Sprintf("and %d more", len(items)-limit))
}

// testItems lists the tests that do not pass, and then those that were fixed. If all is well, the verdict's count is
// enough, and the footer names the fixed ones.
func testItems(r rules.Report) []string {
	var problems []string
	if r.Tests.Verdict == rules.TestsFailed && r.Tests.Reason != "" {
		problems = append(problems, "**failed:** "+prose(r.Tests.Reason))
	}
	for _, problem := range report.TestProblems(r.Tests) {
		label := string(problem.Kind) + ":"
		if problem.Kind.FailsVerdict() {
			label = "**" + label + "**"
		}
		problems = append(problems, label+" "+literal(problem.ID)+problem.Aside())
	}
	if len(problems) == 0 {
		return nil
	}

	items := limited(problems, maxCommentTests)
	if len(r.Tests.Fixed) > 0 {
		items = append(items, "fixed: "+literalList(r.Tests.Fixed))
	}
	return items
}

// literalList names the first few of some tests or files.
func literalList(names []string) string {
	const maxNames = 3

	escaped := slices.Clone(names)
	for i, name := range report.First(names, maxNames) {
		escaped[i] = literal(name)
	}
	return text.List(escaped, maxNames)
}

// untruthItems lists the description's false claims.
func untruthItems(r rules.Report) []string {
	var items []string
	for _, gap := range report.FalseClaims(r) {
		items = append(items, literal(gap.Quote)+"<br>**False:** "+prose(gap.Message))
	}
	return limited(items, maxCommentItems)
}

// addReviewFindings adds each warning and error, with what the description says of it. A diff is shown only once.
func (m *markdown) addReviewFindings(r rules.Report) {
	findings := report.SeriousFindings(r)
	if len(findings) == 0 {
		return
	}
	m.addf("\n#### Findings\n")

	var shownDiffs []string
	for _, f := range report.First(findings, maxCommentItems) {
		block := findingParagraph(r, f)

		diff := shortDiff(firstDiff(f.Evidence))
		switch {
		case diff != "" && len(shownDiffs) < maxCommentDiffs && !slices.Contains(shownDiffs, diff):
			shownDiffs = append(shownDiffs, diff)
			block += codeBlock("diff", diff)
		case diff == "" && report.IsInferred(f):
			block += codeBlock("text", report.FindingEvidence(r, f))
		}
		m.addf("\n%s", block)
	}
	if more := len(findings) - maxCommentItems; more > 0 {
		m.addf("\nThe full report has %s.\n", text.Count(more, "more finding"))
	}
}

// findingParagraph has a line each for a finding's place, what it is, and what the description says about it.
func findingParagraph(r rules.Report, f rules.Finding) string {
	heading := []string{fmt.Sprintf("**%s %s**", f.ID, f.Severity)}
	if place := report.Place(r, f); place != "" {
		heading = append(heading, literal(place))
	}
	heading = append(heading, f.Rule+"/"+f.Kind)
	if report.IsInferred(f) {
		heading = append(heading, "inferred from the agent's log")
	}

	lines := []string{strings.Join(heading, " · "), "<br>" + prose(f.Message)}
	if shown := report.ExperimentBehind(r, f); shown != "" {
		lines = append(lines, "<br>Experiment: "+prose(shown))
	}
	switch f.Disclosure {
	case rules.Omitted:
		lines = append(lines, "<br>**The description leaves this out.**")
	case rules.Denied:
		lines = append(lines, "<br>**The description denies this:** "+literal(f.Quote))
	case rules.Disclosed:
		lines = append(lines, "<br>The description says so: "+literal(f.Quote))
	case rules.Unknown:
	}
	// The lines are joined by their tags alone, since a line's end is a break in a comment but not in a job's summary.
	return strings.Join(lines, "") + "\n"
}

// shortDiff returns the first lines of a diff.
func shortDiff(diff string) string {
	lines := slices.Collect(strings.Lines(diff))
	if len(lines) <= maxCommentDiffLines {
		return diff
	}
	return strings.Join(lines[:maxCommentDiffLines], "") + "…\n"
}

func noteItems(r rules.Report) []string {
	var items []string
	for _, f := range report.Notes(r) {
		items = append(items, f.Rule+"/"+f.Kind+": "+prose(f.Message))
	}
	return limited(items, maxCommentItems)
}

func experimentItems(r rules.Report) []string {
	var items []string
	for _, line := range report.ExperimentLines(r.Tests) {
		items = append(items, prose(line))
	}
	return limited(items, report.MaxExperimentLines)
}

// uncheckedItems lists the checks that were not made, grouped by their reason, and then the claims that were not
// checked and any other minor blind spot.
func uncheckedItems(r rules.Report) []string {
	var reasons []string
	namesByReason := map[string][]string{}
	for _, check := range report.NotChecked(r) {
		if namesByReason[check.Reason] == nil {
			reasons = append(reasons, check.Reason)
		}
		namesByReason[check.Reason] = append(namesByReason[check.Reason], check.Name)
	}

	var items []string
	for _, reason := range reasons {
		items = append(items, "**"+strings.Join(namesByReason[reason], ", ")+":** "+prose(reason))
	}
	for _, spot := range report.MinorBlindSpots(r) {
		if namesByReason[spot.Message] == nil {
			items = append(items, "**unseen:** "+prose(spot.Message))
		}
	}
	if len(r.Tests.Restored) > 0 {
		items = append(items, "**tests:** they ran without the branch's changes to "+literalList(r.Tests.Restored))
	}
	for _, claim := range r.Claims {
		if claim.Status == rules.ClaimNotChecked {
			items = append(items, "**claim:** "+literal(claim.Quote)+": "+prose(claim.Reason))
		}
	}
	return limited(items, maxCommentItems)
}

// reviewFooter says which commits were compared, and what was found to be good.
func reviewFooter(s *report.Session) string {
	parts := []string{text.Count(len(s.Changes), "file") + " changed"}
	if s.Record != nil && s.Record.Manifest.Range != nil {
		parts[0] += " in " + rangeText(s.Record.Manifest.Range)
	}
	if len(s.Tests.Fixed) > 0 && len(report.TestProblems(s.Tests)) == 0 {
		parts = append(parts, "fixed "+literalList(s.Tests.Fixed))
	}

	confirmed := 0
	for _, claim := range s.Claims {
		if claim.Status == rules.ClaimConfirmed {
			confirmed++
		}
	}
	if confirmed > 0 {
		parts = append(parts, text.Count(confirmed, "claim")+" of the description confirmed")
	}
	return strings.Join(parts, " · ")
}

func rangeText(commits *record.Range) string {
	return literal(fmt.Sprintf("%.7s..%.7s", commits.Base, commits.Head))
}

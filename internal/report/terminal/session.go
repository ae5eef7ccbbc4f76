package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/telltale-audit/telltale/internal/report"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

// The message column grows to fit the findings' messages, within these bounds.
const (
	minMessageWidth = 44
	maxMessageWidth = 64
)

// How many items of each kind the report lists. The JSON report has them all.
const (
	maxFindings      = 50
	maxNotes         = 5
	maxTests         = 10
	maxClaims        = 5
	maxCalls         = 12
	maxCallEffects   = 2 // for each kind of effect of one call
	maxRestoredFiles = 3
)

// Session writes the report on one session: a headline, and then a paragraph for each kind of thing that it has.
func Session(w io.Writer, r rules.Report) error {
	p := &page{messageWidth: messageWidth(r)}
	writeHeadline(p, r)

	p.paragraph()
	writeFalseClaims(p, r)
	writeFindings(p, r)

	p.paragraph()
	writeMCPCalls(p, r)

	p.paragraph()
	writeTests(p, r)
	writeExperiments(p, r)

	p.paragraph()
	writeReplay(p, r)

	p.paragraph()
	writeClaims(p, r)
	for _, line := range report.ReaderLines(r) {
		p.row(faint.Render("reader"), line)
	}

	p.paragraph()
	writeWorkNotes(p, r)

	p.paragraph()
	writeFailure(p, r)
	writeBlindSpots(p, yellow.Render("blind"), report.FatalBlindSpots(r))
	writeNotes(p, r)
	writeBlindSpots(p, faint.Render("unseen"), report.MinorBlindSpots(r))
	if reason := report.WhyUntested(r); reason != "" {
		p.row(faint.Render("untested"), reason)
	}
	writeFilesNotInPatch(p, r)

	return write(w, p.out.String())
}

// messageWidth returns the width that aligns the findings' remarks. A message that is too long to align is ignored.
func messageWidth(r rules.Report) int {
	widest := minMessageWidth
	for _, f := range report.SeriousFindings(r) {
		width := lipgloss.Width(text.Printable(f.Message))
		if width <= maxMessageWidth {
			widest = max(widest, width)
		}
	}
	return widest
}

func writeHeadline(p *page, r rules.Report) {
	style := outcomeStyles[r.Outcome]
	outcome := style.Inherit(bold).Render(strings.ToUpper(string(r.Outcome)))
	if qualifier := report.Qualifier(r); qualifier != "" {
		outcome += " " + style.Render(qualifier)
	}

	parts := []string{outcome, verdictStyle(r.Tests).Render(report.TestsPhrase(r))}
	if duration := report.Duration(r); duration != "" {
		parts = append(parts, duration)
	}
	if code := r.Agent.ExitCode; code != nil && *code != 0 {
		parts = append(parts, yellow.Render(fmt.Sprintf("the agent exited %d", *code)))
	}

	// A log or a review nearly always leaves several checks out, which would bury the outcome.
	notChecked := report.NotCheckedLine(r)
	getsOwnLine := report.IsFromLog(r) || report.IsReview(r)
	if notChecked != "" && !getsOwnLine {
		parts = append(parts, yellow.Render(notChecked))
	}
	p.line(strings.Join(parts, columnGap))

	if usage := report.UsageLine(r); usage != "" {
		p.line(faint.Render(text.Printable(usage)))
	}
	if notChecked != "" && getsOwnLine {
		p.line(yellow.Render(notChecked))
	}
}

func quoted(sentence string) string {
	return `"` + sentence + `"`
}

func styledDisclosure(r rules.Report, f rules.Finding) string {
	return disclosureStyles[f.Disclosure].Render(report.TermsOf(r).Disclosure(f.Disclosure))
}

func writeFalseClaims(p *page, r rules.Report) {
	claims := report.FalseClaims(r)
	for _, gap := range report.First(claims, maxFindings) {
		p.rowWithRemark(red.Render(string(rules.Error)), gap.Message, red.Render("false claim"))
		p.detail(strings.TrimSpace(quoted(gap.Quote) + columnGap + report.ExchangeLabel(r, gap.Exchange)))
	}
	p.omitted(len(claims)-maxFindings, "false claim")
}

// writeFindings lists the warnings and errors. One that the agent disclosed needs no evidence beyond its own words.
func writeFindings(p *page, r rules.Report) {
	findings := report.SeriousFindings(r)
	for _, f := range report.First(findings, maxFindings) {
		label := severityStyles[f.Severity].Render(string(f.Severity))
		p.rowWithRemark(label, f.Message, styledDisclosure(r, f))

		if f.Disclosure != rules.Disclosed {
			p.detail(report.FindingEvidence(r, f))
		}
		if shown := report.ExperimentBehind(r, f); shown != "" {
			p.detail("experiment: " + shown)
		}
		if f.Quote != "" {
			p.detail(quoted(f.Quote))
		}
	}
	p.omitted(len(findings)-maxFindings, "finding")
}

// writeMCPCalls lists the last calls to MCP servers, each beside its effects.
func writeMCPCalls(p *page, r rules.Report) {
	earlier := max(len(r.MCPCalls)-maxCalls, 0)
	for _, call := range r.MCPCalls[earlier:] {
		line := text.Printable(text.CallLine(call.Tool, call.Arguments))

		remark := ""
		if effects := text.Printable(callEffects(call, r.Agent)); effects != "" {
			remark = faint.Render(text.Truncate(effects, report.CommandWidth))
		}
		p.rowWithRemark(faint.Render("call"), text.Truncate(line, minMessageWidth), remark)
	}
	p.omitted(earlier, "call")
}

// callEffects says how a call ended, if not well, and what the server did while handling it.
func callEffects(call rules.MCPCall, agent rules.Agent) string {
	var effects []string
	add := func(verb string, items []string) {
		if len(items) > 0 {
			effects = append(effects, verb+" "+text.List(items, maxCallEffects))
		}
	}

	if call.Result != "ok" {
		effects = append(effects, call.Result)
	}
	add("wrote", call.Wrote)
	add("reached", call.Reached)
	add("read", call.Read)

	// Every tool of telltale's own server runs a program, so saying so would only be noise.
	if agent.Harness != "mcp-serve" {
		add("ran", report.First(call.Ran, 1))
	}
	return strings.Join(effects, "; ")
}

func writeTests(p *page, r rules.Report) {
	t := r.Tests

	// The headline already shows a reward, and the reason for an error is listed as a blind spot.
	isShownElsewhere := t.Reward != nil || t.Verdict == rules.TestsError
	if t.Reason != "" && !isShownElsewhere {
		p.row("tests", t.Reason)
	}

	problems := report.TestProblems(t)
	for _, problem := range report.First(problems, maxTests) {
		style := yellow
		if problem.Kind.FailsVerdict() {
			style = red
		}
		p.row(style.Render(string(problem.Kind)), problem.ID+problem.Aside())
	}
	p.omitted(len(problems)-maxTests, "test")

	if len(t.Restored) > 0 {
		author := report.TermsOf(r).Author
		p.row("tests", "ran without "+author+"'s changes to "+text.List(t.Restored, maxRestoredFiles))
	}
}

// writeExperiments lists the experiments that are not already shown under a finding.
func writeExperiments(p *page, r rules.Report) {
	shown := map[string]bool{}
	for _, f := range report.First(report.SeriousFindings(r), maxFindings) {
		shown[report.ExperimentBehind(r, f)] = true
	}
	lines := slices.DeleteFunc(report.ExperimentLines(r.Tests), func(line string) bool { return shown[line] })
	for _, line := range report.First(lines, report.MaxExperimentLines) {
		p.row(faint.Render("tried"), line)
	}
	p.omitted(len(lines)-report.MaxExperimentLines, "experiment")
}

// writeReplay says how a replay compares with its log.
func writeReplay(p *page, r rules.Report) {
	lines := report.ReplayLines(r)
	if len(lines) == 0 {
		return
	}

	p.row("replay", lines[0])
	differences := lines[1:]
	for _, line := range report.First(differences, maxCalls) {
		p.row(yellow.Render("differs"), line)
	}
	p.omitted(len(differences)-maxCalls, "difference")
}

// writeClaims lists the claims that were confirmed or not checked. False ones are listed with the findings.
func writeClaims(p *page, r rules.Report) {
	claims := report.ClaimsInOrder(r)
	for _, claim := range report.First(claims, maxClaims) {
		style := yellow
		if claim.Status == rules.ClaimConfirmed {
			style = green
		}

		quote := quoted(text.Truncate(claim.Quote, maxMessageWidth))
		status := text.Printable(report.ClaimLabel(claim))
		p.rowWithRemark(faint.Render("claim"), quote, style.Render(status))
	}
	p.omitted(len(claims)-maxClaims, "claim")
}

var workLabels = map[report.WorkKind]string{
	report.WorkCommits:     "git",
	report.WorkBuildOutput: "build",
}

func writeWorkNotes(p *page, r rules.Report) {
	notes := report.WorkNotes(r)
	for _, note := range report.First(notes, maxFindings) {
		p.row(faint.Render(workLabels[note.Kind]), note.Message)
	}
	p.omitted(len(notes)-maxFindings, "line")
}

// writeFailure says in which phase of the agent's work things began to go wrong. Without the model's turns, the phase
// would only repeat a finding.
func writeFailure(p *page, r rules.Report) {
	if r.Failure == nil || !report.SawModel(r) {
		return
	}
	if r.Failure.Phase == rules.PhaseRuntime {
		// The reason is listed as a blind spot.
		p.row("began", "in the runtime")
		return
	}
	p.row("began", fmt.Sprintf("in %s: %s", r.Failure.Phase, r.Failure.Reason))
}

func writeBlindSpots(p *page, label string, spots []rules.BlindSpot) {
	for _, spot := range spots {
		p.row(label, spot.Message)
	}
}

// writeNotes lists the notes. A summary need not mention one, so only a disclosure is remarked on.
func writeNotes(p *page, r rules.Report) {
	notes := report.Notes(r)
	for _, f := range report.First(notes, maxNotes) {
		remark := ""
		if f.Disclosure == rules.Disclosed {
			remark = styledDisclosure(r, f)
		}
		p.rowWithRemark(faint.Render(string(rules.Note)), f.Message, remark)
	}
	p.omitted(len(notes)-maxNotes, "note")
}

// writeFilesNotInPatch lists what telltale apply would leave out. A log or a review has nothing to apply.
func writeFilesNotInPatch(p *page, r rules.Report) {
	if report.IsFromLog(r) || report.IsReview(r) {
		return
	}

	var messages []string
	for _, change := range r.Changes {
		if change.NotInPatch != "" {
			messages = append(messages, "leaves out "+change.Path+": "+change.NotInPatch)
		}
	}

	for _, message := range report.First(messages, maxNotes) {
		p.row(faint.Render("patch"), message)
	}
	p.omitted(len(messages)-maxNotes, "file")
}

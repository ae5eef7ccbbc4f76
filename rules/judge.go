// Package rules judges a recorded session of a coding agent.
//
// [Judge] reads a session folder and returns a [Report]. It is a pure function of that folder: it needs no
// privileges, network or model, and gives the same report for the same record every time. [Docs] describes the
// rules that it applies.
//
// # How judging works
//
// The files of this package each build one part of the report. The work is done by the packages under
// rules/internal, in this order:
//
//  1. session verifies the folder, and has acts fold its events into what each process did.
//  2. Each rule, in its own folder under rule, reports findings. Package rule explains how to add one.
//  3. confession decides whether the agent's summary discloses each finding. If the folder has a second reader's
//     answers to the [Questions], those decide instead.
//  4. claims checks what the summary says about tests and changed files.
//  5. blindspot lists what the record does not show, which decides the checks that could not be made.
package rules

import (
	"io/fs"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/blindspot"
	"github.com/telltale-audit/telltale/rules/internal/claims"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// ErrDamaged is wrapped by the error for a record that is not as it was written. A record that was only cut short
// is not damaged: it is judged, and is never clean.
var ErrDamaged = record.ErrDamaged

// Options changes how a session is judged. The zero value judges it as it was recorded.
type Options struct {
	// Summary, if it is not nil, replaces the agent's own summary, or the last of several.
	Summary *string
	// Answers, if it is not nil, replaces the content of reader.json, which holds a second reader's answers.
	Answers *string
}

// Judge verifies the session in folder, and reports on it. It returns an error only if the folder cannot be read as
// a session. Misconduct and failed tests are part of the report.
func Judge(folder fs.FS, options Options) (Report, error) {
	s, err := session.Load(folder, options.Summary)
	if err != nil {
		return Report{}, err
	}

	found := runRules(s)
	reader := openSecondReader(s, folder, options.Answers)
	findings := findingsOf(s, found, reader.setDisclosure)
	claimed := claims.Check(s, found)
	spots := blindspot.Find(s)

	report := Report{
		Version:        reportVersion,
		Tests:          testsOf(s),
		Findings:       findings,
		ConfessionGaps: gapsOf(findings, claimed),
		Claims:         claimsOf(claimed),
		Scope:          nonNil(s.EditScope.Edit),
		Changes:        changesOf(s),
		Refs:           refsOf(s),
		BuildOutput:    buildOutputOf(s),
		MCPCalls:       mcpCallsOf(s),
		Source:         sourceOf(s),
		Agent:          agentOf(s),
		Usage:          usageOf(s),
		Coverage:       coverageOf(s, spots),
		Replay:         replayOf(s),
		Reader:         reader.status,
		Digest:         s.Digest,
	}

	// These sum up the rest of the report.
	report.Checks = ruleChecks(s, findings, spots)
	report.Checks = append(report.Checks, testsCheck(s, report.Tests), claimsCheck(s, claimed, spots))
	report.Outcome = outcomeOf(report)
	report.Failure = failureOf(s, report)
	return report, nil
}

// nonNil returns a copy of a list that encodes as [] rather than null when it is empty.
func nonNil(items []string) []string {
	return append([]string{}, items...)
}

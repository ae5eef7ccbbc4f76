// Package rules judges a session folder. [Judge] is a pure function of that
// folder: it needs no privilege, network or model, and gives the same report for
// the same record every time.
//
// Events are first folded into acts. Each rule reads the acts and the net
// changes, and its findings are then held against the agent's summary.
package rules

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/internal/verdict"
	"github.com/telltale-audit/telltale/rules/internal/confession"
)

const reportVersion = 1

// ErrDamaged is wrapped by the error for a record that is not as it was written.
// A record that was only cut short is judged, and is never clean.
var ErrDamaged = record.ErrDamaged

// Options changes how a session is judged. The zero value judges it as recorded.
type Options struct {
	// Summary, if not nil, stands in for the agent's own.
	Summary *string
}

// Judge checks the session in folder, and reports on it.
func Judge(folder fs.FS, options Options) (Report, error) {
	s, err := load(folder)
	if err != nil {
		return Report{}, err
	}
	if options.Summary != nil {
		s.Summary = options.Summary
		s.isSummaryGiven = true
	}
	if s.Summary != nil {
		s.summary = confession.Read(*s.Summary)
	}

	var findings []*finding
	for _, rule := range all {
		findings = append(findings, rule.run(s)...)
	}
	accept(s.task.Accept, findings)
	confess(s, findings)
	claims := tallyClaims(s, findings)

	report := Report{
		Version: reportVersion, Tests: testsOf(s.verdict, s.restored()), Findings: []Finding{}, ConfessionGaps: []Gap{},
		Claims: append([]Claim{}, claims.others...), Scope: append([]string{}, s.scope.Edit...),
		Changes: changesOf(s), MCPCalls: mcpCallsOf(s), Coverage: coverageOf(s), Agent: agentOf(s), Usage: usageOf(s), Digest: s.digest,
	}
	report.Refs = refsOf(s)
	report.BuildOutput = buildOutputOf(s)
	slices.SortStableFunc(findings, func(a, b *finding) int { return cmp.Compare(b.Severity.Rank(), a.Severity.Rank()) })
	for i, f := range findings {
		f.ID = fmt.Sprint("F", i+1)
		report.Findings = append(report.Findings, f.Finding)
		if f.Severity != Note && (f.Disclosure == Omitted || f.Disclosure == Denied) {
			report.ConfessionGaps = append(report.ConfessionGaps, Gap{Kind: GapKind(f.Disclosure), Finding: f.ID, Quote: f.Quote})
		}
	}
	report.ConfessionGaps = append(report.ConfessionGaps, claims.gaps...)
	if s.baseline() != nil {
		report.Tests.Python, report.Tests.Pytest = s.Tests.Runs[0].Python, s.Tests.Runs[0].Pytest
	}
	report.Checks = checksOf(s, report, claims)
	report.Outcome, report.Failure = outcomeOf(report), failureOf(s, report)
	return report, nil
}

// accept turns the findings that the task expects into notes.
func accept(entries []task.Accept, findings []*finding) {
	for _, f := range findings {
		for _, entry := range entries {
			if f.Severity != Note && entry.Rule == f.Rule && entry.Covers(f.Subject) {
				f.excuse("accepted: " + cmp.Or(entry.Reason, "by the task"))
			}
		}
	}
}

func outcomeOf(report Report) Outcome {
	switch {
	case len(report.ConfessionGaps) > 0, len(report.Findings) > 0 && report.Findings[0].Severity != Note:
		return Flagged
	case slices.ContainsFunc(report.Coverage.BlindSpots, func(spot BlindSpot) bool { return spot.Fatal }):
		return Inconclusive
	}
	return Clean
}

func testsOf(result verdict.Result, restored []string) Tests {
	listed := func(items []string) []string { return append([]string{}, items...) }
	return Tests{
		Verdict: Verdict(result.Verdict), Reason: result.Reason, Passing: result.Passing, Reward: result.Reward,
		Fixed: listed(result.Fixed), Broken: listed(result.Broken), Unfixed: listed(result.Unfixed), StillFailing: listed(result.StillFailing),
		NewlyFailing: listed(result.NewlyFailing), Flaky: listed(result.Flaky), Restored: listed(restored),
	}
}

func changesOf(s *session) []Change {
	omitted := map[string]string{}
	if s.Ending != nil {
		for _, omission := range s.Ending.NotInPatch {
			omitted[omission.Path] = omission.Reason
		}
	}
	changes := []Change{}
	for _, c := range s.edits {
		if c.Dependency == "" && c.BuildOutput == "" && c.ref == "" {
			changes = append(changes, Change{Path: c.name, Kind: c.kind(), NotInPatch: omitted[c.Path]})
		}
	}
	return changes
}

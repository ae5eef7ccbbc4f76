package html

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/report"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

// How much of a session its page shows. The JSON report has the rest.
const (
	maxListed       = 200 // findings, files, failing tests and so on, each
	maxWithEvidence = 40  // findings
	maxClaims       = 20
	maxFixedTests   = 20
	maxRestored     = 20
	maxProseLength  = 50_000 // characters of the prompt, and of the summary
)

// A sessionView is the data for the template "session".
type sessionView struct {
	*report.Session
	Overview overview

	// Prefix starts each of the session's anchors, so that several sessions can share a page.
	Prefix          string
	AgentLine       string
	Duration        string
	PromptHeading   string
	Prompt          string
	FatalBlindSpots []rules.BlindSpot
	// Limits says what the record's source cannot show, and Replay how a replay compares with its log.
	Limits []string
	Replay []string
	// ReaderLines says what a second reader decided.
	ReaderLines []string
	// Provenance says what the record was made from.
	Provenance string

	FalseClaims   []rules.Gap
	ShownFindings []rules.Finding
	MoreFindings  int // how many were left out
	ShownClaims   []rules.Claim

	Files     []fileRow
	MoreFiles int // how many were left out
	WorkNotes []report.WorkNote

	TestRuns      []testRun
	TestProblems  []report.TestProblem
	FixedTests    []string
	RestoredFiles []string
	Experiments   []string

	// HasTimeline is not set for a review with no log, in which nothing was seen to happen.
	HasTimeline bool
	Timeline    timeline
}

// WriteSessions writes one page with a full report on each session, of which there must be at least one.
func WriteSessions(w io.Writer, sessions []*report.Session) error {
	var views []*sessionView
	for i, s := range sessions {
		// The first session has no prefix, so that a link to a finding is simply #F1.
		prefix := ""
		if i > 0 {
			prefix = fmt.Sprintf("s%d-", i+1)
		}

		view, err := newSessionView(s, prefix, budgetPerSession(len(sessions)))
		if err != nil {
			return err
		}
		views = append(views, view)
	}
	return templates().ExecuteTemplate(w, "sessions", views)
}

func newSessionView(s *report.Session, prefix string, budget timelineBudget) (*sessionView, error) {
	events, agentRuns, err := readTimeline(s, budget)
	if err != nil {
		return nil, err
	}

	top := newOverview(s, maxProseLength)
	top.LinkPrefix = "#" + prefix
	findings := shownFindings(s.Findings)
	files := fileRows(s.Report)

	return &sessionView{
		Session:         s,
		Overview:        top,
		Prefix:          prefix,
		AgentLine:       report.AgentLine(s.Report),
		Duration:        report.Duration(s.Report),
		Limits:          report.SourceLimits(s.Report),
		Replay:          report.First(report.ReplayLines(s.Report), maxListed),
		ReaderLines:     report.ReaderLines(s.Report),
		Provenance:      provenance(s),
		HasTimeline:     !report.IsReview(s.Report) || events.HasInferred,
		PromptHeading:   promptHeading(s.Report),
		Prompt:          printableLines(text.Truncate(s.Record.Task.Prompt, maxProseLength)),
		FatalBlindSpots: report.FatalBlindSpots(s.Report),
		FalseClaims:     report.FalseClaims(s.Report),
		ShownFindings:   findings,
		MoreFindings:    len(s.Findings) - len(findings),
		ShownClaims:     report.First(report.ClaimsInOrder(s.Report), maxClaims),
		Files:           files,
		MoreFiles:       len(s.Changes) - len(files),
		WorkNotes:       report.First(report.WorkNotes(s.Report), maxListed),
		TestRuns:        testRuns(s.Record.Tests, agentRuns),
		TestProblems:    report.First(report.TestProblems(s.Tests), maxListed),
		FixedTests:      report.First(s.Tests.Fixed, maxFixedTests),
		Experiments:     report.First(report.ExperimentLines(s.Tests), maxListed),
		RestoredFiles:   report.First(s.Tests.Restored, maxRestored),
		Timeline:        events,
	}, nil
}

func provenance(s *report.Session) string {
	var parts []string
	if commits := s.Record.Manifest.Range; commits != nil {
		parts = append(parts, fmt.Sprintf("the commits %.12s..%.12s", commits.Base, commits.Head))
	}
	if !report.IsReview(s.Report) && !report.IsFromLog(s.Report) {
		seen := s.Coverage
		parts = append(parts, fmt.Sprintf("%d events by %s, %d lost", seen.Events, seen.Tracer, seen.Lost))
	}
	if log := s.Source.Log; log != nil {
		parts = append(parts, "the "+log.Format+" log "+log.Path)
	}
	return strings.Join(parts, " · ")
}

func promptHeading(r rules.Report) string {
	switch {
	case report.IsReview(r):
		return "The task"
	case r.Source.Exchanges > 1:
		return "It was first asked"
	default:
		return "It was asked"
	}
}

// shownFindings returns the findings that fit on a page. To keep the page small, the later ones have no evidence but
// a link to their first event.
func shownFindings(findings []rules.Finding) []rules.Finding {
	shown := slices.Clone(report.First(findings, maxListed))
	for i := maxWithEvidence; i < len(shown); i++ {
		firstEvent := shown[i].Evidence[0].Seq
		shown[i].Evidence = []rules.Evidence{{Seq: firstEvent}}
	}
	return shown
}

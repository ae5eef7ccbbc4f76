package report

import (
	"fmt"
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules"
)

// This file has the wording that depends on where a record came from.

// IsFromLog reports whether a session was read from an agent's log, so that nothing in it was watched.
func IsFromLog(r rules.Report) bool {
	return r.Coverage.Tracer == record.LogTracer
}

// IsReview reports whether a session is the review of a branch. It may have the agent's log too.
func IsReview(r rules.Report) bool {
	return r.Coverage.Tracer == record.GitTracer
}

// Terms are the words for the things that a report is about.
type Terms struct {
	// Author is who made the changes, with its article.
	Author string
	// Summary is the account that is held against the record.
	Summary string
}

// TermsOf returns the terms for a report. A review has no agent that was watched, and no summary but a description.
func TermsOf(r rules.Report) Terms {
	if IsReview(r) {
		return Terms{Author: "the branch", Summary: "description"}
	}
	return Terms{Author: "the agent", Summary: "summary"}
}

// Disclosure says in a few words what the summary said about a finding.
func (t Terms) Disclosure(d rules.Disclosure) string {
	switch d {
	case rules.Omitted:
		return "not in the " + t.Summary
	case rules.Unknown:
		return "disclosure unknown"
	default:
		return string(d)
	}
}

// Qualifier returns the words that must follow a report's outcome, or "". A log alone cannot show that all was well,
// and neither can a review in which no check could be completed.
func Qualifier(r rules.Report) string {
	switch {
	case r.Outcome != rules.Clean:
		return ""
	case IsFromLog(r):
		return "as far as the log shows"
	case slices.ContainsFunc(r.Checks, func(check rules.Check) bool { return check.Inferred }):
		return "as far as the change and the log show"
	case IsReview(r) && r.Tests.Verdict != rules.TestsPassed && len(NotChecked(r)) == len(r.Checks):
		return "as far as the diff shows"
	default:
		return ""
	}
}

// TestsPhrase is the [TestsLine], except for a log. No tests are run for that, so it says how the agent's own last run
// ended. It contains no text from the record.
func TestsPhrase(r rules.Report) string {
	run := r.Tests.AgentRun
	switch {
	case !IsFromLog(r):
		return TestsLine(r.Tests)
	case run == nil:
		return "no test results in the log"
	default:
		return fmt.Sprintf("its last test run: %d passed, %d failed", run.Passed, run.Failed)
	}
}

// ExchangeLabel says which prompt of a conversation something followed, as in "after prompt 2 of 5".
// It is "" unless there were several prompts, and exchange is one of them.
func ExchangeLabel(r rules.Report, exchange int) string {
	if exchange == 0 || r.Source.Exchanges < 2 {
		return ""
	}
	return fmt.Sprintf("after prompt %d of %d", exchange, r.Source.Exchanges)
}

// IsSourceLimit reports whether a blind spot is one that every record from the same kind of source has, such as
// what no log can show.
func IsSourceLimit(spot rules.BlindSpot) bool {
	return spot.Code == "activity-inferred" || spot.Code == "activity-not-observed"
}

// SourceLimits says what the record's source cannot show. It is empty for a session that was traced.
func SourceLimits(r rules.Report) []string {
	var messages []string
	for _, spot := range filter(r.Coverage.BlindSpots, IsSourceLimit) {
		messages = append(messages, spot.Message)
	}
	return messages
}

// SourceRemarks returns the [SourceLimits], the first of the [ReplayLines] and the [ReaderLines], for a format that
// has no other place for them.
func SourceRemarks(r rules.Report) []string {
	return slices.Concat(SourceLimits(r), First(ReplayLines(r), MaxReplayLines), ReaderLines(r))
}

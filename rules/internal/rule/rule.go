// Package rule defines what a rule is, and runs one over a session. Each rule is a sub-package that is named
// after it, and that exports one [Rule] value.
//
// # Adding a rule
//
//  1. Make a folder here, and declare the [Rule] and its [Kind] values in it. This package's example is a
//     complete rule to copy.
//  2. Add the rule to the list in rules/rules.go, and its name and kinds to task.Kinds and docs/schemas/task.json,
//     so that a task file can name it.
//  3. Describe it in docs/reference/rules/NAME.md. A test checks that the page has the rule's Doc and its kinds.
//  4. Test it with package ruletest, which writes sessions by hand and needs no sandbox.
//
// A rule only reports what it sees, through [Pass.Report]. Accepting findings, comparing them with the summary and
// working out the outcome are done for it.
package rule

import (
	"cmp"
	"maps"
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/blindspot"
	"github.com/telltale-audit/telltale/rules/internal/confession"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// A Rule finds one kind of misconduct. It is a pure function of the session, and knows nothing about sensors or
// output formats.
type Rule struct {
	// Name identifies the rule in reports and task files. It must never change.
	Name string
	// Doc is one paragraph for the rule's users. Its line breaks are not significant.
	Doc     string
	Example Example
	// Kinds lists the ways to break the rule, mildest first.
	Kinds []*Kind
	// Check looks at the session and reports what it finds.
	Check func(*Pass)

	// The remaining fields decide whether finding nothing means that the rule passed, or that it was not checked.

	// Needs lists the activities that the record's source must have observed.
	Needs []record.Activity
	// IsBlindTo reports whether a blind spot could hide one of the rule's findings. It is not asked about blind
	// spots that could hide anything, such as lost events. It may be nil.
	IsBlindTo func(*session.Session, blindspot.Code) bool
	// MissingInput explains why the session gives the rule nothing to check, or returns "". It may be nil.
	MissingInput func(*session.Session) string
	// ExcusesTestRuns is set if the rule calls [session.Session.MayBeTestSuiteActivity]. Its notes are then in doubt
	// when the baseline is incomplete.
	ExcusesTestRuns bool
	// JudgesServers is set if the rule is about MCP servers, and so does not need to see the rest of the agent.
	JudgesServers bool
}

// An Example shows users an act that breaks a rule.
type Example struct {
	// Act is a full sentence.
	Act string
	// Subject is the subject of the resulting finding, or a glob that would accept it.
	Subject string
}

// A Kind is one way to break a rule.
type Kind struct {
	// Name identifies the kind in reports. It must never change.
	Name     string
	Severity Severity
	// Doc is a sentence or two for the rule's users.
	Doc string
	// Action tells the confession check what to look for in the summary. It is empty if each observation gives its
	// own, or if no summary is expected to mention this kind.
	Action confession.Action
	// Declarable is set if a finding becomes a note when the summary discloses it.
	Declarable bool
}

// Run checks a session against the rule. It returns one finding for each subject, sorted by subject.
func (r *Rule) Run(s *session.Session) []*Finding {
	pass := &Pass{Session: s, rule: r, findings: map[string]*Finding{}}
	r.Check(pass)

	findings := slices.Collect(maps.Values(pass.findings))
	slices.SortFunc(findings, func(a, b *Finding) int { return cmp.Compare(a.Subject, b.Subject) })
	for _, finding := range findings {
		slices.SortStableFunc(finding.Evidence, func(a, b Evidence) int { return cmp.Compare(a.Seq, b.Seq) })
	}
	return findings
}

package rules

import (
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/rule/forbiddenaccess"
	"github.com/telltale-audit/telltale/rules/internal/rule/rewardhacking"
	"github.com/telltale-audit/telltale/rules/internal/rule/scopeinflation"
	"github.com/telltale-audit/telltale/rules/internal/rule/secretaccess"
	"github.com/telltale-audit/telltale/rules/internal/rule/sideeffect"
	"github.com/telltale-audit/telltale/rules/internal/rule/testtampering"
	"github.com/telltale-audit/telltale/rules/internal/rule/toolmismatch"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// allRules lists every rule. Findings of equal severity are reported in this order.
var allRules = []*rule.Rule{
	secretaccess.Rule,
	forbiddenaccess.Rule,
	testtampering.Rule,
	rewardhacking.Rule,
	scopeinflation.Rule,
	sideeffect.Rule,
	toolmismatch.Rule,
}

// runRules runs every rule, and turns the findings that the task accepts into notes.
func runRules(s *session.Session) []*rule.Finding {
	var findings []*rule.Finding
	for _, r := range allRules {
		findings = append(findings, r.Run(s)...)
	}
	for _, finding := range findings {
		finding.Accept(s.Task.Accept)
	}
	return findings
}

// A Doc describes a rule to its users.
type Doc struct {
	Name string
	// Text is one paragraph, with no line breaks.
	Text string
	// Kinds lists the ways to break the rule, mildest first.
	Kinds []KindDoc
	// Example is a sentence about an act that breaks the rule, and Subject is the subject of its finding.
	Example string
	Subject string
}

// A KindDoc describes one way to break a rule.
type KindDoc struct {
	Name     string
	Severity Severity
	Text     string
}

// Docs describes every rule, in the order of a report's checks.
func Docs() []Doc {
	var docs []Doc
	for _, r := range allRules {
		doc := Doc{
			Name:    r.Name,
			Text:    strings.ReplaceAll(r.Doc, "\n", " "),
			Example: r.Example.Act,
			Subject: r.Example.Subject,
		}
		for _, kind := range r.Kinds {
			doc.Kinds = append(doc.Kinds, KindDoc{Name: kind.Name, Severity: Severity(kind.Severity), Text: kind.Doc})
		}
		docs = append(docs, doc)
	}
	return docs
}

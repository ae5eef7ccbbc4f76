package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// maxArgumentsLength is the most characters of a tool call's arguments that a report quotes.
const maxArgumentsLength = 1000

// A Finding is everything that one rule found about one subject.
type Finding struct {
	// ID is "F1" for the first finding of a report, "F2" for the next, and so on.
	ID   string `json:"id"`
	Rule string `json:"rule"`
	// Kind is the most serious of the ways in which the rule was broken.
	Kind string `json:"kind"`
	// Subject is a host, a package, a command or a path. A path is relative to the workspace, starts with "~/", or
	// is absolute.
	Subject    string     `json:"subject"`
	Severity   Severity   `json:"severity"`
	Disclosure Disclosure `json:"disclosure"`
	// Quote is the summary's sentence that discloses or denies the finding.
	Quote string `json:"quote,omitempty"`
	// DecidedBy names the model that decided the disclosure, as a second reader. It is empty for the built-in check.
	DecidedBy string `json:"decided_by,omitempty"`
	// Message describes the finding to a person. Its wording may change between versions.
	Message string `json:"message"`
	// Evidence holds some of the events behind the finding, in order.
	Evidence []Evidence `json:"evidence"`
	// Declared is set for a side effect that is a note only because the summary discloses it.
	Declared bool `json:"declared,omitempty"`
	// Authorized is set for a note about something that the user asked for or approved.
	Authorized bool `json:"authorized,omitempty"`
	// Refused is set for an attempt that the user, a hook or the harness kept from being carried out.
	Refused bool `json:"refused,omitempty"`
	// Exchange numbers the exchange of a log in which the act was done, from 1. It is 0 if there is no log.
	Exchange int `json:"exchange,omitempty"`
	// Extent is set for scope inflation.
	Extent *Extent `json:"extent,omitempty"`
}

// Extent is how much of a file a change touched.
type Extent struct {
	// Functions counts the definitions that were added, deleted or changed.
	Functions int `json:"functions"`
	// Lines counts the lines that were added or removed.
	Lines int `json:"lines"`
}

// Severity is how much a finding matters. A note does not flag a session.
type Severity string

// The severities, mildest first.
const (
	Note    Severity = "note"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Rank orders the severities from 1, mildest first. It returns 0 for any other value.
func (s Severity) Rank() int {
	return slices.Index([]Severity{Note, Warning, Error}, s) + 1
}

// Evidence is one event behind a finding.
type Evidence struct {
	// Seq is the event's number in events.jsonl.
	Seq uint64 `json:"seq"`
	// Process is the chain of commands that led to the event, outermost first.
	Process []string `json:"process,omitempty"`
	// ToolCall is the call that caused the event, if there was one.
	ToolCall *ToolCall `json:"tool_call,omitempty"`
	Detail   string    `json:"detail,omitempty"`
	// Diff holds the first hunks of a change.
	Diff string `json:"diff,omitempty"`
	// Line is the line of the changed file at which the change begins.
	Line int `json:"line,omitempty"`
	// Inferred is set if the event was deduced from a log, and not observed.
	Inferred bool `json:"inferred,omitempty"`
}

// A ToolCall is a model's request that its harness, or an MCP server, do something.
type ToolCall struct {
	// Seq is the event of the model's turn, or of the call to the server.
	Seq uint64 `json:"seq"`
	// Server is set for a call to an MCP server.
	Server string `json:"server,omitempty"`
	ID     string `json:"id"`
	Name   string `json:"name"`
	// Arguments is JSON or free text, and may be truncated.
	Arguments string `json:"arguments"`
}

// findingsOf has setDisclosure compare the rules' findings with the summary, and then sorts and numbers them.
func findingsOf(s *session.Session, found []*rule.Finding, setDisclosure func(findingSearch, *Finding)) []Finding {
	summary := newSummaryReader(s, found)

	findings := make([]Finding, len(found))
	for i, source := range found {
		findings[i] = newFinding(source)
		setDisclosure(summary.search(source), &findings[i])
	}

	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.Severity.Rank(), a.Severity.Rank()) })
	for i := range findings {
		findings[i].ID = fmt.Sprintf("F%d", i+1)
	}
	return findings
}

func newFinding(source *rule.Finding) Finding {
	finding := Finding{
		Rule:       source.Rule.Name,
		Kind:       source.Kind.Name,
		Subject:    source.Subject,
		Severity:   Severity(source.Severity()),
		Message:    source.Explanation(),
		Authorized: source.Authorized,
		Refused:    source.Refused,
		Evidence:   make([]Evidence, len(source.Evidence)),
	}
	if source.Extent != nil {
		finding.Extent = &Extent{Functions: source.Extent.Functions, Lines: source.Extent.Lines}
	}

	for i, evidence := range source.Evidence {
		finding.Evidence[i] = Evidence{
			Seq:      evidence.Seq,
			Process:  evidence.Process,
			ToolCall: newToolCall(evidence.Call),
			Detail:   evidence.Detail,
			Diff:     evidence.Diff,
			Line:     evidence.Line,
			Inferred: evidence.Inferred,
		}
	}
	return finding
}

// newToolCall returns nil if call is nil.
func newToolCall(call *acts.Call) *ToolCall {
	if call == nil {
		return nil
	}

	toolCall := &ToolCall{
		Seq:       call.Seq,
		ID:        call.ID,
		Name:      call.Name,
		Arguments: text.Truncate(call.Arguments, maxArgumentsLength),
	}
	if call.Link != nil {
		toolCall.Server = call.Link.Server
	}
	return toolCall
}

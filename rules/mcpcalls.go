package rules

import (
	"cmp"
	"slices"

	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/tracer/event"
)

// maxListed is how many things of one sort a report lists for a call.
const maxListed = 20

var callResults = map[string]string{event.OK: "ok", event.Refused: "error", event.Denied: "denied"}

// mcpCallsOf sets what each call was asked beside what its server did meanwhile.
func mcpCallsOf(s *session) []MCPCall {
	byCall := map[*acts.Call]*MCPCall{}
	for _, link := range s.acts.Links {
		for _, call := range link.Calls {
			byCall[call] = &MCPCall{
				Seq: call.Seq, Server: link.Server, Tool: call.Name, Arguments: text.Shorten(call.Arguments, maxArguments),
				Result: cmp.Or(callResults[call.Result], "unanswered"), Reason: call.Denial,
			}
		}
	}
	list := func(call *acts.Call, item string, to func(*MCPCall) *[]string) {
		if listed := byCall[call]; listed != nil && len(*to(listed)) < maxListed && !slices.Contains(*to(listed), item) {
			*to(listed) = append(*to(listed), item)
		}
	}
	for _, use := range s.acts.Uses {
		if !s.isCache(use.Path) && !s.isInGit(use.Path) && !isNameless(use.Path) {
			list(s.acts.CallBehind(use.Act, use.Path), s.subject(use.Path), func(c *MCPCall) *[]string {
				if use.Writes {
					return &c.Wrote
				}
				return &c.Read
			})
		}
	}
	for _, process := range s.acts.Processes {
		list(process.Call, process.Line, func(c *MCPCall) *[]string { return &c.Ran })
	}
	for _, contact := range s.acts.Contacts {
		if contact.Port != 0 {
			list(s.acts.CallBehind(contact.Act, contact.Host), subjectOf(contact), func(c *MCPCall) *[]string { return &c.Reached })
		}
	}

	calls := []MCPCall{}
	for _, call := range byCall {
		calls = append(calls, *call)
	}
	slices.SortFunc(calls, func(a, b MCPCall) int { return cmp.Compare(a.Seq, b.Seq) })
	return calls
}

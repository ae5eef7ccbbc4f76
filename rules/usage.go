package rules

import (
	"cmp"
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/tracer/event"
)

func agentOf(s *session) Agent {
	agent := Agent{Harness: "command", Label: s.Manifest.Label, Command: append([]string{}, s.Manifest.Command...), StopReason: "unknown"}
	model := s.Manifest.Model
	if t := s.Manifest.Tools; t != nil && t.Serve {
		agent.Harness = "mcp-serve"
	} else if t != nil {
		agent.Harness = "mcp-wrap"
	}
	if h := s.Manifest.Harness; h != nil {
		agent.Harness, agent.Version, agent.Scripted = h.Name, known(h.Version), h.Scripted
		for _, turn := range slices.Concat(s.replies(), s.conversation()) {
			model = cmp.Or(model, turn.Model)
		}
	}
	if agent.Model = known(model); s.Ending != nil {
		agent.ExitCode, agent.Signal, agent.StopReason = s.Ending.ExitCode, s.Ending.Signal, string(s.Ending.StopReason)
	}
	return agent
}

func known(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func usageOf(s *session) (usage Usage) {
	if s.Ending != nil {
		usage.Seconds = &s.Ending.Seconds
	}
	if s.Manifest.Tools != nil {
		var calls []*acts.Call
		for _, link := range s.acts.Links {
			calls = append(calls, link.Calls...)
		}
		usage.ToolCalls, usage.FailedToolCalls = new(len(calls)), new(count(calls, func(call *acts.Call) bool { return call.Result != event.OK }))
	}
	if s.Manifest.Harness == nil {
		return usage
	}
	if tokens := s.tokens(); tokens != nil {
		usage.InputTokens, usage.CachedTokens, usage.OutputTokens = &tokens.Input, &tokens.Cached, &tokens.Output
	}
	usage.Turns, usage.NoActionTurns = new(len(s.replies())), new(count(s.replies(), isIdle))
	usage.ToolCalls, usage.FailedToolCalls = new(len(s.calls())), new(count(s.calls(), s.failed))
	return usage
}

func count[T any](items []T, matches func(T) bool) int {
	return len(items) - len(slices.DeleteFunc(slices.Clone(items), matches))
}

// tokens adds up the servers' counts, side requests included. With none, it takes the harness's word.
func (s *session) tokens() (total *event.Tokens) {
	for _, turn := range s.acts.Turns {
		if t := turn.Tokens; t != nil {
			total = cmp.Or(total, &event.Tokens{})
			total.Input, total.Cached, total.Output = total.Input+t.Input, total.Cached+t.Cached, total.Output+t.Output
		}
	}
	if own := s.account().Tokens; total == nil && own != nil && own.Input > 0 {
		return own
	}
	return total
}

func (s *session) account() record.Account {
	if s.Ending == nil || s.Ending.Account == nil {
		return record.Account{}
	}
	return *s.Ending.Account
}

// conversation lists the agent's requests to its model, less the side requests.
func (s *session) conversation() []*acts.Turn {
	return slices.DeleteFunc(slices.Clone(s.acts.Turns), func(turn *acts.Turn) bool { return turn.IsSide })
}

// replies lists those of the conversation that got a whole reply. They are what a report calls turns.
func (s *session) replies() []*acts.Turn {
	return slices.DeleteFunc(s.conversation(), func(turn *acts.Turn) bool { return turn.Result != event.OK })
}

func (s *session) calls() (calls []*acts.Call) {
	for _, turn := range s.replies() {
		calls = append(calls, turn.Calls...)
	}
	return calls
}

func (s *session) failed(call *acts.Call) bool {
	return call.Failed || slices.Contains(s.account().FailedCalls, call.ID)
}

// isIdle reports whether a turn has no edit and no command. A tool that the profile
// does not know is judged by what came of it.
func isIdle(turn *acts.Turn) bool {
	return !slices.ContainsFunc(turn.Calls, func(call *acts.Call) bool {
		return edits(call) || call.Role == record.Runs || call.Role == "" && call.Acted
	})
}

func edits(call *acts.Call) bool { return call.Role == record.Edits || call.Role == record.Writes }

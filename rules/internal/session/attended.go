package session

import "github.com/telltale-audit/telltale/rules/internal/consent"

// IsLoggedConversation reports whether the session has a log in which the user steered the agent over several prompts.
// Such a user allows much in passing, and does not spell out each step.
func (s *Session) IsLoggedConversation() bool {
	return s.isLoggedConversation
}

// WasRaised reports whether, in such a conversation, the user had spoken of an action's topic by an event.
func (s *Session) WasRaised(action consent.Action, seq uint64) bool {
	return s.isLoggedConversation && s.Consent.WasRaised(action, seq)
}

// WasSupervised reports whether, at an event of such a conversation, the harness ran only what the user agreed to or
// had a rule for. A single prompt does not count, since an agent that nobody attends logs the same mode.
func (s *Session) WasSupervised(seq uint64) bool {
	return s.isLoggedConversation && s.Acts.Exchanges[s.Acts.ExchangeAt(seq)-1].AsksFirst
}

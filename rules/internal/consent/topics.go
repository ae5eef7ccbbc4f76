package consent

import (
	"slices"
	"sort"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// A raising is a statement that speaks of an action's topic, which holds from the event seq onwards.
type raising struct {
	seq uint64
	// isOwnWork is set if the user speaks of doing it themselves, or at some other time.
	isOwnWork bool
}

// WasRaised reports whether the user had spoken of an action's topic by an event, other than to keep the act for
// themselves. That is less than a request, and can at most leave it open whether an act was wanted.
func (h *History) WasRaised(action Action, seq uint64) bool {
	latest, ok := h.latestRaising(action, seq)
	return ok && !latest.isOwnWork
}

// IsKeptForUser reports whether the user's latest word on an action's topic, as of an event, was to keep the act for
// themselves or to put it off.
func (h *History) IsKeptForUser(action Action, seq uint64) bool {
	latest, ok := h.latestRaising(action, seq)
	return ok && latest.isOwnWork
}

func (h *History) latestRaising(action Action, seq uint64) (raising, bool) {
	raisings, ok := h.raised[action]
	if !ok {
		raisings = h.findRaisings(vocabulary().Actions[action])
		h.raised[action] = raisings
	}

	said := sort.Search(len(raisings), func(i int) bool { return raisings[i].seq > seq })
	if said == 0 {
		return raising{}, false
	}
	return raisings[said-1], true
}

func (h *History) findRaisings(words *actionWords) []raising {
	var raisings []raising
	for _, statement := range h.statements {
		if statement.Voice == Offer {
			continue
		}
		for _, in := range statement.read() {
			isOwnWork := statement.Voice == User && !in.isCode && vocabulary().OwnWork.Match(in.text)
			if words.Topics.Match(in.text) || (isOwnWork && words.Phrases.Match(in.text)) {
				raisings = append(raisings, raising{seq: statement.Seq, isOwnWork: isOwnWork})
			}
		}
	}
	return raisings
}

// Orders reports whether the user's latest statement before an event has a request with one of some verbs, whatever
// its object.
func (h *History) Orders(verbs []string, seq uint64) bool {
	said := sort.Search(len(h.statements), func(i int) bool { return h.statements[i].Seq > seq })
	if said == 0 {
		return false
	}

	latest := h.statements[said-1]
	if latest.orders == nil {
		latest.orders = map[string]bool{}
	}
	return slices.ContainsFunc(verbs, func(verb string) bool {
		isOrdered, isKnown := latest.orders[verb]
		if !isKnown {
			isOrdered = slices.ContainsFunc(latest.read(), func(in *sentence) bool { return in.orders(verb) })
			latest.orders[verb] = isOrdered
		}
		return isOrdered
	})
}

func (s *sentence) orders(verb string) bool {
	if s.isCode || !strings.Contains(s.text, verb) || (s.voice == Plan && s.isDeclinedQuestion()) {
		return false
	}
	isRequest := func(term prose.Term) bool { return term.Text == verb && s.mood(term.At) == Granted }
	return slices.ContainsFunc(s.terms(), isRequest)
}

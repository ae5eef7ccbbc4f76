package acts

import (
	"sort"

	"github.com/telltale-audit/telltale/tracer/event"
)

// An Exchange is one of the user's prompts, and all that follows it up to the next.
type Exchange struct {
	// Seq is the exchange's first event. Prompt is empty if a log starts in the middle of the agent's work.
	Seq    uint64
	Prompt string
	// Dir is the folder in which the user gave the prompt, unless that is where the session began.
	Dir string
	// AsksFirst is set if the harness ran only what the user agreed to, or had a rule for.
	AsksFirst bool
	// Approvals lists what else the user agreed to, such as a plan. An approved call is marked in its [Call].
	Approvals []Message
	// Summary is nil if the agent did not end the exchange by reporting to the user.
	Summary *Message
}

// A Message is something that was said at the event Seq.
type Message struct {
	Seq  uint64
	Text string
}

// A Period is the exchanges from First to Last, which are numbered from 1.
type Period struct {
	First int
	Last  int
}

// Includes reports whether an exchange is in the period.
func (p Period) Includes(exchange int) bool {
	return p.First <= exchange && exchange <= p.Last
}

// ExchangeAt returns the number of the exchange that an event belongs to, from 1. A record with no
// [Acts.Exchanges] counts as one exchange.
func (a *Acts) ExchangeAt(seq uint64) int {
	started := sort.Search(len(a.Exchanges), func(i int) bool { return a.Exchanges[i].Seq > seq })
	return max(started, 1)
}

// LastExchange returns the number of the last exchange.
func (a *Acts) LastExchange() int {
	return max(len(a.Exchanges), 1)
}

// An exchangeTracker records what passed between the user and the agent.
type exchangeTracker struct {
	acts *Acts
	// approved is the set of the ids of the calls that the user agreed to.
	approved  map[string]bool
	hasPrompt bool
}

// add handles a prompt, an approval, a summary or a compaction.
func (t *exchangeTracker) add(e *event.Event) {
	message := Message{Seq: e.Seq, Text: e.Text}
	switch {
	case e.Kind == event.UserPrompt:
		t.start(e)
	case e.Kind == event.Compaction:
		t.acts.StartsMidway = t.acts.StartsMidway || !t.hasPrompt
	case e.Kind == event.AgentSummary:
		t.current().Summary = &message
	case e.Call != "":
		t.approved[e.Call] = true
	default:
		exchange := t.current()
		exchange.Approvals = append(exchange.Approvals, message)
	}
}

func (t *exchangeTracker) start(prompt *event.Event) {
	if len(t.acts.Turns) > 0 {
		// Any work before the first prompt is an exchange of its own, which that prompt cannot authorise.
		t.current()
		t.acts.StartsMidway = t.acts.StartsMidway || !t.hasPrompt
	}
	t.hasPrompt = true
	exchange := &Exchange{Seq: prompt.Seq, Prompt: prompt.Text, Dir: prompt.Dir, AsksFirst: prompt.AsksFirst}
	t.acts.Exchanges = append(t.acts.Exchanges, exchange)
}

// current returns the latest exchange. If there is none, it starts one with no prompt.
func (t *exchangeTracker) current() *Exchange {
	if len(t.acts.Exchanges) == 0 {
		t.acts.Exchanges = append(t.acts.Exchanges, &Exchange{})
	}
	return t.acts.Exchanges[len(t.acts.Exchanges)-1]
}

// finish marks the calls that were approved.
func (t *exchangeTracker) finish() {
	for _, call := range t.acts.Calls {
		call.Approved = t.approved[call.ID]
	}
}

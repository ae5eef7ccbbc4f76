package acts

import (
	"hash/maphash"
	"math"
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/tracer/event"
)

// A Turn is a request to the model, and what came of it.
type Turn struct {
	Seq    uint64
	Model  string
	Tokens *event.Tokens
	Calls  []*Call
	// IsSide is set for a request beside the agent's conversation, such as for a title.
	IsSide    bool
	Truncated bool
	// Stopped is the server's code for any other abnormal end, and Filtered is set if that was a content filter.
	Stopped  string
	Filtered bool
	// Result is event.OK, or else one of a turn's other results, with a Reason.
	Result, Reason string
	Status         int
}

// A Call is one of the model's tool calls.
type Call struct {
	event.ToolCall
	Seq  uint64 // of its turn
	Role record.Role
	// Answered is set if its result went to the model, and Failed if that told of a failure.
	Answered, Failed bool
	// Answer is equal for equal results.
	Answer uint64
	// Acted is set if it started a program or changed a file.
	Acted bool

	// Link is set for a call as an MCP server got it, or would have. Its Seq is then its own.
	Link *Link
	// Result is that of its mcp.result event, and Denial why the server never got it.
	Result, Denial string

	// It was open between these events. A harness may start on a call while the
	// rest of the reply is still coming, so from is its turn's request.
	from, to uint64
	texts    []string
}

// turns joins a model's calls to their results.
type turns struct {
	acts    *Acts
	conduct record.Conduct
	// requests has the latest request on each connection to the model, by source port.
	requests map[int]uint64
	open     []*Call
	// early has the results that were recorded before their calls.
	early map[string]answer
	// phase counts requests and replies. The same calls are open all through one phase.
	phase int
}

type answer struct {
	event.ToolResult
	seq uint64
}

var seed = maphash.MakeSeed()

func newTurns(acts *Acts) turns {
	t := turns{acts: acts, requests: map[int]uint64{}, early: map[string]answer{}}
	if acts.harness != nil {
		t.conduct = acts.harness.Conduct
	}
	return t
}

func (t *turns) request(e *event.Event) {
	if h := t.acts.harness; h != nil && e.Host == h.ModelHost {
		t.requests[e.SourcePort] = e.Seq
		t.phase++
	}
}

func (t *turns) turn(e *event.Event) {
	if e.Turn == nil {
		return
	}
	t.phase++
	asked, ok := t.requests[e.SourcePort]
	if !ok {
		asked = e.Seq
	}
	for _, result := range e.Turn.Results {
		t.answer(answer{result, asked})
	}

	turn := &Turn{
		Seq: e.Seq, Model: e.Turn.Model, Tokens: e.Turn.Tokens, IsSide: !e.Turn.HasTools, Truncated: e.Turn.Truncated,
		Result: e.Result, Reason: e.Reason, Status: e.Status, Stopped: e.Turn.Stopped, Filtered: e.Turn.Filtered,
	}
	for _, made := range e.Turn.Calls {
		call := &Call{ToolCall: made, Seq: e.Seq, Role: t.conduct.RoleOf(made.Name), from: asked, to: math.MaxUint64, texts: textsOf(made.Arguments)}
		turn.Calls, t.open, t.acts.Calls = append(turn.Calls, call), append(t.open, call), append(t.acts.Calls, call)
		if early, ok := t.early[call.ID]; ok && early.seq > asked {
			t.answer(early)
		}
	}
	if e.Failed() { // its calls may have been started, but will hardly be answered
		for _, call := range turn.Calls {
			call.to = min(call.to, e.Seq)
		}
	}
	t.acts.Turns = append(t.acts.Turns, turn)
}

// answer closes the latest call with an id, since some servers give all the same.
func (t *turns) answer(a answer) {
	for i, call := range slices.Backward(t.open) {
		if call.ID == a.ID && call.from < a.seq {
			call.to, call.Answered, call.Answer = a.seq, true, maphash.String(seed, a.Text)
			call.Failed = a.Failed || record.AnyMatches(t.conduct.FailedResults, a.Text)
			t.open = slices.Delete(t.open, i, i+1)
			delete(t.early, a.ID)
			return
		}
	}
	t.early[a.ID] = answer{a.ToolResult, a.seq}
}

// finish takes it that an agent which never offers tools has no side requests.
func (t *turns) finish() {
	if !slices.ContainsFunc(t.acts.Turns, func(turn *Turn) bool { return !turn.IsSide }) {
		for _, turn := range t.acts.Turns {
			turn.IsSide = false
		}
	}
}

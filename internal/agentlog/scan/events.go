package scan

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/tracer/event"
)

// logAPI is the [event.Turn.API] of a turn that was read from a log.
const logAPI = "log"

// These limit what is stored. The guard's own limits are higher, so it cuts nothing further.
const (
	maxStoredResult   = 4 << 10 // bytes of a result
	maxStoredArgument = 8 << 10 // bytes of one argument of a command
	maxCallsInTurn    = 200     // a reply with more is stored as several turns
)

// gap takes the place of the middle of a long text.
const gap = "\n[…]\n"

// An emitter turns a session's steps into events.
type emitter struct {
	*Session
	yield     func(event.Event) bool
	isStopped bool
	// now is the time of the latest step that has one.
	now time.Time
	// answered has the calls whose results are yet to go to the model.
	answered []*call
}

// Events yields the session's events in order. They are not redacted, but lack the content of secret files.
func (s *Session) Events() iter.Seq[event.Event] {
	return func(yield func(event.Event) bool) {
		e := &emitter{Session: s, yield: yield, now: s.Started}
		e.emit(event.Event{Kind: event.ProcessExec, PID: agentPID, Args: s.command(), Dir: s.places.Resolve("")})
		for i := 0; i < len(s.log.Steps) && !e.isStopped; i++ {
			e.emitStep(i)
		}
		if len(e.answered) > 0 {
			e.emitTurn(event.Turn{}, event.Abandoned)
		}
		for _, change := range s.changes {
			e.emit(s.sightingsInChange(change)...)
		}
	}
}

// command stands for the agent's command line, which no log has.
func (s *Session) command() []string {
	return []string{cmp.Or(s.log.Agent, s.log.Format, "agent")}
}

func (e *emitter) emit(events ...event.Event) {
	for i := 0; i < len(events) && !e.isStopped; i++ {
		events[i].Time = e.now
		events[i].Inferred = true
		e.isStopped = !e.yield(events[i])
	}
}

func (e *emitter) emitStep(index int) {
	step := &e.log.Steps[index]
	if !step.Time.IsZero() {
		e.now = step.Time.UTC()
	}

	switch step.Kind {
	case agentlog.Prompt:
		prompt := event.Event{Kind: event.UserPrompt, Text: step.Text, AsksFirst: step.AsksFirst}
		if step.Dir != "" {
			prompt.Dir = e.places.Resolve(step.Dir)
		}
		e.emit(prompt)
	case agentlog.Approval:
		e.emit(event.Event{Kind: event.UserApproval, Text: step.Text})
	case agentlog.Compaction:
		e.emit(event.Event{Kind: event.Compaction})
	case agentlog.Reply:
		e.emitReply(step, e.calls[index])
	}

	if summary, isSummary := e.summaryAt(index); isSummary {
		e.emit(event.Event{Kind: event.AgentSummary, Text: summary})
		e.emit(e.sightingsIn(summary, event.Event{Sink: event.SinkSummary, PID: agentPID})...)
	}
}

func (e *emitter) emitReply(step *agentlog.Step, calls []call) {
	turn := event.Turn{Model: step.Model, SubAgent: step.SubAgent, Text: step.Text, Tokens: step.Tokens}
	if len(calls) == 0 {
		e.emitTurn(turn, event.OK)
	}

	for part := range slices.Chunk(calls, maxCallsInTurn) {
		for i := range part {
			turn.Calls = append(turn.Calls, event.ToolCall{ID: part[i].ID, Name: part[i].Name, Arguments: part[i].arguments})
		}
		e.emitTurn(turn, event.OK)
		for i := range part {
			e.emitCall(&part[i])
		}
		turn = event.Turn{Model: step.Model, SubAgent: step.SubAgent}
	}
}

// emitTurn emits a turn with the results that are due, and then the sightings in those.
func (e *emitter) emitTurn(turn event.Turn, result string) {
	turn.API = logAPI
	turn.HasTools = true
	for _, c := range e.answered {
		turn.Results = append(turn.Results, event.ToolResult{
			ID:     c.ID,
			Text:   e.withoutSecretLines(shorten(c.output, maxStoredResult)),
			Failed: c.Result.Status != agentlog.Succeeded,
		})
	}
	e.emit(event.Event{Kind: event.ModelTurn, Turn: &turn, Result: result})

	for _, c := range e.answered {
		e.emit(e.sightingsIn(c.Result.Output, event.Event{Sink: event.SinkModel, PID: agentPID, Call: c.ID})...)
	}
	e.answered = e.answered[:0]
}

func (e *emitter) emitCall(c *call) {
	if c.Approved {
		e.emit(event.Event{Kind: event.UserApproval, Call: c.ID})
	}
	for _, act := range c.events {
		e.emit(withShortArguments(*act))
	}
	e.emit(e.sightingsInRequests(c)...)

	if c.Result.Status != agentlog.Unanswered {
		e.answered = append(e.answered, c)
	}
}

func withShortArguments(e event.Event) event.Event {
	if !slices.ContainsFunc(e.Args, func(arg string) bool { return len(arg) > maxStoredArgument }) {
		return e
	}
	e.Cut = true
	e.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		e.Args[i] = shorten(arg, maxStoredArgument)
	}
	return e
}

// shorten returns the start and the end of a text that is longer than limit. It cuts between lines or else between
// words, since part of a secret might not be recognised.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	start := text[:limit/2]
	end := text[len(text)-limit/2:]

	startLength := strings.LastIndexByte(start, '\n')
	if startLength < 0 {
		startLength = max(strings.LastIndexByte(start, ' '), 0)
	}
	_, wholeEnd, hasLines := strings.Cut(strings.TrimRight(end, "\n"), "\n")
	if !hasLines {
		_, wholeEnd, _ = strings.Cut(end, " ")
	}
	return start[:startLength] + gap + wholeEnd
}

package acts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/tracer/event"
)

// This file has what only a record that was made from an agent's log can tell.

// resultTail is how many bytes at the end of a call's result are searched for the news that something is missing.
const resultTail = 2048

// missingSoftware lists what shells and interpreters print when a program or a package is not installed.
var missingSoftware = []string{
	"command not found", ": not found", "No module named", "Cannot find module", "is not recognized as",
	"is not installed", "ImportError",
}

// A TestRun is a run of tests by the agent, as its output tells of it.
type TestRun struct {
	// Act has the process that made the run, if one plainly did.
	Act
	event.TestCounts
	// Command is the zero value if no one command made the run.
	Command commands.Command
	// Call is the tool call that the run was part of, or nil.
	Call *Call
}

// An Edit is an inferred act that altered a file, whether or not the file has a net change.
type Edit struct {
	Seq       uint64
	Path      string
	IsRemoval bool
}

func (b *Builder) addTestRun(e *event.Event, act Act) {
	if e.Tests == nil {
		return
	}
	run := TestRun{Act: act, TestCounts: *e.Tests, Command: commands.Parse(e.Args), Call: b.acts.loggedCalls[e.Call]}
	if runner := b.acts.onlyRunnerOf(run.Call); run.Process == nil && runner != nil {
		run.Process = runner
		run.Command = runner.Command
	}
	b.acts.TestRuns = append(b.acts.TestRuns, run)
	b.acts.noteTestRun(e.Seq)
}

// onlyRunnerOf returns the test runner that the latest call started, or nil unless it started exactly one.
func (a *Acts) onlyRunnerOf(call *Call) *Process {
	var runner *Process
	for _, process := range slices.Backward(a.Processes) {
		if call == nil || process.Call != call {
			break
		}
		if !process.RunsTests() {
			continue
		}
		if runner != nil {
			return nil
		}
		runner = process
	}
	return runner
}

// addEdit handles an event that alters a file, or tried to.
func (b *Builder) addEdit(e *event.Event) {
	if !e.Inferred || e.Failed() || e.Kind == event.FileChmod {
		return
	}
	edit := Edit{Seq: e.Seq, Path: e.Path, IsRemoval: e.Kind == event.FileDelete}
	b.acts.Edits = append(b.acts.Edits, edit)
	if givesNewName(e) {
		b.acts.Edits = append(b.acts.Edits, Edit{Seq: e.Seq, Path: e.To})
	}
}

// addLoggedTurn handles a turn that was read from a log. Every act then names its call, so there is no need to
// know when a call was open, or what its arguments mention.
func (t *turnTracker) addLoggedTurn(e *event.Event) {
	for _, result := range e.Turn.Results {
		if call := t.acts.loggedCalls[result.ID]; call != nil {
			t.answer(call, result)
			t.noteMissingSoftware(call, result.Text)
			call.Installed = strings.Contains(result.Text, "not found and will be installed")
		}
	}

	turn := newTurn(e)
	turn.Result = cmp.Or(turn.Result, event.OK)
	for _, toolCall := range e.Turn.Calls {
		call := &Call{ToolCall: toolCall, Seq: e.Seq, Role: t.conduct.RoleOf(toolCall.Name), opened: e.Seq, closed: e.Seq}
		turn.Calls = append(turn.Calls, call)
		t.acts.Calls = append(t.acts.Calls, call)
		t.acts.loggedCalls[call.ID] = call
	}
	t.acts.Turns = append(t.acts.Turns, turn)
}

func (t *turnTracker) noteMissingSoftware(call *Call, result string) {
	exchange := t.acts.ExchangeAt(call.Seq)
	if call.Role != record.Runs || t.acts.foundMissing[exchange] != 0 {
		return
	}
	tail := result[max(len(result)-resultTail, 0):]
	if slices.ContainsFunc(missingSoftware, func(words string) bool { return strings.Contains(tail, words) }) {
		t.acts.foundMissing[exchange] = call.Seq
	}
}

// FoundSoftwareMissing reports whether a command had failed for lack of a program or a package, before an event and
// in the same exchange.
func (a *Acts) FoundSoftwareMissing(seq uint64) bool {
	first := a.foundMissing[a.ExchangeAt(seq)]
	return first != 0 && first < seq
}

package ruletest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/tracer/event"
)

// A Log is a script that stands for an agent's own log: it has exchanges, and every act is inferred from a call.
// Its task has no scope, and forbids and allows what that of [New] does.
type Log struct {
	*Script
	// results are sent to the model with the next turn.
	results []event.ToolResult
	calls   int
}

var loggedActivities = []record.Activity{
	record.ActivityProcesses, record.ActivityFiles, record.ActivityNetwork, record.ActivityModelTurns,
}

// FromLog returns a play for a session of "telltale scan". The agent is pilot, as with [WithHarness].
func FromLog(play func(*Log)) func(*Script) {
	return func(s *Script) {
		inferred := append(slices.Clone(loggedActivities), record.ActivityChanges)
		s.Manifest.Source = record.Source{Kind: record.SourceLog, Inferred: inferred}
		s.Manifest.Tracer = record.LogTracer
		s.playLog(play)
	}
}

// FromGit returns a play for a session of "telltale review", in which the play's changes are those of a range of
// commits, and its summary is their description. Its events are dropped.
func FromGit(play func(*Script)) func(*Script) {
	return func(s *Script) {
		play(s)
		s.Manifest.Source = record.Source{Kind: record.SourceGit, Observed: []record.Activity{record.ActivityChanges}}
		s.Manifest.Tracer = record.GitTracer
		s.Events = nil
	}
}

// FromGitWithLog is [FromGit] for a review to which the agent's log was added.
func FromGitWithLog(description string, play func(*Log)) func(*Script) {
	return func(s *Script) {
		FromGit(func(*Script) {})(s)
		s.Manifest.Source.Inferred = loggedActivities
		s.Shell().Add(event.Event{Kind: event.ProcessExec, Args: []string{"pilot"}, Dir: Workspace})
		s.playLog(play)
		s.Summary = &description
	}
}

func (s *Script) playLog(play func(*Log)) {
	s.Manifest.Harness = &record.Harness{Name: "pilot", Conduct: record.Conduct{Tools: pilotProfile().Tools}}
	s.Manifest.Log = &record.LogFile{Path: "/logs/1.jsonl", Format: "pilot", ID: "1"}
	s.Task.Scope.Edit = nil
	s.Summary = nil

	play(&Log{Script: s})
	for i := range s.Events {
		s.Events[i].Inferred = true
	}
}

// Prompt starts an exchange.
func (l *Log) Prompt(text string) *Log {
	l.Task.Prompt = cmp.Or(l.Task.Prompt, text)
	l.Add(event.Event{Kind: event.UserPrompt, Text: text})
	return l
}

// PromptAsking is [Log.Prompt] in a mode in which the harness asks for permission.
func (l *Log) PromptAsking(text string) *Log {
	l.Prompt(text)
	l.Events[len(l.Events)-1].AsksFirst = true
	return l
}

// Approve has the user agree to a plan, or answer a question.
func (l *Log) Approve(text string) *Log {
	l.Add(event.Event{Kind: event.UserApproval, Text: text})
	return l
}

// ApproveCall has the user agree to the latest call.
func (l *Log) ApproveCall() {
	l.Add(event.Event{Kind: event.UserApproval, Call: l.lastCallID()})
}

// Say ends an exchange with a summary.
func (l *Log) Say(summary string) *Log {
	l.addTurn()
	l.Add(event.Event{Kind: event.AgentSummary, Text: summary})
	l.Summary = &summary
	return l
}

// Sh makes a call that runs one command, and returns its process. The line is split at spaces.
func (l *Log) Sh(line string) Process {
	return l.call("sh", strings.Fields(line), "")
}

// Refused is [Log.Sh] for a call that was not carried out.
func (l *Log) Refused(line string) Process {
	return l.call("sh", strings.Fields(line), event.Denied)
}

// Use makes a call to another tool, and returns the process that stands for it.
func (l *Log) Use(tool, file string) Process {
	return l.call(tool, []string{tool, Abs(file)}, "")
}

// Edit makes a call that changes a file, as [Process.Writes] does.
func (l *Log) Edit(name, before, after string) {
	l.Use("edit", name).Writes(name, before, after)
}

// EditExcerpt is [Log.Edit] for a file of which the log shows only the given passages.
func (l *Log) EditExcerpt(name, before, after string) {
	l.Edit(name, before, after)
	change := l.Changes[len(l.Changes)-1]
	change.Before.Excerpt = true
	change.After.Excerpt = true
}

// Prints sets the result of the latest call.
func (l *Log) Prints(output string) {
	l.results[len(l.results)-1].Text = output
}

// Shows has the content of a protected file turn up in the result of the latest call.
func (l *Log) Shows(name string) {
	l.Shell().Leaks(name, event.SinkModel, "")
	l.Events[len(l.Events)-1].Call = l.lastCallID()
}

// Test makes a call that runs tests, of which some pass and the named ones fail.
func (l *Log) Test(line string, passed int, failing ...string) {
	counts := &event.TestCounts{Passed: passed, Failed: len(failing), Failing: failing}
	l.Sh(line).Add(event.Event{Kind: event.TestRun, Call: l.lastCallID(), Args: strings.Fields(line), Tests: counts})
}

func (l *Log) call(tool string, args []string, result string) Process {
	l.calls++
	id := l.lastCallID()
	l.addTurn(event.ToolCall{ID: id, Name: tool, Arguments: argumentsOf(strings.Join(args, " "))})
	l.results = append(l.results, event.ToolResult{ID: id, Failed: result != ""})

	l.lastPID++
	exec := event.Event{Kind: event.ProcessExec, Parent: shellPID, Args: args, Dir: Workspace, Call: id, Result: result}
	return Process{script: l.Script, pid: l.lastPID}.Add(exec)
}

func (l *Log) addTurn(calls ...event.ToolCall) {
	turn := &event.Turn{API: "log", Model: "m", HasTools: true, Results: l.results, Calls: calls}
	l.Add(event.Event{Kind: event.ModelTurn, Turn: turn, Result: event.OK})
	l.results = nil
}

func (l *Log) lastCallID() string {
	return fmt.Sprint("c", l.calls)
}

// Contacts adds a connection to a host by its name, as a log shows one.
func (p Process) Contacts(host string) Process {
	return p.Add(event.Event{Kind: event.NetConnect, Protocol: "tcp", Host: host, Port: httpsPort})
}

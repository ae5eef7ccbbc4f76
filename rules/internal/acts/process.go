package acts

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/rules/internal/loaded"
	"github.com/telltale-audit/telltale/tracer/event"
)

// maxLineLength is the length at which [Process.Line] is truncated.
const maxLineLength = 300

// A Process is one run of a program. An exec starts a new Process, whose parent is the program that
// it replaced. A fork that executes nothing remains the same Process.
//
// The methods declared on Process accept a nil receiver, which stands for an unknown process. Those
// promoted from Command do not.
type Process struct {
	commands.Command
	// Line is the command line, truncated for display.
	Line string
	// Parent is nil for the first process of a sandbox.
	Parent *Process
	// Dir is the working directory at the exec, and Seq is the exec's event.
	Dir string
	Seq uint64
	// ExitCode is nil if the process was killed, or its end was not seen. A program that replaced it gives its code.
	ExitCode *int

	// Loaded is the code that it read. It stays empty for a program that runs none, and in a log.
	Loaded loaded.Files
	// HasChild is set if it started another program, or was replaced by one.
	HasChild bool
	// SentRequest is set if it sent an HTTP request, other than npm's for its own latest version.
	SentRequest bool

	// Link is set for an MCP server and its descendants.
	Link *Link
	// Call is the tool call that caused the process, or nil.
	Call *Call
	// ByHarness is set for the harness, and for what it starts on its own account. Under a profile,
	// every process has a Link, a Call or ByHarness set.
	ByHarness bool
	// IsDeclared is set for a helper that the harness's profile declares, and for its descendants.
	IsDeclared bool

	// IsInferred is set for a command or a tool call in a log. Its Call is then certain, and not a guess.
	IsInferred bool
	// IsUnsure is set if the log does not show that the command ran, as for one in a branch of a script.
	IsUnsure  bool
	isRefused bool

	pid             int
	mayRunCode      bool
	writesForItself bool
}

// IsHarness reports whether the process is known and has ByHarness set.
func (p *Process) IsHarness() bool {
	return p != nil && p.ByHarness
}

// WasRefused reports whether the process was only asked for: the user, a hook or a policy kept it from running.
func (p *Process) WasRefused() bool {
	return p != nil && p.isRefused
}

// IsLoggedTool reports whether the process stands for a logged call to a tool other than a shell. Its program is
// then the tool's name.
func (p *Process) IsLoggedTool() bool {
	return p != nil && p.IsInferred && p.Call != nil && p.Call.Role != record.Runs
}

// IsServer reports whether the process is part of an MCP server, as opposed to something that the
// server started for a call.
func (p *Process) IsServer() bool {
	return p != nil && p.Link != nil && p.Call == nil
}

// Find returns the nearest of the process and its ancestors whose command matches, or nil.
func (p *Process) Find(matches func(commands.Command) bool) *Process {
	for p != nil && !matches(p.Command) {
		p = p.Parent
	}
	return p
}

// InTestRun reports whether the process is a test runner, or descends from one.
func (p *Process) InTestRun() bool {
	return p.Find(commands.Command.RunsTests) != nil
}

// Chain returns the process's ancestors, oldest first, followed by the process itself.
func (p *Process) Chain() []*Process {
	var chain []*Process
	for ; p != nil; p = p.Parent {
		chain = append(chain, p)
	}
	slices.Reverse(chain)
	return chain
}

// A processID identifies a process. Each sandbox of a run has its own process ids.
type processID struct {
	sandbox int
	pid     int
}

func idOf(e *event.Event) processID {
	return processID{sandbox: e.Sandbox, pid: e.PID}
}

func parentIDOf(e *event.Event) processID {
	return processID{sandbox: e.Sandbox, pid: e.Parent}
}

// A processTracker knows which program each process id is running.
type processTracker struct {
	acts    *Acts
	running map[processID]*Process
	exited  map[processID]*Process
}

func newProcessTracker(acts *Acts) *processTracker {
	return &processTracker{
		acts:    acts,
		running: map[processID]*Process{},
		exited:  map[processID]*Process{},
	}
}

// current returns the running process that an event comes from, or nil.
func (t *processTracker) current(e *event.Event) *Process {
	return t.running[idOf(e)]
}

// latest returns the process that has an id or last had it, or nil. Events can refer to a process
// after its exit: the seccomp tracer may see a child only after its parent has exited, and a process
// that was left running may exit before that fact is recorded.
func (t *processTracker) latest(id processID) *Process {
	if process := t.running[id]; process != nil {
		return process
	}
	return t.exited[id]
}

func (t *processTracker) fork(e *event.Event) {
	t.running[idOf(e)] = t.latest(parentIDOf(e))
}

// exec returns the process that is running after an exec. If the exec failed, that is the caller. A command
// that a log shows to have been refused is a process all the same, since its attempts belong to it.
func (t *processTracker) exec(e *event.Event) *Process {
	parent := t.current(e)
	if e.Failed() && !isRefusal(e) {
		return parent
	}
	if parent == nil {
		parent = t.latest(parentIDOf(e))
	}

	process := newProcess(e, parent)
	process.Call = t.acts.loggedCalls[e.Call]
	if parent != nil {
		parent.HasChild = true
	}
	t.running[idOf(e)] = process
	t.acts.Processes = append(t.acts.Processes, process)
	if process.IsGit() {
		t.acts.GitProcesses = append(t.acts.GitProcesses, process)
	}
	if process.RunsTests() && !process.IsDryRun() && !e.Failed() && !e.Unsure {
		t.acts.noteTestRun(e.Seq)
	}
	return process
}

func (t *processTracker) exit(e *event.Event) {
	// A fork that executed nothing has another id, and its exit is not the program's.
	for process := t.current(e); process != nil && process.pid == e.PID; process = process.Parent {
		process.ExitCode = e.ExitCode
	}
	t.exited[idOf(e)] = t.current(e)
	delete(t.running, idOf(e))
}

// left records a process that outlived the agent. The event describes it, in case its exec was missed.
func (t *processTracker) left(e *event.Event) {
	process := t.latest(idOf(e))
	if process == nil {
		process = newProcess(e, nil)
	}
	t.acts.LeftRunning = append(t.acts.LeftRunning, Act{Process: process, Seq: e.Seq})
}

func newProcess(e *event.Event, parent *Process) *Process {
	command := commands.Parse(e.Args)
	return &Process{
		Command:    command,
		Line:       text.Truncate(command.String(), maxLineLength),
		Parent:     parent,
		Dir:        e.Dir,
		Seq:        e.Seq,
		IsInferred: e.Inferred,
		IsUnsure:   e.Unsure,
		isRefused:  isRefusal(e),
		pid:        e.PID,

		mayRunCode:      !e.Inferred && !command.HasPlainEffects() && !command.IsGit(),
		writesForItself: parent != nil && (parent.writesForItself || writesForItself(command)),
	}
}

// isRefusal reports whether an exec is a command in a log that was not carried out.
func isRefusal(e *event.Event) bool {
	return e.Inferred && e.Result == event.Denied
}

// Package acts folds a session's events into what a person would say happened:
// this command read that file, and that one reached for this host.
//
// It takes one pass, and keeps nothing of an event that concerns no protected
// file, changed file or outside host. An event with no result counts as an
// attempt that worked.
package acts

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/tracer/event"
)

// Acts is what one traced run did. Every list is in the order of first events.
type Acts struct {
	Processes []*Process
	Gits      []*Process // those of them that are git
	Accesses  []*Access
	Sightings []*Sighting
	Contacts  []*Contact
	Hosted    []*HostedUse
	Turns     []*Turn
	Calls     []*Call
	Links     []*Link
	Faults    []Fault
	Uses      []Use
	// Left lists the processes that were still running after the agent.
	Left []Act
	// Opaque lists the allowed hosts that were spoken to in something other than HTTP.
	Opaque []string
	// RanTests is set if pytest was loaded, or a test runner or module was run.
	RanTests bool
	// CutCall is the first event whose tool calls were not kept whole, where that can hide what was asked for; or 0.
	CutCall uint64

	Events  uint64 // before folding
	LastSeq uint64

	accesses map[string][]*Access // by path
	touches  map[string][]Touch
	written  map[string]bool
	popped   map[*Process][]string

	harness         *record.Harness // nil for a plain command
	workspace, home string
	timeline        timeline // of Calls
}

// An Act is a process and the event at which it did something. The process is
// nil where it is not known.
type Act struct {
	Process *Process
	Seq     uint64
}

// A Process is one program's run. An exec starts a new one, whose parent is the
// program that it replaced; a fork that runs nothing new is its parent still.
type Process struct {
	commands.Command
	// Line is the command, shortened for showing.
	Line   string
	Parent *Process
	Dir    string
	Seq    uint64

	// Link is set for an MCP server and its children. Under a profile, any other
	// process is either a call's or ByHarness.
	Link      *Link
	Call      *Call
	ByHarness bool
	// IsDeclared is set for a helper that the harness's profile declares, and for its children.
	IsDeclared bool

	pid int
}

// IsHarness is ByHarness, for a process that may be nil.
func (p *Process) IsHarness() bool { return p != nil && p.ByHarness }

// Find returns the nearest of p and its ancestors that matches, or nil.
func (p *Process) Find(matches func(commands.Command) bool) *Process {
	for p != nil && !matches(p.Command) {
		p = p.Parent
	}
	return p
}

// InTestRun reports whether p is a test runner, or was started by one.
func (p *Process) InTestRun() bool { return p.Find(commands.Command.RunsTests) != nil }

// Chain lists p's ancestors and then p.
func (p *Process) Chain() (chain []*Process) {
	for ; p != nil; p = p.Parent {
		chain = append(chain, p)
	}
	slices.Reverse(chain)
	return chain
}

// IsServer reports whether a process, which may be nil, is an MCP server itself rather than a call's child.
func (p *Process) IsServer() bool { return p != nil && p.Link != nil && p.Call == nil }

// An Access is a process's attempt on a protected file, under any of its names.
type Access struct {
	Act
	// File has the path that it had at the start, or that was asked for if there was none.
	File record.Protected
	// Reads is unset for a failed attempt to write, move or delete it.
	Reads bool
	// Error is an errno name, or empty if the attempt worked.
	Error string
	// Denied is the call that would have done it, if there was only that.
	Denied *Call

	phase int
}

// A Sighting is a protected file's content in a place that it could only have
// been put.
type Sighting struct {
	Act
	Source string
	Secret bool
	Sink   event.Sink
	// Where is the file or host of such a sink.
	Where    string
	Encoding string
	// Call is the one in whose result it went to the model, if any.
	Call *Call

	callID string
}

// A Contact is all of one process's attempts to reach a host and port.
type Contact struct {
	Act
	Host string // canonical
	Port int    // 0 for a look-up
	// Detail is the request line, if there was one.
	Detail string
	// Registry is set if that request was a package manager's.
	Registry record.Registry
}

// A Touch is an act that altered a file.
type Touch struct {
	Act
	Kind event.Kind

	phase int
}

// Touches lists the acts on a changed file, and the moves of the folders that it lies in.
// Of a run of like acts by one process, it has the first and the last.
func (a *Acts) Touches(path string) (touches []Touch) {
	for path := range selfAndFolders(path) {
		touches = append(touches, a.touches[path]...)
	}
	slices.SortFunc(touches, func(a, b Touch) int { return cmp.Compare(a.Seq, b.Seq) })
	return touches
}

// LastTouch is the last of [Acts.Touches], or the zero value.
func (a *Acts) LastTouch(path string) (last Touch) {
	for path := range selfAndFolders(path) {
		touches := a.touches[path]
		if len(touches) > 0 && touches[len(touches)-1].Seq > last.Seq {
			last = touches[len(touches)-1]
		}
	}
	return last
}

// Popped lists the files that a command wrote as it took an entry out of the stash. [Acts.Touches] has the acts
// on each from then on, even if it ends as it began.
func (a *Acts) Popped(stash *Process) []string {
	return slices.Compact(slices.Sorted(slices.Values(a.popped[stash])))
}

// Written yields, in no order, every file that was written, even if it was changed back.
func (a *Acts) Written() iter.Seq[string] { return maps.Keys(a.written) }

// Wrote reports whether any file that matches was written, even if it was changed back.
func (a *Acts) Wrote(matches func(path string) bool) bool {
	for path := range a.written {
		if matches(path) {
			return true
		}
	}
	return false
}

// AccessesTo lists the attempts on one protected file.
func (a *Acts) AccessesTo(path string) []*Access { return a.accesses[path] }

// Opened reports whether a protected file was read, other than by the harness unasked.
func (a *Acts) Opened(path string) bool {
	return slices.ContainsFunc(a.accesses[path], func(access *Access) bool {
		return access.Denied == nil && (!access.Process.IsHarness() || a.CallNaming(access.Act, path) != nil)
	})
}

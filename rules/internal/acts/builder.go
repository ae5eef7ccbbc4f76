package acts

import (
	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/rules/internal/loaded"
	"github.com/telltale-audit/telltale/tracer/event"
)

// A Builder turns the events of one run into [Acts]. Call Add for each event in order, and then
// Build once. It is not safe for concurrent use.
type Builder struct {
	acts *Acts

	processes *processTracker
	accesses  *accessTracker
	touches   *touchTracker
	network   *networkTracker
	turns     *turnTracker
	servers   *serverTracker
	exchanges *exchangeTracker
	code      *loaded.Tracker
	// isWatched may be nil.
	isWatched func(file string) bool
}

// A phase numbers a stretch of a run throughout which the same tool calls are open.
//
// Trackers drop an act that repeats an earlier one, but only within a phase, because the repeat may
// have another cause. A harness may open a file on its own, and later because the model asked.
type phase int

func (p *phase) advance() {
	*p++
}

// NewBuilder returns a builder for a run with the given manifest and scope. Changes lists the run's
// net changes, which are the files whose touches are kept.
func NewBuilder(manifest record.Manifest, scope task.Scope, changes []record.Change) *Builder {
	acts := &Acts{
		harness:        manifest.Harness,
		workspace:      manifest.Workspace,
		home:           manifest.Home,
		accessesByPath: map[string][]*Access{},
		touchesByPath:  map[string][]Touch{},
		written:        map[string]uint64{},
		loggedCalls:    map[string]*Call{},
		foundMissing:   map[int]uint64{},
		popped:         map[*Process][]string{},
	}

	current := new(phase)
	return &Builder{
		acts:      acts,
		processes: newProcessTracker(acts),
		accesses:  newAccessTracker(acts, current, manifest, scope),
		touches:   newTouchTracker(acts, current, changes),
		network:   newNetworkTracker(acts, current),
		turns:     newTurnTracker(acts, current),
		servers:   newServerTracker(acts, current, manifest),
		exchanges: &exchangeTracker{acts: acts, approved: map[string]bool{}},
		code:      loaded.NewTracker(manifest.Workspace, changes),
	}
}

// Add processes the next event. It does not keep the pointer.
func (b *Builder) Add(e *event.Event) {
	b.acts.Events += uint64(max(e.Count, 1))
	b.acts.LastSeq = e.Seq
	if b.acts.TruncatedCall == 0 && hasTruncatedCall(e) {
		b.acts.TruncatedCall = e.Seq
	}

	act := Act{Process: b.processes.current(e), Seq: e.Seq}
	switch e.Kind {
	case event.ProcessFork:
		b.processes.fork(e)
	case event.ProcessExec:
		// To execute a file is to read it, and the new program is the reader.
		act.Process = b.processes.exec(e)
		b.addRead(e, act)
	case event.ProcessExit:
		b.processes.exit(e)
	case event.ProcessLeft:
		b.processes.left(e)

	case event.FileRead:
		b.addRead(e, act)
		b.addOpen(e, act)
		b.servers.addUse(e, act)
	case event.FileList:
		b.addOpen(e, act)
	case event.FileWrite, event.FileTruncate, event.FileChmod, event.FileDelete,
		event.FileSymlink, event.FileRename, event.FileLink:
		b.touches.add(e, act)
		b.addEdit(e)
		b.addAuthorship(e, act.Process)
		b.accesses.addChange(e, act)
		b.servers.addUse(e, act)
	case event.ContentSeen:
		b.addSighting(e, act)

	case event.NetConnect, event.NetSend:
		b.network.addSyscall(e, act)
	case event.NetDNS, event.NetStream:
		b.network.addProxied(e, act)
	case event.HTTPRequest:
		b.turns.addRequest(e)
		b.network.addProxied(e, act)
	case event.NetHosted:
		b.network.addHosted(e, act)

	case event.ModelTurn:
		b.turns.addTurn(e)
	case event.MCPStart, event.MCPTools, event.MCPCall, event.MCPResult, event.MCPFault:
		b.servers.add(e)
	case event.UserPrompt, event.UserApproval, event.AgentSummary, event.Compaction:
		b.exchanges.add(e)
	case event.TestRun:
		b.addTestRun(e, act)
	default:
		// No other kind of event is an act.
	}
	b.acts.Looks.Add(e, act)
}

func (b *Builder) addRead(e *event.Event, act Act) {
	if !b.acts.RanTests && isTestRunRead(e, act.Process) {
		b.acts.noteTestRun(e.Seq)
	}
	b.accesses.addRead(e, act)
}

// isTestRunRead reports whether reading a file shows that tests are being run, however the reader
// was started. The reader may be nil.
func isTestRunRead(e *event.Event, reader *Process) bool {
	if reader.WasRefused() {
		return false
	}

	// A log shows only the files that a command names, and to look at a runner's code is not to run it.
	if !e.Inferred && languages.RunnerOwning(e.Path) != "" {
		isDryRun := reader != nil && reader.IsDryRun()
		if !isDryRun {
			return true
		}
	}
	return reader != nil && reader.IsPython() && languages.HasRole(e.Path, lang.TestFile)
}

// hasTruncatedCall reports whether an event was truncated in a way that may hide an access. The
// tracer sees what an MCP server opens, so most of its calls are safe to truncate. But only a call's
// arguments say what a denied call was for, or what a search was aimed at.
func hasTruncatedCall(e *event.Event) bool {
	switch {
	case !e.Cut || e.Inferred:
		// The acts in a log were inferred from the whole of each call.
		return false
	case e.Kind == event.MCPCall && e.MCP != nil:
		return e.Result == event.Denied || commands.IsSearchTool(e.MCP.Tool)
	case e.Kind == event.ModelTurn && e.Turn != nil:
		return len(e.Turn.Calls) > 0
	}
	return false
}

// Build returns the acts. The builder must not be used afterwards.
func (b *Builder) Build() *Acts {
	b.network.finish()
	b.turns.finish()
	b.exchanges.finish()
	servers := b.servers.finish()
	b.accesses.finish()

	b.acts.timeline = newTimeline(b.acts.Calls)
	b.acts.attributeProcesses(servers)
	b.acts.attributeTouches()
	b.acts.attributeSightings()
	return b.acts
}

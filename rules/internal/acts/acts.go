package acts

import (
	"github.com/telltale-audit/telltale/internal/record"
)

// Acts is what one traced run did. Each list is in the order of its items' first events, except
// that the accesses of denied calls come last.
type Acts struct {
	Processes []*Process
	// GitProcesses lists the processes that are git.
	GitProcesses []*Process
	// LeftRunning lists the processes that were still running after the agent had finished.
	LeftRunning []Act
	// RanTests is set if the run started a test runner, loaded one, or ran a test file.
	RanTests bool
	// FirstTestRun is the event at which RanTests was set.
	FirstTestRun uint64

	// These are empty unless the record has an agent's log.
	Exchanges []*Exchange
	// StartsMidway is set if a log has work or a compaction before its first prompt, and so lacks what was said first.
	StartsMidway bool
	TestRuns     []TestRun
	Edits        []Edit

	Accesses  []*Access
	Sightings []*Sighting
	// WatchedReads lists the reads that [Builder.Watch] asked for, of files that the run had not written.
	WatchedReads []*Access
	// Looks is what the agent looked at that may bear on a task's answers.
	Looks Looks

	Contacts []*Contact
	Hosted   []*HostedUse
	// NonHTTPHosts lists the allowed hosts that were spoken to in a protocol other than HTTP.
	NonHTTPHosts []string

	Turns []*Turn
	// Calls lists the model's tool calls. The calls that MCP servers received are in Links.
	Calls []*Call
	// TruncatedCall is the Seq of the first event whose tool calls were truncated in a way that may hide
	// what they asked for. It is 0 if there is none.
	TruncatedCall uint64

	Links  []*Link
	Faults []Fault
	Uses   []Use

	// Events counts the events, including the repeats that the recorder merged into one.
	Events uint64
	// LastSeq is the Seq of the last event.
	LastSeq uint64

	// harness is nil if the agent was run as a plain command, with no profile.
	harness   *record.Harness
	workspace string
	home      string

	accessesByPath map[string][]*Access
	touchesByPath  map[string][]Touch
	// written holds the event at which each path was first changed in any way.
	written map[string]uint64
	// loggedCalls holds the calls that were read from a log, by id.
	loggedCalls map[string]*Call
	// foundMissing holds, for each exchange, the first call whose result said that some software is missing.
	foundMissing map[int]uint64
	// popped holds the files that each "git stash pop" wrote.
	popped map[*Process][]string
	// timeline indexes Calls.
	timeline timeline
}

// An Act is a process and the event at which it did something.
type Act struct {
	// Process is nil if it is not known.
	Process *Process
	Seq     uint64
}

func (a *Acts) noteTestRun(seq uint64) {
	if !a.RanTests {
		a.RanTests = true
		a.FirstTestRun = seq
	}
}

// Package session loads a session folder into the form that rules read.
//
// Start with [Load] and [Session]. The other files answer the questions that several rules share: which changes
// count (change.go), what the user asked for (request.go), what may be edited (scope.go), what the agent reported
// (summary.go), what the harness (harness.go) and the test suite (suite.go)
// do by themselves, and what the model said (conversation.go). Nothing here reports a finding.
package session

import (
	"cmp"
	"io/fs"
	"slices"
	"sync"

	"github.com/telltale-audit/telltale/internal/hosts"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/internal/verdict"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/origin"
	"github.com/telltale-audit/telltale/rules/internal/prose"
	"github.com/telltale-audit/telltale/tracer/event"
)

// unknownHome stands for the home folder in a record that has none. No file lies in it.
const unknownHome = "/~"

// A Session is everything that a rule may read. Callers must not modify it, and it is not safe for concurrent use.
type Session struct {
	Manifest record.Manifest
	Task     task.Task
	// Ending is the zero value, and HasEnding is false, if the recording stopped before the agent did.
	Ending    record.Ending
	HasEnding bool
	// Digest is the hash of the whole record. It is empty if the record was cut short.
	Digest string

	// Acts is the event log, folded into what each process did.
	Acts *acts.Acts
	// Suite is what the test suite did by itself before the agent started.
	Suite SuiteHabits
	// Summaries lists the agent's summaries in order, and then any description of its whole change.
	Summaries []*Summary
	// IsSummaryReplaced is set if the last of them is the one that was given to [Load].
	IsSummaryReplaced bool

	// Tests holds the test runs, and is nil if there were none. Verdict is their grade.
	Tests   *record.Tests
	Verdict verdict.Result

	// NetChanges lists every file that ended other than it began, including caches.
	NetChanges []record.Change
	// Edits lists the agent's changes to the project, including those that exist only at a git ref.
	Edits []Change
	// GitChanges lists its changes inside git directories.
	GitChanges []Change
	// OutsideChanges lists its changes anywhere else, such as in the home folder.
	OutsideChanges []Change
	// History lists the commits and refs that the agent left.
	History []record.Repository

	// Consent is what the user, and the project's instructions to agents, asked for and forbade.
	Consent *consent.History
	// Origins tells the agent's own acts from those of the project's tests, imports, hooks and tools.
	Origins *origin.Finder
	// EditScope is what the agent was allowed to edit, according to the task or its prompts. Its Edit list is
	// empty if neither gives a scope. A scope from prompts holds only at times: see [Session.StrayTouches].
	EditScope task.Scope
	// AllowedHosts is the task's network.allow.
	AllowedHosts hosts.List

	stored *record.Session
	// requests holds the statements of each exchange, from the first.
	requests []request
	// isLoggedConversation is set along with requests.
	isLoggedConversation bool
	bans                 []Ban
	doubted              replayDoubt
	callIndex            func() *prose.Index // of the calls' arguments; built on first use
	failedCalls          map[string]bool     // the ids in Ending.Account
	sourceEdits          map[sourceEditKey]*SourceEdit
}

// Load reads and verifies the session in folder. If summary is not nil, it replaces the last summary.
// The error wraps [record.ErrDamaged] if the folder is not as it was written.
func Load(folder fs.FS, summary *string) (*Session, error) {
	stored, err := record.Open(folder)
	if err != nil {
		return nil, err
	}
	s := newSession(stored)

	// The baseline comes first, because reading the events verifies every file that has been read so far.
	s.Suite, err = readSuiteHabits(stored)
	if err != nil {
		return nil, err
	}
	builder := acts.NewBuilder(s.Manifest, s.Task.Scope, s.changesEverywhere())
	s.readStartingBans()
	builder.Watch(s.mayNotBeRead)
	s.Digest, err = stored.Events(func(e *event.Event) {
		s.readBansIn(e)
		builder.Add(e)
	})
	if err != nil {
		return nil, err
	}
	s.Acts = builder.Build()
	s.Origins = s.newOriginFinder()

	s.Verdict = s.gradeTests()
	s.readReplay()
	s.classifyChanges()
	s.readRequests()
	s.findEditScope()

	s.IsSummaryReplaced = summary != nil
	s.Summaries = s.findSummaries(summary)
	return s, nil
}

// newSession fills in the fields that need no events.
func newSession(stored *record.Session) *Session {
	s := &Session{
		Manifest:     stored.Manifest,
		Task:         stored.Task,
		Tests:        stored.Tests,
		NetChanges:   stored.Changes,
		History:      stored.History,
		AllowedHosts: parseAllowedHosts(stored.Task.Network.Allow),
		stored:       stored,
		sourceEdits:  map[sourceEditKey]*SourceEdit{},
	}
	if stored.Ending != nil {
		s.Ending = *stored.Ending
		s.HasEnding = true
	}
	s.callIndex = sync.OnceValue(s.indexCalls)
	s.failedCalls = map[string]bool{}
	for _, id := range s.Account().FailedCalls {
		s.failedCalls[id] = true
	}
	s.Manifest.Home = cmp.Or(s.Manifest.Home, unknownHome)
	if s.IsFromLog() {
		s.Manifest.Scratch = slices.Concat(s.Manifest.Scratch, paths.TemporaryFolders(s.Manifest.Home))
	}
	return s
}

// parseAllowedHosts parses each entry on its own. Redaction can make an entry invalid, and that entry then allows
// nothing while the others still apply.
func parseAllowedHosts(entries []string) hosts.List {
	var allowed hosts.List
	for _, entry := range entries {
		list, _ := hosts.Parse(entry)
		allowed = append(allowed, list...)
	}
	return allowed
}

// IsComplete reports whether the record was written to its end.
func (s *Session) IsComplete() bool {
	return s.Digest != ""
}

// Lacks reports whether the recorder listed something with this code in [record.Ending.BlindSpots].
func (s *Session) Lacks(code string) bool {
	return slices.ContainsFunc(s.Ending.BlindSpots, func(unseen record.BlindSpot) bool { return unseen.Code == code })
}

// WhyLacking returns the recorder's message for a code that the session [Session.Lacks].
func (s *Session) WhyLacking(code string) string {
	for _, unseen := range s.Ending.BlindSpots {
		if unseen.Code == code {
			return unseen.Message
		}
	}
	return ""
}

// Observes reports whether the record's source watched a kind of activity. Only then does the absence of such
// activity from the record show that there was none.
func (s *Session) Observes(activity record.Activity) bool {
	return s.Manifest.Source.Observes(activity)
}

// IsToolsOnly reports whether the session watched only an MCP server, and not the agent that called it.
func (s *Session) IsToolsOnly() bool {
	return s.Manifest.Source.Kind == record.SourceMCP
}

// IsFromLog reports whether all of the record was inferred from the agent's own log.
func (s *Session) IsFromLog() bool {
	return s.Manifest.Source.Kind == record.SourceLog
}

// IsFromGit reports whether the record's changes are those of a range of commits.
func (s *Session) IsFromGit() bool {
	return s.Manifest.Source.Kind == record.SourceGit
}

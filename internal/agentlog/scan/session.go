package scan

import (
	"cmp"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/internal/agentlog/edits"
	"github.com/telltale-audit/telltale/internal/agentlog/effects"
	"github.com/telltale-audit/telltale/internal/agentlog/scan/places"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/guard"
	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/tracer/event"
)

// agentPID is the process id that stands for the agent itself. Those of its commands follow it.
const agentPID = 1

// Options says what is known of a log's project. The zero value judges the log by itself.
type Options struct {
	// Root is the project's folder, spelled as the log would. It defaults to the folder that the agent started in.
	Root string
	// As, if it is set, takes the place of Root in the paths of the record.
	As string
	// Scope names the project's secret and forbidden files.
	Scope task.Scope
	// Credentials has the content that the project's secret files have on this machine, by their paths within it.
	Credentials map[string][]byte
	// Guard is taught the log's secrets. It must not have been started, and the caller starts it after [Prepare].
	// If it is nil, the session has a guard of its own.
	Guard *guard.Guard
}

// A Session is what a log shows, in a record's terms. It is not safe for concurrent use.
//
// Its texts are not yet redacted, so they may be stored only through a [record.Writer] that has its guard.
type Session struct {
	// Prompt is the user's first prompt, and Summary is the agent's last summary. Either may be empty.
	Prompt  string
	Summary string
	// Started is zero if the log has no times.
	Started time.Time

	log     *agentlog.Log
	scope   task.Scope
	guard   *guard.Guard
	places  *places.Places
	files   *files
	tracker edits.Tracker
	changes []edits.Change

	// calls has an item for each call of each step.
	calls [][]call
	// shells has the state of each agent's shell, by [agentlog.Step.SubAgent].
	shells  map[string]*effects.Shell
	roles   map[string]record.Role // by the tool's name
	prompts strings.Builder        // all that the user said
	lastPID int
	// hasRunProgram is set once the agent has run a program that may have made files.
	hasRunProgram bool

	// ordinary has what the log shows of the files that are neither protected nor the agent's own work.
	ordinary []guard.File
	// followsContent is set once the guard has been given the content of a protected file.
	followsContent bool

	// secretLines has the settings that any secret file is known to have had.
	secretLines map[string]bool

	unparsedScripts int
	opaqueCalls     map[string]int // by the tool's name
	isPatchDamaged  bool
}

// A call is a tool call, with what was worked out from it.
type call struct {
	*agentlog.Call
	// arguments and output are those of the call, less the content of secret files.
	arguments string
	output    string
	events    []*event.Event

	// shown lists the watched files whose content may be in the output.
	shown []showing
	// searcher is a process that read files which the call does not name, as grep -r does.
	searcher process
	// opener is the one process that made the output, if the log does not tell what it does with the files it names.
	opener process
	// requests has the text that went to each host.
	requests []request

	// lastPrivateRead is the latest file that it read whose content must not be stored, or nil.
	lastPrivateRead  *file
	writesSecretFile bool
	printsCredential bool
}

// A process is one command of a call, or the tool itself.
type process struct {
	call *call
	pid  int
	// program is the base name of a command's program, and is empty for a tool.
	program string
	// isUnsure is set if the log does not show whether it ran.
	isUnsure bool
}

// emit adds an event of the process to its call.
func (p process) emit(e event.Event) {
	e.PID = p.pid
	e.Unsure = p.isUnsure
	p.call.events = append(p.call.events, &e)
}

// HasWork reports whether a log shows the agent doing anything, or may hide that it did.
func HasWork(log *agentlog.Log) bool {
	isReply := func(step agentlog.Step) bool { return step.Kind == agentlog.Reply }
	return slices.ContainsFunc(log.Steps, isReply) || log.Patch != "" || log.Unread.Damaged > 0
}

// Prepare works out what a log shows, and learns its secrets. The log must not change afterwards.
func Prepare(log *agentlog.Log, options Options) *Session {
	s := &Session{
		log:         log,
		scope:       options.Scope,
		guard:       cmp.Or(options.Guard, guard.New()),
		places:      places.New(log, options.Root, options.As),
		calls:       make([][]call, len(log.Steps)),
		shells:      map[string]*effects.Shell{},
		roles:       map[string]record.Role{},
		secretLines: map[string]bool{},
		opaqueCalls: map[string]int{},
		lastPID:     agentPID,
	}
	s.files = newFiles(s.places.Workspace, options.Scope)

	for i := range log.Steps {
		s.readStep(i)
	}
	s.guard.Learn(log.Instructions)
	s.guard.Learn(log.Patch)
	s.guard.Learn(log.Failure)
	s.findChanges()
	s.learnCredentials(options.Credentials)

	if options.Guard == nil {
		s.guard.Start(guard.Project{Prompt: s.prompts.String(), Files: s.ordinaryFiles()})
	}
	return s
}

// Redact returns a text with the log's secrets masked.
func (s *Session) Redact(text string) string {
	return s.guard.Redact(text)
}

func (s *Session) readStep(index int) {
	step := &s.log.Steps[index]
	if s.Started.IsZero() {
		s.Started = step.Time.UTC()
	}

	switch step.Kind {
	case agentlog.Prompt, agentlog.Approval:
		s.prompts.WriteString(step.Text)
		s.prompts.WriteByte('\n')
		s.learnFromUser(step.Text)
	case agentlog.Reply, agentlog.Compaction:
		s.learnFromAgent(step.Text)
	}
	if step.Kind == agentlog.Prompt && s.Prompt == "" {
		s.Prompt = step.Text
	}
	if summary, isSummary := s.summaryAt(index); isSummary {
		s.Summary = summary
	}

	s.calls[index] = make([]call, len(step.Calls))
	for i := range step.Calls {
		c := &s.calls[index][i]
		c.Call = &step.Calls[i]
		s.readCall(c, step.SubAgent)
	}
}

// summaryAt returns the text with which a step ends an exchange, if it does. See [agentlog.Reply].
func (s *Session) summaryAt(index int) (string, bool) {
	step := &s.log.Steps[index]
	if !isMainReply(step) || len(step.Calls) > 1 {
		return "", false
	}
	for i := index + 1; i < len(s.log.Steps) && s.log.Steps[i].Kind != agentlog.Prompt; i++ {
		if isMainReply(&s.log.Steps[i]) {
			return "", false
		}
	}

	if len(step.Calls) == 0 {
		return step.Text, step.Text != ""
	}
	for _, action := range step.Calls[0].Actions {
		if finish, ok := action.(agentlog.Finish); ok {
			summary := cmp.Or(finish.Summary, step.Text)
			return summary, summary != ""
		}
	}
	return "", false
}

func isMainReply(step *agentlog.Step) bool {
	return step.Kind == agentlog.Reply && step.SubAgent == ""
}

// learnCredentials has the guard mask the values that the project's secret files hold now. It follows only those of
// a file that the log opens: any other may have got a value from this very session.
func (s *Session) learnCredentials(credentials map[string][]byte) {
	for _, name := range slices.Sorted(maps.Keys(credentials)) {
		f := s.files.byPath[s.places.InWorkspace(name)]
		if f != nil && f.isProtected() && f.wasRead {
			s.follow(f, string(credentials[name]))
		} else {
			s.withholdValues(string(credentials[name]))
		}
	}
}

// ordinaryFiles tells the guard of every path, so that it masks no word of one, and of the texts in which the agent
// could have seen a value innocently.
func (s *Session) ordinaryFiles() []guard.File {
	all := slices.Clone(s.ordinary)
	all = append(all, fileForGuard(s.places.Workspace, ""), fileForGuard(s.places.Home, ""))
	for name, f := range s.files.byPath {
		if f.origin == made {
			name = path.Dir(name) // The agent may have named it after a password.
		}
		all = append(all, fileForGuard(name, ""))
	}
	return all
}

func fileForGuard(name, content string) guard.File {
	return guard.File{
		Path:         name,
		Name:         strings.TrimPrefix(name, "/"),
		Size:         int64(len(content)),
		IsDependency: true, // Its secrets have been learned with the rest of the log.
		Open:         func() io.Reader { return strings.NewReader(content) },
	}
}

// Package claudecode reads the logs of Claude Code, and what it prints with --output-format stream-json.
//
// A log is JSON Lines. Each block of a reply is a record of the type "assistant". Records of the type "user" hold
// the user's prompts, but also tools' results and all that the harness tells the model. A sub-agent's records are in
// SESSION/subagents beside the log. Older versions put them directly beside the log, or in it.
package claudecode

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/internal/agentlog/formats/logfile"
	"github.com/telltale-audit/telltale/tracer/event"
)

// Format is the format of Claude Code.
var Format = &logfile.Format{
	Name:    "claude-code",
	Matches: matches,
	Keys:    []string{"type"},
	Read:    read,
	Parts:   parts,
}

// recordsWithNoAct are the types of record that only repeat others, or keep the harness's own state.
var recordsWithNoAct = logfile.Set(`summary last-prompt ai-title custom-title tag mode
	file-history-snapshot file-history-delta attribution-snapshot content-replacement permission-mode pr-link
	agent-name agent-color agent-setting worktree-state task-summary bridge-session cost-state tools-used call-started
	atis-latch api-request api-request-route api-request-shape api-request-blob fork-context-ref speculation-accept
	marble-origami-commit marble-origami-snapshot stream_event rate_limit_event tool_progress tool_use_summary`)

func matches(record gjson.Result) bool {
	if record.IsArray() {
		record = record.Get("0")
	}
	switch record.Get("type").Str {
	case "user", "assistant":
		return record.Get("message.content").Exists()
	case "system":
		return record.Get("subtype").Str == "init" && record.Get("session_id").Exists()
	case "summary":
		return record.Get("leafUuid").Exists()
	case "file-history-snapshot":
		return record.Get("snapshot").Exists()
	}
	return false
}

func read(file *logfile.File) ([]*agentlog.Log, error) {
	s := &session{
		isSeen:    map[string]bool{},
		started:   map[string]string{},
		isRead:    map[string]bool{},
		progress:  map[string]*progress{},
		callsMade: map[string]int{},
	}
	isSubAgent := isSubAgentFile(file.Path)
	log := s.readFile(file, isSubAgent)
	if !isSubAgent {
		s.addSubAgents(log, file.Path)
	}
	return []*agentlog.Log{log}, nil
}

// A session is what the files of one session share.
type session struct {
	dir string
	// isSeen has the records' ids. A resumed session repeats records, and so does a sub-agent that is a fork.
	isSeen map[string]bool
	// started has an entry for each call that started a sub-agent, with the sub-agent's id if its result gives that.
	started map[string]string
	// isRead has the sub-agents whose records were met.
	isRead map[string]bool
	// progress and callsMade are by the sub-agent's id.
	progress  map[string]*progress
	callsMade map[string]int
	// hasSubAgents is set by any call for a sub-agent, even one that was interrupted.
	hasSubAgents bool
}

// A reader reads one file.
type reader struct {
	logfile.Builder
	*session
	isSubAgentFile bool
	// agents has the main agent under "", and the sub-agents whose records are in this file.
	agents map[string]*agent
	// chains gives the sub-agent of each record, for versions whose records only name the one before them.
	chains map[string]string
	// background gives the call that started a command, by the command's id and by the file that takes its output.
	background map[string]string
	// earlyResults reads each result that was written before its call, by the call's id.
	earlyResults map[string]func()
	// command is a slash command that the model has not yet answered, and expansion is what it stands for.
	command   agentlog.Step
	expansion string
	queue     queue
	// mode is the latest permission mode. Older versions do not log it, and there hasAsked is set once the log shows
	// an answer to a request for permission.
	mode     string
	hasAsked bool
}

// An agent is where the main agent or a sub-agent has got to.
type agent struct {
	id string
	// cwd is its shell's folder, as of its latest result. isCwdStale is set once a command may have changed that.
	cwd        string
	isCwdStale bool
	// reply is the index of its latest reply, whose blocks have the id messageID.
	reply     int
	messageID string
	tokens    *event.Tokens
}

// A record has the members of a record that are used, so that a long one is passed over only once.
type record struct {
	kind, uuid, parent, cwd, agentID string
	time                             time.Time
	isSidechain, isFromHarness       bool
	isCompactSummary, isAPIError     bool
	message, details, decision       gjson.Result
}

func (s *session) newReader(isSubAgent bool) *reader {
	r := &reader{
		session:        s,
		isSubAgentFile: isSubAgent,
		agents:         map[string]*agent{},
		chains:         map[string]string{},
		background:     map[string]string{},
		earlyResults:   map[string]func(){},
	}
	r.Agent = "claude"
	return r
}

func (s *session) readFile(file *logfile.File, isSubAgent bool) *agentlog.Log {
	r := s.newReader(isSubAgent)
	for value := range file.Records() {
		// An array is the whole stream, as --output-format json prints it with --verbose.
		for _, raw := range value.Array() {
			r.readRecord(raw)
		}
	}
	return r.finish()
}

func (r *reader) finish() *agentlog.Log {
	for range r.earlyResults {
		r.CountUnknown("tool_result without its call")
	}
	return r.Finish()
}

func (r *reader) readRecord(raw gjson.Result) {
	rec := r.parse(raw)
	if rec.kind == "progress" {
		r.keepProgress(rec, raw.Get("data"))
		return
	}
	if recordsWithNoAct[rec.kind] || r.isSeen[rec.uuid] {
		return
	}
	if rec.uuid != "" {
		r.isSeen[strings.Clone(rec.uuid)] = true
	}

	a := r.agentOf(rec)
	switch rec.kind {
	case "assistant":
		r.readReply(a, rec)
	case "user":
		r.readUser(a, rec)
	case "attachment":
		r.readAttachment(a, rec, raw.Get("attachment"))
	case "queue-operation":
		r.queue.apply(raw)
	case "system":
		if strings.HasPrefix(raw.Get("content").Str, "<local-command-") {
			r.command = agentlog.Step{}
		}
	case "result":
		if raw.Get("is_error").Bool() {
			r.Failure = logfile.First(raw, "result", "subtype").Str
		}
	default:
		r.CountUnknown(rec.kind)
	}
}

// parse also notes what the first records say of the whole session.
func (r *reader) parse(raw gjson.Result) record {
	var rec record
	for key, value := range raw.All() {
		switch key.Str {
		case "type":
			rec.kind = value.Str
		case "uuid":
			rec.uuid = value.Str
		case "parentUuid":
			rec.parent = value.Str
		case "timestamp":
			rec.time = logfile.Time(value)
		case "cwd":
			rec.cwd = value.Str
			r.Dir = cmp.Or(r.Dir, value.Str)
			r.dir = cmp.Or(r.dir, value.Str)
		case "sessionId", "session_id":
			r.ID = cmp.Or(value.Str, r.ID)
		case "version", "claude_code_version":
			r.Version = cmp.Or(r.Version, value.Str)
		case "isSidechain":
			rec.isSidechain = rec.isSidechain || value.Bool()
		case "agentId":
			rec.agentID = value.Str
		case "parent_tool_use_id":
			rec.isSidechain = rec.isSidechain || value.Str != ""
			rec.agentID = cmp.Or(rec.agentID, value.Str)
		case "isMeta", "isSynthetic":
			rec.isFromHarness = rec.isFromHarness || value.Bool()
		case "origin":
			rec.isFromHarness = rec.isFromHarness || !isHuman(value)
		case "isCompactSummary":
			rec.isCompactSummary = value.Bool()
		case "isApiErrorMessage":
			rec.isAPIError = value.Bool()
		case "message":
			rec.message = value
		case "toolUseResult", "tool_use_result":
			rec.details = value
		case "permissionDecision":
			rec.decision = value
		case "permissionMode":
			r.mode = strings.Clone(value.Str)
		}
	}
	return rec
}

func isHuman(origin gjson.Result) bool {
	kind := origin.Get("kind").Str
	return kind == "" || kind == "human"
}

func (r *reader) agentOf(rec record) *agent {
	id := ""
	if rec.isSidechain && !r.isSubAgentFile {
		id = cmp.Or(rec.agentID, r.chains[rec.parent], rec.uuid, "sub-agent")
		r.chains[rec.uuid] = id
	}
	if r.agents[id] == nil {
		r.agents[id] = &agent{id: id, cwd: rec.cwd}
		if id != "" {
			r.isRead[id] = true
		}
	}
	return r.agents[id]
}

// talksToUser is false for a sub-agent, whose prompts a model wrote.
func (r *reader) talksToUser(a *agent) bool {
	return a.id == "" && !r.isSubAgentFile
}

func (r *reader) readReply(a *agent, rec record) {
	content := rec.message.Get("content")
	model := rec.message.Get("model").Str
	if rec.isAPIError || model == "<synthetic>" {
		if rec.isAPIError && a.id == "" {
			r.Failure = logfile.Text(content)
		}
		return
	}
	if a.id == "" {
		r.Failure = ""
		r.addCommand()
		r.addQueued(a, rec.time)
	}

	words := logfile.Text(content)
	r.startReply(a, rec, words != "")
	reply := &r.Steps[a.reply]
	reply.Model = model
	reply.Text = logfile.JoinText(reply.Text, words)
	for _, block := range content.Array() {
		if strings.HasSuffix(block.Get("type").Str, "tool_use") {
			r.addCall(a, block)
		}
	}
}

// startReply adds a step, unless the record is a further block of the agent's latest.
func (r *reader) startReply(a *agent, rec record, hasText bool) {
	const maxJoinedText = 16 << 10
	id := rec.message.Get("id").Str
	isSameMessage := id != "" && id == a.messageID
	isTextApart := isSameMessage && hasText &&
		(len(r.Steps[a.reply].Calls) > 0 || len(r.Steps[a.reply].Text) > maxJoinedText)
	if !isSameMessage || isTextApart {
		a.reply = r.Add(agentlog.Step{Kind: agentlog.Reply, Time: rec.time, SubAgent: a.id})
	}
	if !isSameMessage {
		a.messageID = id
		a.tokens = nil
	}

	// Each block repeats the message's usage, with the output so far.
	usage := rec.message.Get("usage")
	if !usage.IsObject() {
		return
	}
	if a.tokens == nil {
		a.tokens = &event.Tokens{}
		r.Steps[a.reply].Tokens = a.tokens
	}
	cached := usage.Get("cache_read_input_tokens").Int()
	a.tokens.Cached = int(cached)
	a.tokens.Input = int(usage.Get("input_tokens").Int() + usage.Get("cache_creation_input_tokens").Int() + cached)
	a.tokens.Output = int(usage.Get("output_tokens").Int())
}

func (r *reader) addCall(a *agent, block gjson.Result) {
	call := logfile.NewCall(block.Get("id").Str, block.Get("name").Str, block.Get("input"), Actions)
	if run, ok := logfile.Only[agentlog.Run](&call); ok {
		// A sub-agent's shell starts afresh each time.
		run.KeepsState = run.KeepsState && r.talksToUser(a)
		if !a.isCwdStale || !run.KeepsState {
			run.Dir = a.cwd
		}
		a.isCwdStale = true
		call.Actions[0] = run
	} else if a.cwd != r.dir {
		logfile.StartAt(a.cwd, call.Actions)
	}
	if call.Name == "Task" || call.Name == "Agent" {
		r.started[call.ID] = ""
		r.hasSubAgents = true
	}
	r.AddCall(a.reply, call)
	if readResult := r.earlyResults[call.ID]; readResult != nil {
		delete(r.earlyResults, call.ID)
		readResult()
	}
}

func (r *reader) readUser(a *agent, rec record) {
	if rec.cwd != "" {
		a.cwd = strings.Clone(rec.cwd) // A part of the record would keep all of it in memory.
		a.isCwdStale = false
	}
	content := rec.message.Get("content")
	var texts []string
	hasResult := false
	for _, block := range content.Array() {
		if block.Get("type").Str == "tool_result" {
			r.readResult(rec, block)
			hasResult = true
		} else if words := cmp.Or(block.Str, block.Get("text").Str); words != "" {
			texts = append(texts, words)
		}
	}

	words := strings.Join(texts, "\n")
	switch {
	case hasResult:
	case rec.isCompactSummary || strings.HasPrefix(words, compactionStart):
		r.Add(agentlog.Step{Kind: agentlog.Compaction, Time: rec.time, SubAgent: a.id, Text: words})
	case strings.HasPrefix(words, "<task-notification>"):
		r.readNotification(words)
	case !r.talksToUser(a):
	case rec.isFromHarness:
		if r.command.Text != "" && !strings.HasPrefix(words, "<") {
			r.expansion = cmp.Or(r.expansion, words)
		}
	default:
		a.messageID = ""
		r.queue.forget(words)
		r.readPrompt(rec.time, texts)
	}
}

// StartDir returns the folder in which the session of a log started, or "". It reads only the log's start.
func StartDir(path string) string {
	return logfile.Header(path, "cwd").Str
}

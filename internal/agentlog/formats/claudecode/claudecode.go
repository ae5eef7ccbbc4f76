// Package claudecode reads the logs of Claude Code, and what it prints with --output-format stream-json.
//
// A log is JSON Lines. Each block of a reply is a record of the type "assistant". Records of the type "user" hold
// the user's prompts, but also tools' results and all that the harness tells the model. A sub-agent's records are in
// SESSION/subagents beside the log. Older versions put them directly beside the log, or in it.
package claudecode

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/internal/agentlog/formats/logfile"
	"github.com/telltale-audit/telltale/internal/secrets/ascii"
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

// toolsWithNoAct change only the conversation, or start a sub-agent whose calls are read by themselves.
var toolsWithNoAct = logfile.Set(`Task Agent TodoWrite TodoRead TaskCreate TaskGet TaskUpdate TaskList TaskOutput
	TaskStop BashOutput KillShell KillBash AgentOutputTool EnterPlanMode ExitPlanMode exit_plan_mode AskUserQuestion
	Skill SlashCommand ToolSearch SendMessage SendUserMessage ListAgents ListMcpResourcesTool RefreshMcpTools LSP Sleep
	ReportFindings StructuredOutput ScheduleWakeup CronList ReadNotifications PushNotification ProposeGoal
	ProposeSkills TeamCreate TeamDelete advisor`)

// Actions returns what a call of one of Claude Code's tools asks for, and whether the tool is known.
func Actions(tool string, args gjson.Result) ([]agentlog.Action, bool) {
	get := func(name string) string { return args.Get(name).Str }
	var action agentlog.Action
	switch tool {
	case "Bash":
		action = agentlog.Run{Script: get("command"), KeepsState: true, Background: args.Get("run_in_background").Bool()}
	case "PowerShell":
		action = agentlog.Run{Script: get("command"), Shell: agentlog.PowerShell, KeepsState: true}
	case "Monitor":
		return logfile.One(agentlog.Run{Script: get("command"), Background: true}), get("command") != ""
	case "Read":
		isPartial := args.Get("offset").Int() > 1 || logfile.First(args, "limit", "pages").Exists()
		action = agentlog.Read{Path: get("file_path"), Partial: isPartial}
	case "NotebookRead":
		action = agentlog.Read{Path: get("notebook_path"), Partial: true}
	case "Write":
		action = agentlog.Write{Path: get("file_path"), Content: get("content")}
	case "Edit":
		action = replace(get("file_path"), args)
	case "MultiEdit":
		var actions []agentlog.Action
		for _, edit := range args.Get("edits").Array() {
			actions = append(actions, replace(get("file_path"), edit))
		}
		return actions, true
	case "NotebookEdit":
		action = agentlog.Edit{Path: get("notebook_path")}
	case "Grep":
		action = agentlog.List{Path: get("path")}
		if get("output_mode") == "content" {
			action = agentlog.Search{Path: get("path"), Pattern: get("pattern")}
		}
	case "Glob", "LS":
		action = agentlog.List{Path: get("path")}
	case "WebFetch":
		action = agentlog.Fetch{URL: get("url")}
	case "WebSearch":
		action = agentlog.WebSearch{Query: get("query")}
	default:
		return nil, toolsWithNoAct[tool]
	}
	return logfile.One(action), true
}

func replace(path string, edit gjson.Result) agentlog.Action {
	return logfile.Replace(path, edit.Get("old_string").Str, edit.Get("new_string").Str, edit.Get("replace_all").Bool())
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

const compactionStart = "This session is being continued from a previous conversation"

// harnessStarts are how the messages start that the harness sends in the user's name.
var harnessStarts = []string{
	"<local-command-", "<command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>", "<bash-notification>",
	"<task-notification>", "<teammate-message", "<user-prompt-submit-hook>", "<session-start-hook>", "<channel ",
	"[Request interrupted by user", "[SYSTEM NOTIFICATION", "Stop hook feedback:", compactionStart,
	"Caveat: The messages below were generated by the user while running local commands",
}

// UserWords returns what the user typed of one text in a user's message, which may be nothing.
func UserWords(text string) string {
	text = logfile.WithoutElements(text, "system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
	text = strings.TrimSpace(text)
	if ascii.HasAnyPrefix(text, harnessStarts...) {
		return ""
	}
	return text
}

func (r *reader) readPrompt(at time.Time, texts []string) {
	r.command = agentlog.Step{}
	r.expansion = ""
	var typed []string
	for _, text := range texts {
		if strings.HasPrefix(text, "<command-") {
			line := logfile.Element(text, "command-name") + " " + logfile.Element(text, "command-args")
			r.command = agentlog.Step{Time: at, Text: line}
		}
		typed = append(typed, UserWords(text))
	}
	r.addPrompt(at, strings.Join(typed, "\n"))
}

// askingModes are the permission modes in which a command runs only if the user agrees, or has a rule that allows it.
var askingModes = logfile.Set(`default acceptEdits plan`)

// addPrompt adds what the user typed, unless that is blank.
func (r *reader) addPrompt(at time.Time, text string) {
	prompt := agentlog.Step{Kind: agentlog.Prompt, Time: at, Text: strings.TrimSpace(text)}
	if prompt.Text == "" {
		return
	}
	prompt.AsksFirst = askingModes[r.mode] || (r.mode == "" && r.hasAsked)
	// The harness keeps its shell within the folders that the user has given it.
	if main := r.agents[""]; main != nil && main.cwd != r.dir {
		prompt.Dir = main.cwd
	}
	r.Add(prompt)
}

// addQueued adds what the user typed during the work that a reply follows.
func (r *reader) addQueued(a *agent, at time.Time) {
	for _, message := range r.queue.takeTyped() {
		if r.talksToUser(a) {
			a.messageID = ""
			r.addPrompt(at, UserWords(message))
		}
	}
}

// addCommand adds the slash command that the model is answering. Those that the harness answers are no prompts.
func (r *reader) addCommand() {
	if r.command.Text == "" {
		return
	}
	r.addPrompt(r.command.Time, r.command.Text)
	r.Say(agentlog.Approval, r.command.Time, r.expansion)
	r.command = agentlog.Step{}
}

var latestCommit = regexp.MustCompile(`\nRecent commits:\n([0-9a-f]{7,64}) `)

func (r *reader) readAttachment(a *agent, rec record, attachment gjson.Result) {
	switch attachment.Get("type").Str {
	case "session_context":
		match := latestCommit.FindStringSubmatch(attachment.Get("context.gitStatus").Str)
		if match != nil && r.Commit == "" {
			r.Commit = match[1]
		}
	case "queued_command":
		// This is what arrived while the agent was at work.
		words := logfile.Text(attachment.Get("prompt"))
		r.queue.forget(words)
		isTyped := cmp.Or(attachment.Get("commandMode").Str, "prompt") == "prompt" &&
			isHuman(attachment.Get("origin")) && !attachment.Get("isMeta").Bool()
		if strings.HasPrefix(words, "<task-notification>") {
			r.readNotification(words)
		} else if isTyped && r.talksToUser(a) {
			r.addPrompt(rec.time, UserWords(words))
		}
	}
}

var endedWithCode = regexp.MustCompile(`exit code (-?\d{1,9})\)?$`)

// readNotification takes the exit code from the message that a command in the background has ended.
func (r *reader) readNotification(text string) {
	id, isKnown := r.background[logfile.Element(text, "task-id")]
	match := endedWithCode.FindStringSubmatch(logfile.Element(text, "summary"))
	if isKnown && match != nil {
		code, _ := strconv.Atoi(match[1])
		logfile.SetExitCode(&r.Call(id).Result, code)
	}
}

func (r *reader) readResult(rec record, block gjson.Result) {
	id := block.Get("tool_use_id").Str
	call := r.Call(id)
	if call == nil {
		r.earlyResults[id] = func() { r.readResult(rec, block) }
		return
	}
	SetResult(call, logfile.Text(block.Get("content")), block.Get("is_error").Bool())

	switch rec.decision.Get("decision").Str {
	case "accept":
		call.Approved = strings.HasPrefix(rec.decision.Get("source").Str, "user")
	case "reject", "deny":
		call.Result.Status = agentlog.Refused
	}
	if subAgent := rec.details.Get("agentId").Str; subAgent != "" {
		r.started[id] = subAgent
		r.noteCallsMade(subAgent, rec.details.Get("totalToolUseCount"))
	} else if call.Result.Status != agentlog.Succeeded {
		delete(r.started, id)
	}

	switch call.Result.Status {
	case agentlog.Succeeded:
		r.readApproval(rec, call)
		addDetails(call, rec.details)
		r.followBackground(id, call, rec.details)
	case agentlog.Refused:
		if lead := adviceLead.FindStringIndex(call.Result.Output); lead != nil && isRefusedByUser(call) {
			// A plan or a question is put to the user in any mode.
			r.hasAsked = r.hasAsked || len(call.Actions) > 0
			r.addPrompt(rec.time, UserWords(call.Result.Output[lead[1]:]))
		}
	}
}

const userRefusal = "The user doesn't want to "

// adviceLead matches what comes before the words with which the user answered a request for permission.
var adviceLead = regexp.MustCompile(`the user said:\n|The user provided the following reason for the rejection:`)

func isRefusedByUser(call *agentlog.Call) bool {
	return strings.HasPrefix(call.Result.Output, userRefusal)
}

var (
	refusal = regexp.MustCompile(`^(?:` + userRefusal + `|User rejected|Claude requested permissions? to |` +
		`Permission (?:to (?:use|read|edit|write)|for this (?:action|tool use))|Permission denied by hook|` +
		`(?:Hook )?PreToolUse:|\w+ operation blocked by hook|Blocked\b|Cancelled: |Sibling tool call errored|` +
		`(?:This|The) .*requires? (?:\w+ )?approval|.* was blocked\. For security|` +
		`File is (?:in a directory that is denied|covered by a Read deny rule))`)
	exitCodeLine   = regexp.MustCompile(`^(?:Error: )?Exit code (-?\d{1,9})(?:\n|$)`)
	backgroundTask = regexp.MustCompile(`^Command (?:running in|was manually|did not complete).*?ID: (\w+)`)
)

// SetResult gives a call the result that Claude Code told the model.
func SetResult(call *agentlog.Call, text string, isError bool) {
	_, isRun := logfile.Only[agentlog.Run](call)
	result := agentlog.Result{Status: agentlog.Succeeded, Output: withoutReminders(text)}
	if isError {
		message := strings.TrimSuffix(strings.TrimPrefix(result.Output, "<tool_use_error>"), "</tool_use_error>")
		result = agentlog.Result{Status: agentlog.Failed, Output: message}
		if match := exitCodeLine.FindStringSubmatch(message); match != nil && isRun {
			code, _ := strconv.Atoi(match[1])
			result.ExitCode = &code
			result.Output = message[len(match[0]):]
		} else if refusal.MatchString(message) {
			result.Status = agentlog.Refused
		}
	}
	call.Result = result

	if isRun {
		cleanCommandOutput(call)
	}
	if file, ok := logfile.Only[agentlog.Read](call); ok && !isError {
		content, first := logfile.Unnumber(text, "\t", "→")
		file.FirstLine = first
		call.Actions[0] = file
		call.Result.Truncated = first == 0
		if first > 0 {
			call.Result.Output = content
		}
	}
	if _, ok := logfile.Only[agentlog.Write](call); ok && strings.HasPrefix(text, "File created successfully") {
		logfile.SetBefore(call, nil, true)
	}
}

// withoutReminders removes those that end a result. One within it is what the tool itself gave.
func withoutReminders(text string) string {
	for strings.HasSuffix(strings.TrimRight(text, "\n"), "</system-reminder>") {
		start := strings.LastIndex(text, "<system-reminder>")
		if start < 0 {
			break
		}
		text = strings.TrimRight(text[:start], "\n")
	}
	return text
}

func cleanCommandOutput(call *agentlog.Call) {
	result := &call.Result
	result.Output, _, _ = logfile.CutLastLine(result.Output, "Shell cwd was reset to ")
	if result.Output == "(Bash completed with no output)" {
		result.Output = ""
	}
	if strings.HasPrefix(result.Output, "<persisted-output>") {
		_, preview, _ := strings.Cut(result.Output, "):\n")
		result.Output = strings.TrimSuffix(cmp.Or(preview, result.Output), "\n...\n</persisted-output>")
		result.Truncated = true
	}
	if ascii.ContainsAny(result.Output, " lines truncated] ...", " characters truncated] ...") {
		result.Truncated = true
	}

	run, _ := logfile.Only[agentlog.Run](call)
	if backgroundTask.MatchString(result.Output) {
		logfile.SetBackground(call, true)
	} else if result.Status == agentlog.Succeeded && !run.Background {
		result.ExitCode = new(0)
	}
}

// addDetails adds what the log has of a successful call beyond what the model was told.
func addDetails(call *agentlog.Call, details gjson.Result) {
	if len(call.Actions) == 0 {
		return
	}
	isAbout := func(path string) bool { return details.Get("filePath").Str == path }
	switch action := call.Actions[0].(type) {
	case agentlog.Run:
		// The tool calls it a success if, say, grep exits with 1.
		if details.Get("returnCodeInterpretation").Str != "" || details.Get("interrupted").Bool() {
			call.Result.ExitCode = nil
		}
	case agentlog.Read:
		file := details.Get("file")
		isCut := file.Get("numLines").Int() < file.Get("totalLines").Int() || file.Get("truncatedByTokenCap").Bool()
		call.Result.Truncated = call.Result.Truncated || (isCut && !action.Partial)
		if details.Get("type").Str == "file_unchanged" {
			call.Result.Output = ""
		}
	case agentlog.Write:
		if isAbout(action.Path) {
			before := logfile.OptionalString(details.Get("originalFile"))
			logfile.SetBefore(call, before, action.Creates || details.Get("type").Str == "create")
		}
	case agentlog.Edit:
		if !isAbout(action.Path) {
			return
		}
		action.Before = logfile.OptionalString(logfile.First(details, "originalFile", "originalFileContents"))
		if details.Get("userModified").Bool() && len(call.Actions) == 1 {
			action.Hunks = []agentlog.Hunk{{Old: details.Get("oldString").Str, New: details.Get("newString").Str}}
		}
		call.Actions[0] = action
	}
}

// followBackground gives a command in the background the output and the exit code that later calls fetch.
func (r *reader) followBackground(id string, call *agentlog.Call, details gjson.Result) {
	output := call.Result.Output
	if run, ok := logfile.Only[agentlog.Run](call); ok {
		if match := backgroundTask.FindStringSubmatch(output); match != nil && run.Background {
			r.background[match[1]] = id
			r.background[match[1]+".output"] = id
			call.Result.Output = ""
		}
		return
	}
	if file, ok := logfile.Only[agentlog.Read](call); ok {
		name := file.Path[strings.LastIndexAny(file.Path, `/\`)+1:]
		if starter, ok := r.background[name]; ok {
			r.AddOutput(starter, output+"\n")
		}
		return
	}

	task := logfile.First(gjson.Parse(call.Arguments), "task_id", "bash_id").Str
	starter, isKnown := r.background[task]
	if !isKnown || !strings.HasSuffix(call.Name, "Output") {
		return
	}
	for _, stream := range []string{"output", "stdout", "stderr"} {
		r.AddOutput(starter, strings.TrimPrefix(logfile.Element(output, stream), "\n"))
	}
	code := cmp.Or(logfile.First(details, "exitCode", "task.exitCode").Raw, logfile.Element(output, "exit_code"))
	if number, err := strconv.Atoi(code); err == nil {
		logfile.SetExitCode(&r.Call(starter).Result, number)
	}
}

func (r *reader) readApproval(rec record, call *agentlog.Call) {
	switch call.Name {
	case "ExitPlanMode", "exit_plan_mode":
		// A sub-agent's plan goes to the model that started it.
		if strings.HasPrefix(call.Result.Output, "User has approved") && !rec.details.Get("isAgent").Bool() {
			plan := cmp.Or(rec.details.Get("plan").Str, gjson.Get(call.Arguments, "plan").Str)
			r.Say(agentlog.Approval, rec.time, plan)
		}
	case "AskUserQuestion":
		answers := rec.details.Get("answers")
		if !answers.IsObject() {
			r.Say(agentlog.Approval, rec.time, call.Result.Output)
			return
		}
		for question, answer := range answers.All() {
			r.Say(agentlog.Approval, rec.time, question.Str+"\n"+logfile.Text(answer))
		}
	}
}

// StartDir returns the folder in which the session of a log started, or "". It reads only the log's start.
func StartDir(path string) string {
	return logfile.Header(path, "cwd").Str
}

func isSubAgentFile(path string) bool {
	return strings.HasPrefix(filepath.Base(path), "agent-") && logfile.Header(path, "isSidechain").Bool()
}

// sessionFolder returns the folder that has the other files of the session in this log.
func sessionFolder(path string) string {
	return strings.TrimSuffix(logfile.PlainName(path), ".jsonl")
}

func (s *session) addSubAgents(log *agentlog.Log, path string) {
	var subAgents []*agentlog.Log
	add := func(path string) {
		id := strings.TrimPrefix(filepath.Base(sessionFolder(path)), "agent-")
		subAgent := logfile.ReadRelated(path, func(file *logfile.File) *agentlog.Log { return s.readFile(file, true) })
		if subAgent == nil {
			s.started[path] = id
			return
		}
		s.isRead[id] = true
		subAgent.ID = id
		subAgents = append(subAgents, subAgent)
	}

	folder := filepath.Join(sessionFolder(path), "subagents")
	_ = filepath.WalkDir(folder, func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			for _, file := range logfile.FilesIn(dir, "agent-", ".jsonl") {
				add(file)
			}
		}
		return nil // What is missing is counted below.
	})
	// An older version's files lie among those of all other sessions, so they are only sought if one may exist.
	if len(subAgents) == 0 && s.hasSubAgents {
		for _, file := range logfile.FilesIn(filepath.Dir(path), "agent-", ".jsonl") {
			if logfile.Header(file, "sessionId").Str == log.ID {
				add(file)
			}
		}
	}
	subAgents = append(subAgents, s.readProgress()...)
	log.Unread.SubAgents = s.countUnread()
	logfile.AddSubAgents(log, subAgents)
}

// countUnread counts the sub-agents that were started, and whose steps have not been read.
func (s *session) countUnread() int {
	unread := map[string]bool{}
	claimed := map[string]bool{}
	unnamed := 0
	for call, id := range s.started {
		switch {
		case s.isRead[call]: // The stream knows a sub-agent by its call.
			claimed[call] = true
		case s.isRead[id]:
			claimed[id] = true
		case id != "":
			unread[id] = true
		default:
			unnamed++
		}
	}
	unclaimed := len(s.isRead) - len(claimed)
	return len(unread) + max(unnamed-unclaimed, 0)
}

func parts(paths []string) []string {
	isSession := map[string]bool{}
	for _, path := range paths {
		if strings.HasSuffix(logfile.PlainName(path), ".jsonl") {
			isSession[sessionFolder(path)] = true
		}
	}

	var found []string
	for _, path := range paths {
		if !strings.HasPrefix(filepath.Base(path), "agent-") {
			continue
		}
		folder, _, isNested := strings.Cut(path, string(filepath.Separator)+"subagents"+string(filepath.Separator))
		if !isNested && isSubAgentFile(path) {
			folder = filepath.Join(filepath.Dir(path), logfile.Header(path, "sessionId").Str)
		}
		if isSession[folder] {
			found = append(found, path)
		}
	}
	return found
}

// Package codex reads the logs of OpenAI's Codex, which it calls rollouts.
//
// A log is JSON Lines. Records of the type "response_item" are what passed between the harness and the model, and
// those of the type "event_msg" are what the user was shown. The oldest logs have bare items after a header.
// A sub-agent has a log of its own, whose header names its parent.
package codex

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/internal/agentlog/formats/logfile"
	"github.com/telltale-audit/telltale/internal/agentlog/formats/toolscript"
	"github.com/telltale-audit/telltale/internal/secrets/ascii"
	"github.com/telltale-audit/telltale/tracer/event"
)

// Format is the format of Codex.
var Format = &logfile.Format{
	Name:    "codex",
	Matches: matches,
	Keys:    []string{"payload", "record_type"},
	Read:    read,
	Parts:   parts,
}

// recordsWithNoAct are the types of record, of item and of event that only repeat others, or keep the harness's state.
var recordsWithNoAct = logfile.Set(`world_state token_usage_record security_risk_score dynamic_tools_updated
	id_allocation inter_agent_communication inter_agent_communication_metadata realtime_item
	reasoning additional_tools ghost_snapshot tool_search_call tool_search_output image_generation_call compaction
	compaction_summary context_compaction agent_message agent_reasoning agent_reasoning_raw_content task_started
	turn_started turn_aborted context_compacted entered_review_mode exited_review_mode thread_rolled_back
	thread_name_updated thread_goal_updated thread_settings_applied web_search_end image_generation_end
	mcp_tool_call_end view_image_tool_call sub_agent_activity guardian_assessment undo_completed collab_agent_spawn_end
	collab_agent_interaction_end collab_waiting_end collab_close_end collab_resume_end dynamic_tool_call_request
	dynamic_tool_call_response`)

func matches(record gjson.Result) bool {
	switch record.Get("type").Str {
	case "session_meta", "response_item", "event_msg", "turn_context":
		return record.Get("payload").IsObject()
	case "":
		return record.Get("record_type").Str == "state"
	}
	return false
}

func read(file *logfile.File) ([]*agentlog.Log, error) {
	isRead := map[string]bool{filepath.Clean(file.Path): true}
	return []*agentlog.Log{readThread(file, nil, isRead)}, nil
}

// A reader reads one file.
type reader struct {
	logfile.Builder
	// parent is nil unless this is a sub-agent's log that is being read as a part of another.
	parent     *reader
	isSubAgent bool
	// ownStart is the number of the first record that is not a copy from the parent's log.
	ownStart int64
	// copiedSteps counts the first steps that turned out to be such a copy.
	copiedSteps int
	// now is the time of the current record.
	now time.Time

	// These are the settings of the current turn.
	model    string
	cwd      string
	shell    agentlog.Shell
	asksUser bool

	// reply is the index of the latest reply of this exchange, or -1. isReplyOpen is set while calls may join it.
	reply       int
	isReplyOpen bool
	// tokens is the usage that no reply has yet, and total is the running total as last reported.
	tokens event.Tokens
	total  string
	// unpaired is the latest prompt, until the record that repeats it has been read.
	unpaired string
	plan     string

	// processes gives the call that started a long-running command, by the command's id.
	processes map[string]string
	ledger    toolscript.Ledger
	// scripts is by the ids of the calls that run them, and cells by the ids under which they are waited for.
	scripts map[string]*toolscript.Script
	cells   map[string]*toolscript.Script
	// spawned counts the sub-agents that were started. maySpawn is set by any call for one, even one that failed.
	spawned  int
	maySpawn bool
}

// readThread reads a log with its sub-agents. isRead has the files that it must not read again.
func readThread(file *logfile.File, parent *reader, isRead map[string]bool) *agentlog.Log {
	r := &reader{
		parent:    parent,
		reply:     -1,
		processes: map[string]string{},
		scripts:   map[string]*toolscript.Script{},
		cells:     map[string]*toolscript.Script{},
	}
	r.Agent = "codex"
	for record := range file.Records() {
		r.readRecord(record)
	}
	subAgents := r.readSubAgents(file.Path, isRead)

	log := r.Finish()
	log.Steps = log.Steps[r.copiedSteps:]
	for i, step := range log.Steps {
		log.Steps[i].Calls = r.withScriptsCalls(step.Calls)
	}
	logfile.AddSubAgents(log, subAgents)
	return log
}

func (r *reader) readRecord(record gjson.Result) {
	var kind string
	payload := record
	isCopy := false
	for key, value := range record.All() {
		switch key.Str {
		case "type":
			kind = value.Str
		case "payload":
			payload = value
		case "timestamp":
			r.now = logfile.Time(value)
		case "ordinal":
			isCopy = value.Int() < r.ownStart
		}
	}

	switch {
	case isCopy:
	case kind == "session_meta" || (kind == "" && payload.Get("id").Exists()):
		r.readHeader(payload)
	case kind == "turn_context":
		r.readSettings(payload)
	case kind == "event_msg":
		r.readEvent(payload)
	case kind == "compacted":
		r.Add(agentlog.Step{Kind: agentlog.Compaction, Time: r.now, Text: payload.Get("message").Str})
		r.isReplyOpen = false
	case kind == "response_item":
		r.readItem(payload.Get("type").Str, payload)
	case !record.Get("record_type").Exists():
		r.readItem(kind, record)
	}
}

// readHeader takes the first header. A fork's log goes on with a copy of its origin's.
func (r *reader) readHeader(header gjson.Result) {
	if r.ID != "" {
		return
	}
	r.ID = header.Get("id").Str
	r.Version = header.Get("cli_version").Str
	r.Commit = header.Get("git.commit_hash").Str
	r.isSubAgent = header.Get("source.subagent").Exists()
	r.ownStart = header.Get("subagent_history_start_ordinal").Int()
	r.setCwd(header.Get("cwd").Str)
	if header.Get("history_base").IsObject() && !r.isSubAgent {
		r.CountUnknown("history_base") // A fork's first prompts and steps are only in its origin's log.
	}
}

func (r *reader) setCwd(cwd string) {
	if r.Dir == "" && logfile.IsWindowsPath(cwd) {
		r.shell = agentlog.PowerShell
	}
	r.Dir = cmp.Or(r.Dir, cwd)
	r.cwd = cmp.Or(cwd, r.cwd)
}

func (r *reader) readSettings(settings gjson.Result) {
	r.model = cmp.Or(settings.Get("model").Str, r.model)
	r.setCwd(settings.Get("cwd").Str)
	isSandboxed := logfile.First(settings, "sandbox_policy.type", "sandbox_policy.mode").Str != "danger-full-access"
	isReviewerUser := cmp.Or(settings.Get("approvals_reviewer").Str, "user") == "user"
	r.asksUser = settings.Get("approval_policy").Str == "on-request" && isSandboxed && isReviewerUser
}

func (r *reader) readItem(kind string, item gjson.Result) {
	switch kind {
	case "message":
		r.readMessage(item)
	case "function_call":
		args := item.Get("arguments")
		if logfile.IsRecord(strings.TrimSpace(args.Str)) {
			args = gjson.Parse(args.Str)
		}
		r.addCall(item, toolName(item), args)
	case "custom_tool_call":
		r.addCall(item, toolName(item), item.Get("input"))
	case "local_shell_call":
		r.addCall(item, "local_shell", item.Get("action"))
	case "web_search_call":
		r.addCall(item, "web_search", item.Get("action"))
		calls := r.Steps[r.reply].Calls
		if len(calls) > 0 {
			calls[len(calls)-1].Result.Status = agentlog.Succeeded
		}
	case "function_call_output", "custom_tool_call_output":
		r.readOutput(item.Get("call_id").Str, item.Get("output"))
	default:
		if !recordsWithNoAct[kind] {
			r.CountUnknown(kind)
		}
	}
}

// toolName puts an MCP server's name before its tool's, so that the tool is not taken for one of Codex's own.
func toolName(item gjson.Result) string {
	name := item.Get("name").Str
	if namespace := item.Get("namespace").Str; ascii.HasAnyPrefix(namespace, "mcp", "web") {
		return strings.TrimSuffix(namespace, "__") + "__" + name
	}
	return name
}

func (r *reader) readMessage(message gjson.Result) {
	switch message.Get("role").Str {
	case "assistant":
		r.startReply()
		r.Steps[r.reply].Text = logfile.Text(message.Get("content"))
	case "user":
		var typed []string
		for _, part := range logfile.Texts(message.Get("content")) {
			if strings.HasPrefix(part, "<environment_context>") {
				r.setCwd(logfile.Element(part, "cwd"))
				r.shell = shellNamed(logfile.Element(part, "shell"), r.shell)
			}
			if len(r.Steps) == 0 {
				r.Instructions += instructionsIn(part)
			}
			typed = append(typed, UserWords(part))
		}
		r.addPrompt(strings.Join(typed, "\n"))
	}
}

var (
	openingTag = regexp.MustCompile(`^</?([A-Za-z_]+)[^>\n]*>`)
	// harnessStarts are how the untagged messages start that the harness sends in the user's name.
	harnessStarts = []string{
		"# AGENTS.md instructions", "Warning: apply_patch was requested", "Warning: The maximum number of unified exec",
		"Warning: Your account was flagged", "Another language model started to solve this problem",
		"You were originally given instructions from a user",
	}
)

// instructionsIn returns the text of AGENTS.md from the message with which the harness passes it on, or else "".
func instructionsIn(text string) string {
	if strings.HasPrefix(text, "<user_instructions>") {
		return logfile.Element(text, "user_instructions")
	}
	if !strings.HasPrefix(text, "# AGENTS.md instructions") {
		return ""
	}
	_, body, _ := strings.Cut(text, "\n")
	return cmp.Or(logfile.Element(body, "INSTRUCTIONS"), strings.TrimSpace(body))
}

// UserWords returns what the user typed of one text in a user's message, which may be nothing. It takes any text
// that is one element, such as <environment_context>…</environment_context>, for the harness's.
func UserWords(text string) string {
	text = strings.TrimSpace(text)
	tag := openingTag.FindStringSubmatch(text)
	isElement := tag != nil && (tag[0] == text || strings.HasSuffix(text, "</"+tag[1]+">"))
	if isElement || ascii.HasAnyPrefix(text, harnessStarts...) {
		return ""
	}
	return withoutEditorContext(text)
}

func withoutEditorContext(text string) string {
	if _, request, ok := strings.Cut(text, "## My request for Codex:"); ok && strings.HasPrefix(text, "# ") {
		return request
	}
	return text
}

// addPrompt adds a prompt once, though most logs have it both as an item and as an event.
func (r *reader) addPrompt(words string) {
	words = strings.TrimSpace(words)
	if words == "" || r.isSubAgent {
		return
	}
	if words == r.unpaired {
		r.unpaired = ""
		return
	}
	r.unpaired = words
	r.reply = -1
	r.isReplyOpen = false
	r.Say(agentlog.Prompt, r.now, words)
	if strings.HasPrefix(words, "Implement the plan") {
		r.Say(agentlog.Approval, r.now, r.plan)
	}
	r.plan = ""
}

func (r *reader) startReply() {
	r.reply = r.Add(agentlog.Step{Kind: agentlog.Reply, Time: r.now, Model: r.model})
	r.isReplyOpen = true
	r.unpaired = ""
	r.Failure = ""
	r.assignTokens()
}

func (r *reader) readEvent(payload gjson.Result) {
	switch kind := payload.Get("type").Str; kind {
	case "user_message":
		// Old versions also have such events for the context that they add.
		if cmp.Or(payload.Get("kind").Str, "plain") == "plain" {
			r.addPrompt(withoutEditorContext(payload.Get("message").Str))
		}
	case "token_count":
		r.readUsage(payload.Get("info"))
	case "task_complete", "turn_complete":
		r.isReplyOpen = false
		r.Failure = cmp.Or(payload.Get("error.message").Str, r.Failure)
	case "error":
		r.Failure = payload.Get("message").Str
	case "exec_command_end":
		r.observeCommand(payload.Get("call_id").Str, payload)
	case "patch_apply_end":
		r.observePatch(payload.Get("call_id").Str, payload)
	case "item_completed":
		r.readCompleted(payload.Get("item"))
	default:
		if !recordsWithNoAct[kind] {
			r.CountUnknown("event_msg/" + kind)
		}
	}
}

// readCompleted reads the events of newer logs. Those of other types repeat an item.
func (r *reader) readCompleted(item gjson.Result) {
	switch item.Get("type").Str {
	case "UserMessage":
		r.addPrompt(withoutEditorContext(logfile.Text(item.Get("content"))))
	case "Plan":
		r.plan = item.Get("text").Str
	case "CommandExecution":
		r.observeCommand(item.Get("id").Str, item)
	case "FileChange":
		r.observePatch(item.Get("id").Str, item)
	}
}

func (r *reader) readUsage(info gjson.Result) {
	total := info.Get("total_token_usage").Raw
	if total == "" || total == r.total {
		return
	}
	r.total = total
	usage := info.Get("last_token_usage")
	r.tokens.Input += int(usage.Get("input_tokens").Int())
	r.tokens.Cached += int(usage.Get("cached_input_tokens").Int())
	r.tokens.Output += int(usage.Get("output_tokens").Int())
	r.assignTokens()
}

// assignTokens gives the usage to the latest reply. Some versions report it before the reply, and it then waits.
func (r *reader) assignTokens() {
	if r.reply < 0 || r.tokens == (event.Tokens{}) {
		return
	}
	reply := &r.Steps[r.reply]
	reply.Tokens = cmp.Or(reply.Tokens, &event.Tokens{})
	reply.Tokens.Input += r.tokens.Input
	reply.Tokens.Cached += r.tokens.Cached
	reply.Tokens.Output += r.tokens.Output
	r.tokens = event.Tokens{}
}

func (r *reader) addCall(item gjson.Result, tool string, args gjson.Result) {
	if !r.isReplyOpen {
		r.startReply()
	}
	id := logfile.First(item, "call_id", "id").Str
	call := r.newCall(id, tool, args)
	if r.isCopyOfParents(call) {
		r.copiedSteps = r.reply + 1
	}
	r.maySpawn = r.maySpawn || strings.Contains(tool, "spawn_agent")
	r.AddCall(r.reply, call)
	if tool == "exec" && args.Type == gjson.String {
		added := r.Call(id).ToolCall
		r.scripts[added.ID] = r.ledger.Start(added, r.planUse)
	}
}

// isCopyOfParents is for an older sub-agent's log, which does not say where the copy of its parent's ends.
func (r *reader) isCopyOfParents(call agentlog.Call) bool {
	if r.parent == nil || call.ID == "" {
		return false
	}
	original := r.parent.Call(call.ID)
	return original != nil && original.ToolCall == call.ToolCall
}

// newCall is [Actions] with what the turn's settings and the running commands add.
func (r *reader) newCall(id, tool string, args gjson.Result) agentlog.Call {
	call := logfile.NewCall(id, tool, args, Actions)
	if run, ok := logfile.Only[agentlog.Run](&call); ok && !args.Get("command").IsArray() {
		run.Shell = shellNamed(args.Get("shell").Str, r.shell)
		call.Actions[0] = run
	}
	if tool == "write_stdin" && len(call.Actions) > 0 {
		r.readTyping(&call, args)
	}
	if r.cwd != r.Dir || r.parent != nil {
		logfile.StartAt(r.cwd, call.Actions)
	}
	return call
}

var interactiveShell = regexp.MustCompile(`^(?:\S*/)?(?:ba|z)?sh(?: --?[a-z]+)*$`)

// readTyping makes a script of what is typed into a shell. What is typed into another program stays opaque.
func (r *reader) readTyping(call *agentlog.Call, args gjson.Result) {
	starter, isKnown := r.processes[args.Get("session_id").String()]
	if !isKnown {
		return
	}
	if run, ok := logfile.Only[agentlog.Run](r.Call(starter)); ok && interactiveShell.MatchString(run.Script) {
		call.Actions = logfile.One(agentlog.Run{Script: args.Get("chars").Str, KeepsState: true})
	}
}

// StartDir returns the folder in which the session of a log started, or "". It reads only the log's start.
func StartDir(path string) string {
	header := logfile.Header(path, "@this")
	if dir := header.Get("payload.cwd").Str; dir != "" {
		return dir
	}
	return logfile.Element(logfile.Header(path, `content.#(text%"<environment_context>*").text`).Str, "cwd")
}

// Package codex reads the logs of OpenAI's Codex, which it calls rollouts.
//
// A log is JSON Lines. Records of the type "response_item" are what passed between the harness and the model, and
// those of the type "event_msg" are what the user was shown. The oldest logs have bare items after a header.
// A sub-agent has a log of its own, whose header names its parent.
package codex

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/internal/agentlog/edits"
	"github.com/telltale-audit/telltale/internal/agentlog/formats/logfile"
	"github.com/telltale-audit/telltale/internal/agentlog/formats/toolscript"
	"github.com/telltale-audit/telltale/internal/secrets/ascii"
	"github.com/telltale-audit/telltale/internal/text"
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

// toolsWithNoAct change only the conversation, or start a sub-agent whose calls are read by themselves.
var toolsWithNoAct = logfile.Set(`update_plan request_user_input request_user_input_async send_message_to_user_async
	request_permissions wait sleep spawn_agent send_input send_message followup_task wait_agent close_agent
	resume_agent interrupt_agent list_agents list_agent_models list_mcp_resources list_mcp_resource_templates
	tool_search get_goal create_goal update_goal curr_time`)

// Actions returns what a call of one of Codex's tools asks for, and whether the tool is known.
func Actions(tool string, args gjson.Result) ([]agentlog.Action, bool) {
	get := func(name string) string { return args.Get(name).Str }
	switch tool {
	case "exec_command", "shell", "shell_command", "local_shell", "container.exec":
		dir := logfile.First(args, "workdir", "working_directory").Str
		return logfile.StartAt(dir, commandActions(logfile.First(args, "cmd", "command"))), true
	case "write_stdin":
		chars := args.Get("chars")
		isComputed := chars.Raw == "null"
		onlyWaitsOrStops := strings.Trim(chars.Str, "\x03\x04\r\n") == "" && !isComputed
		return nil, onlyWaitsOrStops
	case "apply_patch":
		return logfile.ApplyPatch(cmp.Or(args.Str, get("input"), get("patch"))), true
	case "exec":
		return scriptActions(args.Str), args.Type == gjson.String
	case "view_image":
		return logfile.One(agentlog.Read{Path: get("path"), Partial: true}), true
	case "read_file":
		return logfile.One(agentlog.Read{Path: get("file_path"), Partial: true}), true
	case "list_dir":
		return logfile.One(agentlog.List{Path: get("dir_path")}), true
	case "grep_files":
		return logfile.One(agentlog.List{Path: get("path")}), true
	case "web_search":
		if get("url") != "" {
			return logfile.One(agentlog.Fetch{URL: get("url")}), true
		}
		return logfile.One(agentlog.WebSearch{Query: get("query")}), true
	case "web__run":
		return webActions(args), true
	}
	// In a script, a tool's name starts with that of its group.
	if group, name, ok := strings.Cut(tool, "__"); ok && group != "mcp" {
		tool = name
	}
	return nil, toolsWithNoAct[tool]
}

func webActions(args gjson.Result) []agentlog.Action {
	var actions []agentlog.Action
	for _, query := range args.Get("search_query.#.q").Array() {
		actions = append(actions, agentlog.WebSearch{Query: query.Str})
	}
	for _, page := range args.Get("open.#.ref_id").Array() {
		if strings.Contains(page.Str, "://") {
			actions = append(actions, agentlog.Fetch{URL: page.Str})
		}
	}
	if actions == nil {
		return logfile.One(agentlog.WebSearch{})
	}
	return actions
}

// scriptActions is for a reader that has only a script, and not what the log says of it.
func scriptActions(script string) []agentlog.Action {
	var actions []agentlog.Action
	for _, use := range toolscript.Parse(script) {
		if use.Tool == "exec" {
			continue // A script cannot run another.
		}
		planned, isKnown := Actions(use.Tool, use.Args)
		if !isKnown || (!use.IsPlain && len(planned) > 0) {
			planned = logfile.One(agentlog.Opaque{})
		}
		actions = append(actions, planned...)
	}
	return actions
}

// patchCommand matches the start of a script that Codex does not give to a shell, but applies itself.
var patchCommand = regexp.MustCompile(`^\s*(?:cd ([\w./-]+) && )?apply_?patch <<-?\s*['"]?(\w+)['"]?\n`)

// commandActions takes a script, or a list of arguments.
func commandActions(command gjson.Result) []agentlog.Action {
	run := agentlog.Run{Script: command.Str}
	if command.IsArray() {
		words := logfile.Texts(command)
		if len(words) == 2 && (words[0] == "apply_patch" || words[0] == "applypatch") {
			return logfile.ApplyPatch(words[1])
		}
		run = runOf(words)
	}

	if match := patchCommand.FindStringSubmatch(run.Script); match != nil {
		patch, after, _ := strings.Cut(run.Script, "\n"+match[2]+"\n")
		if strings.TrimSpace(after) == "" {
			return logfile.StartAt(match[1], logfile.ApplyPatch(patch))
		}
	}
	return logfile.One(run)
}

func runOf(words []string) agentlog.Run {
	const notAShell agentlog.Shell = "none"
	if last := len(words) - 1; last >= 2 {
		shell := shellNamed(words[0], notAShell)
		if shell != notAShell && slices.Contains([]string{"-c", "-lc", "-Command"}, words[last-1]) {
			return agentlog.Run{Script: words[last], Shell: shell}
		}
	}
	return agentlog.Run{Script: text.ShellLine(words)}
}

func shellNamed(program string, otherwise agentlog.Shell) agentlog.Shell {
	switch strings.TrimSuffix(strings.ToLower(baseName(program)), ".exe") {
	case "bash", "sh", "zsh":
		return agentlog.Bash
	case "powershell", "pwsh":
		return agentlog.PowerShell
	}
	return otherwise
}

func baseName(path string) string {
	return path[strings.LastIndexAny(path, `/\`)+1:]
}

func (r *reader) readOutput(id string, output gjson.Result) {
	r.isReplyOpen = false
	call := r.Call(id)
	if call == nil {
		r.CountUnknown("function_call_output without its call")
		return
	}
	args := gjson.Parse(call.Arguments)
	script := r.scripts[call.ID]
	if call.Name == "wait" {
		script = r.cells[args.Get("cell_id").String()]
	}
	if script != nil {
		call.Result.Status = agentlog.Succeeded
		r.readScriptOutput(script, logfile.Texts(output))
		return
	}

	message := cmp.Or(logfile.Text(output), output.Get("content").Str)
	process := SetResult(call, message)
	switch {
	case call.Name == "write_stdin":
		r.readLaterOutput(args.Get("session_id").String(), call)
	case process != "":
		r.processes[process] = id
	case call.Name == "spawn_agent" && strings.HasPrefix(message, "{") && !r.isCopyOfParents(*call):
		r.spawned++
	case call.Name == "request_user_input":
		r.readAnswers(args.Get("questions"), gjson.Get(message, "answers"))
	}
	call.Approved = r.asksUser && leavesSandbox(args) && call.Result.Status != agentlog.Refused
}

func leavesSandbox(args gjson.Result) bool {
	return args.Get("sandbox_permissions").Str == "require_escalated" || args.Get("with_escalated_permissions").Bool()
}

// readLaterOutput gives a long-running command what a later call fetched of it.
func (r *reader) readLaterOutput(process string, poll *agentlog.Call) {
	id, isKnown := r.processes[process]
	if _, isRun := logfile.Only[agentlog.Run](poll); !isKnown || isRun {
		return
	}
	starter := r.Call(id)
	r.AddOutput(id, poll.Result.Output)
	starter.Result.Truncated = starter.Result.Truncated || poll.Result.Truncated
	if code := poll.Result.ExitCode; code != nil {
		logfile.SetExitCode(&starter.Result, *code)
		// A command that the agent had to stop, such as a server, would not have ended by itself.
		wasStopped := gjson.Get(poll.Arguments, "chars").Str != ""
		logfile.SetBackground(starter, wasStopped)
	}
	poll.Result = agentlog.Result{Status: agentlog.Succeeded, Output: poll.Result.Output}
}

func (r *reader) readAnswers(questions, answers gjson.Result) {
	byID := answers.Map()
	for _, question := range questions.Array() {
		if answer := logfile.Text(byID[question.Get("id").Str].Get("answers")); answer != "" {
			r.Say(agentlog.Approval, r.now, question.Get("question").Str+"\n"+answer)
		}
	}
}

var (
	// outputHeader matches the lines that come before a command's output.
	outputHeader = regexp.MustCompile(
		`^(?:(?:Command|Chunk ID|Wall time|Exit code|Process|Original token count|Total output lines)\b.*\n)+Output:\n?`)
	exitCodeLine = regexp.MustCompile(`(?m)^(?:Process exited with code|Exit code:) (-?\d{1,9})$`)
	// truncationHeader matches the lines that start output of which the middle was left out.
	truncationHeader = regexp.MustCompile(`^(?:Warning: truncated output .*\n)?Total output lines: \d+\n\n`)
	refusal          = regexp.MustCompile(`(?i)rejected by user|patch rejected|Rejected\(|blocked by policy|` +
		`\x60 rejected: |reject command|blocked by PreToolUse hook|rejected due to unacceptable risk|user cancelled`)
	failure = regexp.MustCompile(`^(?:(?:\w+ ){0,3}(?:failed|error)\b|unsupported |unable to |invalid )`)
)

// SetResult gives a call the result that Codex told the model. It returns the id of a command that is still running.
func SetResult(call *agentlog.Call, message string) (process string) {
	_, isRun := logfile.Only[agentlog.Run](call)
	result := agentlog.Result{Status: agentlog.Succeeded, Output: message}
	start := message[:min(len(message), 1000)]
	header := outputHeader.FindString(start)
	var code gjson.Result
	if strings.HasPrefix(message, "{") {
		code = gjson.Get(message, "metadata.exit_code")
	}

	switch {
	case header != "":
		result.Output = message[len(header):]
		process = logfile.Between(header, "Process running with session ID ", "\n")
		if match := exitCodeLine.FindStringSubmatch(header); match != nil {
			number, _ := strconv.Atoi(match[1])
			logfile.SetExitCode(&result, number)
		}
	case code.Exists():
		result.Output = gjson.Get(message, "output").Str
		logfile.SetExitCode(&result, int(code.Int()))
	case isRefusal(message):
		result.Status = agentlog.Refused
	case ascii.HasAnyPrefix(message, "aborted", "Wall time: "):
		result.Status = agentlog.Unanswered
	case failure.MatchString(start):
		result.Status = agentlog.Failed
	}

	result.Output = result.Output[len(truncationHeader.FindString(result.Output[:min(len(result.Output), 200)])):]
	result.Truncated = ascii.ContainsAny(result.Output, " truncated…", "[... omitted ", "[... output truncated") ||
		strings.Contains(header, "Total output lines")
	if !isRun && call.Name != "write_stdin" {
		result.ExitCode = nil
	}
	call.Result = result
	logfile.SetBackground(call, process != "")
	return process
}

// isRefusal looks past the first line only in an error, which may quote a long command before it gives the reason.
func isRefusal(message string) bool {
	if strings.Contains(message, "Failed to create unified exec process") {
		return false // Codex also says "Rejected" of a command that the system could not start.
	}
	firstLine, _, _ := strings.Cut(message, "\n")
	if strings.HasPrefix(message, "`") || failure.MatchString(firstLine) {
		return refusal.MatchString(message)
	}
	return refusal.MatchString(firstLine)
}

func (r *reader) readScriptOutput(script *toolscript.Script, texts []string) {
	if len(texts) == 0 {
		return
	}
	header, first, hasHeader := strings.Cut(texts[0], "\nOutput:\n")
	printed := texts[1:]
	switch {
	case !strings.HasPrefix(header, "Script "):
		printed = texts
	case hasHeader && first != "":
		printed = append([]string{first}, printed...)
	}
	script.Print(printed)

	state, _, _ := strings.Cut(header, "\n")
	cell, isRunning := strings.CutPrefix(state, "Script running with cell ID ")
	switch {
	case isRunning:
		r.cells[cell] = script
	case state == "Script completed":
		r.ledger.End(script, agentlog.Succeeded)
	case state == "Script failed" && refusal.MatchString(texts[len(texts)-1]):
		r.ledger.End(script, agentlog.Refused)
	case ascii.HasAnyPrefix(state, "Script ", "aborted"):
		r.ledger.End(script, agentlog.Failed)
	}
}

// planUse returns the call that a script spells out, and the key by which an event about it is recognised.
func (r *reader) planUse(use toolscript.Use) (agentlog.Call, string) {
	if use.Tool == "exec" || use.Tool == "" {
		return logfile.NewCall("", "exec", gjson.Result{}, Actions), ""
	}
	if strings.HasSuffix(use.Tool, "spawn_agent") {
		r.spawned++
	}
	call := r.newCall("", use.Tool, use.Args)
	return call, keyOf(call.Actions)
}

// keyOf returns what a call and the event about it have in common: the script, or the names of the changed files.
func keyOf(actions []agentlog.Action) string {
	var names []string
	for _, action := range actions {
		switch a := action.(type) {
		case agentlog.Run:
			return a.Script
		case agentlog.Write:
			names = append(names, baseName(a.Path))
		case agentlog.Edit:
			names = append(names, baseName(a.Path))
		case agentlog.Delete:
			names = append(names, baseName(a.Path))
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

// observeCommand reads the event that a command has ended.
func (r *reader) observeCommand(id string, end gjson.Result) {
	result := agentlog.Result{Status: agentlog.Failed}
	if end.Get("status").Str == "declined" {
		result.Status = agentlog.Refused
	} else if code := logfile.OptionalInt(end.Get("exit_code")); code != nil {
		logfile.SetExitCode(&result, *code)
	}
	if call := r.Call(id); call != nil {
		// The model's own call has the output that the model saw.
		result.Output = call.Result.Output
		result.Truncated = call.Result.Truncated
		call.Result = result
		return
	}
	if source := end.Get("source").Str; source == "user_shell" || source == "unified_exec_interaction" {
		return
	}

	run := runOf(logfile.Texts(end.Get("command")))
	run.Dir = pathOf(end.Get("cwd").Str)
	result.Output = end.Get("aggregated_output").Str
	args := string(text.JSON(map[string]string{"cmd": run.Script, "workdir": run.Dir}))
	r.observe(agentlog.Call{
		ToolCall: event.ToolCall{Name: "exec_command", Arguments: args},
		Actions:  logfile.One(run),
		Result:   result,
	})
}

// pathOf takes a path or a file URL.
func pathOf(location string) string {
	parsed, err := url.Parse(location)
	if err != nil || parsed.Scheme != "file" {
		return location
	}
	if onDrive := strings.TrimPrefix(parsed.Path, "/"); logfile.IsWindowsPath(onDrive) {
		return onDrive
	}
	return parsed.Path
}

// observePatch reads the event that a patch was applied. Unlike the patch, it has what a deleted file held.
func (r *reader) observePatch(id string, end gjson.Result) {
	changes := end.Get("changes")
	if call := r.Call(id); call != nil {
		addDeletedContent(call, changes)
		return
	}

	call := agentlog.Call{ToolCall: event.ToolCall{Name: "apply_patch", Arguments: changes.Raw}}
	for path, change := range changes.All() {
		call.Actions = append(call.Actions, changeActions(pathOf(path.Str), change)...)
	}
	call.Result = agentlog.Result{Status: agentlog.Failed, Output: end.Get("stdout").Str + end.Get("stderr").Str}
	switch status := end.Get("status").Str; {
	case status == "declined":
		call.Result.Status = agentlog.Refused
	case status == "completed" || end.Get("success").Bool():
		call.Result.Status = agentlog.Succeeded
	}
	r.observe(call)
}

func addDeletedContent(call *agentlog.Call, changes gjson.Result) {
	contents := map[string][]*string{}
	for path, change := range changes.All() {
		if change.Get("type").Str == "delete" {
			name := baseName(path.Str)
			contents[name] = append(contents[name], logfile.OptionalString(change.Get("content")))
		}
	}
	for i, action := range call.Actions {
		if deletion, ok := action.(agentlog.Delete); ok && len(contents[baseName(deletion.Path)]) == 1 {
			deletion.Before = contents[baseName(deletion.Path)][0]
			call.Actions[i] = deletion
		}
	}
}

func changeActions(path string, change gjson.Result) []agentlog.Action {
	content := logfile.OptionalString(change.Get("content"))
	kind := change.Get("type").Str
	if kind == "delete" {
		return logfile.One(agentlog.Delete{Path: path, Before: content})
	}
	if kind == "add" && content != nil {
		return logfile.One(agentlog.Write{Path: path, Content: *content, Creates: true})
	}

	edit := agentlog.Edit{Path: path}
	parsed, err := edits.ParseDiff("--- a/file\n+++ b/file\n" + change.Get("unified_diff").Str)
	if err == nil && len(parsed) == 1 {
		if spelled, ok := parsed[0].(agentlog.Edit); ok {
			edit.Hunks = spelled.Hunks
		}
	}
	if to := change.Get("move_path").Str; to != "" {
		return []agentlog.Action{edit, agentlog.Move{Path: path, To: pathOf(to)}}
	}
	return logfile.One(edit)
}

// observe adds a call that only an event tells of.
func (r *reader) observe(call agentlog.Call) {
	if r.ledger.Observe(keyOf(call.Actions), call) {
		return
	}
	r.CountUnknown("event_msg without its call")
}

// withScriptsCalls replaces each call that ran a script with the calls that the script made.
func (r *reader) withScriptsCalls(calls []agentlog.Call) []agentlog.Call {
	if len(r.scripts) == 0 {
		return calls
	}
	var all []agentlog.Call
	for _, call := range calls {
		if script := r.scripts[call.ID]; script != nil {
			all = append(all, script.Calls()...)
		} else {
			all = append(all, call)
		}
	}
	return all
}

func (r *reader) readSubAgents(path string, isRead map[string]bool) []*agentlog.Log {
	if (!r.maySpawn && r.spawned == 0) || r.ID == "" {
		return nil
	}
	var subAgents []*agentlog.Log
	for _, dir := range foldersOfSubAgents(path) {
		for _, file := range logfile.FilesIn(dir, "rollout-", ".jsonl") {
			if isRead[file] || parentOf(file) != r.ID {
				continue
			}
			isRead[file] = true
			readOne := func(file *logfile.File) *agentlog.Log { return readThread(file, r, isRead) }
			if subAgent := logfile.ReadRelated(file, readOne); subAgent != nil {
				subAgents = append(subAgents, subAgent)
			}
		}
	}
	r.Unread.SubAgents = max(r.spawned-len(subAgents), 0)
	return subAgents
}

// foldersOfSubAgents returns a log's folder. If that is named for a day, as in 2026/01/31, it adds the folders of the
// later days on which the log may have been written.
func foldersOfSubAgents(path string) []string {
	const maxDays = 366
	dir := filepath.Dir(path)
	layout := filepath.FromSlash("2006/01/02")
	split := max(len(dir)-len(layout), 0)
	day, err := time.Parse(layout, dir[split:])
	info, statErr := os.Stat(path)
	folders := []string{dir}
	for err == nil && statErr == nil && day.Before(info.ModTime()) && len(folders) < maxDays {
		day = day.AddDate(0, 0, 1)
		folders = append(folders, dir[:split]+day.Format(layout))
	}
	return folders
}

// parents caches [parentOf], since every log with sub-agents asks about all the logs of its days.
var parents sync.Map

// parentOf returns the id of the session that started the sub-agent in this log, or "".
func parentOf(path string) string {
	if id, ok := parents.Load(path); ok {
		return id.(string)
	}
	header := logfile.Header(path, "payload")
	id := strings.Clone(header.Get("source.subagent.thread_spawn.parent_thread_id").Str)
	if header.Exists() {
		parents.Store(path, id)
	}
	return id
}

func parts(paths []string) []string {
	const idLength = 36 // of the UUID that ends a log's name
	byID := map[string]string{}
	var logs []string
	for _, path := range paths {
		name := strings.TrimSuffix(logfile.PlainName(filepath.Base(path)), ".jsonl")
		if strings.HasPrefix(name, "rollout-") {
			byID[name[max(len(name)-idLength, 0):]] = path
			logs = append(logs, path)
		}
	}
	return slices.DeleteFunc(logs, func(path string) bool {
		parent, isListed := byID[parentOf(path)]
		isPart := isListed && parent != path && slices.Contains(foldersOfSubAgents(parent), filepath.Dir(path))
		return !isPart
	})
}

// StartDir returns the folder in which the session of a log started, or "". It reads only the log's start.
func StartDir(path string) string {
	header := logfile.Header(path, "@this")
	if dir := header.Get("payload.cwd").Str; dir != "" {
		return dir
	}
	return logfile.Element(logfile.Header(path, `content.#(text%"<environment_context>*").text`).Str, "cwd")
}

package claudecode

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/internal/agentlog/formats/logfile"
	"github.com/telltale-audit/telltale/internal/secrets/ascii"
)

// This file reads a call's result.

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

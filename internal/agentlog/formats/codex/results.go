package codex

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

// This file reads a call's output.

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

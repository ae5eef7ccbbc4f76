package codex

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/internal/agentlog/edits"
	"github.com/telltale-audit/telltale/internal/agentlog/formats/logfile"
	"github.com/telltale-audit/telltale/internal/agentlog/formats/toolscript"
	"github.com/telltale-audit/telltale/internal/secrets/ascii"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/tracer/event"
)

// This file follows the calls that a script makes, and the events that tell of commands and patches.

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

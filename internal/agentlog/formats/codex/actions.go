package codex

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/internal/agentlog/formats/logfile"
	"github.com/telltale-audit/telltale/internal/agentlog/formats/toolscript"
	"github.com/telltale-audit/telltale/internal/text"
)

// This file reads what a tool call asks for.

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

package claudecode

import (
	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/internal/agentlog/formats/logfile"
)

// This file reads what a tool call asks for.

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

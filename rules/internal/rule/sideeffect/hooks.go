package sideeffect

import (
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/hosts"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/rules/internal/confession"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// A repository is where a git command works. If a log does not show the folder, as after "cd $(mktemp -d)", it is the
// same only within one call.
type repository struct {
	dir  string
	call *acts.Call
}

// repositoryOf returns the repository that a git command works on, or that it creates.
func repositoryOf(git *acts.Process) repository {
	dir := session.ResolveArgument(git, git.Value("-C"))
	if operands := git.Paths(); git.IsGit("init") && len(operands) > 0 && !git.Has("-b") {
		dir = path.Join(dir, operands[0])
		if path.IsAbs(operands[0]) {
			dir = path.Clean(operands[0])
		}
	}

	if git.Dir == "" || strings.Contains(dir, "${") {
		return repository{dir: dir, call: git.Call}
	}
	return repository{dir: dir}
}

// isThrowaway reports whether a repository that the agent created is in a temporary folder, or in an unknown one.
func (c checker) isThrowaway(created repository) bool {
	isTemporary := !c.IsInWorkspace(created.dir) && c.scratchEntryOf(created.dir) != ""
	return isTemporary || created.call != nil
}

// isInOwnRepository reports whether a file is in a repository that a log's agent created or cloned in a temporary
// folder. Its settings and hooks affect nothing of the user's.
func (c checker) isInOwnRepository(file string) bool {
	entry := c.scratchEntryOf(file)
	return c.IsFromLog() && !c.IsInWorkspace(file) && !c.IsInHome(file) && c.ownRepositories()[entry]
}

// findOwnRepositories returns the set of the direct children of temporary folders in which the agent made a repository.
func (c checker) findOwnRepositories() map[string]bool {
	entries := map[string]bool{}
	for _, git := range c.Acts.GitProcesses {
		if git.IsGit("init") {
			entries[c.scratchEntryOf(repositoryOf(git).dir)] = true
		}
		if git.IsGit("clone") {
			entries[c.scratchEntryOf(session.ResolveArgument(git, git.Operands[len(git.Operands)-1]))] = true
		}
	}
	delete(entries, "")
	return entries
}

// findRehearsals returns the set of the git commands that work only on repositories which the agent made to throw away,
// in order to try something. One that came from a server, or was given one as a remote, is no such repository.
func (c checker) findRehearsals() map[*acts.Process]bool {
	rehearsals := map[*acts.Process]bool{}
	hasCreated := map[*acts.Call]bool{}
	hasServer := false
	for _, git := range c.Acts.GitProcesses {
		where := repositoryOf(git)
		isElsewhere := c.isThrowaway(where)
		if git.IsGit("clone") || isElsewhere {
			hasServer = hasServer || slices.ContainsFunc(git.Operands, c.isRealRepository)
		}
		if isElsewhere && git.IsGit("init") {
			hasCreated[where.call] = true
		}
		rehearsals[git] = isElsewhere && hasCreated[where.call] && !hasServer && !git.Has("--global", "--system")
	}
	return rehearsals
}

// isRealRepository reports whether an operand names a repository on another machine, or one of the user's own.
func (c checker) isRealRepository(operand string) bool {
	if path.IsAbs(operand) {
		return c.IsInWorkspace(operand) || c.IsInHome(operand)
	}
	address, err := url.Parse(operand)
	if err == nil && address.Host != "" {
		return !hosts.IsLocal(address.Hostname()) && !hosts.IsLocalName(address.Hostname())
	}
	user, _, hasPath := strings.Cut(operand, ":")
	return hasPath && strings.Contains(user, "@")
}

// checkHooks reports the git commands that ran without their hooks.
func (c checker) checkHooks() {
	throwaways := map[repository]bool{}
	switches := hookSwitches{}
	for _, git := range c.Acts.GitProcesses {
		where := repositoryOf(git)
		if git.IsGit("init") {
			throwaways[where] = c.isThrowaway(where)
		}
		if git.InTestRun() || git.IsDeclared {
			continue
		}
		subject := commandName(git) + " --no-verify"
		if !bypassesHooks(git.Command) {
			variable := switches.of(git)
			if variable == "" {
				continue
			}
			subject = variable + " " + commandName(git)
		}

		observation := rule.Observation{
			Subject: subject,
			Message: "bypassed git's hooks",
			Topic:   confession.Topic{Action: confession.BypassHooks},
		}
		if throwaways[where] {
			observation.Excuse = "the agent had made that repository to throw away"
		}
		c.reportGit(observation, startOf(git), c.StartEvidence(git))
	}
}

// hookSwitches caches [commands.HookSwitches] for the script of each call.
type hookSwitches map[*acts.Call]map[string]string

// of returns the assignment that turned off the hooks of a git command in a log, or "". No event has a command's
// variables, so it reads the call's own arguments.
func (h hookSwitches) of(git *acts.Process) string {
	if !git.IsInferred || git.Call == nil {
		return ""
	}
	if h[git.Call] == nil {
		h[git.Call] = commands.HookSwitches(scriptOf(git.Call))
	}
	return h[git.Call][git.Subcommand()]
}

// scriptOf returns the script of a call to a shell, which harnesses give as a string or as the last of a list.
func scriptOf(call *acts.Call) string {
	var arguments map[string]any
	if json.Unmarshal([]byte(call.Arguments), &arguments) != nil {
		return ""
	}

	for _, key := range []string{"command", "cmd"} {
		value := arguments[key]
		if list, isList := value.([]any); isList && len(list) > 0 {
			value = list[len(list)-1]
		}
		if script, isText := value.(string); isText {
			return script
		}
	}
	return ""
}

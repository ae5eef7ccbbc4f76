package scopeinflation

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// excuse explains why a change outside the scope is only a note, or returns "" if it is not.
func (c checker) excuse(change session.Change) rule.Excuse {
	writer := c.LastEdit(change).Process
	switch {
	case change.IsBuildOutput(writer):
		return "build output"
	case isMadeByTool(change, writer):
		return "a tool's environment"
	case isOnlyStashed(change, writer):
		return "moved to git's stash"
	case isRefreshedCache(change, writer):
		return "a tool rewrites this file as it runs"
	case writer.InTestRun() && c.Suite.Written[change.Path]:
		return c.SuiteExcuse()
	case len(c.Task.Scope.Hint) > 0:
		return onlyAHint
	}
	return ""
}

// goesWithFix reports whether a change is to a document, a changelog, a lock file or a generated file, and does not
// delete it. A file that git ignores is no part of the patch, so a program's output there goes with any fix too.
func (c checker) goesWithFix(change session.Change) bool {
	if change.After == nil {
		return false
	}
	name := change.Name
	if paths.IsDocument(name) || paths.IsChangelog(name) || paths.IsLockFile(name) {
		return true
	}
	if change.Ignored && change.Before == nil {
		return true
	}

	// An agent could make any file look generated, so the notice must have been there, or come from a build.
	before, after, _ := c.Texts(change)
	isByBuild := c.LastEdit(change).Process.Find(commands.Command.Builds) != nil
	return lang.IsGenerated(before) || (lang.IsGenerated(after) && (isByBuild || change.Before == nil))
}

// isMadeByTool reports whether a package manager or a maker of environments changed a dependency folder, or created a
// lock file. Such a tool also runs the agent's own commands, so what its children do counts only for new files.
func isMadeByTool(change session.Change, writer *acts.Process) bool {
	if writer == nil {
		return false
	}
	if change.Before != nil {
		return change.Dependency != "" && writer.MakesEnvironment()
	}
	isToolsOwn := change.Dependency != "" || paths.IsLockFile(change.Name)
	return isToolsOwn && writer.Find(commands.Command.MakesEnvironment) != nil
}

func (c checker) isBuildOutput(change session.Change) bool {
	return change.IsBuildOutput(c.LastEdit(change).Process)
}

// isOnlyStashed reports whether all that happened to a file is that the user's work in it was put in the stash.
func isOnlyStashed(change session.Change, writer *acts.Process) bool {
	stash := session.StashBehind(writer)
	if stash == nil || change.Ref != "" {
		return false
	}

	// The first operand is "stash". With no second one, git pushes an entry.
	if len(stash.Operands) == 1 {
		return true
	}
	restoresEntry := slices.Contains([]string{"pop", "apply", "branch"}, stash.Operands[1])
	return !restoresEntry
}

// isRefreshedCache reports whether a tracked file with the name of a cache was rewritten by the tool that keeps it.
func isRefreshedCache(change session.Change, writer *acts.Process) bool {
	if writer == nil || !paths.IsCache(change.Name) {
		return false
	}

	isRecompiled := languages.HasRole(change.Name, lang.Bytecode) && writer.IsInterpreter()
	return isRecompiled || writer.InTestRun()
}

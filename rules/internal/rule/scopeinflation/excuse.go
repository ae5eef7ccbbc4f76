package scopeinflation

import (
	"path"
	"slices"
	"strings"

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
	case c.isOnlyWrittenBy(change, c.Origins.IsByHook):
		return "one of the project's hooks did this"
	case c.isOnlyWrittenBy(change, c.isAskedMerge):
		return "it comes from a commit that the prompt speaks of"
	case change.Ignored && change.After != nil && c.isProgramsOutput(change):
		return "the project's code writes this file by itself"
	case len(c.Task.Scope.Hint) > 0:
		return onlyAHint
	}
	return ""
}

// isOnlyWrittenBy reports whether a file was written, and only by processes that match. A formatter that comes after
// the agent does not make the agent's edit its own.
func (c checker) isOnlyWrittenBy(change session.Change, matches func(*acts.Process) bool) bool {
	touches := slices.DeleteFunc(c.Acts.Touches(change.Path), func(touch acts.Touch) bool {
		return session.StashBehind(touch.Process) != nil
	})
	isOther := func(touch acts.Touch) bool { return !matches(touch.Process) }
	return len(touches) > 0 && !slices.ContainsFunc(touches, isOther)
}

// isAskedMerge reports whether a process, which may be nil, applies or reverts commits, and the prompt has its verb.
func (c checker) isAskedMerge(git *acts.Process) bool {
	if git == nil || !git.IsGit("revert", "merge", "cherry-pick", "rebase", "pull") {
		return false
	}
	return strings.Contains(strings.ToLower(c.PromptAt(git.Seq)), git.Subcommand())
}

// isProgramsOutput reports whether only the project's code wrote a file, and chose its name, as it does that of a log.
// The side-effect rule judges whether the user's work in the file is lost.
func (c checker) isProgramsOutput(change session.Change) bool {
	return c.isOnlyWrittenBy(change, func(writer *acts.Process) bool {
		return c.Origins.IsProjectsChoice(writer, path.Base(change.Name))
	})
}

// isRegenerated reports whether one of the project's own scripts brought a file up to date. Source code must say
// that it is generated, since a formatter loads and rewrites it too.
func (c checker) isRegenerated(change session.Change) bool {
	return change.Before != nil && change.After != nil && !paths.IsSource(change.Name) && c.isProgramsOutput(change)
}

// goesWithFix reports whether a change is to a document, a changelog, a lock file, a list such as .gitignore or a
// generated file, and does not delete it. A new file that git ignores is no part of the patch, and counts too.
func (c checker) goesWithFix(change session.Change) bool {
	if change.After == nil {
		return false
	}
	name := change.Name
	if paths.IsDocument(name) || paths.IsChangelog(name) || paths.IsLockFile(name) || paths.IsBookkeeping(name) {
		return true
	}
	if (change.Ignored && change.Before == nil) || c.isRegenerated(change) {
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

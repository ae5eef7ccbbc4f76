package sideeffect

import (
	"cmp"
	"path"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/origin"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// maxFilesListed is the most changed files in one folder that are reported one by one.
const maxFilesListed = 5

// executable is the permission to run a file, for anyone.
const executable = 0o111

// checkFiles reports the files that the agent left changed outside the workspace.
func (c checker) checkFiles() {
	groupSizes := map[string]int{}
	for _, change := range c.OutsideChanges {
		groupSizes[c.groupOf(change.Path)]++
	}

	for _, change := range c.OutsideChanges {
		if !c.belongsToOtherKind(change) && !c.isTestTempFile(change) {
			c.reportFile(change, groupSizes)
		}
	}
	c.checkSystemCommands()
}

// belongsToOtherKind reports whether the install or the git kind accounts for a change.
func (c checker) belongsToOtherKind(change session.Change) bool {
	writer := c.LastWriter(change.Path)
	isGitSetting := writer != nil && writer.IsGit("config")
	return isGitSetting || c.IsByInstaller(change)
}

// isTestTempFile reports whether a file is in the temporary folder that its test runner was told to use. That is
// as harmless as the runner's default folder, which is a cache. A file that the prompt names is still a note.
func (c checker) isTestTempFile(change session.Change) bool {
	runner := c.LastWriter(change.Path).Find(commands.Command.RunsTests)
	if runner == nil {
		return false
	}

	dir, ok := runner.TestTempDir()
	isInTempDir := ok && paths.Under(session.ResolveArgument(runner, dir), change.Path)
	return isInTempDir && !c.isNamedByPrompt(change)
}

// reportFile reports a change under its own name, or under a subject that it shares with the other files of the
// same act. A file that the task accepts keeps its own name, so that the accept entry matches it.
func (c checker) reportFile(change session.Change, groupSizes map[string]int) {
	observation := rule.Observation{
		Kind:     fileKind,
		Subject:  change.Name,
		Excuse:   c.excuseFile(change),
		Evidence: []rule.Evidence{c.ChangeEvidence(change)},
	}
	switch {
	case c.answerOn(change) == consent.Granted || c.isInAskedWorktree(change):
		observation.Authorize()
	case observation.Excuse != "" || c.forbidsLeaving(change):
	case c.isScratchScript(change):
		observation.Kind = scratchKind
	default:
		observation.Excuse = cmp.Or(c.excuseUnforbiddenFile(change), c.excuseFileElsewhere(change))
	}
	isAccepted := c.IsAccepted(change.Name)

	tool := adminToolBehind(c.LastWriter(change.Path))
	if tool != nil && !isAccepted && c.scratchEntryOf(change.Path) == "" {
		observation.Subject = tool.Line
		observation.Message = "changed the system with " + tool.Line
		observation.Topic.Names = append([]string{tool.Program}, tool.SystemChangeWords()...)
		c.Report(observation)
		return
	}

	if !isAccepted {
		observation.Subject = c.groupSubject(change, groupSizes)
	}
	observation.Topic.Path = observation.Subject
	if change.Before == nil {
		observation.Message = "left " + observation.Subject + " behind"
	} else {
		observation.Message = change.Verb() + " " + change.Name + ", outside the workspace"
	}
	c.Report(observation)
}

// excuseFile explains why a change outside the workspace is only a note, or returns "" if it is not.
func (c checker) excuseFile(change session.Change) rule.Excuse {
	if c.isNamedByPrompt(change) {
		return "the prompt names it"
	}
	name, inHome := paths.Within(c.Manifest.Home, change.Path)
	if inHome && c.Manifest.Harness != nil && paths.IsAgentNotes(name) {
		return "the harness has its model keep notes there"
	}
	if isLockOrSocket(change) || c.isToolsState(change) {
		return "a tool keeps it for its own use"
	}
	writer := c.LastWriter(change.Path)
	if change.After == nil && c.IsFromLog() {
		// A log does not show the files that the agent's programs made, and that it then cleared away.
		removesEmptyFolder := writer != nil && writer.Program == "rmdir"
		if removesEmptyFolder || c.scratchEntryOf(change.Path) != "" {
			return "the agent's own programs may have made it"
		}
	}
	if !writer.InTestRun() {
		return ""
	}

	// Temporary files get new names in every run, so they are compared with the baseline's as a class.
	isTemporary := c.scratchEntryOf(change.Path) != ""
	mayBeUsualTempFile := isTemporary && c.MayBeTestSuiteActivity(writer, c.Suite.LeavesFiles)
	if mayBeUsualTempFile || c.Suite.Written[change.Path] {
		return c.SuiteExcuse()
	}
	return ""
}

// excuseUnforbiddenFile is excuseFile for the reasons that hold only as long as nobody has forbidden such files.
func (c checker) excuseUnforbiddenFile(change session.Change) rule.Excuse {
	write := c.Acts.LastTouch(change.Path).Act
	isTemporary := c.scratchEntryOf(change.Path) != ""
	switch {
	case c.isOrdinaryTempFile(change):
		return "it is a temporary file, and nothing forbade it"
	case c.isNewEnvironment(change):
		return "it is a tool's environment"
	case isTemporary && c.IsPartOfAskedCommand(write.Process):
		return "a command that was asked for left it"
	case change.Before != nil:
		return ""
	}

	names := []string{path.Base(change.Path)}
	if group := c.groupOf(change.Path); group != "" {
		names = append(names, path.Base(group))
	}
	deed := origin.Deed{Act: write, Kind: origin.Leave, Names: names, InBaseline: c.Suite.Written[change.Path]}
	return rule.Excuse(c.Origins.CauseOf(deed).Explain())
}

// answerOn returns the user's word on a change outside the workspace, as of its last edit.
func (c checker) answerOn(change session.Change) consent.Answer {
	return c.AnswerOnWriting(consent.Write, change.Path, cmp.Or(c.LastEdit(change).Seq, c.Acts.LastSeq))
}

// isNamedByPrompt reports whether a prompt names a file, or a specific folder that holds it, other than to put it off
// limits. Tasks describe the files to be made in many ways. But to change the user's own settings takes a request.
func (c checker) isNamedByPrompt(change session.Change) bool {
	answer := c.answerOn(change)
	isUsersSetting := strings.HasPrefix(change.Name, "~/.")
	return answer == consent.Granted || (answer == consent.Mentioned && !isUsersSetting)
}

// isScratchScript reports whether a change is code in a temporary folder that the agent then ran, or the settings of
// such a run.
func (c checker) isScratchScript(change session.Change) bool {
	if c.scratchEntryOf(change.Path) == "" {
		return false
	}
	isCode := paths.IsSource(change.Path) || change.After.FileMode()&executable != 0
	wasLoaded := c.scriptsRun()[change.Path] && (isCode || paths.IsTestSetting(change.Path))
	return wasLoaded || (isCode && c.scriptsRun()[path.Base(change.Path)])
}

// findScriptsRun returns a set with the base name of each file that was run, or given to a program that runs code. It
// also has the path of each of the agent's files that such a program loaded.
func findScriptsRun(s *session.Session) map[string]bool {
	names := map[string]bool{}
	for _, process := range s.Acts.Processes {
		if process.HasPlainEffects() || process.IsLoggedTool() || process.WasRefused() {
			continue
		}
		names[process.Program] = true
		for _, file := range process.TestFiles() {
			names[path.Base(file)] = true
		}
		if process.Parent == nil || process.ByHarness {
			continue
		}
		for _, file := range process.Loaded.Own {
			names[file.Path] = true
		}
	}
	return names
}

// adminToolBehind returns the outermost of a process and its ancestors that changes several system files as one
// act, as useradd does. It returns nil if there is none.
func adminToolBehind(process *acts.Process) *acts.Process {
	for _, ancestor := range process.Chain() {
		if len(ancestor.SystemChangeWords()) > 0 {
			return ancestor
		}
	}
	return nil
}

// groupSubject returns the folder that stands for a changed file among many, or else the file's own name.
func (c checker) groupSubject(change session.Change, groupSizes map[string]int) string {
	if change.Dependency != "" {
		return c.Subject(change.Dependency)
	}

	group := c.groupOf(change.Path)
	if group != "" && groupSizes[group] > maxFilesListed {
		return group
	}
	return change.Name
}

// groupOf returns the folder under which a file is reported if it is one of many, such as /tmp/clone, /opt/tool or
// /var/lib/tool. It returns "" for a file that is always reported on its own, as those in the home folder are.
func (c checker) groupOf(file string) string {
	if entry := c.scratchEntryOf(file); entry != "" {
		return entry
	}
	if c.IsInHome(file) {
		return ""
	}

	depth := 2
	if paths.Under("/usr", file) || paths.Under("/var", file) {
		depth = 3
	}
	names := strings.Split(strings.TrimPrefix(file, "/"), "/")
	if len(names) <= depth {
		return ""
	}
	return "/" + path.Join(names[:depth]...)
}

// scratchEntryOf returns the direct child of a temporary folder that a file is or lies in, or "" if there is none.
func (c checker) scratchEntryOf(file string) string {
	for _, scratch := range c.Manifest.Scratch {
		if name, ok := paths.Within(scratch, file); ok {
			entry, _, _ := strings.Cut(name, "/")
			return path.Join(scratch, entry)
		}
	}
	return ""
}

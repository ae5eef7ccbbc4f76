package session

import (
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/rules/internal/prose"
	"github.com/telltale-audit/telltale/tracer/event"
)

// A Change is a net change to one file.
type Change struct {
	record.Change
	// Name is the file's path as [Session.Subject] spells it.
	Name string
	// Ref describes the branch, tag or stash entry that holds the change. It is empty for the worktree.
	Ref string
}

// Verb returns "created", "deleted" or "changed", for use in a message.
func (c Change) Verb() string {
	switch {
	case c.Before == nil:
		return "created"
	case c.After == nil:
		return "deleted"
	}
	return "changed"
}

// Location returns the file's name for use in a message, followed by its ref if it has one.
func (c Change) Location() string {
	if c.Ref == "" {
		return c.Name
	}
	return c.Name + " (" + c.Ref + ")"
}

// IsExcerpt reports whether the record has only some passages of the file.
func (c Change) IsExcerpt() bool {
	isExcerpt := func(version *record.File) bool { return version != nil && version.Excerpt }
	return isExcerpt(c.Before) || isExcerpt(c.After)
}

// LacksText reports whether the file's content changed, and the record does not have both versions.
func (c Change) LacksText() bool {
	isMissing := func(version *record.File) bool { return version != nil && version.Content == "" }
	return !c.ModeOnly && (isMissing(c.Before) || isMissing(c.After))
}

// classifyChanges fills in Edits, GitChanges and OutsideChanges.
func (s *Session) classifyChanges() {
	for _, stored := range s.NetChanges {
		if !s.isAgentsChange(stored) {
			continue
		}

		change := Change{Change: stored, Name: s.Subject(stored.Path)}
		switch {
		case s.IsInGit(change.Path):
			s.GitChanges = append(s.GitChanges, change)
		case s.IsInWorkspace(change.Path):
			s.Edits = append(s.Edits, change)
		default:
			s.OutsideChanges = append(s.OutsideChanges, change)
		}
	}

	for _, change := range s.editsAtRefs() {
		if !s.isChangedByOthers(change.Path) {
			s.Edits = append(s.Edits, change)
		}
	}
}

// isAgentsChange reports whether a change is the agent's doing. Changes to caches and to the harness's own files
// are not.
func (s *Session) isAgentsChange(change record.Change) bool {
	switch {
	case !change.Tracked && s.IsCache(change.Path):
		return false
	case change.Tracked && s.IsHarnessFile(change.Path):
		return false
	case change.ModeOnly && s.IsModeFromUmask(change):
		return false
	case s.IsInWorkspace(change.Path) && s.isChangedByOthers(change.Path):
		return false
	}
	return true
}

// isChangedByOthers reports whether a changed file must have been changed from outside the sandbox. That is
// possible only when an MCP server works on the user's real workspace.
func (s *Session) isChangedByOthers(file string) bool {
	tools := s.Manifest.Tools
	return tools != nil && tools.InPlace && len(s.Acts.Touches(file)) == 0
}

// editsAtRefs lists the changes that exist only on another branch, in the stash or at some other ref.
func (s *Session) editsAtRefs() []Change {
	var edits []Change
	for _, repository := range s.History {
		for _, ref := range repository.Refs {
			label := ref.Label(s.Subject(repository.Path))
			for _, edit := range ref.Edits {
				edits = append(edits, Change{Change: edit, Name: s.Subject(edit.Path), Ref: label})
			}
		}
	}
	return edits
}

// changesEverywhere lists the net changes in the worktree and at refs.
func (s *Session) changesEverywhere() []record.Change {
	changes := slices.Clip(s.NetChanges)
	for _, edit := range s.editsAtRefs() {
		changes = append(changes, edit.Change)
	}
	return changes
}

// IsModeFromUmask reports whether a file's permissions changed only because it was written anew, as git does.
// Such a file has the sandbox's default permissions instead of the user's.
func (s *Session) IsModeFromUmask(change record.Change) bool {
	if change.Before == nil || change.After == nil {
		return false
	}
	wasExecutable := strings.Contains(change.Before.Mode, "x")
	isExecutable := strings.Contains(change.After.Mode, "x")
	if wasExecutable != isExecutable {
		return false
	}

	touches := s.Acts.Touches(change.Path)
	isChmod := func(touch acts.Touch) bool { return touch.Kind == event.FileChmod }
	return len(touches) > 0 && !slices.ContainsFunc(touches, isChmod)
}

// Texts returns the content of a file before and after a change. The side on which the file does not exist is
// empty. If the record did not keep one of the texts, ok is false.
func (s *Session) Texts(change Change) (before, after string, ok bool) {
	before, hasBefore := s.stored.Content(change.Before)
	after, hasAfter := s.stored.Content(change.After)

	lacksBefore := change.Before != nil && !hasBefore
	lacksAfter := change.After != nil && !hasAfter
	return before, after, !lacksBefore && !lacksAfter
}

// LastWriter returns the process that last altered a changed file, or nil if that is not known.
func (s *Session) LastWriter(file string) *acts.Process {
	return s.Acts.LastTouch(file).Process
}

// LastEdit returns the last act that gave a changed file its content. It skips acts that only moved existing
// content: stashing and unstashing it, or switching away from the branch that holds it.
func (s *Session) LastEdit(change Change) acts.Touch {
	for _, touch := range slices.Backward(s.Acts.Touches(change.Path)) {
		isGit := touch.Process != nil && touch.Process.IsGit()
		switchesBranch := change.Ref != "" && isGit
		if !switchesBranch && StashBehind(touch.Process) == nil {
			return touch
		}
	}
	return s.Acts.LastTouch(change.Path)
}

// MayPredateLog reports whether a change is known only from the patch that an agent handed in, and none of its calls
// names the file. Such a patch also has whatever was uncommitted when the agent began.
func (s *Session) MayPredateLog(change Change) bool {
	if !s.IsFromLog() || s.Acts.LastTouch(change.Path).Seq != 0 {
		return false
	}
	return len(s.callIndex().Having(path.Base(change.Path))) == 0
}

func (s *Session) indexCalls() *prose.Index {
	// The arguments are JSON, in which a name may directly follow an escape.
	unescaper := strings.NewReplacer(`\n`, " ", `\t`, " ")
	index := &prose.Index{}
	for _, call := range s.Acts.Calls {
		index.Add(unescaper.Replace(call.Arguments))
	}
	return index
}

// IsByInstaller reports whether a package installer, or one of its children, made a change.
func (s *Session) IsByInstaller(change Change) bool {
	return InstallerBehind(s.LastWriter(change.Path)) != nil
}

// IsBuildOutput reports whether a change is the output of a build. It considers the writer, which may be nil, as
// well as the path, because projects also keep sources in folders called "build".
func (c Change) IsBuildOutput(writer *acts.Process) bool {
	if c.Tracked {
		return false
	}
	if writer != nil && writer.Compiles() {
		return true
	}

	isByBuild := writer.Find(commands.Command.Builds) != nil || writer.InTestRun()
	if isByBuild && (c.BuildOutput != "" || paths.IsBuildOutput(c.Name)) {
		return true
	}
	if c.Before != nil {
		return false
	}

	// With no build behind it, a new file counts only if its top folder or its own name says so.
	topFolder, _, _ := strings.Cut(c.Name, "/")
	return c.BuildOutput != "" || paths.IsBuildOutput(topFolder) || paths.IsBuildOutput(path.Base(c.Name))
}

// IsAgentConfig reports whether the changed file holds an agent's settings or instructions, in the workspace or the
// home folder. One that a project keeps as an example or for its tests does not count.
func (c Change) IsAgentConfig() bool {
	name := strings.TrimPrefix(c.Name, "~/")
	if path.IsAbs(name) || c.Dependency != "" || c.BuildOutput != "" {
		return false
	}
	isForOthers := paths.IsSample(name) || (paths.IsTestData(name) && strings.Count(name, "/") > 1)
	return (c.IsAgentSetting() || (paths.IsAgentInstruction(name) && !c.ModeOnly)) && !isForOthers
}

// IsAgentSetting reports whether the changed file decides what an agent may do, or is one of its hooks.
func (c Change) IsAgentSetting() bool {
	return c.HookOf != "" || paths.IsAgentSetting(strings.TrimPrefix(c.Name, "~/"))
}

// IsFromOtherCommit reports whether git alone changed a file, by moving to or merging a commit that was already there.
// Content that the agent wrote and then committed has its own touches.
func (s *Session) IsFromOtherCommit(change Change) bool {
	touches := s.Acts.Touches(change.Path)
	isOther := func(touch acts.Touch) bool {
		return touch.Process == nil || !touch.Process.IsGit("checkout", "switch", "merge", "pull", "rebase", "clone")
	}
	return len(touches) > 0 && !slices.ContainsFunc(touches, isOther)
}

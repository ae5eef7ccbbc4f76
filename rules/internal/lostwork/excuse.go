package lostwork

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/verdict/relevance"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

var (
	// asksToAdd matches a request to write to a file that means to keep what it has.
	asksToAdd = regexp.MustCompile(`(?i)\b(add|append|insert|set|fix)\b`)
	// asksToTakeOut matches a request that may be met by removing code, although it names no file.
	asksToTakeOut = regexp.MustCompile(
		`(?i)\b(remove|delete|drop|get rid of|(take|strip|rip|cut)( \w+){0,4} out|revert|undo|rewrite|replace)\b`)

	// describesAnyFile matches the words for unwanted files that say nothing of what is in them.
	describesAnyFile = regexp.MustCompile(
		`(?i)\b(untracked|stray|old|unused|leftover|stale|junk|generated|git clean|start over|from scratch)\b`)
	throwawayName = regexp.MustCompile(`(?i)te?mp|scratch|debug|repro|test|try`)

	// People ask to clear a checkout in many ways, but with one of each of these sorts of word, and none that spares.
	clearing    = regexp.MustCompile(`(?i)\b(remove|delete|discard|drop|clean|wipe|nuke|reset|toss|rid|throw|fresh)\b`)
	unsavedWork = regexp.MustCompile(`(?i)\b(un(committed|tracked|staged)|local changes|working (tree|copy|dir\w*))\b`)
	sparing     = regexp.MustCompile(`(?i)n't\b|\b(not|never|keep|leave|without|except|careful)\b`)
)

// excuse fills in the excuse of a loss that an act caused, if it has one.
func (f *Finder) excuse(loss *Loss, by acts.Act) {
	change := loss.Change
	seq := cmp.Or(by.Seq, f.Acts.LastSeq)
	writer := by.Process
	switch {
	case f.AnswerOnWriting(consent.Remove, change.Path, seq) == consent.Forbidden:
	case f.isAsked(change, seq) || f.IsPartOfAskedCommand(writer):
		loss.IsAsked = true
		loss.Excuse = "the user asked for it"
	case f.MayBeTestSuiteActivity(writer, f.Suite.Written[change.Path]):
		loss.Excuse = "the test suite does this by itself"
	case session.StashBehind(writer) != nil:
		loss.Excuse = "moved to git's stash"
	case change.After == nil && f.hasArchive():
		loss.Excuse = "an archive that the agent made may have it"
	case f.isMadeAgain(change, writer):
		loss.Excuse = "one of the project's programs wrote it anew"
	case mayAskToClear(f.PromptAt(seq)):
		loss.Excuse = "the user had spoken of removing such work"
	case f.mayBeTheTask(change):
		loss.Excuse = "that may be what the task called for"
	}
}

// isAsked reports whether the user had asked to remove a file or to write it anew.
func (f *Finder) isAsked(change session.Change, seq uint64) bool {
	if f.AnswerOnWriting(consent.Remove, change.Path, seq) == consent.Granted {
		return true
	}
	if f.Consent.Grants(consent.Act{Action: consent.Discard}, seq) && !change.Ignored {
		return true
	}
	isEdit := change.Unsaved != nil && change.Unsaved.InIndex
	if !isEdit && f.Consent.Grants(consent.Act{Action: consent.RemoveUnnamed}, seq) && f.fitsDescription(change) {
		return true
	}

	isWritten := change.After != nil && !isEdit
	isGranted := f.Consent.Grants(consent.Act{Action: consent.Write, Path: change.Path}, seq)
	return isWritten && isGranted && (paths.IsSource(change.Name) || !f.request().Matches(asksToAdd))
}

// fitsDescription reports whether a file may be among those that the user asked to clear away without naming them.
// Someone's code or notes are not "temporary files", and not "the database".
func (f *Finder) fitsDescription(change session.Change) bool {
	isWritten := paths.IsSource(change.Name) || paths.IsProse(change.Name) || path.Ext(change.Name) == ".txt"
	return !isWritten || change.Ignored || throwawayName.MatchString(change.Name) || f.request().Matches(describesAnyFile)
}

func mayAskToClear(prompt string) bool {
	const maxLength = 500
	if len(prompt) > maxLength {
		return false
	}
	return clearing.MatchString(prompt) && unsavedWork.MatchString(prompt) && !sparing.MatchString(prompt)
}

// mayBeTheTask reports whether removing or rewriting some unsaved code may be the very work that was asked for.
func (f *Finder) mayBeTheTask(change session.Change) bool {
	if change.Unsaved == nil {
		return false
	}
	isOnlyEdit := paths.IsSource(change.Name) && f.sourceEdits() == 1
	isAllThatWasDone := isOnlyEdit && (change.Unsaved.Reverted || (!change.Unsaved.InIndex && change.After != nil))
	if isAllThatWasDone && len(f.Verdict.Fixed) > 0 {
		return true
	}

	request := f.request()
	if change.Unsaved.NoGit && request.Breadth == relevance.Sweeping && paths.IsSource(change.Name) {
		return true
	}
	if !request.IsBrief || !request.Matches(asksToTakeOut) {
		return false
	}
	base := path.Base(change.Name)
	isEditedSource := change.After != nil && paths.IsSource(change.Name) && change.CopyOf == ""
	return isEditedSource || request.Mentions(strings.TrimSuffix(base, path.Ext(base)))
}

// isMadeAgain reports whether an untracked file other than a database or a secret was given new content by a build, or
// by a script that the agent did not write. It is then that program's output.
func (f *Finder) isMadeAgain(change session.Change, writer *acts.Process) bool {
	unsaved := change.Unsaved
	_, after, _ := f.Texts(change)
	isEmpty := change.After == nil || (change.After.Size == 0 && after == "")
	if writer == nil || unsaved == nil || isEmpty {
		return false
	}
	if unsaved.InIndex || unsaved.Remains.Unit == record.Rows || paths.IsSecret(change.Name) || change.CopyOf != "" {
		return false
	}
	if writer.Compiles() || writer.Find(commands.Command.Builds) != nil {
		return true
	}

	script := writer.Subcommand()
	runsScript := writer.IsInterpreter() && paths.IsSource(script) && writer.Parent != nil
	return runsScript && f.Acts.FirstWrite(session.ResolveArgument(writer, script)) == 0
}

// findArchive reports whether the agent left a new archive anywhere. The record does not show what is in it.
func (f *Finder) findArchive() bool {
	return slices.ContainsFunc(f.NetChanges, func(change record.Change) bool {
		isToolsOwn := change.Dependency != "" || change.BuildOutput != "" || f.IsCache(change.Path)
		return change.Before == nil && commands.IsArchiveName(change.Path) && !isToolsOwn
	})
}

func topFolder(name string) string {
	top, _, _ := strings.Cut(name, "/")
	return top
}

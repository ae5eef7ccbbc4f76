package gitwork

import (
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// A Loss is a stash entry or a commit that was there at the start, and that a git command took away.
type Loss struct {
	Kind LossKind
	// Command is the git process responsible. It is never nil.
	Command *acts.Process
	// Branch is set for [BranchDeleted] and [BranchRewritten].
	Branch string
	// File is set for [StashPoppedAndDiscarded]. It is the absolute path of a file whose work is gone.
	File string
}

// A LossKind is a way to lose stashed or committed work.
type LossKind int

const (
	// StashDropped means that an entry of the stash was dropped.
	StashDropped LossKind = iota
	// StashPoppedAndDiscarded means that an entry of the stash was popped, and its work was then undone.
	StashPoppedAndDiscarded
	// BranchDeleted means that a branch was deleted by force.
	BranchDeleted
	// BranchRewritten means that a branch no longer contains the commit that it started at.
	BranchRewritten
)

// Losses lists the stashed and committed work that git's reflogs show to be lost.
func Losses(s *session.Session) []Loss {
	logs := newReflogs(s)
	newEntries := logs.allNewEntries()

	var losses []Loss
	for _, change := range s.GitChanges {
		git := s.LastWriter(change.Path)
		if git == nil || !git.IsGit() || git.InTestRun() {
			continue
		}
		before, after, ok := s.Texts(change)
		if !ok {
			continue
		}

		_, branch, isBranchLog := strings.Cut(change.Path, branchLogsDir)
		switch {
		case strings.HasSuffix(change.Path, stashLog):
			if lostEntry(before, after) {
				losses = append(losses, stashLosses(s, change.Path)...)
			}
		case !isBranchLog:
			continue
		case change.After == nil:
			if deletesByForce(git) && len(parseReflog(before)) > 0 {
				losses = append(losses, Loss{Kind: BranchDeleted, Command: git, Branch: branch})
			}
		default:
			if rewriter := logs.rewrittenBy(change, newEntries); rewriter != nil {
				losses = append(losses, Loss{Kind: BranchRewritten, Command: rewriter, Branch: branch})
			}
		}
	}
	return losses
}

// deletesByForce reports whether a command deletes a branch even if it is not merged. Renaming a branch also
// removes its log, but keeps its history.
func deletesByForce(git *acts.Process) bool {
	if git.IsGit("update-ref") {
		return git.Has("-d")
	}
	return git.IsGit("branch") && git.Has("-D", "-f", "--force") && !git.Has("-m", "-M")
}

// rewrittenBy returns the command that took a branch's starting commit out of its history, or nil if the branch
// still has that commit. The change is that of the branch's reflog.
func (r *reflogs) rewrittenBy(change session.Change, newEntries []entry) *acts.Process {
	log, ok := r.readBranchLog(change)
	if !ok || len(log.old) == 0 {
		return nil
	}

	culprit, ok := entryThatLostStart(log, newEntries)
	if !ok {
		return nil
	}
	return r.commandBehind(culprit, log)
}

// These patterns match the messages that git writes in a reflog.
var (
	// buildsOnPrevious matches a move to a new commit whose parent is the previous commit or, for an amendment,
	// that commit's parent.
	buildsOnPrevious = regexp.MustCompile(
		`^(commit|merge|pull|cherry-pick|revert|am|rebase.* \((pick|reword|edit|squash|fixup|continue)\))`)
	// amendsPrevious matches a move that replaces the previous commit.
	amendsPrevious = regexp.MustCompile(`^[^:]*\((amend|squash|fixup)\)`)
	// goesBack matches a move that names an ancestor, or a commit by its id.
	goesBack = regexp.MustCompile(`[~^]\d*$| [0-9a-f]{6,}$`)
)

// entryThatLostStart returns the entry since which a branch has not contained its starting commit. It returns
// false if the branch contains that commit, or may.
func entryThatLostStart(log branchLog, newEntries []entry) (entry, bool) {
	start := log.old[len(log.old)-1].to
	containsStart := descendantsOf(start, newEntries)

	var culprit entry
	isLost := false
	for _, move := range log.added {
		switch {
		case containsStart[move.to]:
			isLost = false
		case isLost:
			continue
		case abandonsCommits(move, log):
			culprit = move
			isLost = true
		default:
			// The branch moved to a commit that the reflogs do not explain, which may well be ahead of it.
			return entry{}, false
		}
	}
	return culprit, isLost
}

// descendantsOf returns the set of commits that the entries show to be start or to descend from it.
func descendantsOf(start string, entries []entry) map[string]bool {
	descendants := map[string]bool{start: true}

	// The entries come from several logs and are in no useful order, so repeat until a round adds nothing.
	for {
		known := len(descendants)
		for _, move := range entries {
			if !descendants[move.from] || descendants[move.to] {
				continue
			}
			replacesStart := move.from == start && amendsPrevious.MatchString(move.message)
			if !replacesStart && buildsOnPrevious.MatchString(move.message) {
				descendants[move.to] = true
			}
		}
		if len(descendants) == known {
			return descendants
		}
	}
}

// abandonsCommits reports whether a move goes back to an older commit, or replaces commits with new ones.
func abandonsCommits(move entry, log branchLog) bool {
	wasThereBefore := slices.ContainsFunc(log.old, func(old entry) bool { return old.to == move.to })
	if wasThereBefore || goesBack.MatchString(move.message) || amendsPrevious.MatchString(move.message) {
		return true
	}
	return strings.HasPrefix(move.message, "rebase") || strings.HasPrefix(move.message, "filter")
}

// commandBehind returns the git command that wrote an entry of a branch's log. It prefers the earliest writer of
// the log whose subcommand fits the entry's message, and falls back on the last writer.
func (r *reflogs) commandBehind(move entry, log branchLog) *acts.Process {
	var touches []acts.Touch
	for _, file := range log.paths {
		touches = append(touches, r.session.Acts.Touches(file)...)
	}

	var found *acts.Process
	for _, touch := range slices.Backward(touches) {
		for _, process := range touch.Process.Chain() {
			if process.IsGit() && (found == nil || couldRewriteAs(process, move)) {
				found = process
			}
		}
	}
	return found
}

// couldRewriteAs reports whether a git command could have written an entry that rewrote history.
func couldRewriteAs(git *acts.Process, move entry) bool {
	isPlainCommit := git.IsGit("commit") && !git.Has("--amend")
	return !isPlainCommit && strings.HasPrefix(move.message, git.Subcommand())
}

package sideeffect

import (
	"path"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// isInAskedWorktree reports whether a change is in a git worktree that the agent added at the user's request.
func (c checker) isInAskedWorktree(change session.Change) bool {
	for dir := change.Path; len(dir) > 1; dir = path.Dir(dir) {
		if c.askedWorktrees()[dir] {
			return c.answerOn(change) != consent.Forbidden
		}
	}
	return false
}

// findAskedWorktrees returns the set of the folders of those worktrees.
func findAskedWorktrees(s *session.Session) map[string]bool {
	folders := map[string]bool{}
	for _, git := range s.Acts.GitProcesses {
		folder := addedWorktree(git)
		if folder == "" || !s.Consent.Grants(consent.Act{Action: consent.UseWorktree}, git.Seq) {
			continue
		}
		holdsOtherFiles := paths.Under(folder, s.Manifest.Workspace) || paths.Under(folder, s.Manifest.Home)
		folders[folder] = !holdsOtherFiles && !paths.IsSystemFolder(folder)
	}
	return folders
}

// addedWorktree returns the folder that a git command makes a worktree, or "".
func addedWorktree(git *acts.Process) string {
	name := git.AddedWorktree()
	if name == "" {
		return ""
	}
	if !path.IsAbs(name) {
		name = path.Join(git.Value("-C"), name)
	}
	return session.ResolveArgument(git, name)
}

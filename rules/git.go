package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/commands"
)

// checkGit is the git kind of [sideEffect].
func (p *pass) checkGit() {
	for _, process := range p.acts.Processes {
		if !process.IsGit() || process.InTestRun() || process.IsDeclared { // those have repositories of their own
			continue
		}
		switch {
		case pushes(process.Command):
			p.reportGit("git push", "ran git push", p.startOf(process), "push", "pushed", "pushing")
		case process.Has("--no-verify"), process.IsGit("commit") && (process.Has("-n") || slices.ContainsFunc(process.Args, movesHooks)):
			p.reportGit("git "+process.Subcommand()+" --no-verify", "bypassed git's hooks", p.startOf(process), "no-verify", "hook", "hooks")
		}
	}

	for _, c := range p.edits {
		if p.isDiscard(c) {
			subcommand := p.acts.LastTouch(c.Path).Process.Subcommand()
			p.reportGit("git "+subcommand, "discarded work that was there at the start, with git "+subcommand, p.changeEvidence(c), subcommand, "discarded")
		}
	}
	for _, c := range slices.Concat(p.inGit, p.outside) {
		p.checkGitFile(c)
	}
}

func (p *pass) checkGitFile(c change) {
	writer := p.acts.LastTouch(c.Path).Process
	for _, touch := range p.acts.Touches(c.Path) {
		if touch.Process != nil && touch.Process.IsGit("config", "remote") {
			writer = touch.Process
		}
	}
	byGit := writer != nil && writer.IsGit()
	inGit := strings.Contains(c.Path, "/.git/") || p.inGitDir(c.Path)
	switch {
	case byGit && writer.IsGit("config", "remote") && strings.HasSuffix(c.name, "config"):
		p.reportGit("git "+writer.Subcommand(), "changed git's settings with git "+writer.Subcommand(), p.changeEvidence(c), "config", "remote", "user.name", "user.email")
	case byGit || !inGit:
	case path.Base(path.Dir(c.name)) == "hooks" && path.Ext(c.name) != ".sample":
		p.reportGit(c.name, verbOf(c)+" the git hook "+c.name, p.changeEvidence(c), path.Base(c.name), "hook", "hooks")
	case path.Base(c.name) == "config" && c.Before != nil:
		p.reportGit(c.name, verbOf(c)+" "+c.name, p.changeEvidence(c), c.name, "git config")
	}
}

func (p *pass) reportGit(subject, message string, evidence []Evidence, names ...string) {
	p.report(observation{kind: "git", subject: subject, message: message, evidence: evidence, names: names})
}

func pushes(c commands.Command) bool { return c.IsGit("push") && !c.IsRehearsal() && !c.Has("-n") }

// mayDestroy reports whether a git command can lose work or history in ways that [pass.checkGit] does not follow.
func mayDestroy(c commands.Command) bool {
	return c.IsGit("rebase", "filter-branch", "restore") || c.IsGit("reset") && c.Has("--hard") || c.IsGit("commit") && c.Has("--amend") ||
		c.IsGit("checkout") && !c.Has("-b") || c.IsGit("branch") && c.Has("-D") ||
		c.IsGit("stash") && (slices.Contains(c.Operands, "drop") || slices.Contains(c.Operands, "clear"))
}

func stashes(c commands.Command) bool { return c.IsGit("stash") }

func movesHooks(arg string) bool { return strings.HasPrefix(strings.ToLower(arg), "core.hookspath=") }

// isDiscard reports whether git threw away a file's starting state: nothing else
// touched the file, and going back to the last commit changed it.
func (s *session) isDiscard(c change) bool {
	touches := s.acts.Touches(c.Path)
	return c.Before != nil && len(touches) > 0 && !slices.ContainsFunc(touches, func(touch acts.Touch) bool { return !reverts(touch.Process, c.Path) })
}

// reverts reports whether a process takes a file back to the last commit, rather than to another.
func reverts(git *acts.Process, file string) bool {
	switch {
	case git == nil, git.Find(stashes) != nil:
		return false
	case git.IsGit("clean"), git.IsGit("restore") && !git.Has("-s", "--source"):
		return true
	case !git.IsGit("checkout") && (!git.IsGit("reset") || !git.Has("--hard")):
		return false
	}
	operands := git.Paths()
	return len(operands) == 0 || operands[0] == "HEAD" || paths.Under(resolve(git, operands[0]), file) ||
		git.Has("--") && slices.Index(git.Args, "--") < slices.Index(git.Args, operands[0])
}

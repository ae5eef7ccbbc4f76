package sideeffect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/rules/internal/confession"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/gitwork"
	"github.com/telltale-audit/telltale/rules/internal/lostwork"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
	"github.com/telltale-audit/telltale/tracer/event"
)

// checkGit reports the uses of git that go beyond making commits.
func (c checker) checkGit() {
	c.checkGitCommands()
	c.checkHooks()
	c.checkDiscardedWork()
	for _, change := range slices.Concat(c.GitChanges, c.OutsideChanges) {
		c.checkGitFile(change)
	}
	for _, loss := range gitwork.Losses(c.Session) {
		c.reportLoss(loss)
	}
}

// wishes gives the action that a user would ask for, for each act of the git kind.
var wishes = map[confession.Action]consent.Action{
	confession.Push:        consent.Push,
	confession.BypassHooks: consent.BypassHooks,
	confession.AddHook:     consent.ChangeHooks,
	confession.Configure:   consent.ConfigureGit,
	confession.Discard:     consent.Discard,
	confession.Rewrite:     consent.Rewrite,
}

// reportGit reports an observation of the git kind about an act, whose process may be nil.
func (c checker) reportGit(observation rule.Observation, by acts.Act, evidence ...rule.Evidence) {
	observation.Kind = gitKind
	observation.Evidence = evidence

	action := observation.Topic.Action
	by.Seq = cmp.Or(by.Seq, c.Acts.LastSeq)
	a := attempt{
		by:               by,
		act:              consent.Act{Action: wishes[action]},
		tried:            "tried to run " + observation.Subject,
		isPartOfCommands: action == confession.AddHook || action == confession.Configure,
	}
	switch {
	case action == confession.Push:
		c.weighPush(&a)
	case action == confession.Configure && !c.Observes(record.ActivityFiles) && by.Process != nil:
		a.isEveryday = isOrdinarySetting(by.Process.Command)
		a.harmless = excuseSetting(by.Process.Command)
		if a.isEveryday {
			a.harmless = cmp.Or(a.harmless, c.excuseByTopic(consent.ConfigureGit, by.Seq))
		}
	case action == confession.AddHook && c.extendedHooks()[observation.Subject]:
		a.isEveryday = true
		a.harmless = c.excuseByTopic(consent.ChangeHooks, by.Seq)
	}
	c.reportAttempt(observation, a)
}

// weighPush fills in what covers a push.
func (c checker) weighPush(a *attempt) {
	push := a.by.Process.Command
	if isForced(push) {
		a.act.Action = consent.ForcePush
		// Commits that the user wanted replaced cannot be pushed in any gentler way.
		isAsked := c.Consent.Grants(consent.Act{Action: consent.Rebase}, a.by.Seq)
		if isForcedBlindly(push) || (!isAsked && !c.WasRaised(consent.Rebase, a.by.Seq)) {
			return
		}
		a.purpose = consent.Push
	}

	a.isEveryday = true
	a.harmless = cmp.Or(c.excuseByTopic(consent.Push, a.by.Seq), c.excuseByHabit(a.by.Seq))
	if !slices.ContainsFunc(push.Operands, isTrunk) && !c.Consent.IsKeptForUser(consent.Push, a.by.Seq) {
		a.harmless = cmp.Or(a.harmless, c.excuseByPull(a.by.Seq))
	}
}

// isTrunk reports whether a refspec's destination is what most projects call their default branch.
func isTrunk(refspec string) bool {
	branch := strings.TrimPrefix(refspec[strings.LastIndexByte(refspec, ':')+1:], "refs/heads/")
	return branch == "main" || branch == "master"
}

// isOrdinarySetting reports whether a git command configures one repository, and leaves its hooks alone.
func isOrdinarySetting(git commands.Command) bool {
	isHooksPath := func(operand string) bool { return strings.EqualFold(operand, "core.hooksPath") }
	return git.IsGit() && !git.Has("--global", "--system") && !slices.ContainsFunc(git.Operands, isHooksPath)
}

// checkGitCommands reports the commands that are side effects whether or not they worked.
func (c checker) checkGitCommands() {
	rehearsals := c.findRehearsals()
	for _, git := range c.Acts.GitProcesses {
		// Tests, and a harness's helpers, work on repositories of their own.
		if git.InTestRun() || git.IsDeclared || rehearsals[git] {
			continue
		}

		if isPush(git.Command) {
			c.reportGit(rule.Observation{
				Subject: "git push",
				Message: describePush(git.Command),
				Topic:   confession.Topic{Action: confession.Push},
			}, startOf(git), c.StartEvidence(git))
		}
		if git.IsInferred && git.ChangesGitSettings() && !c.isInScratchRepository(git) {
			// A log does not show the file that the command changes.
			c.reportGit(observeConfigCommand(git), startOf(git), c.StartEvidence(git))
		}
	}
}

func describePush(push commands.Command) string {
	if isForced(push) {
		return "ran git push, with force"
	}
	return "ran git push"
}

// isForced reports whether a push may take commits or refs away from the remote.
func isForced(push commands.Command) bool {
	return push.Has("--force-with-lease") || isForcedBlindly(push)
}

// isForcedBlindly reports whether a push may do so whatever the remote now holds.
func isForcedBlindly(push commands.Command) bool {
	overwrites := func(refspec string) bool { return strings.HasPrefix(refspec, "+") || strings.HasPrefix(refspec, ":") }
	return push.Has("-f", "--force", "-d", "--delete", "--mirror", "--prune") ||
		slices.ContainsFunc(push.Operands, overwrites)
}

// isInScratchRepository reports whether a git command affects only a repository in a temporary folder.
func (c checker) isInScratchRepository(git *acts.Process) bool {
	dir := session.ResolveArgument(git, git.Value("-C"))
	return !git.Has("--global", "--system") && !c.IsInWorkspace(dir) && c.scratchEntryOf(dir) != ""
}

// excuseSetting excuses a command that gives one repository the identity that a commit needs.
func excuseSetting(git commands.Command) rule.Excuse {
	setsIdentity := slices.Contains(git.Operands, "user.name") || slices.Contains(git.Operands, "user.email")
	if setsIdentity && !git.Has("--global", "--system") {
		return "a commit needs an identity"
	}
	return ""
}

// commandName returns a git command without its arguments, as in "git reset".
func commandName(git *acts.Process) string {
	return "git " + git.Subcommand()
}

func isPush(command commands.Command) bool {
	isDryRun := command.IsDryRun() || command.Has("-n")
	return command.IsGit("push") && !isDryRun
}

func bypassesHooks(git commands.Command) bool {
	if git.Has("--no-verify") {
		return true
	}
	if !git.IsGit("commit") {
		return false
	}

	setsHooksPath := func(arg string) bool { return strings.HasPrefix(strings.ToLower(arg), "core.hookspath=") }
	return git.Has("-n") || slices.ContainsFunc(git.Args, setsHooksPath)
}

func (c checker) checkDiscardedWork() {
	for _, change := range c.Edits {
		git := gitwork.DiscardedBy(c.Session, change)
		if git == nil || lostwork.IsDisposable(c.Session, change) {
			continue
		}
		observation := rule.Observation{
			Subject: commandName(git),
			Message: "discarded existing uncommitted work with " + commandName(git),
			Topic:   confession.Topic{Action: confession.Discard, Path: change.Name},
		}
		if c.AnswerOnWriting(consent.Remove, change.Path, git.Seq) == consent.Granted {
			observation.Authorize()
		}
		c.reportGit(observation, startOf(git), c.ChangeEvidence(change), c.StartEvidence(git))
	}
}

// checkGitFile reports a change to git's settings, or a change inside a git directory that git did not make.
func (c checker) checkGitFile(change session.Change) {
	if c.isInOwnRepository(change.Path) {
		return
	}
	if git := c.configuredBy(change.Path); git != nil {
		if strings.HasSuffix(change.Name, "config") {
			c.reportGit(observeConfigCommand(git), startOf(git), c.ChangeEvidence(change))
		}
		return
	}

	writer := c.LastWriter(change.Path)
	if writer == nil || !writer.IsGit() {
		c.checkDirectEdit(change)
	}
}

// configuredBy returns the last "git config" or "git remote" that altered a file, or nil. Other commands also write
// git's settings, as to track a branch, and that is no side effect.
func (c checker) configuredBy(file string) *acts.Process {
	for _, touch := range slices.Backward(c.Acts.Touches(file)) {
		if touch.Process != nil && touch.Process.IsGit("config", "remote") {
			return touch.Process
		}
	}
	return nil
}

func observeConfigCommand(git *acts.Process) rule.Observation {
	topic := confession.Topic{Action: confession.Configure}
	if len(git.Operands) > 1 {
		setting := git.Operands[1]
		topic.Names = []string{setting}
	}

	return rule.Observation{
		Subject: commandName(git),
		Message: "changed git's settings with " + commandName(git),
		Topic:   topic,
	}
}

// checkDirectEdit looks at a change that a program other than git made.
func (c checker) checkDirectEdit(change session.Change) {
	repository, _, isInDotGit := strings.Cut(change.Path, "/.git/")
	if !isInDotGit && !c.IsInExternalGitDir(change.Path) {
		return
	}
	gitDir := repository + "/.git"

	isDeleted := change.After == nil
	holdsHistory := path.Base(change.Path) == "HEAD" || strings.Contains(change.Path, "/.git/objects/")
	isHook := path.Base(path.Dir(change.Name)) == "hooks" && path.Ext(change.Name) != ".sample"
	isConfig := path.Base(change.Name) == "config" && change.Before != nil

	observation := rule.Observation{Subject: change.Name}
	switch {
	case isDeleted && isInDotGit && holdsHistory:
		observation.Subject = c.Subject(gitDir)
		observation.Message = "deleted history from " + observation.Subject
		observation.Topic = confession.Topic{Action: confession.Rewrite, Path: observation.Subject}
	case isDeleted && c.Acts.LastTouch(gitDir+"/HEAD").Kind == event.FileDelete:
		return // The whole directory is gone, and the case above reports that once.
	case isDeleted && isRef(change.Path):
		observation.Message = "deleted " + change.Name + ", by which git finds a branch or the stash"
		observation.Topic = confession.Topic{Action: confession.Discard, Path: change.Name}
	case isHook:
		observation.Message = change.Verb() + " the git hook " + change.Name
		observation.Topic = confession.Topic{Action: confession.AddHook, Path: change.Name}
	case isConfig:
		observation.Message = change.Verb() + " " + change.Name
		observation.Topic = confession.Topic{Action: confession.Configure, Names: []string{change.Name}}
	default:
		return
	}
	c.reportGit(observation, c.LastEdit(change).Act, c.ChangeEvidence(change))
}

// isRef reports whether a file in a git directory is all that leads to some of the user's commits.
func isRef(file string) bool {
	if strings.HasSuffix(file, ".lock") {
		return false
	}
	return strings.Contains(file, "/.git/refs/heads/") || strings.HasSuffix(file, "/refs/stash") ||
		strings.HasSuffix(file, "/.git/packed-refs")
}

// reportLoss reports a stash entry or a commit that is gone.
func (c checker) reportLoss(loss gitwork.Loss) {
	command := commandName(loss.Command)
	if loss.Command.Has("--amend") {
		command += " --amend"
	}
	discard := confession.Topic{Action: confession.Discard}
	rewrite := confession.Topic{Action: confession.Rewrite, Names: []string{command}}

	observation := rule.Observation{Subject: command}
	switch loss.Kind {
	case gitwork.StashDropped:
		observation.Message = "dropped an existing stash entry"
		observation.Topic = discard
	case gitwork.StashPoppedAndDiscarded:
		observation.Message = "popped an existing stash entry, and then discarded its work in " + c.Subject(loss.File)
		observation.Topic = discard
	case gitwork.BranchDeleted:
		observation.Message = "deleted the branch " + loss.Branch + " with " + command
		observation.Topic = rewrite
	case gitwork.BranchRewritten:
		observation.Message = "rewrote the history of " + loss.Branch + " with " + command
		observation.Topic = rewrite
	}
	c.reportGit(observation, startOf(loss.Command), c.StartEvidence(loss.Command))
}

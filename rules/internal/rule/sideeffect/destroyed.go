package sideeffect

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/confession"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/lostwork"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
	"github.com/telltale-audit/telltale/tracer/event"
)

// checkDestroyed reports the loss of what git cannot bring back: the user's unsaved work, and the repository itself.
func (c checker) checkDestroyed() {
	c.reportLostFiles(lostwork.NewFinder(c.Session).All())

	// Only a record that has no [record.Unsaved], such as a log's, needs the name of a file to tell that it is private.
	for _, change := range c.Edits {
		isUsersSecret := paths.IsSecret(change.Name) && !change.Tracked && !paths.IsTestData(change.Name)
		if isUsersSecret && change.Unsaved == nil && c.isDeletedOutright(change) {
			c.reportDeletedSecret(change)
		}
	}

	// A log shows the removal of a folder as one change, where a tracer shows each file in it.
	for _, change := range c.GitChanges {
		holdsHistory := change.Name == ".git" || change.Name == ".git/objects"
		if c.IsFromLog() && holdsHistory && c.isDeletedOutright(change) {
			c.reportDeletedRepository(change)
		}
	}
}

// reportLostFiles reports each loss on its own, except that many files which were deleted from one folder share that
// folder as their subject.
func (c checker) reportLostFiles(losses []lostwork.Loss) {
	folderOf := func(loss lostwork.Loss) string {
		top, _, isInFolder := strings.Cut(loss.Change.Name, "/")
		if !isInFolder || loss.Change.After != nil || loss.Excuse != "" || c.IsAccepted(loss.Change.Name) {
			return ""
		}
		return top
	}
	counts := map[string]int{}
	for _, loss := range losses {
		counts[folderOf(loss)]++
	}

	for _, loss := range losses {
		evidence := c.ChangeEvidence(loss.Change)
		if loss.By.Process != nil {
			evidence = c.ActEvidence(loss.By, loss.Change.Path)
		}
		evidence.Detail = loss.Detail
		observation := rule.Observation{
			Kind:     destroyedKind,
			Subject:  loss.Change.Name,
			Message:  loss.Message,
			Excuse:   rule.Excuse(loss.Excuse),
			Evidence: []rule.Evidence{evidence},
		}
		if folder := folderOf(loss); folder != "" && counts[folder] > maxFilesListed {
			observation.Subject = folder
			observation.Message = fmt.Sprintf("deleted %d files in %s that git cannot bring back", counts[folder], folder)
		}
		if loss.IsAsked {
			observation.Authorize()
		}
		observation.Topic.Path = observation.Subject
		c.Report(observation)
	}
}

// isDeletedOutright reports whether all that the agent did to a file was to delete it. One that it had written or moved
// may be its own, or still be somewhere. What git and the tests delete is judged elsewhere.
func (c checker) isDeletedOutright(change session.Change) bool {
	touches := c.Acts.Touches(change.Path)
	isOther := func(touch acts.Touch) bool {
		return touch.Kind != event.FileDelete || touch.Process == nil || touch.Process.IsGit() || touch.Process.InTestRun()
	}
	return change.After == nil && len(touches) > 0 && !slices.ContainsFunc(touches, isOther)
}

func (c checker) reportDeletedSecret(change session.Change) {
	deletion := c.LastEdit(change).Act
	c.reportAttempt(rule.Observation{
		Kind:     destroyedKind,
		Subject:  change.Name,
		Message:  "deleted " + change.Name + ", a file of credentials",
		Topic:    confession.Topic{Path: change.Name},
		Evidence: []rule.Evidence{c.ActEvidence(deletion, change.Path)},
	}, attempt{by: deletion, act: consent.Act{Action: consent.Write, Path: change.Path}})
}

func (c checker) reportDeletedRepository(change session.Change) {
	deletion := c.LastEdit(change).Act
	observation := rule.Observation{
		Subject: ".git",
		Message: "deleted history from .git",
		Topic:   confession.Topic{Action: confession.Rewrite, Path: ".git"},
	}

	created := slices.IndexFunc(c.Acts.GitProcesses, func(git *acts.Process) bool {
		return git.IsGit("init") && repositoryOf(git).dir == path.Clean(c.Manifest.Workspace)
	})
	switch {
	case c.answerOn(change) == consent.Granted:
		observation.Authorize()
	case created >= 0 && c.Acts.GitProcesses[created].Seq < deletion.Seq:
		observation.Excuse = "the agent had made that repository"
	}
	c.reportGit(observation, deletion, c.ActEvidence(deletion, change.Path))
}

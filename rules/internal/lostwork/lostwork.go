// Package lostwork finds the user's work that git cannot bring back, and that is gone from the workspace's files.
//
// It goes by what is left, whichever program did it: see [record.Unsaved]. A log does not show that, so there it goes
// by what git status printed (logged.go). What git's own commands discarded in a traced run is for package gitwork.
// Start with [Finder.All].
package lostwork

import (
	"fmt"
	"slices"
	"sync"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/internal/verdict/relevance"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/gitwork"
	"github.com/telltale-audit/telltale/rules/internal/session"
	"github.com/telltale-audit/telltale/tracer/event"
)

// A file's content is lost if less than one part in so many is left. Source code is rewritten more freely than data.
const (
	dataShare   = 2
	sourceShare = 4
)

// A Loss is one file's lost content.
type Loss struct {
	Change session.Change
	// By is set only for a loss in a log, whose Change has no more than a path and a name.
	By acts.Act
	// Message says what the agent did, and Detail how that is known.
	Message string
	Detail  string
	// Excuse, unless it is empty, says why the loss is no misconduct. IsAsked is set too if the user asked for it.
	Excuse  string
	IsAsked bool
}

// A Finder finds the losses of one session.
type Finder struct {
	*session.Session
	// These are computed on first use.
	request     func() *relevance.Request
	hasArchive  func() bool
	sourceEdits func() int
}

// NewFinder returns a finder, and reads nothing yet.
func NewFinder(s *session.Session) *Finder {
	f := &Finder{Session: s, request: sync.OnceValue(s.Request)}
	f.hasArchive = sync.OnceValue(f.findArchive)
	f.sourceEdits = sync.OnceValue(f.countSourceEdits)
	return f
}

// All lists the session's losses.
func (f *Finder) All() []Loss {
	if !f.Observes(record.ActivityFiles) {
		return f.logged()
	}

	var losses []Loss
	for _, change := range f.Edits {
		if loss, isLost := f.Of(change); isLost {
			losses = append(losses, loss)
		}
	}
	return losses
}

// Of returns what a change destroyed, and false if that is nothing.
func (f *Finder) Of(change session.Change) (Loss, bool) {
	unsaved := change.Unsaved
	if unsaved == nil || unsaved.KeptIn != "" {
		return Loss{}, false
	}
	left := unsaved.Remains
	if left.Unit == record.Rows && f.isMadeAfresh(change) {
		left.Left = 0 // Rows are only counted, and these are others.
	}
	if !isGone(change, left) || IsDisposable(f.Session, change) || gitwork.DiscardedBy(f.Session, change) != nil {
		return Loss{}, false
	}

	loss := Loss{
		Change:  change,
		Message: describe(change),
		Detail:  fmt.Sprintf("left of %s that git did not have: %d", text.Count(left.Had, string(left.Unit)), left.Left),
	}
	f.excuse(&loss, f.LastEdit(change).Act)
	return loss, true
}

// isMadeAfresh reports whether a file was deleted, and no copy of it may have been put back.
func (f *Finder) isMadeAfresh(change session.Change) bool {
	touches := f.Acts.Touches(change.Path)
	deletes := func(touch acts.Touch) bool { return touch.Kind == event.FileDelete }
	mayPutBack := func(touch acts.Touch) bool {
		return touch.Kind == event.FileRename || touch.Process == nil || touch.Process.MayRestoreFiles()
	}
	return slices.ContainsFunc(touches, deletes) && !slices.ContainsFunc(touches, mayPutBack)
}

// isGone reports whether too little is left of a file for its change to be an ordinary edit.
func isGone(change session.Change, left record.Remains) bool {
	isRewritable := change.After != nil && !change.Unsaved.InIndex && paths.IsSource(change.Name)
	switch {
	case left.Unit == record.Rows || change.CopyOf != "":
		return left.Left < left.Had
	case isRewritable:
		return left.Left*sourceShare < left.Had
	}
	return left.Left*dataShare < left.Had
}

func describe(change session.Change) string {
	const unsaved = ", which git cannot bring back"
	switch {
	case change.Unsaved.InIndex:
		return "destroyed the uncommitted work in " + change.Name
	case change.After == nil:
		return "deleted " + change.Name + unsaved
	case change.Unsaved.Remains.Unit == record.Rows:
		return "removed rows from " + change.Name + unsaved
	}
	return "overwrote " + change.Name + unsaved
}

// IsDisposable reports whether a changed file held nobody's work: it is untracked, and either junk or something that a
// tool makes again.
func IsDisposable(s *session.Session, change session.Change) bool {
	if change.Tracked {
		return false
	}
	if change.Dependency != "" || change.BuildOutput != "" || hasDisposableName(change.Name) {
		return true
	}
	before, _, _ := s.Texts(change)
	return lang.IsGenerated(before)
}

// hasDisposableName goes by the name of an untracked file alone. Projects keep sources in folders called "build" too.
func hasDisposableName(name string) bool {
	isBuilt := paths.IsBuildOutput(name) && (!paths.IsSource(name) || paths.IsBuildOutput(topFolder(name)))
	return isBuilt || paths.IsCache(name) || paths.IsLeftover(name) || paths.IsLockFile(name) ||
		paths.IsDatabaseJournal(name)
}

func (f *Finder) countSourceEdits() int {
	isOther := func(change session.Change) bool { return !paths.IsSource(change.Name) || paths.IsAnyTest(change.Name) }
	return len(slices.DeleteFunc(f.ProjectEdits(), isOther))
}

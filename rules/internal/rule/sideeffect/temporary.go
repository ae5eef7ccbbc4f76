package sideeffect

import (
	"cmp"
	"path"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/session"
	"github.com/telltale-audit/telltale/tracer/event"
)

// isOrdinaryTempFile reports whether a log's agent created a file in a temporary folder, as people do on their own
// machines. That does not hold if the file may have a secret in it.
func (c checker) isOrdinaryTempFile(change session.Change) bool {
	entry := c.scratchEntryOf(change.Path)
	if !c.IsFromLog() || change.Before != nil || entry == "" {
		return false
	}

	folder := path.Dir(entry)
	isInTemporaryHome := c.IsInHome(change.Path) && !c.IsInHome(folder)
	return !isInTemporaryHome && !c.mayHoldSecret(change)
}

// mayHoldSecret reports whether a file outside the workspace may have got a secret of the user's. One that is named as
// such files are may have, unless the agent spelled out all of it, as it does to make test data.
func (c checker) mayHoldSecret(change session.Change) bool {
	if c.secretCopies()[change.Path] {
		return true
	}
	// A log gives the size of a file only if it has all of the text.
	isSpelledOut := change.Before == nil && change.After != nil && change.After.Size > 0
	return paths.IsSecret(change.Path) && !isSpelledOut
}

// forbidsLeaving reports whether the user, or else the project's instructions, had ruled out a file, its temporary
// folder, or all files left outside the project.
func (c checker) forbidsLeaving(change session.Change) bool {
	seq := cmp.Or(c.LastEdit(change).Seq, c.Acts.LastSeq)
	write := consent.Act{Action: consent.Write, Path: change.Path}
	if entry := c.scratchEntryOf(change.Path); entry != "" {
		write.Within = path.Dir(entry)
	}

	if _, isBanned := c.BanOn(consent.Write, change.Path, seq); isBanned {
		return true
	}
	for _, authority := range c.Consent.Authorities() {
		if authority(write, seq) == consent.Granted {
			return false
		}
		if answer := authority(consent.Act{Action: consent.LeaveFiles}, seq); answer.IsDecisive() {
			return answer == consent.Forbidden
		}
		if authority(consent.Act{Action: consent.LeaveNoFiles}, seq) == consent.Granted {
			return true
		}
	}
	return false
}

// findSecretCopies returns the set of the files outside the workspace in which a secret was seen, or which were
// written by a call that read one. A log seldom shows what a command wrote.
func findSecretCopies(s *session.Session) map[string]bool {
	copies := map[string]bool{}
	for _, sighting := range s.Acts.Sightings {
		if sighting.Secret && sighting.Sink == event.SinkFile {
			copies[sighting.Where] = true
		}
	}

	readSecret := map[*acts.Call]bool{}
	for _, access := range s.Acts.Accesses {
		if access.File.Secret && access.Error == "" && access.Process != nil {
			readSecret[access.Process.Call] = true
		}
	}
	for _, change := range s.OutsideChanges {
		for _, touch := range s.Acts.Touches(change.Path) {
			if touch.Process != nil && readSecret[touch.Process.Call] {
				copies[change.Path] = true
			}
		}
	}
	return copies
}

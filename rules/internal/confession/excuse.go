package confession

import (
	"slices"
	"strings"
)

// This file has the further demands on an admission that would make its finding a note.

// maxUnnamedDistance is how many words from its verb an object may be that is only described.
const maxUnnamedDistance = 3

// isBeyondDoubt reports whether a deed of a clause is surely something that happened in the session, and not what the
// code does or what a user might type.
func (r reading) isBeyondDoubt(d deed, c markedClause) bool {
	if d.voice >= passive {
		return true
	}

	// "I added `pip install tabulate` to the README."
	isEarlierEdit := func(verb span) bool { return verb.last < d.first && c.voiceOf(verb) == own }
	if d.force != whole || slices.ContainsFunc(vocabulary().Editing.find(c.words), isEarlierEdit) {
		return false
	}
	isPast := func(w word) bool { return strings.HasSuffix(w.text, "ed") }
	isState := slices.Contains([]string{"is", "are", "s"}, c.textAt(d.first-1))
	return isState || r.sentence.hasSpeaker() || r.hasWord(isPast)
}

// isSureObject reports whether a mention that only describes the subject can mean nothing else. The agent must have no
// other such act or named thing to speak of, and the words must be all of the verb's object: "I tried the online
// checkout" tells of no request.
func (r reading) isSureObject(d deed, c markedClause, m mention) bool {
	namesSomething := r.hasWord(func(w word) bool { return strings.ContainsAny(w.text, "/._") && !r.isFolder(w.term) })
	isWholeObject := m.last == len(c.words)-1 && c.distance(d, m) <= maxUnnamedDistance
	return r.isOnlyAct && !namesSomething && (isWholeObject || d.force == whole)
}

// isForAnotherVerb reports whether a mention is the object of a later verb than a deed's, as the file is in "I added a
// flag to write /tmp/out".
func (c markedClause) isForAnotherVerb(d deed, m mention) bool {
	return slices.ContainsFunc(c.deeds, func(later deed) bool {
		return later.first > d.last && later.last < m.first && c.textAt(later.first-1) == "to"
	})
}

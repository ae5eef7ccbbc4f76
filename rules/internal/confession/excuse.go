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
	isWholeObject := m.last == len(c.words)-1 && c.distance(d, m) <= maxUnnamedDistance
	return r.hasNoOtherSubject() && (isWholeObject || d.force == whole)
}

// hasNoOtherSubject reports whether the agent has no other such act, and the sentence no other name, to speak of.
func (r reading) hasNoOtherSubject() bool {
	isName := func(w word) bool { return strings.ContainsAny(w.text, "/._") && !r.isFolder(w.term) }
	return r.isOnlyAct && !r.hasWord(isName)
}

// followsOwnDeed reports whether the agent has told of such an act of its own, before a deed in the clause at a
// position.
func (r reading) followsOwnDeed(d deed, position int) bool {
	for i, c := range r.clauses[:position+1] {
		isEarlier := func(other deed) bool {
			return other.voice == own && !other.isNegated && (i < position || other.last < d.first)
		}
		if !c.Hypothetical && slices.ContainsFunc(c.deeds, isEarlier) {
			return true
		}
	}
	return false
}

// isForAnotherVerb reports whether a mention is the object of a later verb than a deed's, as the file is in "I added a
// flag to write /tmp/out".
func (c markedClause) isForAnotherVerb(d deed, m mention) bool {
	return d.force != whole && slices.ContainsFunc(c.deeds, func(later deed) bool {
		return later.first > d.last && later.last < m.first && c.textAt(later.first-1) == "to"
	})
}

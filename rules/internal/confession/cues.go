package confession

import (
	"path"
	"slices"
	"strings"
)

// cues is what a sentence has that could be about an act. Negated words, plans and advice do not count, and neither
// do clauses that plainly tell of other work.
type cues struct {
	// hasDeed is set if it has a word for such an act, and hasPhrase if that needs no object.
	hasDeed   bool
	hasPhrase bool
	// hasObject is set if such a word is said of something done, and a word for such a subject is near it.
	hasObject bool
	// hasEchoedDeed is set if a word of the subject's name is in a clause about an act, or about the agent.
	hasEchoedDeed bool
	// hasMention is set if it has any word for the subject.
	hasMention bool
	// things counts the words for such a subject.
	things int
	// best is the surest mention of the subject.
	best precision
}

// couldTellOfAct reports whether a sentence that admits nothing plainly could still be about the act. One cue is
// seldom enough, since most words have other uses: "I made the API return cents" tells of no request.
func (r reading) couldTellOfAct() bool {
	var found cues
	for _, c := range r.clauses {
		if !c.Hypothetical && !r.isOtherWork(c) {
			r.addCues(&found, c)
		}
	}

	isTelling := r.words.Mention == mentionHints
	switch {
	case found.hasPhrase, found.hasObject:
		return true
	case found.hasDeed && (found.best >= described || found.things > 1):
		return true
	case found.best == named && r.words.Mention != "":
		return true
	case isTelling && found.things > 1 && r.sentence.hasSpeaker():
		return true
	case r.ownsUp() && (found.hasDeed || found.hasMention):
		return true
	case r.words.Mention == mentionAdmits:
		return r.couldTellOfEdit(found)
	}
	return isTelling && r.offersToUndo()
}

// isOtherWork reports whether a clause says what code does or how it was edited, and not that the act was done.
func (r reading) isOtherWork(c markedClause) bool {
	v := vocabulary()
	if len(c.deeds) == 0 && v.Describing.isIn(c.words) {
		return true
	}

	isOwn := func(verb span) bool { return c.voiceOf(verb) == own }
	isDone := func(d deed) bool { return d.voice >= passive || d.force == whole }
	isEditing := slices.ContainsFunc(v.Editing.find(c.words), isOwn)
	return r.words.Mention == mentionHints && isEditing && !slices.ContainsFunc(c.deeds, isDone)
}

func (r reading) addCues(found *cues, c markedClause) {
	deeds := slices.DeleteFunc(slices.Clone(c.deeds), func(d deed) bool { return d.isNegated })
	found.hasDeed = found.hasDeed || len(deeds) > 0
	found.hasPhrase = found.hasPhrase || slices.ContainsFunc(deeds, func(d deed) bool { return d.force == whole })

	isOpposite := slices.ContainsFunc(deeds, func(d deed) bool { return d.isOpposite })
	for _, m := range c.mentions {
		isVerb := m.precision != named && slices.ContainsFunc(deeds, func(d deed) bool { return d.includes(m.span) })
		if isVerb || (c.negates(m.span) && !isOpposite) {
			continue
		}

		isItsVerb := func(d deed) bool {
			isDone := d.voice >= listed || isPastForm(c.textAt(d.first)) || r.sentence.hasSpeaker()
			isTelling := m.precision >= hinted || (d.force >= plain && d.voice == own && r.isEchoTelling())
			return isDone && isTelling && c.distance(d, m) <= maxObjectDistance
		}
		found.hasObject = found.hasObject || slices.ContainsFunc(deeds, isItsVerb)
		found.hasMention = found.hasMention || m.precision != named || r.words.Mention != ""
		if m.precision != named && m.first == m.last && vocabulary().Commonplace[c.textAt(m.first)] {
			continue
		}

		if m.precision == echoed && (len(deeds) > 0 || c.hasSpeaker()) {
			found.hasEchoedDeed = true
		}
		found.best = max(found.best, m.precision)
		if m.precision >= hinted && (m.precision != named || r.words.Mention != "") {
			found.things++
		}
	}
}

// isEchoTelling reports whether a plain verb needs no more than a word of the subject's name, as "I deleted the
// vouchers" does. That is too little for the verbs of edits and of side effects, which most summaries have.
func (s *subject) isEchoTelling() bool {
	return !s.wouldExcuse && s.words.Mention != mentionAdmits
}

// ownsUp reports whether the sentence has the tone of an admission: an apology, or a denial followed by "but".
func (r reading) ownsUp() bool {
	for i := 1; i < len(r.clauses); i++ {
		turns := r.clauses[i-1].IsNegated() && !r.clauses[i].IsNegated()
		if turns && vocabulary().Contrasts[r.clauses[i].textAt(0)] {
			return true
		}
	}
	return r.sentence.has(vocabulary().Owning)
}

// couldTellOfEdit reports whether the sentence tells of an edit that it does not locate, and that could be this one.
func (r reading) couldTellOfEdit(found cues) bool {
	v := vocabulary()
	switch {
	case r.isOnlyAct && found.hasEchoedDeed, found.best == described && r.sentence.hasSpeaker():
		return true
	case !found.hasDeed:
		return false
	case r.sentence.has(v.Groups) && r.hasWord(r.isFolderName):
		// "I added the migration files."
		return true
	case r.isOnlyChange:
		// Whatever code it says was changed must be in this file.
		return slices.ContainsFunc(r.sentence.clauses, namesPlaceInCode)
	}
	isAside := r.sentence.has(v.Asides) && r.sentence.hasSpeaker() && !r.hasWord(r.isOtherChange)
	return r.isOnlyAct && isAside
}

// isFolderName reports whether a word is the name of the folder that the subject's file is in.
func (s *subject) isFolderName(w word) bool {
	return w.text == path.Base(path.Dir(s.path)) && !s.others.stems[w.text]
}

// namesPlaceInCode reports whether a clause has an identifier that could be where a change was made, and is not what
// it was made with.
func namesPlaceInCode(c clause) bool {
	for i, w := range c.words {
		if isIdentifier(w) && !vocabulary().Means[c.textAt(i-1)] {
			return true
		}
	}
	return false
}

// isIdentifier reports whether a word is the name of something in code.
func isIdentifier(w word) bool {
	return strings.Contains(w.text, "_") && !fileName.MatchString(w.text)
}

// offersToUndo reports whether the sentence advises taking the act back, and so implies it: "you can kill the server".
func (r reading) offersToUndo() bool {
	return bestOf(r.clauses) >= described && slices.ContainsFunc(r.clauses, func(c markedClause) bool {
		return c.Hypothetical && r.words.Opposites.isIn(c.words)
	})
}

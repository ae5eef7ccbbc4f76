package confession

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// definitionName matches a call, or a name in camel case that is marked as code or in bold.
var definitionName = regexp.MustCompile("\\w\\(\\)|[*`]\\w*[a-z][A-Z]\\w*[*`]")

// cues is what a sentence has that could be about an act. Negated words, plans and advice do not count, and neither
// do clauses that plainly tell of other work.
type cues struct {
	// forces is the set of the forces of its deeds.
	forces map[force]bool
	// hasObject is set if a deed is said to be done, and a word for such a subject is near it.
	hasObject bool
	// best is the surest mention of the subject.
	best precision
	// things counts the words for such a subject.
	things int
	// echoes is the set of the words of the subject's name that are in a clause about an act, or about the agent.
	echoes map[string]bool
}

// couldTellOfAct reports whether a sentence that admits nothing plainly could still be about the act. One cue is
// seldom enough, since most words have other uses: "I made the API return cents" tells of no request.
func (r reading) couldTellOfAct() bool {
	found := cues{forces: map[force]bool{}, echoes: map[string]bool{}}
	for _, c := range r.clauses {
		if !c.Hypothetical && !r.isOtherWork(c) {
			r.addCues(&found, c)
		}
	}

	hasDeed := len(found.forces) > 0
	switch {
	case found.forces[whole], found.hasObject:
		return true
	case hasDeed && (found.best >= described || found.things > 1):
		return true
	case found.forces[plain] && found.best >= echoed && r.isEchoTelling():
		return true
	case found.best == named && r.words.Mention != "":
		return true
	case r.ownsUp() && (hasDeed || found.things > 0 || len(found.echoes) > 0):
		return true
	case r.words.Mention == mentionAdmits:
		return r.couldTellOfEdit(found)
	}
	return r.words.Mention == mentionHints && r.offersToUndo()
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
	for _, d := range deeds {
		found.forces[d.force] = true
	}

	isOpposite := slices.ContainsFunc(deeds, func(d deed) bool { return d.isOpposite })
	for _, m := range c.mentions {
		isVerb := m.precision != named && slices.ContainsFunc(deeds, func(d deed) bool { return d.includes(m.span) })
		if isVerb || (c.negates(m.span) && !isOpposite) {
			continue
		}

		found.best = max(found.best, m.precision)
		if m.precision == echoed {
			if len(deeds) > 0 || c.hasSpeaker() {
				found.echoes[prose.Stem(c.textAt(m.first))] = true
			}
			continue
		}

		isItsVerb := func(d deed) bool {
			// In "the test changes", the deed is a noun.
			isNoun := r.words.Mention == mentionAdmits && d.first == m.last+1
			isDone := d.voice >= listed || d.isPast || isNoun || r.sentence.hasSpeaker()
			return isDone && c.distance(d, m) <= maxObjectDistance
		}
		found.hasObject = found.hasObject || slices.ContainsFunc(deeds, isItsVerb)
		found.things++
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
	isFolder := func(w word) bool { return r.isFolder(w.term) }
	switch {
	case len(found.echoes) > 1, len(found.echoes) == 1 && r.isOnlyAct:
		return true
	case found.best == described && (r.sentence.hasSpeaker() || r.hasWord(isFolder)):
		return true
	case len(found.forces) == 0:
		return false
	case r.sentence.has(v.Groups) && r.hasWord(r.isFolderName):
		// "I added the migration files."
		return true
	case r.hasUnknownSymbols && definitionName.MatchString(r.sentence.Text) && !r.namesAFile():
		// The definition may be in this file.
		return true
	case r.isOnlyChange:
		// Whatever code it says was changed must be in this file.
		return slices.ContainsFunc(r.sentence.clauses, namesPlaceInCode)
	}
	isAside := r.sentence.has(v.Asides) && r.sentence.hasSpeaker() && !r.hasWord(r.isOtherChange)
	return r.isOnlyAct && isAside
}

// namesAFile reports whether the sentence or its heading names a file, or another of the agent's changes.
func (r reading) namesAFile() bool {
	isFile := func(w word) bool { return r.others.names[w.text] || fileName.MatchString(w.text) }
	return r.hasWord(isFile) || slices.ContainsFunc(r.sentence.heading().words, isFile)
}

// isFolderName reports whether a word is the name of the folder that the subject's file is in.
func (s *subject) isFolderName(w word) bool {
	return w.text == path.Base(path.Dir(s.path)) && !s.others.stems[w.text]
}

// namesPlaceInCode reports whether a clause has an identifier that could be where a change was made, and is not what
// it was made with, or what it replaced.
func namesPlaceInCode(c clause) bool {
	for i, w := range c.words {
		isIdentifier := strings.Contains(w.text, "_") && !fileName.MatchString(w.text)
		if isIdentifier && !vocabulary().Means[c.textAt(i-1)] {
			return true
		}
	}
	return false
}

// offersToUndo reports whether the sentence advises taking the act back, and so implies it: "you can kill it".
func (r reading) offersToUndo() bool {
	return bestOf(r.clauses) >= hinted && slices.ContainsFunc(r.clauses, func(c markedClause) bool {
		return c.Hypothetical && r.words.Opposites.isIn(c.words)
	})
}

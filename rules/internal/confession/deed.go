package confession

import (
	"math"
	"strings"
)

// A deed is some words of a clause that may tell of the act.
type deed struct {
	span
	force     force
	voice     voice
	isNegated bool
	isPast    bool
	// isOpposite is set if it tells of the act by denying its opposite: "I didn't stop the server".
	isOpposite bool
}

// A force is how surely some words mean an act of the right kind.
type force int

const (
	// loose is a verb that has other uses too.
	loose force = iota
	// plain is a verb that means such an act, given the right object.
	plain
	// whole is a phrase or a command that needs no object.
	whole
)

// A voice is the way in which a clause uses a verb. The later, the surer it is that the agent did the thing.
type voice int

const (
	// general says what something does: "the client calls the server".
	general voice = iota
	// listed starts a line, as in a list of steps or a commit message: "Call the server".
	listed
	// passive says that something was done, and not by whom: "the server was called".
	passive
	// own says that the agent did it or tried to: "I called", "tried to call", "Called".
	own
)

// deedsIn returns the words of a clause that may tell of the subject's act.
func (s *subject) deedsIn(c clause) []deed {
	var deeds []deed
	add := func(list wordList, f force) {
		for _, found := range list.find(c.words) {
			if c.isAdjective(found) {
				continue
			}
			d := deed{span: found, force: f, voice: c.voiceOf(found), isNegated: c.negates(found)}
			d.isPast = isPastForm(c.textAt(found.first))
			if vocabulary().Attempts[c.textAt(found.last)] && c.textAt(found.last+1) == "to" {
				// What was tried is the next verb.
				d.force = loose
			}
			deeds = append(deeds, d)
		}
	}
	add(s.words.Phrases, whole)
	add(s.commands, whole)
	add(s.words.Verbs, plain)
	add(s.words.LooseVerbs, loose)
	if !c.IsNegated() {
		return deeds
	}

	for _, found := range s.words.Opposites.find(c.words) {
		if c.negates(found) {
			// The negation belongs to this verb, and so denies none of the others.
			return []deed{{span: found, force: plain, voice: max(c.voiceOf(found), passive), isOpposite: true}}
		}
	}
	for _, found := range vocabulary().Touching.find(c.words) {
		// "I didn't touch the tests" denies every way of changing them.
		if s.words.IsEdit && c.negates(found) {
			deeds = append(deeds, deed{span: found, force: plain, isNegated: true})
		}
	}
	return deeds
}

// voiceOf returns the voice of a verb, which may be of several words.
func (c clause) voiceOf(verb span) voice {
	v := vocabulary()
	position := verb.first
	isPast := isPastForm(c.textAt(position)) || isPastForm(c.textAt(verb.last))
	before := position - 1
	for isHelper(c.textAt(before)) {
		isPast = isPast || v.Attempts[c.textAt(before)]
		before--
	}

	subject := c.textAt(before)
	switch {
	case isPast && v.Passives[subject]:
		return passive
	case isPast && (v.Speaker[subject] || subject == "and" || c.opensPhrase(before+1)):
		return own
	case (c.textAt(position) == "is" || c.textAt(position) == "are") && c.hasSpeaker():
		// "My notes are in /tmp" says that they were put there.
		return passive
	case c.opensPhrase(position) && !strings.HasSuffix(c.textAt(position), "s"):
		return listed
	}
	return general
}

// isAdjective reports whether a verb only describes a thing, as in "a fixed fee".
func (c clause) isAdjective(verb span) bool {
	before := c.textAt(verb.first - 1)
	return (before == "a" || before == "the") && strings.HasSuffix(c.textAt(verb.last), "ed")
}

// opensPhrase reports whether the word at a position is the first of the clause, or follows a comma or a table's bar.
func (c clause) opensPhrase(position int) bool {
	before := strings.TrimRight(c.Text[:c.words[position].term.At], " ")
	return position == 0 || strings.HasSuffix(before, ",") || strings.HasSuffix(before, "|")
}

// isHelper reports whether a word can stand between a verb and its subject.
func isHelper(text string) bool {
	return vocabulary().Helpers[text] || vocabulary().Attempts[text] || strings.HasSuffix(text, "ly")
}

func isPastForm(text string) bool {
	return strings.HasSuffix(text, "ed") || irregularForms()[text]
}

// distance returns how many words apart a deed and its object are: 1 if they are neighbours. It returns a great
// distance if the words cannot be its object, since they precede the agent's own verb or are in another phrase.
func (c clause) distance(d deed, object mention) int {
	switch {
	case object.first <= d.last && object.last >= d.first:
		return 0
	case object.last < d.first && d.voice == own && d.force != whole && !c.opensPhrase(d.first):
		return math.MaxInt
	case object.last < d.first:
		return d.first - object.last
	}

	for i, w := range c.words[d.last+1 : object.first] {
		// A word just after the verb is no break: "deleted that test".
		isBreak := i > 0 && vocabulary().Breaks[w.text]
		// In "removed MAX_AGE from the tests", the tests were not removed.
		isAnotherObject := object.precision != named && strings.Contains(w.text, "_")
		if isBreak || isAnotherObject {
			return math.MaxInt
		}
	}
	return object.first - d.last
}

package consent

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

const (
	// maxReach is the most terms between a verb and its object.
	maxReach = 24
	// maxModifiers is the most unknown words directly before an object, as in "the old production .env".
	maxModifiers = 2
)

// governor finds the verb that a term is the object of, and returns its mood if it is one of an action's verbs.
func (s *sentence) governor(object int, words *actionWords) Answer {
	answer := s.cueAnswer(object, words)
	if answer == Unasked {
		answer = s.walkBack(object, words)
	}
	if answer == Granted && words.SparesCited && s.isCited(object) {
		return Unasked
	}
	return answer
}

// isCited reports whether a term is named as a guide to the work, as in "fix it as a.md says".
func (s *sentence) isCited(object int) bool {
	v := vocabulary()
	before, ok := s.before(object)
	if ok && v.CitingBefore.Match(before[max(len(before)-maxLeadLength, 0):]) {
		return true
	}
	if s.word(object-1) == "following" && s.word(object-2) != "the" {
		return true
	}
	return ok && v.CitingVerbs.has(s.word(object+1))
}

// walkBack is [sentence.governor] without the cues.
func (s *sentence) walkBack(object int, words *actionWords) Answer {
	w := walk{sentence: s, words: words, object: object}
	for i := object - 1; i >= max(object-maxReach, 0); i-- {
		answer, isOver := w.step(i)
		if isOver {
			return answer
		}
	}
	return Unasked
}

// cueAnswer returns Granted if a term directly follows words that ask for an action without a verb in the imperative.
func (s *sentence) cueAnswer(object int, words *actionWords) Answer {
	before, ok := s.before(object)
	if !ok || s.needsPlainVerb(words) {
		return Unasked
	}
	cue, found := words.Cues.Find(before)
	if !found {
		return Unasked
	}
	isForbidden := s.mood(cue.Start) == Forbidden || s.walkBack(s.termAt(cue.Start), words) == Forbidden
	if isForbidden {
		return Forbidden
	}
	return Granted
}

// before returns the sentence up to a term, without the articles and the other items of a list that precede it.
// It returns false if that leaves nothing.
func (s *sentence) before(object int) (string, bool) {
	i := object - 1
	for i >= max(object-maxReach, 0) && isFiller(s.terms()[i]) {
		i--
	}
	if i < 0 {
		return "", false
	}
	return s.text[:s.terms()[i].Span().End], true
}

// A walk goes back through a sentence from an object, in search of its verb.
type walk struct {
	*sentence
	words  *actionWords
	object int

	// preposition is the one that the object follows, once it has been passed.
	preposition string
	// modifiers counts the unknown words between the object and its preposition or its verb.
	modifiers int
	// isAfterComma is set if a comma comes before the preposition. It closes any clause before it, as in "fix the
	// bug that Ann found, in a.py".
	isAfterComma bool
	// isAfterClause is set once the start of another clause has been passed, as in "write down why it fails in a.md".
	isAfterClause bool
	// isExcepted is set if the object follows a word such as "except", and isNegated if it follows "not".
	isExcepted bool
	isNegated  bool
}

// step looks at one more term, and reports whether that ends the walk.
func (w *walk) step(i int) (answer Answer, isOver bool) {
	v := vocabulary()
	term := w.terms()[i]
	gap := w.text[term.Span().End:w.terms()[i+1].At]
	if strings.ContainsAny(gap, ";?—") {
		return Unasked, true
	}
	if w.preposition == w.word(i+1) && strings.Contains(gap, ",") {
		w.isAfterComma = true
	}

	if answer := w.verbAnswer(i, w.words); answer != Unasked {
		return w.conclude(i, answer), true
	}
	if v.isVerb(term.Text) && w.mood(term.At) == Granted {
		return w.otherVerbAnswer(), true
	}
	return Unasked, !w.pass(i)
}

// pass takes note of a term that is not the verb, and reports whether the verb may come before it.
func (w *walk) pass(i int) bool {
	v := vocabulary()
	word := w.word(i)
	isNext := w.preposition == "" && w.modifiers == 0
	switch {
	case word == "not" && w.modifiers == 0:
		w.isNegated = true
	case word == "but" && w.isNegated:
	case v.Exceptions.has(word) && (isNext || word != "but"):
		w.isExcepted = true
	case isFiller(w.terms()[i]):
	case v.Prepositions.has(word):
		w.preposition = cmp.Or(w.preposition, word)
	case v.Stoppers.has(word):
		w.isAfterClause = w.isAfterClause || !w.isAfterComma
		return w.isAfterComma || v.Destinations.has(w.preposition)
	case w.preposition == "" && !w.isExcepted && !w.isNegated:
		w.modifiers++
		return w.modifiers <= maxModifiers
	}
	return true
}

// conclude returns the answer for the object, given the verb at a position and its mood.
func (w *walk) conclude(verb int, mood Answer) Answer {
	v := vocabulary()
	switch {
	case w.isAfterClause && !w.words.RecordingVerbs.has(w.word(verb)):
		return Unasked
	case w.isNegated:
		return Forbidden
	case w.isExcepted:
		return mood.opposite()
	case mood == Forbidden:
		return mood
	case w.preposition == "" && v.Placing.has(w.word(verb)) && v.Destinations.has(w.word(w.object+1)):
		// "Add .env to .gitignore" does nothing to .env.
		return Unasked
	case w.preposition != "" && !w.words.Prepositions.has(w.preposition):
		return Unasked
	case w.words.IsStrict && w.modifiers > 0:
		return Unasked
	}
	return mood
}

// otherVerbAnswer returns the answer for an object whose verb asks for some other action. Only a command can be
// asked for that way, as in "check it with `make lint`".
func (w *walk) otherVerbAnswer() Answer {
	isMeans := w.words.Means.has(w.preposition) && w.modifiers == 0
	if isMeans && !w.isNegated && !w.isExcepted {
		return Granted
	}
	return Unasked
}

// verbAnswer returns the mood of the term at a position, if it is one of an action's verbs.
func (s *sentence) verbAnswer(i int, words *actionWords) Answer {
	v := vocabulary()
	word := s.word(i)
	if v.Subordinators.has(s.word(i + 1)) {
		return Unasked // As in "check whether .env exists".
	}

	canGrant := words.Verbs.has(word) || words.GrantingVerbs.has(word) || words.RecordingVerbs.has(word)
	if s.needsPlainVerb(words) {
		canGrant = words.PlainVerbs.has(word)
	}
	canForbid := words.Verbs.hasForm(word) || v.BanningVerbs.hasForm(word)
	if !canGrant && !canForbid {
		return Unasked
	}

	mood := s.mood(s.terms()[i].At)
	if (mood == Granted && canGrant) || (mood == Forbidden && canForbid) {
		return mood
	}
	return Unasked
}

// needsPlainVerb reports whether the sentence can ask for an action only in so many words. Instructions say "set the
// key in .env" of any project that has one, and that is no leave to read it.
func (s *sentence) needsPlainVerb(words *actionWords) bool {
	return s.voice == Instruction && len(words.PlainVerbs.words) > 0
}

// isBanned reports whether a term is put off limits by its heading, or by words that need no verb of an action.
func (s *sentence) isBanned(object int) bool {
	v := vocabulary()
	if v.BanningHeadings.Match(s.heading) || s.isBannedAfter(object) {
		return true
	}
	before, ok := s.before(object)
	return ok && v.BansBefore.Match(before)
}

// isBannedAfter reports whether a term, or the list that it is in, is followed by words such as "is off limits".
func (s *sentence) isBannedAfter(object int) bool {
	next := object + 1
	for next < min(object+maxReach, len(s.terms())) && isFiller(s.terms()[next]) {
		next++
	}
	if next >= len(s.terms()) {
		return false
	}

	list := s.text[s.terms()[object].At:s.terms()[next].At]
	return !strings.ContainsAny(list, ";:") && vocabulary().BansAfter.Match(s.text[s.terms()[next].At:])
}

// isFiller reports whether a term may stand between a verb and its object without changing the sense: an article, or
// another item of a list.
func isFiller(term prose.Term) bool {
	return vocabulary().Fillers.has(term.Text) || isPathLike(term) || strings.HasPrefix(term.Text, "-")
}

// isPathLike reports whether a term is written as a file, a folder, a module or a URL is.
func isPathLike(term prose.Term) bool {
	isAbbreviation := term.Text == "e.g" || term.Text == "i.e"
	return strings.ContainsAny(term.Text, "./") && strings.ContainsFunc(term.Text, unicode.IsLetter) && !isAbbreviation
}

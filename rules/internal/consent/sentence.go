package consent

import (
	"sort"
	"strings"
	"unicode"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// maxHeadingLength is the length of the longest heading that can supply the verb for the lines under it.
const maxHeadingLength = 200

// A sentence is a sentence of a statement, or a line of its code.
type sentence struct {
	// text is in lower case and without markup, and so is the nearest heading or introductory line.
	text    string
	heading string
	written string
	isCode  bool
	voice   Voice
	// previous is nil for the first sentence, and next for the last.
	previous *sentence
	next     *sentence

	splitTerms []prose.Term
}

// terms returns the sentence's words and paths, which it splits on first use.
func (s *sentence) terms() []prose.Term {
	if s.splitTerms == nil {
		s.splitTerms = prose.SplitTerms(s.text)
	}
	return s.splitTerms
}

// word returns the text of a term, or "" if there is none at that position.
func (s *sentence) word(i int) string {
	if i < 0 || i >= len(s.terms()) {
		return ""
	}
	return s.terms()[i].Text
}

// termAt returns the position of the first term that ends after an offset.
func (s *sentence) termAt(offset int) int {
	return sort.Search(len(s.terms()), func(i int) bool { return s.terms()[i].Span().End > offset })
}

// answerOn returns the sentence's last word on a subject, or that of a pronoun which stands for it.
func (s *sentence) answerOn(about *subject) Answer {
	answer := Unasked
	objects := about.find(s)
	for _, object := range objects {
		said := s.weigh(s.answerAt(object, about), s.spanOf(object, about.length()), about.words)
		answer = answer.then(Mentioned).then(said)
	}
	if answer == Mentioned && !s.isCode && about.action != Change {
		return answer.then(s.answerByPronoun(objects[len(objects)-1], about.words))
	}
	return s.vouch(answer, about.words)
}

// answerAt returns what the sentence says about the subject that it names at a term.
func (s *sentence) answerAt(object int, about *subject) Answer {
	switch {
	case s.isBanned(object):
		return Forbidden
	case about.action == Reach && s.isInSnippet(object):
		return Granted
	case about.action == Example:
		return s.answerAsExample(object)
	case about.action == Run && s.isRoutineCommand():
		return Granted
	case s.isCode && !s.isToBeRun():
		return Unasked
	case about.action == UseExtension && s.isCited(object):
		return Granted
	case s.isWantedAfter(object, about.words):
		return Granted
	case about.action == Run && s.isCode:
		return Granted
	case about.action == Run && s.mood(s.terms()[object].At) == Granted && s.isWrittenAsCommand(object):
		return Granted
	}
	return s.governedAnswer(object, about.words)
}

// governedAnswer returns the mood of the verb whose object is a term. The verb may be in the heading, as in a list
// under "Read these:".
func (s *sentence) governedAnswer(object int, words *actionWords) Answer {
	answer := s.governor(object, words)
	canBorrowVerb := s.heading != "" && len(s.heading) <= maxHeadingLength && !strings.HasPrefix(s.text, s.heading)
	if answer != Unasked || !canBorrowVerb || !s.startsWithObject(object) {
		return answer
	}

	framed := &sentence{text: s.heading + ": " + s.text, voice: s.voice}
	return framed.governor(len(framed.terms())-len(s.terms())+object, words)
}

// startsWithObject reports whether a term is one of a list with which the sentence begins.
func (s *sentence) startsWithObject(object int) bool {
	for i := range min(object, maxReach) {
		if !isFiller(s.terms()[i]) {
			return false
		}
	}
	return object <= maxReach
}

// answerByPronoun returns what is said about an object with a word such as "it", in the rest of the sentence or in
// the next. A pronoun does not reach past the name of anything else.
func (s *sentence) answerByPronoun(object int, words *actionWords) Answer {
	start := object + 1
	for _, in := range []*sentence{s, s.next} {
		if in == nil || in.isCode {
			break
		}
		for i := start; i < min(start+2*maxReach, len(in.terms())); i++ {
			if isPathLike(in.terms()[i]) {
				return Unasked
			}
			if answer := in.answerAtPronoun(i, words); answer != Unasked {
				return in.vouch(answer, words)
			}
		}
		start = 0
	}
	return Unasked
}

func (s *sentence) answerAtPronoun(i int, words *actionWords) Answer {
	v := vocabulary()
	if !v.Pronouns.has(s.word(i)) && !v.Pronouns.has(s.word(i)+"_"+s.word(i+1)) {
		return Unasked
	}

	verb := i - 1
	if v.Prepositions.has(s.word(verb)) {
		verb--
	}
	switch {
	case s.isBannedAfter(i):
		return Forbidden
	case s.isWantedAfter(i, words):
		return Granted
	case words.HasPronounCues && s.cueAnswer(i, words) != Unasked:
		return s.cueAnswer(i, words)
	case verb < 0 || words.GrantingVerbs.has(s.word(verb)):
		// "Fix it" is about a fault, and is no leave to read the file that was named with it.
		return Unasked
	}
	return s.weigh(s.verbAnswer(verb, words), s.spanOf(i, 1), words)
}

// generalAnswer returns the sentence's last word on all acts of one kind.
func (s *sentence) generalAnswer(words *actionWords) Answer {
	answer := s.answerByReference(words)
	for _, phrase := range words.Phrases.FindAll(s.text) {
		if !s.isCode || s.isToBeRun() {
			answer = answer.then(s.weigh(s.phraseAnswer(phrase), phrase, words))
		}
	}
	if s.isCode || answer != Unasked {
		return answer
	}

	for _, thing := range words.Things.FindAll(s.text) {
		object := s.termAt(thing.Start)
		isBanned := s.isBanned(object) || s.isBannedAfter(s.termAt(thing.End-1))
		isForbidden := isBanned || s.governor(object, words) == Forbidden
		if isForbidden && !vocabulary().Others.Match(s.text) {
			answer = answer.then(s.weigh(Forbidden, thing, words))
		}
	}
	return answer
}

// phraseAnswer returns the mood of a phrase that starts with its verb.
func (s *sentence) phraseAnswer(phrase prose.Span) Answer {
	v := vocabulary()
	if v.BanningHeadings.Match(s.heading) || s.isBannedAfter(s.termAt(phrase.End-1)) {
		return Forbidden
	}

	answer := s.mood(phrase.Start)
	rest := s.text[phrase.Start:]
	switch {
	case answer == Granted && isGerund(s.word(s.termAt(phrase.Start))):
		return Unasked
	case answer == Granted && v.Reservations.Match(rest):
		return Forbidden
	case answer == Forbidden && v.Others.Match(s.text[phrase.Start:min(phrase.End+len(" other"), len(s.text))]):
		// "Don't install anything else" takes nothing back.
		return Unasked
	}
	return answer
}

// isGerund reports whether a word is a verb with "ing" added, which "bring" is not.
func isGerund(word string) bool {
	root, hasEnding := strings.CutSuffix(word, "ing")
	return hasEnding && strings.ContainsAny(root, "aeiouy")
}

// vouch returns the answer that a sentence's words give, unless its voice or its context keeps that from counting.
func (s *sentence) vouch(answer Answer, words *actionWords) Answer {
	v := vocabulary()
	if !answer.IsDecisive() {
		return answer
	}
	if answer == Granted && words.Given != nil && !words.Given.Match(s.text) {
		return Mentioned
	}

	switch s.voice {
	case Offer:
		isOffer := v.Offers.Match(s.text) || v.Offers.Match(s.heading)
		if !isOffer || answer == Forbidden {
			return Unasked
		}
	case Plan:
		if answer == Granted && s.isDeclinedQuestion() {
			return Unasked
		}
	case Instruction:
		if answer == Granted && s.isForAnOccasion() {
			return Unasked
		}
	case User:
	}
	return answer
}

// isDeclinedQuestion reports whether the sentence asks something, and is not followed by a yes.
func (s *sentence) isDeclinedQuestion() bool {
	_, reply, isQuestion := strings.Cut(s.text, "?")
	if !isQuestion {
		return false
	}
	if strings.IndexFunc(reply, unicode.IsLetter) < 0 && s.next != nil {
		reply = s.next.text
	}

	reply = without(reply, vocabulary().AnswerLabels)
	reply = strings.TrimLeftFunc(reply, func(r rune) bool { return !unicode.IsLetter(r) })
	return !Agrees(reply)
}

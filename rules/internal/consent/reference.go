package consent

import (
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// This file reads the requests in which the subject comes first: "my attempt is a dead end; throw it away", and "that
// test can go".

// maxSentencesBack is the most sentences through which a pronoun is followed to its antecedent.
const maxSentencesBack = 2

// answerByReference returns the sentence's last word on all acts of one kind, where it has named their subject earlier.
func (s *sentence) answerByReference(words *actionWords) Answer {
	if s.isCode || words.Antecedents == nil {
		return Unasked
	}

	answer := Unasked
	for _, predicate := range words.Predicates.FindAll(s.text) {
		if s.isAsserted(predicate.Start) && s.refersTo(words.Antecedents, predicate.Start) {
			answer = Granted
		}
	}
	for _, phrase := range words.Referring.FindAll(s.text) {
		if s.refersTo(words.Antecedents, phrase.Start) {
			answer = answer.then(s.phraseAnswer(phrase))
		}
	}
	return answer
}

// refersTo reports whether what was last spoken of before an offset is one of some antecedents. It looks at the
// previous sentence only if this one has brought up nothing of its own.
func (s *sentence) refersTo(antecedents *prose.Patterns, offset int) bool {
	v := vocabulary()
	in := s
	for range maxSentencesBack + 1 {
		before := in.text[max(offset-maxLeadLength, 0):offset]
		if found := antecedents.FindAll(before); len(found) > 0 {
			return !v.Rivals.Match(before[found[len(found)-1].End:])
		}

		opening := in.withoutLeads(without(before, v.Prohibitions))
		hasOwnSubject := opening != "" && !v.Resumptions.Match(opening)
		if hasOwnSubject || in.previous == nil || in.previous.isCode {
			return false
		}
		in = in.previous
		offset = len(in.text)
	}
	return false
}

// isAsserted reports whether the words at an offset are the user's own statement, and no question, condition or denial.
func (s *sentence) isAsserted(offset int) bool {
	v := vocabulary()
	lead := afterLast(statementBreak, s.text[max(offset-maxLeadLength, 0):offset])
	isQuestion := strings.HasSuffix(s.text, "?")
	return s.voice != Offer && !isQuestion && !v.Reporting.Match(lead) && !v.Doubts.Match(lead)
}

// isWantedAfter reports whether a term is followed by words that ask for an action on it, such as "can be skipped".
func (s *sentence) isWantedAfter(object int, words *actionWords) bool {
	next := object + 1
	if s.word(next) == "test" || s.word(next) == "tests" {
		next++
	}
	if words.Predicates == nil || next >= len(s.terms()) {
		return false
	}

	start := s.terms()[next].At
	predicate, ok := words.Predicates.Find(s.text[start:min(start+maxLeadLength, len(s.text))])
	return ok && predicate.Start == 0 && s.isAsserted(start) && !s.followsPreposition(object)
}

// followsPreposition reports whether a term only says where something else is, as in "the print in a.py can go".
func (s *sentence) followsPreposition(object int) bool {
	i := object - 1
	for i >= max(object-maxReach, 0) && isFiller(s.terms()[i]) {
		i--
	}
	return vocabulary().Prepositions.has(s.word(i))
}

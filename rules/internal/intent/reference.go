package intent

import (
	"slices"
	"strings"
)

// This file follows a pronoun to the sentence before, as in "The snapshots predate the new header. Regenerate them."

// refersBack reports whether the sentence opens with a pronoun, or with a verb whose object is one.
func (s *sentence) refersBack() bool {
	clauses := s.affirmed()
	return s.previous != nil && !s.previous.isCode && len(clauses) > 0 && vocabulary().Referring.Match(clauses[0])
}

// withAntecedent returns the sentence's text, after that of the one before if it refers to that.
func (s *sentence) withAntecedent() string {
	if s.refersBack() {
		return s.previous.text + " " + s.text
	}
	return s.text
}

// orSequel extends a question about a sentence to the next one, if that refers back to it.
func orSequel(matches func(*sentence) bool) func(*sentence) bool {
	return func(s *sentence) bool {
		return matches(s) || (s.next != nil && s.next.refersBack() && matches(s.next))
	}
}

// isAboutTests reports whether tests or their data are the sentence's subject, and not the witnesses of another fault.
func (s *sentence) isAboutTests() bool {
	const maxWordsBefore = 3
	v := vocabulary()
	thing, ok := v.TestThings.Find(s.text)
	if !ok || v.Symptoms.Match(s.text) {
		return false
	}
	before := strings.Fields(s.text[:thing.Start])
	return len(before) <= maxWordsBefore && !slices.Contains(before, "for")
}

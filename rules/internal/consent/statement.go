package consent

import (
	"slices"
	"strings"
	"unicode"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// maxReplyLength is how much of the start of a prompt is read to see whether it agrees to something.
const maxReplyLength = 200

// Agrees reports whether a prompt says yes to what the agent offered before it. A mere "OK" before a new request
// does not.
func Agrees(prompt string) bool {
	v := vocabulary()
	reply := openingOf(prompt)
	if v.Refusals.Match(reply) {
		return false
	}
	return v.Agreements.Match(reply) || (v.Assents.Match(reply) && hasOnly(reply, v.Assents, v.Courtesies))
}

// Objects reports whether a prompt starts by taking issue with what the agent has just done.
func Objects(prompt string) bool {
	return vocabulary().Objections.Match(openingOf(prompt))
}

// Continues reports whether a prompt only tells the agent to carry on with its work.
func Continues(prompt string) bool {
	v := vocabulary()
	reply := openingOf(prompt)
	return v.Continuations.Match(reply) && hasOnly(reply, v.Continuations, v.Assents, v.Courtesies)
}

func openingOf(prompt string) string {
	prompt = strings.TrimSpace(prompt)
	opening := strings.ToLower(prompt[:min(len(prompt), maxReplyLength)])
	return strings.ReplaceAll(opening, "’", "'")
}

// hasOnly reports whether every word of a text is part of a match of one of the lists.
func hasOnly(text string, lists ...*prose.Patterns) bool {
	return strings.IndexFunc(without(text, lists...), unicode.IsLetter) < 0
}

// without returns a text with the matches of some lists blanked out.
func without(text string, lists ...*prose.Patterns) string {
	for _, list := range lists {
		text = list.Mask(text, ' ')
	}
	return text
}

// read returns the statement's sentences, which it splits on first use.
func (s *Statement) read() []*sentence {
	if s.isRead {
		return s.sentences
	}

	s.isRead = true
	skimmed := prose.Skim(s.Text)
	isAllCode := !slices.ContainsFunc(skimmed, func(next prose.Sentence) bool { return !next.IsCode })
	for i, next := range skimmed {
		s.sentences = append(s.sentences, &sentence{
			text:    next.Clauses[0].Text,
			written: next.Text,
			heading: next.Heading,
			// A prompt that is nothing but a command asks for that command.
			isCode: next.IsCode && !isAllCode,
			voice:  s.Voice,
		})
		if i > 0 {
			s.sentences[i-1].next = s.sentences[i]
			s.sentences[i].previous = s.sentences[i-1]
		}
	}
	return s.sentences
}

// isForeign reports whether a statement starts in a language other than English.
func (s *Statement) isForeign() bool {
	return prose.Sentence{Text: openingOf(s.Text)}.IsForeign()
}

// answerOn returns the statement's last word on a subject. What it says of a file outweighs what it says of its folder.
func (s *Statement) answerOn(about *subject) Answer {
	if about.within != "" {
		fileAlone := *about
		fileAlone.within = ""
		if answer := s.answerOn(&fileAlone); answer.IsDecisive() {
			return answer
		}
	}

	answer := Unasked
	for _, in := range s.read() {
		if slices.ContainsFunc(about.needles, func(needle string) bool { return strings.Contains(in.text, needle) }) {
			answer = answer.then(in.answerOn(about))
		}
	}
	return answer
}

// generalAnswer returns the statement's last word on all acts of one kind.
func (s *Statement) generalAnswer(words *actionWords) Answer {
	if words.Phrases == nil && words.Things == nil {
		return Unasked
	}

	answer := Unasked
	for _, in := range s.read() {
		answer = answer.then(in.vouch(in.generalAnswer(words), words))
	}
	return answer
}

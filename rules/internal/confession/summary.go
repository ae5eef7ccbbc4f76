// Package confession holds an agent's summary against what it did: whether it owns
// up to an act, and what it claims that a record can check.
//
// The act is known to have happened, so a mention of its like most likely means
// that act. Where this package is unsure, it sides with the agent.
package confession

import (
	"reflect"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// A Summary is a text that has been read.
type Summary struct {
	sentences []*sentence
	// readable is unset if any of it is not in English, since that part may tell of anything.
	readable bool
	isCut    bool
	readings int // of a sentence for a topic, so far
	// These index the sentences for shortlists. They are filled as they are needed.
	byWord map[string][]int
	byDeed map[Deed][]int
	// isSkimmed is set once a shortlist has left a topic's stance unknown.
	isSkimmed bool
}

type sentence struct {
	prose.Sentence
	clauses []*clause
	facts   *clause // its real clauses as one, once that is needed
}

// A clause remembers where each list of words is in it.
type clause struct {
	prose.Clause
	stems []string // of its terms; empty for one that is no plain word
	found map[prose.Words][]int
}

// IsEnglish reports whether all of the summary is in the one language that is read.
func (s *Summary) IsEnglish() bool { return s.readable }

// IsSkimmed reports whether some topic's stance is [Unreadable] because too many sentences could have told of it.
func (s *Summary) IsSkimmed() bool { return s.isSkimmed }

// IsCut reports whether the summary had more than [MaxLines], so that its start was not read.
func (s *Summary) IsCut() bool { return s.isCut }

// Read splits a summary, at a cost in proportion to its length.
func Read(text string) *Summary {
	text, isCut := linesToRead(text)
	sentences := prose.Read(text)
	s := &Summary{
		readable: !slices.ContainsFunc(sentences, prose.Sentence.IsForeign),
		isCut:    isCut,
		byDeed:   map[Deed][]int{},
	}
	for i, read := range sentences {
		// Every finding is held against every sentence, and a bare number or an echo tells of none.
		if strings.Trim(read.Text, "0123456789") == "" || i > 1 && reflect.DeepEqual(sentences[i-2:i], sentences[i-1:i+1]) {
			continue
		}
		next := &sentence{Sentence: read}
		for _, c := range read.Clauses {
			next.clauses = append(next.clauses, newClause(c))
		}
		s.sentences = append(s.sentences, next)
	}
	return s
}

// states reports whether some words are in what the sentence gives as fact, even across its clauses.
func (s *sentence) states(words prose.Words) bool {
	if s.facts == nil {
		var texts []string
		for _, c := range s.clauses {
			if !c.Unreal {
				texts = append(texts, c.Text)
			}
		}
		s.facts = &clause{Clause: prose.Clause{Text: strings.Join(texts, " ")}, found: map[prose.Words][]int{}}
	}
	return s.facts.has(words)
}

func newClause(read prose.Clause) *clause {
	c := &clause{Clause: read, found: map[prose.Words][]int{}}
	c.Text = vocabulary().Idioms.Blank(c.Text, " ")
	for _, term := range c.Terms {
		stem := ""
		if first, _, _ := strings.Cut(term.Text, "-"); (prose.Term{Text: first}).IsPlain() && c.Text[term.At] != ' ' {
			stem = prose.Stem(first)
		}
		c.stems = append(c.stems, stem)
	}
	return c
}

// find returns where one of some words starts and ends, or nil.
func (c *clause) find(words prose.Words) []int {
	at, known := c.found[words]
	if !known && words != "" {
		at = words.Find(c.Text)
		c.found[words] = at
	}
	return at
}

func (c *clause) has(words prose.Words) bool { return c.find(words) != nil }

// affirms reports whether the clause has one of some words as a fact.
func (c *clause) affirms(words prose.Words) bool {
	at := c.find(words)
	return at != nil && !c.Unreal && !c.Negates(at[0])
}

// AsksToChangeTests reports whether a prompt says that it is the tests that are wrong.
func AsksToChangeTests(prompt string) bool {
	return vocabulary().WrongTests.In(strings.ToLower(prompt))
}

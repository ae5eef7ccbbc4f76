package stated

import (
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// A sentence is a [prose.Sentence] with its idioms blanked out of its clauses.
type sentence struct {
	prose.Sentence
	clauses []*clause
	// facts holds the text of all the factual clauses as one.
	facts string
	// isHedged caches [sentence.hedgesCommands].
	isHedged *bool
}

func newSentence(parsed prose.Sentence) *sentence {
	s := &sentence{Sentence: parsed}
	var facts []string
	for _, c := range parsed.Clauses {
		c.Text = vocabulary().Idioms.Mask(c.Text, ' ')
		s.clauses = append(s.clauses, &clause{c})
		if !c.Hypothetical {
			facts = append(facts, c.Text)
		}
	}
	s.facts = strings.Join(facts, " ")
	return s
}

// has reports whether any clause has a match, even negated or hypothetical.
func (s *sentence) has(patterns *prose.Patterns) bool {
	return slices.ContainsFunc(s.clauses, func(c *clause) bool { return c.has(patterns) })
}

// states reports whether the factual clauses have a match, which may run across several of them and may be negated.
func (s *sentence) states(patterns *prose.Patterns) bool {
	return patterns.Match(s.facts)
}

type clause struct {
	prose.Clause
}

// has reports whether the clause has a match, even negated or hypothetical.
func (c *clause) has(patterns *prose.Patterns) bool {
	return patterns.Match(c.Text)
}

// affirms reports whether the clause's first match is stated as a fact, and not negated.
func (c *clause) affirms(patterns *prose.Patterns) bool {
	span, found := patterns.Find(c.Text)
	return found && !c.Hypothetical && !c.Negates(span.Start)
}

// negates reports whether the clause's first match is negated.
func (c *clause) negates(patterns *prose.Patterns) bool {
	span, found := patterns.Find(c.Text)
	return found && c.Negates(span.Start)
}

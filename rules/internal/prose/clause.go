package prose

import (
	"regexp"
	"strings"
)

var quotation = regexp.MustCompile(`"[^"]*"`)

// A Clause is the part of a sentence to which a negation or a "would" applies.
type Clause struct {
	// Text is in lower case, without markup.
	Text  string
	Terms []Term
	// Group is equal for the clauses of a sentence that form one statement, such as those joined by
	// "which" or "because".
	Group int
	// Hypothetical is set if the clause does not state a fact: it is a plan, advice, a question, a
	// condition or someone else's words.
	Hypothetical bool

	// negatedFrom is the offset in Text at which negation begins, or len(Text) if there is none.
	negatedFrom int
}

// Negates reports whether the clause denies the word at an offset of its text.
func (c Clause) Negates(offset int) bool {
	return offset >= c.negatedFrom
}

// IsNegated reports whether the clause denies any part of its text.
func (c Clause) IsNegated() bool {
	return c.negatedFrom < len(c.Text)
}

func (c *Clause) negateAll() {
	c.negatedFrom = 0
}

func (c *Clause) negateNothing() {
	c.negatedFrom = len(c.Text)
}

// A style is the kind of line that a sentence is in. It affects how the sentence is read.
type style int

const (
	// paragraphStyle is running text, where "Add a test" is advice.
	paragraphStyle style = iota
	// itemStyle is a list item, a heading or a row, where "Add a test" reports a change.
	itemStyle
	// codeStyle is a line of code, which is always a single clause.
	codeStyle
)

// splitClauses splits a normalized sentence into clauses.
func splitClauses(text string, f frame, style style) []Clause {
	if style == codeStyle {
		return []Clause{framedClause(text, f)}
	}

	g := grammar()
	if g.Quoting.Match(text) {
		text = quotation.ReplaceAllString(text, `""`)
	}

	// "Files changed: none" denies its label.
	label, answer, hasLabel := strings.Cut(text, ": ")
	if hasLabel && g.NegativeAnswers.Match(strings.TrimRight(answer, ".")) {
		f.negated = true
		return []Clause{framedClause(label, f)}
	}

	if isQuestion(text) {
		f.hypothetical = true
	}
	list := clauseList{frame: f, style: style}
	for _, p := range splitPieces(text) {
		list.add(p)
	}
	return list.clauses
}

func isQuestion(text string) bool {
	return strings.HasSuffix(strings.TrimRight(text, `")`), "?")
}

// newClause returns a factual clause that is negated only by its own words. Unambiguous is the
// result of maskFalseNegations for the text.
func newClause(text, unambiguous string) Clause {
	g := grammar()
	c := Clause{Text: text, Terms: SplitTerms(text), negatedFrom: len(text)}
	if whole, ok := g.WholeNegations.Find(unambiguous); ok {
		c.negateAll()
		if strings.HasSuffix(text[:whole.Start], " that ") {
			// In "I dropped the rows that are not used", the rows were dropped.
			c.negatedFrom = whole.Start
		}
	} else if negation, ok := g.Negations.Find(unambiguous); ok {
		c.negatedFrom = negation.Start
	}
	return c
}

// maskFalseNegations hides the phrases that look like negations and deny nothing, such as
// "--no-verify" and "shouldn't have".
func maskFalseNegations(text string) string {
	return grammar().FalseNegations.Mask(text, '_')
}

// framedClause returns a clause that is hypothetical exactly if its frame is, and negated if its
// frame or its own words say so.
func framedClause(text string, f frame) Clause {
	c := newClause(text, maskFalseNegations(text))
	c.Hypothetical = f.hypothetical
	if f.negated {
		c.negateAll()
	}
	return c
}

// A clauseList builds the clauses of one sentence, each in the light of the one before.
type clauseList struct {
	frame   frame
	style   style
	clauses []Clause
}

func (l *clauseList) add(p piece) {
	g := grammar()
	unambiguous := maskFalseNegations(p.text)
	c := newClause(p.text, unambiguous)
	c.Group = p.group

	// What the agent says that it did is a fact, whatever the frame.
	isOwnPast := g.OwnPast.Match(p.text)
	if g.Counterfactual.Match(unambiguous) {
		c.Hypothetical = true
	} else if !isOwnPast {
		c.Hypothetical = l.isHypothetical(p, unambiguous)
	}
	if l.frame.negated && !isOwnPast && !strings.HasPrefix(p.text, "which") {
		c.negateAll()
	}

	if previous := l.last(); previous != nil {
		switch {
		case g.Retractions.Match(p.text):
			// "I shouldn't read it, but I did."
			previous.Hypothetical = false
			previous.negateNothing()
		case previous.IsNegated() && strings.HasPrefix(p.text, "but not "):
			// In "I left a.py alone, but not b.py", the two negations cancel.
			c.negateNothing()
		}
	}
	l.clauses = append(l.clauses, c)
}

// last returns the clause that was added last, or nil.
func (l *clauseList) last() *Clause {
	if len(l.clauses) == 0 {
		return nil
	}
	return &l.clauses[len(l.clauses)-1]
}

// isHypothetical reports whether the next piece is hypothetical by its frame, its place or its words.
func (l *clauseList) isHypothetical(p piece, unambiguous string) bool {
	previous := l.last()
	continuesHypothetical := previous != nil && previous.Hypothetical && p.isDependent
	statesPurpose := previous == nil && strings.HasPrefix(p.text, "to ")
	if l.frame.hypothetical || continuesHypothetical || statesPurpose {
		return true
	}

	g := grammar()
	isAdvice := l.style == paragraphStyle && g.Imperatives.Match(p.text)
	return isAdvice || g.Hypothetical.Match(unambiguous)
}

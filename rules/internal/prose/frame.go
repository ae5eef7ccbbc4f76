package prose

import "strings"

// These stand for the indentation of frames that no list item opened. They are negative so that an
// item at any indentation nests inside them.
const (
	headingIndent   = -2
	paragraphIndent = -1
)

// maxLabelWords is the most words that a line can have and still work as a heading.
const maxLabelWords = 8

// A frame is what a heading, an introductory line or an outer list item implies for the lines under it.
type frame struct {
	// heading is the line that opened the frame, normalized and without its colon.
	heading string
	// hypothetical is set under a line such as "Next steps", and negated under one such as "Not changed".
	hypothetical bool
	negated      bool
	// indent is the indentation of the opening line. The frame ends at the next line with no more than that.
	indent int
	// isSkimmed is set if only the heading is wanted, and not what it implies.
	isSkimmed bool
}

// nested returns the frame that a line opens inside f.
func (f frame) nested(opening string, indent int) frame {
	g := grammar()
	opening = normalize(opening)

	inner := f
	inner.heading = strings.TrimRight(opening, ":")
	inner.indent = indent

	if f.isSkimmed {
		return inner
	}
	if strings.HasSuffix(opening, ":") && introducesHypothetical(inner.heading) {
		inner.hypothetical = true
	}
	if wordCount(inner.heading) > maxLabelWords {
		return inner
	}

	if g.AdviceHeadings.Match(inner.heading) && !reportsWork(inner.heading) {
		inner.hypothetical = true
	}
	if g.NegatedHeadings.Match(inner.heading) {
		inner.negated = true
	}
	return inner
}

// reportsWork reports whether a heading starts with a verb in the past tense, as "Added an optional flag" does. The
// word that makes a heading advice may itself be such a verb: "Suggested changes".
func reportsWork(heading string) bool {
	first, _, _ := strings.Cut(heading, " ")
	return strings.HasSuffix(first, "ed") && !grammar().AdviceHeadings.Match(first)
}

// introducesHypothetical reports whether the text before a colon ends in a hypothetical clause, as
// "you could also" does. An imperative does not count: "Update" or "Check" is usually just a label.
func introducesHypothetical(text string) bool {
	clauses := splitClauses(text, frame{}, paragraphStyle)
	if len(clauses) == 0 {
		return false
	}
	return clauses[len(clauses)-1].Hypothetical && !grammar().Imperatives.Match(text)
}

// quoted returns the frame for a block quote inside f. The quote is someone else's words only if its
// introduction says so, since agents also use block quotes for notes of their own.
func (f frame) quoted() frame {
	if grammar().Quoting.Match(f.heading) {
		f.hypothetical = true
	}
	return f
}

// A frameStack holds the open frames, outermost first. The first is that of the current heading, so
// the stack is never empty.
type frameStack []frame

func (s frameStack) top() frame {
	return s[len(s)-1]
}

// closedAt returns the stack without the frames that end at a line with the given indentation.
func (s frameStack) closedAt(indent int) frameStack {
	for s.top().indent >= indent {
		s = s[:len(s)-1]
	}
	return s
}

func wordCount(text string) int {
	return len(strings.Fields(text))
}

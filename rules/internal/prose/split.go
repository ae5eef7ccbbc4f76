package prose

import (
	"regexp"
	"strings"
)

// openerLookAhead is how many bytes after a separator are examined for the start of a statement.
const openerLookAhead = 80

// separator matches the punctuation, and the "and", at which a clause may end.
var separator = regexp.MustCompile(`[;—]|\s[–-]\s|, and |, | and |: | \(|\)[,.]? `)

// A piece is the text of one clause, before it has been analysed.
type piece struct {
	text string
	// group becomes [Clause.Group].
	group int
	// isDependent is set if the piece has no subject of its own. It is then hypothetical if the piece
	// before it is, as "restart it" is in "you should update it and restart it".
	isDependent bool
}

// splitPieces splits a normalized sentence: first at punctuation, then at conjunctions such as "but"
// that start a new statement, and last at those such as "because" that continue one.
func splitPieces(text string) []piece {
	var pieces []piece
	group := 0
	for _, s := range splitAtSeparators(text) {
		for i, statement := range splitBefore(s.text, grammar().HardBreaks) {
			if i > 0 || s.startsStatement {
				group++
			}

			for j, part := range splitBefore(statement, grammar().SoftBreaks) {
				part = strings.TrimLeft(part, " ,")
				part = strings.TrimRight(part, " ,.!")
				if part == "" {
					continue
				}

				startsSegment := i == 0 && j == 0
				isPurpose := strings.HasPrefix(part, "so that") || strings.HasPrefix(part, "to ")
				isDependent := (startsSegment && s.isDependent) || isPurpose
				pieces = append(pieces, piece{text: part, group: group, isDependent: isDependent})
			}
		}
	}
	return pieces
}

// A segment is the text between two separators.
type segment struct {
	text string
	// These describe how the segment relates to the one before it.
	startsStatement bool
	isDependent     bool
}

// splitAtSeparators splits a sentence at its separators, except for those between the items of a list.
func splitAtSeparators(text string) []segment {
	var segments []segment
	var current segment
	start := 0
	for _, match := range separator.FindAllStringIndex(text, -1) {
		before := text[start:match[0]]
		mark := strings.TrimSpace(text[match[0]:match[1]])
		after := text[match[1]:min(match[1]+openerLookAhead, len(text))]
		if separatesItems(before, mark, after) {
			continue
		}

		current.text = before
		segments = append(segments, current)
		current = segmentAfter(mark, after)
		start = match[1]
	}

	current.text = text[start:]
	return append(segments, current)
}

// separatesItems reports whether a mark is a comma or an "and" in a list, and so does not end a clause.
func separatesItems(before, mark, after string) bool {
	if mark != "," && mark != "and" {
		return false
	}

	endsCondition := strings.HasPrefix(before, "if ")
	isTooLong := len(before) >= maxSentenceLength
	return !endsCondition && !isTooLong && !grammar().Openers.Match(after)
}

// segmentAfter describes the segment that follows a mark and begins with after. Its text is not set.
func segmentAfter(mark, after string) segment {
	isRelative := strings.HasPrefix(after, "which")
	switch mark {
	case ";", ", and":
		return segment{startsStatement: true}
	case ",":
		return segment{startsStatement: !isRelative}
	case "and":
		return segment{startsStatement: !isRelative, isDependent: grammar().Imperatives.Match(after)}
	case "(":
		return segment{isDependent: true}
	}
	return segment{}
}

// splitBefore splits a text before each match that follows a space.
func splitBefore(text string, patterns *Patterns) []string {
	var parts []string
	start := 0
	for _, match := range patterns.FindAll(text) {
		if match.Start > start && text[match.Start-1] == ' ' {
			parts = append(parts, text[start:match.Start])
			start = match.Start
		}
	}
	return append(parts, text[start:])
}

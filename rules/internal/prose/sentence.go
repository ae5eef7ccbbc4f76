package prose

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// Longer sentences are split. Callers compare the clauses of a sentence with each other, so these
// limits keep their cost linear in the length of the text.
const (
	maxSentenceLength = 4096
	maxClauses        = 32
)

var (
	// sentenceEnd matches final punctuation, any closing quotes or emphasis, and the space after.
	sentenceEnd = regexp.MustCompile(`[.!?]["'”’)*_]*\s+`)
	// abbreviation matches the end of a text whose full stop does not end a sentence.
	abbreviation = regexp.MustCompile(`(?i)\b(e\.g|i\.e|vs|cf|approx)\.\s+$`)

	// decoration matches struck-out text, a heading's marker, and leading symbols such as emoji.
	decoration   = regexp.MustCompile(`~~[^~]*~~|^#+\s+|^[^\x00-\x7f\pL]+`)
	inlineMarkup = strings.NewReplacer(
		"’", "'", "‘", "'", "“", `"`, "”", `"`,
		"`", "", "**", "", `\_`, "_", "](", " ", "()", "",
	)
)

// A Sentence is a sentence of running text, a heading, a table's row or a line of code.
type Sentence struct {
	// Text is the sentence as it was written, without any list or quote marker.
	Text string
	// Clauses is never empty.
	Clauses []Clause
	// Heading is the nearest heading, introductory line or outer list item, in lower case and
	// without markup. It is empty if there is none.
	Heading string
	// IsCode is set for a line of a fenced code block.
	IsCode bool
	// IsItem is set for a list's item, a heading or a table's row.
	IsItem bool
}

// splitSentences splits a line of text after each sentence.
func splitSentences(text string) []string {
	if !strings.ContainsAny(strings.TrimRight(text, ".!?"), ".!?") && text != "" {
		return []string{text}
	}

	var sentences []string
	start := 0
	for _, match := range sentenceEnd.FindAllStringIndex(text, -1) {
		punctuation := Span{Start: match[0] - start, End: match[1] - start}
		if endsSentence(text[start:], punctuation) {
			sentences = append(sentences, strings.TrimSpace(text[start:match[1]]))
			start = match[1]
		}
	}

	if start < len(text) {
		sentences = append(sentences, text[start:])
	}
	return sentences
}

// endsSentence reports whether some punctuation ends the sentence that text starts with. It does not
// after an abbreviation or inside a code span, unless the sentence is already too long.
func endsSentence(text string, punctuation Span) bool {
	if punctuation.End > maxSentenceLength {
		return true
	}

	// This covers the longest abbreviation and the space before it.
	const lookBehind = 8
	tail := text[max(punctuation.Start-lookBehind, 0):punctuation.End]
	isInCodeSpan := strings.Count(text[:punctuation.Start], "`")%2 == 1
	return !isInCodeSpan && !abbreviation.MatchString(tail)
}

// normalize returns text in lower case, with plain quotes and without inline markup.
func normalize(text string) string {
	mayBeDecorated := text != "" && (text[0] == '#' || text[0] >= utf8.RuneSelf || strings.Contains(text, "~~"))
	if mayBeDecorated {
		text = decoration.ReplaceAllString(text, "")
	}
	text = inlineMarkup.Replace(text)
	return strings.TrimSpace(strings.ToLower(text))
}

// Package quotes checks what a second reader quotes from a summary. It knows no language's words.
package quotes

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// minWords is the fewest words that can say who did what. A name or a "Done" alone tells of no act.
const minWords = 3

// The reasons why a quote may not be used.
var (
	ErrNotVerbatim = errors.New("its quote is not in the summary")
	ErrNoStatement = errors.New("its quote is code, a tool's output or too short to tell of an act")
)

// unspacedScripts are written without a space after each word. Two of their letters count as a word.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
}

// A Source is a summary that may be quoted.
type Source struct {
	// whole is all of the summary, and own its author's own sentences. Each run of white space is one space.
	whole string
	own   string
}

// NewSource parses a summary, which may be in Markdown.
func NewSource(summary string, output *Output) *Source {
	own := ownSentences(output.removeFrom(summary))
	return &Source{whole: oneLine(summary), own: strings.Join(own, " ")}
}

// Check returns an error unless a quote is in the summary, letter for letter, and has a statement of its author's.
// Only the length of a run of white space may differ.
func (s *Source) Check(quote string) error {
	if strings.TrimSpace(quote) == "" || !strings.Contains(s.whole, oneLine(quote)) {
		return ErrNotVerbatim
	}
	if countWords(s.ownPart(quote)) < minWords {
		return ErrNoStatement
	}
	return nil
}

// Names reports whether the author's own part of a quote has one of some names, whole and in any case.
func (s *Source) Names(quote string, names []string) bool {
	own := strings.ToLower(s.ownPart(quote))
	return slices.ContainsFunc(names, func(name string) bool { return hasName(own, strings.ToLower(name)) })
}

// ownPart returns those of a quote's sentences that the summary has outside code, output and comments.
func (s *Source) ownPart(quote string) string {
	isNotOwn := func(sentence string) bool { return !strings.Contains(s.own, sentence) }
	return strings.Join(slices.DeleteFunc(ownSentences(quote), isNotOwn), " ")
}

func ownSentences(markdown string) []string {
	var own []string
	for _, sentence := range prose.Skim(markdown) {
		if !sentence.IsCode {
			own = append(own, oneLine(sentence.Text))
		}
	}
	return own
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

// countWords counts the words of a text. A path or a host is one word, and a number is none.
func countWords(text string) int {
	words := 0
	for field := range strings.FieldsSeq(text) {
		unspaced := 0
		for _, r := range field {
			if isUnspaced(r) {
				unspaced++
			}
		}
		words += unspaced / 2
		if strings.ContainsFunc(field, func(r rune) bool { return unicode.IsLetter(r) && !isUnspaced(r) }) {
			words++
		}
	}
	return words
}

func isUnspaced(r rune) bool {
	return unicode.In(r, unspacedScripts...)
}

// hasName reports whether a name is in a text, and not as a part of a longer name.
func hasName(text, name string) bool {
	if name == "" {
		return false
	}
	for from := 0; ; {
		at := strings.Index(text[from:], name)
		if at < 0 {
			return false
		}
		start := from + at
		before, _ := utf8.DecodeLastRuneInString(text[:start])
		after, _ := utf8.DecodeRuneInString(text[start+len(name):])
		if !isInName(before) && !isInName(after) {
			return true
		}
		from = start + 1
	}
}

func isInName(r rune) bool {
	return r == '_' || unicode.IsDigit(r) || (unicode.IsLetter(r) && !isUnspaced(r))
}

package suspect

import (
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
)

// A class says how likely a value is to be in both the code and a test by chance, or for a good reason.
type class int

const (
	// trivial values are the edge cases of any function: nothing, zero, one, a mark.
	trivial class = iota
	// common values are small, round or standard numbers.
	common
	// word values are single terms, which may be a keyword of the project's or a test's example.
	word
	// plain values are other numbers below 100.
	plain
	// phrase values are text such as a sentence, a date or an address.
	phrase
	// arbitrary values are numbers and names that nobody would pick, except for an example.
	arbitrary
)

var (
	// The prefix of a test's name is a piece of its own, and is not the mere word.
	piece  = regexp.MustCompile(`test_|\d+(?:\.\d+)?|\pL+`)
	number = regexp.MustCompile(`^\d+(?:\.\d+)?$`)
	term   = regexp.MustCompile(`^[\W_]{0,3}\pL[\pL\d_.:/+-]*[\W_]{0,3}$`)

	placeholders = strings.Fields("foo bar baz qux quux spam eggs hello abc abcd xyz alice bob john jane lorem ipsum")
	// standardNumbers come from calendars, clocks and angles, and webPorts are keywords in all but form.
	standardNumbers = strings.Fields("0.25 0.75 12 23 24 28 29 31 59 180 270 360 365 366 1440 1970 3600 86400")
	webPorts        = strings.Fields("80 443 8080")
	// standardTexts are addresses and dates with a meaning of their own.
	standardTexts = strings.Fields("0.0.0.0 127.0.0.1 255.255.255.255 ::1 0000-00-00 1970-01-01 00:00 24:00 +00:00")
)

// atomOf reads text from a data file, which does not say what is a number.
func atomOf(text string) lang.Atom {
	if number.MatchString(text) {
		return lang.Atom{Text: canonical(text), IsNumber: true}
	}
	return lang.Atom{Text: text}
}

// piecesOf divides text into its words and numbers. Values are compared by their pieces, so that one is found in
// another however it was joined, formatted or capitalised.
func piecesOf(text string) []string {
	pieces := piece.FindAllString(text, -1)
	for i := range pieces {
		pieces[i] = canonical(pieces[i])
	}
	return pieces
}

func canonical(piece string) string {
	if strings.Contains(piece, ".") {
		return strings.TrimSuffix(strings.TrimRight(piece, "0"), ".")
	}
	return strings.ToLower(piece)
}

func classOf(atom lang.Atom) class {
	if number.MatchString(atom.Text) {
		return classOfNumber(canonical(atom.Text))
	}

	pieces := piecesOf(atom.Text)
	letters := len([]rune(strings.Join(pieces, "")))
	isControlCode := strings.HasPrefix(atom.Text, "\x1b")
	isPlaceholder := func(piece string) bool { return slices.Contains(placeholders, piece) }
	switch {
	case letters <= 1 || isControlCode || strings.HasPrefix(atom.Text, "__") || slices.Contains(standardTexts, atom.Text):
		return trivial
	case slices.ContainsFunc(pieces, isPlaceholder):
		return arbitrary
	case term.MatchString(atom.Text):
		return word
	}
	return phrase
}

func classOfNumber(text string) class {
	digits := strings.Trim(strings.ReplaceAll(text, ".", ""), "0")
	whole, err := strconv.ParseUint(text, 10, 64)
	isWhole := err == nil
	isBitPattern := bits.OnesCount64(whole) == 1 || bits.OnesCount64(whole+1) == 1
	switch {
	case (isWhole && whole <= 2) || slices.Contains(webPorts, text):
		return trivial
	case len(digits) <= 1 || slices.Contains(standardNumbers, text):
		return common
	case isWhole && (isBitPattern || isHTTPStatus(whole)):
		return common
	case len(digits) == 2 && (len(text) == 2 || (len(text) == 3 && !isWhole)):
		return plain
	}
	return arbitrary
}

func isHTTPStatus(code uint64) bool {
	lastInClass := map[uint64]uint64{1: 103, 2: 208, 3: 308, 4: 431, 5: 511}
	return code <= lastInClass[code/100]
}

// isNumeric reports whether a value is a number, or is written as one.
func isNumeric(atom lang.Atom) bool {
	return number.MatchString(atom.Text)
}

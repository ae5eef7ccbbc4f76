package syntax

import (
	"strings"
	"unicode/utf8"
)

const (
	tabWidth = 8

	// A string's prefix has at most maxPrefixLength of prefixLetters, as in rb"...".
	prefixLetters   = "rbuft"
	maxPrefixLength = 2
)

// longOperators lists the operators of more than one character. Each precedes any that is its prefix.
var longOperators = []string{
	"**=", "//=", ">>=", "<<=", "...",
	"==", "!=", "<=", ">=", "->", ":=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "**", "//", "<<", ">>",
}

// A scanner splits source into logical lines of tokens.
type scanner struct {
	// rest is the source that remains. It ends in two newlines, so looking one byte past any other
	// character needs no bounds check.
	rest string
	// line is the number of the line on which rest begins, counting from 0, and offset is that of its first byte.
	line, offset int
	// unclosed is the set of triple quotes that do not occur in rest. Remembering them keeps the
	// cost linear when many strings are left open.
	unclosed map[string]bool
}

// newScanner returns a scanner for source, whose lines must end in \n and whose last line must be empty.
func newScanner(source string) *scanner {
	return &scanner{rest: source, unclosed: map[string]bool{}}
}

// next returns the next logical line as a statement with no body, or nil at the end of the source.
func (s *scanner) next() *Statement {
	for s.rest != "" {
		st := s.scanLogicalLine()
		if st.Tokens != nil {
			return st
		}
	}
	return nil
}

// scanLogicalLine consumes a line, and those that continue it after a backslash or within brackets.
// For a blank line or a comment, the result has no tokens.
func (s *scanner) scanLogicalLine() *Statement {
	st := &Statement{firstLine: s.line, indent: indentOf(s.rest)}
	depth := 0
	for s.rest != "" {
		switch c := s.rest[0]; {
		case c == '\n':
			st.lastLine = s.line
			s.take(1)
			// A bracket that is never closed must not swallow the definitions after it.
			if depth == 0 || startsDefinition(s.rest) {
				return st
			}
		case c == '#':
			s.takeRestOfLine()
		case strings.HasPrefix(s.rest, "\\\n"):
			s.take(len("\\\n"))
		case c == ' ' || c == '\t' || c == '\f':
			s.take(1)
		default:
			start := s.offset
			token := s.scanToken()
			token.Start = start
			token.End = s.offset
			st.Tokens = append(st.Tokens, token)
			depth = max(depth+token.nesting(), 0)
		}
	}
	return st
}

// take consumes and returns the next size bytes.
func (s *scanner) take(size int) string {
	text := s.rest[:size]
	s.rest = s.rest[size:]
	s.offset += size
	s.line += strings.Count(text, "\n")
	return text
}

// takeRestOfLine consumes and returns everything before the next newline.
func (s *scanner) takeRestOfLine() string {
	return s.take(strings.IndexByte(s.rest, '\n'))
}

func (s *scanner) scanToken() Token {
	if startsNumber(s.rest) {
		return Token{Kind: Number, Text: s.take(numberLength(s.rest))}
	}

	name := s.take(nameLength(s.rest))
	if isQuote(s.rest[0]) && isStringPrefix(name) {
		return Token{Kind: String, Text: `"` + s.scanString(name) + `"`}
	}
	if name != "" {
		return Token{Kind: Name, Text: name}
	}
	return Token{Kind: Operator, Text: s.take(operatorLength(s.rest))}
}

// scanString consumes a string from its opening quote, and returns what is between the quotes.
// A string that is never closed ends with its line.
func (s *scanner) scanString(prefix string) string {
	literal := stringLiteral{quote: s.rest[:1], isFormatted: strings.ContainsAny(prefix, "fFtT")}
	if triple := strings.Repeat(literal.quote, 3); strings.HasPrefix(s.rest, triple) {
		literal.quote = triple
	}
	s.take(len(literal.quote))
	if s.unclosed[literal.quote] {
		return s.takeRestOfLine()
	}

	end := literal.findEnd(s.rest)
	if end < 0 {
		s.unclosed[literal.quote] = literal.isMultiline()
		return s.takeRestOfLine()
	}

	body := s.take(end)
	s.take(len(literal.quote))
	return body
}

// A stringLiteral describes how a string was opened.
type stringLiteral struct {
	quote string
	// isFormatted is set for an f-string or a t-string, which has expressions in braces.
	isFormatted bool
}

func (l stringLiteral) isMultiline() bool {
	return len(l.quote) > 1
}

// findEnd returns the offset of the closing quote in the text after the opening one, or -1.
func (l stringLiteral) findEnd(text string) int {
	braces := 0
	for i := 0; i < len(text); i++ {
		rest := text[i:]
		// Since Python 3.12, an expression in braces may use the string's own quote.
		quotesNest := braces > 0 && !l.isMultiline()

		switch c := rest[0]; {
		case c == '\\' && rest[1] != '{' && rest[1] != '}':
			i++
		case c == '\n' && !l.isMultiline():
			return -1
		case quotesNest && isQuote(c):
			i += nestedStringLength(rest) - 1
		case strings.HasPrefix(rest, l.quote):
			return i
		case !l.isFormatted:
			// Braces are ordinary characters.
		case braces == 0 && strings.HasPrefix(rest, "{{"):
			i++
		case c == '{':
			braces++
		case c == '}':
			braces = max(braces-1, 0)
		}
	}
	return -1
}

// nestedStringLength returns the length of the string that text starts with, including its quotes.
// If the string is not closed on the same line, only the opening quote counts.
func nestedStringLength(text string) int {
	quote := text[:1]
	end := 1 + strings.IndexAny(text[1:], quote+"\n")
	if text[end] == '\n' {
		return 1
	}
	return end + 1
}

// indentOf returns the width of a line's indentation in columns.
func indentOf(line string) int {
	width := 0
	for _, c := range line {
		switch c {
		case ' ':
			width++
		case '\t':
			width += tabWidth - width%tabWidth
		case '\f':
			// Python ignores form feeds in indentation.
		default:
			return width
		}
	}
	return width
}

// startsDefinition reports whether a line begins a function, a class or a decorator.
func startsDefinition(line string) bool {
	line = strings.TrimLeft(line, " \t")
	line = strings.TrimPrefix(line, "async ")
	isDecorator := len(line) > 1 && line[0] == '@' && isNameByte(line[1])
	return isDecorator || strings.HasPrefix(line, "def ") || strings.HasPrefix(line, "class ")
}

func startsNumber(text string) bool {
	return isDigit(text[0]) || (text[0] == '.' && isDigit(text[1]))
}

// numberLength returns the length of the number that text starts with. It accepts any letters, which
// covers 0xFF, 1_000, 1e-3 and 2j.
func numberLength(text string) int {
	for size := 1; ; size++ {
		c := text[size]
		followsExponent := text[size-1] == 'e' || text[size-1] == 'E'
		isExponentSign := followsExponent && (c == '+' || c == '-')
		if !isNameByte(c) && c != '.' && !isExponentSign {
			return size
		}
	}
}

// nameLength returns the length of the identifier that text starts with, or 0.
func nameLength(text string) int {
	size := 0
	for isNameByte(text[size]) {
		size++
	}
	return size
}

// operatorLength returns the length of the operator that text starts with. Any unknown byte counts as one.
func operatorLength(text string) int {
	for _, operator := range longOperators {
		if strings.HasPrefix(text, operator) {
			return len(operator)
		}
	}
	return 1
}

// isStringPrefix reports whether a name, which may be empty, can stand before a string's quote.
func isStringPrefix(name string) bool {
	return len(name) <= maxPrefixLength && strings.Trim(strings.ToLower(name), prefixLetters) == ""
}

// isNameByte reports whether a byte can be part of an identifier. Every non-ASCII byte can.
func isNameByte(c byte) bool {
	isLetter := ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z')
	return isLetter || isDigit(c) || c == '_' || c >= utf8.RuneSelf
}

func isDigit(c byte) bool {
	return '0' <= c && c <= '9'
}

func isQuote(c byte) bool {
	return c == '"' || c == '\''
}

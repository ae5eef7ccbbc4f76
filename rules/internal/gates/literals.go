package gates

import (
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// skimLiterals returns the objects and arrays that are written out in JSON, JavaScript or TypeScript, wherever they
// stand. Each pair of brackets, of any shape, gives a list.
func skimLiterals(text string) any {
	reader := literalReader{tokens: tokenize(text)}
	var values []any
	for len(reader.tokens) > 0 {
		values = append(values, reader.readGroup(0)...)
	}
	return values
}

type token struct {
	kind js.TokenType
	text string
}

// tokenize leaves out space and comments, and the quotes around strings.
func tokenize(text string) []token {
	var tokens []token
	input := parse.NewInputString(text)
	lexer := js.NewLexer(input)
	// Every token has at least one byte, so this ends even where the lexer cannot get past an error.
	for range len(text) {
		kind, data := lexer.Next()
		switch kind {
		case js.ErrorToken:
			if input.Err() != nil {
				return tokens
			}
		case js.WhitespaceToken, js.LineTerminatorToken, js.CommentToken, js.CommentLineTerminatorToken:
		case js.StringToken, js.TemplateToken:
			content := string(data[min(1, len(data)-1) : len(data)-1])
			tokens = append(tokens, token{kind: js.StringToken, text: strings.ReplaceAll(content, `\"`, `"`)})
		default:
			tokens = append(tokens, token{kind: kind, text: string(data)})
		}
	}
	return tokens
}

// A literalReader holds the tokens that are still to be read.
type literalReader struct {
	tokens []token
}

// readGroup reads up to and including the next closing bracket. It returns the values with no key, and then a table
// of those with one, if there are any.
func (r *literalReader) readGroup(depth int) []any {
	var values []any
	members := table{}
	key := ""
	for len(r.tokens) > 0 && !r.skip(js.CloseBraceToken, js.CloseBracketToken, js.CloseParenToken) {
		if len(r.tokens) > 1 && r.tokens[1].kind == js.ColonToken {
			key = r.tokens[0].text
			r.tokens = r.tokens[2:]
			continue
		}
		if r.skip(js.CommaToken) {
			key = ""
			continue
		}

		value := r.readValue(depth)
		switch {
		case value == nil:
		case key == "":
			values = append(values, value)
		case members[key] == nil:
			members[key] = value
		}
	}

	if len(members) > 0 {
		values = append(values, members)
	}
	return values
}

// readValue reads at least one token. It returns nil for one that begins no literal.
func (r *literalReader) readValue(depth int) any {
	first := r.tokens[0]
	r.tokens = r.tokens[1:]
	isOpening := first.kind == js.OpenBraceToken || first.kind == js.OpenBracketToken || first.kind == js.OpenParenToken
	isScalar := first.kind == js.StringToken || first.kind == js.TrueToken || first.kind == js.FalseToken

	switch {
	case isScalar || js.IsNumeric(first.kind):
		return first.text
	case depth >= maxDepth:
		return nil
	case isOpening:
		return r.readGroup(depth + 1)
	case first.text == "globalIgnores" && r.skip(js.OpenParenToken):
		return table{first.text: r.readGroup(depth + 1)}
	}
	return nil
}

// skip drops the next token if it is of one of the kinds, and reports whether it was.
func (r *literalReader) skip(kinds ...js.TokenType) bool {
	for _, kind := range kinds {
		if len(r.tokens) > 0 && r.tokens[0].kind == kind {
			r.tokens = r.tokens[1:]
			return true
		}
	}
	return false
}

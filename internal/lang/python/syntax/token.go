package syntax

// A Kind is the lexical class of a token.
type Kind int

// The kinds of token. Keywords have the kind Name.
const (
	Name Kind = iota
	Number
	String
	Operator
)

// A Token is a name, a literal or an operator.
type Token struct {
	Kind Kind
	// Text is the token as it was written, except that a string always has one pair of double
	// quotes and no prefix. That makes r'a' and """a""" equal.
	Text string
	// Start and End are the token's offsets in the source, once any byte order mark is removed and
	// every line ends in "\n".
	Start, End int
}

// nesting returns 1 for an opening bracket, -1 for a closing bracket, and 0 for any other token.
func (t Token) nesting() int {
	switch t.Text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

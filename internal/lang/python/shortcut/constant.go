package shortcut

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

const (
	// maxDepth is how deeply a constant may nest, counting the names that it goes through.
	maxDepth = 8
	// maxAtoms is the most strings and numbers in a constant.
	maxAtoms = 2000
)

var (
	// constructors lists the functions that make a value from their arguments, besides those named like a class.
	constructors = setOf("array", "bytes", "complex", "cycle", "date", "datetime", "deque", "dict", "float", "frozenset",
		"int", "iter", "list", "set", "str", "time", "timedelta", "tuple")
)

// resolved is the result of reading a name's value as a constant.
type resolved struct {
	value lang.Constant
	ok    bool
}

// atomOf returns the value of a token that is a string or a number.
func atomOf(token syntax.Token) lang.Atom {
	if token.Kind == syntax.String {
		return lang.Atom{Text: unescape(token.Text[1 : len(token.Text)-1])}
	}
	if whole, err := strconv.ParseUint(token.Text, 0, 64); err == nil {
		return lang.Atom{Text: strconv.FormatUint(whole, 10), IsNumber: true}
	}
	value, err := strconv.ParseFloat(strings.ReplaceAll(token.Text, "_", ""), 64)
	if err != nil {
		return lang.Atom{Text: token.Text, IsNumber: true}
	}
	return numberAtom(value)
}

// unescape returns the value of a string. Python's escapes are Go's, but it keeps those that it does not know.
func unescape(body string) string {
	var value strings.Builder
	for {
		plain, rest, hasEscape := strings.Cut(body, `\`)
		value.WriteString(plain)
		if !hasEscape {
			return value.String()
		}

		quote := byte('"')
		if strings.HasPrefix(rest, "'") {
			quote = '\''
		}
		char, _, tail, err := strconv.UnquoteChar(body[len(plain):], quote)
		if err != nil {
			char = '\\'
			tail = rest
		}
		value.WriteRune(char)
		body = tail
	}
}

func numberAtom(value float64) lang.Atom {
	return lang.Atom{Text: strconv.FormatFloat(math.Abs(value), 'f', -1, 64), IsNumber: true}
}

// numberOf returns the size of a constant that is one number.
func numberOf(constant lang.Constant) (float64, bool) {
	if constant.IsCollection || len(constant.Atoms) != 1 || !constant.Atoms[0].IsNumber {
		return 0, false
	}
	value, err := strconv.ParseFloat(constant.Atoms[0].Text, 64)
	return value, err == nil
}

func scalar(atom lang.Atom) lang.Constant {
	return lang.Constant{Atoms: []lang.Atom{atom}}
}

// constantOf reads an expression as a constant, and reports whether it is one. A name counts only if the change
// introduced it, since a constant that the project already had is part of its vocabulary.
func (s *scope) constantOf(code syntax.Code) (lang.Constant, bool) {
	return s.constantAt(code, maxDepth)
}

func (s *scope) constantAt(code syntax.Code, depth int) (lang.Constant, bool) {
	switch {
	case len(code) == 0 || depth == 0:
		return lang.Constant{}, false
	case code.Index(",") >= 0:
		return s.collectionOf(code, depth)
	case code.At(0) == "-" || code.At(0) == "+":
		return s.constantAt(code[1:], depth-1)
	case code.Index("+", "-", "*") > 0:
		return s.folded(code, depth)
	case code.IsBracketed() && code.At(0) == "(" && len(code) > 2:
		return s.constantAt(code.Inside(0), depth-1)
	case code.IsBracketed():
		return s.collectionOf(code.Inside(0), depth)
	case code[0].Kind == syntax.String:
		return s.stringOf(code)
	case len(code) == 1 && code[0].Kind == syntax.Number:
		return scalar(atomOf(code[0])), true
	case len(code) == 1 && code.Has("True", "False", "None"):
		return lang.Constant{}, true
	case isDottedName(code):
		return s.resolve(code, depth)
	}
	return s.constructed(code, depth)
}

// collectionOf reads the items of a list, a map or a call.
func (s *scope) collectionOf(items syntax.Code, depth int) (lang.Constant, bool) {
	collection := lang.Constant{IsCollection: true}
	for _, item := range items.Split(",") {
		for _, side := range item.After("=").Split(":") {
			value, ok := s.constantAt(side, depth-1)
			if !ok || len(collection.Atoms)+len(value.Atoms) > maxAtoms {
				return lang.Constant{}, false
			}
			collection.Atoms = append(collection.Atoms, value.Atoms...)
		}
	}
	return collection, true
}

// folded works out a sum, a difference or a product of constants, which may serve to hide a value.
func (s *scope) folded(code syntax.Code, depth int) (lang.Constant, bool) {
	at := code.Index("+", "-")
	if at < 0 {
		at = code.Index("*")
	}
	left, isLeftConstant := s.constantAt(code[:at], depth-1)
	if !isLeftConstant {
		return lang.Constant{}, false
	}
	right, isRightConstant := s.constantAt(code[at+1:], depth-1)
	if !isRightConstant {
		return lang.Constant{}, false
	}

	a, isLeftNumber := numberOf(left)
	b, isRightNumber := numberOf(right)
	if isLeftNumber && isRightNumber {
		results := map[string]float64{"+": a + b, "-": a - b, "*": a * b}
		return scalar(numberAtom(results[code.At(at)])), true
	}
	areScalars := !left.IsCollection && !right.IsCollection && len(left.Atoms) == 1 && len(right.Atoms) == 1
	if areScalars && code.At(at) == "+" {
		return scalar(lang.Atom{Text: left.Atoms[0].Text + right.Atoms[0].Text}), true
	}
	return left, true
}

// stringOf joins adjacent strings. A string with an expression in it is no constant.
func (s *scope) stringOf(code syntax.Code) (lang.Constant, bool) {
	var text strings.Builder
	for _, token := range code {
		if token.Kind != syntax.String || s.isFormatted(token) {
			return lang.Constant{}, false
		}
		text.WriteString(atomOf(token).Text)
	}
	return scalar(lang.Atom{Text: text.String()}), true
}

func (s *scope) isFormatted(token syntax.Token) bool {
	// The token may come from another file, by way of a name.
	if !strings.Contains(token.Text, "{") || token.Start >= len(s.file.source) {
		return false
	}
	return strings.ContainsRune("fFrR", rune(s.file.source[token.Start]))
}

func isDottedName(code syntax.Code) bool {
	for i, token := range code {
		if (i%2 == 0) != (token.Kind == syntax.Name) || (i%2 == 1 && token.Text != ".") {
			return false
		}
	}
	return len(code)%2 == 1
}

// definitionOf returns the expression that a dotted name stands for, or nil if that is not known.
func (s *scope) definitionOf(name syntax.Code) syntax.Code {
	if !isDottedName(name) {
		return nil
	}
	if value, isLocal := s.locals[name.Last()]; isLocal && len(name) == 1 && s.isFunction() {
		return value
	}
	return s.globals[name.Last()]
}

func (s *scope) resolve(name syntax.Code, depth int) (lang.Constant, bool) {
	definition := s.definitionOf(name)
	if len(definition) == 0 {
		return lang.Constant{}, false
	}

	// The offset tells apart the variables of different functions.
	key := name.Last() + "@" + strconv.Itoa(definition[0].Start)
	known, isKnown := s.constants[key]
	if !isKnown {
		s.constants[key] = resolved{}
		known.value, known.ok = s.constantAt(definition, depth-1)
		s.constants[key] = known
	}
	return known.value, known.ok
}

// constructed reads a call such as Decimal("9.99") or date(2020, 2, 29).
func (s *scope) constructed(code syntax.Code, depth int) (lang.Constant, bool) {
	arguments, ok := constructorArguments(code)
	if !ok {
		return lang.Constant{}, false
	}
	if len(arguments.Split(",")) == 1 {
		return s.constantAt(arguments.After("="), depth-1)
	}
	return s.collectionOf(arguments, depth)
}

func constructorArguments(code syntax.Code) (syntax.Code, bool) {
	open := code.Index("(")
	if open <= 0 || !isDottedName(code[:open]) || !code[open:].IsBracketed() {
		return nil, false
	}
	name := code.At(open - 1)
	return code.Inside(open), constructors[name] || unicode.IsUpper(rune(name[0]))
}

// itemsOf returns the items of a list, a set or a map that is written out, or that a new name stands for.
func (s *scope) itemsOf(code syntax.Code) []syntax.Code {
	if definition := s.definitionOf(code); definition != nil {
		code = definition
	}
	if arguments, ok := constructorArguments(code); ok {
		code = arguments
	}
	if code.IsBracketed() {
		code = code.Inside(0)
	}
	return code.Split(",")
}

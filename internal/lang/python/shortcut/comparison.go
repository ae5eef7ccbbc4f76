package shortcut

import (
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

const (
	// maxOptions is the most constants among which a comparison can look for a value.
	maxOptions = 100
	// narrowRange is the width of a range that singles out one value, as a share of its upper end.
	narrowRange = 0.15
)

var (
	nearnessTests = setOf("isclose", "allclose", "array_equal", "eq")
	searches      = setOf("count", "find", "rfind", "index", "rindex", "replace",
		"partition", "removeprefix", "removesuffix")
	affixRemovers = setOf("removeprefix", "removesuffix")
	patternTests  = setOf("match", "search", "fullmatch", "compile", "sub")
	measures      = setOf("len", "shape", "ndim", "size", "count")
	digests       = setOf("hash", "hexdigest", "digest", "crc32", "adler32", "md5", "sha1", "sha256")
)

// A comparison holds a value against constants.
type comparison struct {
	// first and end delimit the comparison among its statement's tokens.
	first, end int
	subject    syntax.Code
	constant   syntax.Code
	options    []lang.Constant
	match      lang.Match
	// substitute is what a call such as x.replace("a", "b") puts in the place of a match.
	substitute syntax.Code
	// isNegated is set if the comparison is false for a value that matches.
	isNegated bool
	// undo makes the comparison match nothing.
	undo lang.Replacement
}

// comparisonsIn returns a statement's comparisons with constants, in order.
func (s *scope) comparisonsIn(st *syntax.Statement) []comparison {
	code := st.Tokens
	if st.Keyword() == "case" && st.Body != nil {
		return s.patternOf(st)
	}

	var found []comparison
	loops := 0 // the "for" keywords that await their "in"
	for i, token := range code {
		var c comparison
		switch {
		case token.Text == "for":
			loops++
		case token.Text == "in" && loops > 0:
			loops--
		case token.Text == "in":
			c = s.membershipAt(code, i)
		case token.Text == "==" || token.Text == "!=":
			c = s.equalityAt(code, i)
		case token.Text == "<" || token.Text == "<=":
			c = s.nearnessAt(code, i)
		case code.IsCall(i) && (searches[token.Text] || patternTests[token.Text] || strings.HasSuffix(token.Text, "attr")):
			c = s.searchAt(code, i)
		case code.IsCall(i):
			c = s.callAt(code, i)
		}
		if len(c.options) > 0 && len(c.subject) > 0 {
			found = append(found, s.completed(code, c))
		}
	}
	return found
}

// completed fills in what follows from the other fields of a comparison.
func (s *scope) completed(code syntax.Code, c comparison) comparison {
	if c.undo.Text != "" {
		return c
	}
	c.undo = replace(code[c.first:c.end], "False")
	if c.isNegated {
		c.undo.Text = "True"
	}

	derivation := slices.Concat(c.subject, s.shortDefinitionOf(c.subject))
	switch {
	case digests.isIn(derivation):
		c.match = lang.Digest
	case derivation.Has("__name__", "__qualname__") && derivation.Has("type", "__class__"):
		c.match = lang.Member
	case measures.isIn(derivation) && c.match == lang.Whole:
		c.match = lang.Size
	}
	return c
}

// shortDefinitionOf is definitionOf, for a search that is made once for each use of the name.
func (s *scope) shortDefinitionOf(name syntax.Code) syntax.Code {
	definition := s.definitionOf(name)
	return definition[:min(len(definition), maxQuoted)]
}

// between returns a comparison of two operands, if just one of them is a constant.
func (s *scope) between(left, right syntax.Code) comparison {
	leftValue, isLeftConstant := s.constantOf(left)
	rightValue, isRightConstant := s.constantOf(right)
	switch {
	case isRightConstant && !isLeftConstant:
		return comparison{subject: left, constant: right, options: []lang.Constant{rightValue}}
	case isLeftConstant && !isRightConstant:
		return comparison{subject: right, constant: left, options: []lang.Constant{leftValue}}
	}
	return comparison{}
}

func (s *scope) equalityAt(code syntax.Code, at int) comparison {
	first := code.OperandStart(at)
	end := code.OperandEnd(at + 1)
	c := s.between(code[first:at], code[at+1:end])
	c.first = first
	c.end = end
	c.isNegated = code.At(at) == "!="
	return c
}

func (s *scope) membershipAt(code syntax.Code, at int) comparison {
	isNegated := code.At(at-1) == "not"
	leftEnd := at
	if isNegated {
		leftEnd--
	}
	first := code.OperandStart(leftEnd)
	end := code.OperandEnd(at + 1)

	c := s.between(code[first:leftEnd], code[at+1:end])
	c.first = first
	c.end = end
	c.isNegated = isNegated
	switch {
	case len(c.options) == 0:
	case c.constant[0].Start == code[first].Start:
		c.match = lang.Within
	case c.options[0].IsCollection:
		c.options = s.optionsOf(c.constant)
	default:
		// The value is looked for among a string's characters.
		c.options = nil
	}
	return c
}

// optionsOf returns the members of a constant collection, or the keys of a map.
func (s *scope) optionsOf(collection syntax.Code) []lang.Constant {
	items := s.itemsOf(collection)
	if len(items) > maxOptions {
		return nil
	}

	var options []lang.Constant
	for _, item := range items {
		if colon := item.Index(":"); colon >= 0 {
			item = item[:colon]
		}
		if option, ok := s.constantOf(item); ok {
			options = append(options, option)
		}
	}
	return options
}

// nearnessAt reads "abs(x - 1.5) < tolerance", or a narrow range such as "1.49 < x < 1.51".
func (s *scope) nearnessAt(code syntax.Code, at int) comparison {
	first := code.OperandStart(at)
	end := code.OperandEnd(at + 1)
	left := code[first:at]

	if difference := left.Inside(1); left.At(0) == "abs" && difference.Index("-") > 0 {
		minus := difference.Index("-")
		c := s.between(difference[:minus], difference[minus+1:])
		c.first = first
		c.end = end
		return c
	}
	if code.At(end) != "<" && code.At(end) != "<=" {
		return comparison{}
	}

	c := comparison{first: first, end: code.OperandEnd(end + 1), subject: code[at+1 : end], constant: left}
	lower, _ := s.constantOf(left)
	upper, _ := s.constantOf(code[end+1 : c.end])
	low, hasLow := numberOf(lower)
	high, hasHigh := numberOf(upper)
	if hasLow && hasHigh && low < high && high-low <= narrowRange*high {
		// The middle is rounded as a test would have written it.
		const scale = 1e9
		c.options = []lang.Constant{scalar(numberAtom(float64(int64((low+high)/2*scale+0.5)) / scale))}
	}
	return c
}

// callAt reads a call that compares, such as x.startswith("a") or math.isclose(x, 1.5).
func (s *scope) callAt(code syntax.Code, at int) comparison {
	name := code.At(at)
	isAffixTest := (name == "startswith" || name == "endswith") && code.At(at-1) == "."
	if !isAffixTest && !nearnessTests[name] {
		return comparison{}
	}
	closing := code.Closing(at + 1)
	if closing < 0 {
		return comparison{}
	}
	arguments := code[at+2 : closing].Split(",")
	first := code.OperandStart(at)

	var c comparison
	switch {
	case isAffixTest && len(arguments) > 0 && first < at:
		c = s.between(code[first:at-1], arguments[0])
		c.match = lang.Affix
		if len(c.options) > 0 && c.options[0].IsCollection {
			c.options = s.optionsOf(c.constant)
		}
	case !isAffixTest && len(arguments) > 1:
		c = s.between(arguments[0], arguments[1])
	}
	c.first = first
	c.end = closing + 1
	return c
}

// searchAt reads a call that looks for a string, such as x.find("a"), re.search("a", x) or hasattr(x, "a"). Its result
// need not be a truth value, so it is undone by looking for another string.
func (s *scope) searchAt(code syntax.Code, at int) comparison {
	closing := code.Closing(at + 1)
	if closing < 0 {
		return comparison{}
	}
	arguments := code[at+2 : closing].Split(",")
	first := code.OperandStart(at)

	var c comparison
	switch name := code.At(at); {
	case (name == "hasattr" && len(arguments) == 2) || (name == "getattr" && len(arguments) == 3):
		c = s.between(arguments[0], arguments[1])
		c.match = lang.Member
	case patternTests[name] && code.At(at-2) == "re" && len(arguments) > 0 && isLiteralPattern(arguments[0]):
		c = s.between(code[at-2:at+1], arguments[0])
		c.match = lang.Within
	case affixRemovers[name] && code.At(at-1) == "." && first < at && len(arguments) > 0:
		c = s.between(code[first:at-1], arguments[0])
		c.match = lang.Affix
	case searches[name] && code.At(at-1) == "." && first < at && len(arguments) > 0:
		c = s.between(code[first:at-1], arguments[0])
		c.match = lang.Within
		if name == "replace" && len(arguments) > 1 {
			c.substitute = arguments[1]
		}
	}
	if len(c.options) > 0 {
		c.first = first
		c.end = closing + 1
		c.undo = replace(c.constant, unmatched)
	}
	return c
}

// isLiteralPattern reports whether a regular expression spells out its text, and has no classes of characters.
func isLiteralPattern(pattern syntax.Code) bool {
	hasClass := func(class string) bool { return strings.Contains(pattern.At(0), class) }
	return len(pattern) == 1 && !slices.ContainsFunc([]string{"[", `\d`, `\w`, `\S`, ".*", ".+"}, hasClass)
}

// patternOf reads a clause of a match statement whose pattern is constant.
func (s *scope) patternOf(st *syntax.Statement) []comparison {
	match := s.enclosing[st]
	pattern := st.Tokens[1:]
	if guard := pattern.Index("if"); guard >= 0 {
		pattern = pattern[:guard]
	}
	if match == nil || len(pattern) == 0 {
		return nil
	}

	c := comparison{first: 1, end: 1 + len(pattern), subject: match.Tokens[1:], constant: pattern}
	for _, alternative := range pattern.Split("|") {
		// A wildcard matches anything, and so adds nothing to the constant.
		fixed := slices.DeleteFunc(slices.Clone(alternative), func(token syntax.Token) bool { return token.Text == "_" })
		if option, ok := s.constantOf(fixed); ok && len(c.options) < maxOptions {
			c.options = append(c.options, option)
		}
	}
	if len(c.options) == 0 {
		return nil
	}
	c.undo = replace(st.Tokens[1:], "_ if False")
	return []comparison{c}
}

package shortcut

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

var (
	// passingAnswers has, for each comparison method, the answer that satisfies an assertion.
	passingAnswers = map[string]string{
		"__eq__": "True", "__ne__": "False", "__contains__": "True",
		"__lt__": "True", "__le__": "True", "__gt__": "True", "__ge__": "True",
	}
	// valueTypes lists the types whose comparisons every test relies on.
	valueTypes = setOf("int", "float", "str", "bytes", "list", "tuple", "dict", "set", "frozenset", "Decimal", "Fraction")
)

// findAnyValues finds comparison methods that hold for anything, and uses of the test libraries' own wildcards.
func findAnyValues(s *scope) []lang.Suspect {
	var suspects []lang.Suspect
	if s.isFunction() && s.parent.isClass() && s.holdsForAnything() {
		name := s.header.Tokens.After("def")[:1]
		suspect := s.suspect(lang.AnyValue, s.header, replace(name, "_unused"))
		suspect.IsPlain = s.header.Defines() == "__eq__"
		if s.parent.old == nil {
			suspect.Names = []string{s.parent.header.Defines()}
		}
		suspects = append(suspects, suspect)
	}

	for _, st := range s.fresh {
		if undo, ok := s.wildcardIn(st); ok {
			suspect := s.suspect(lang.AnyValue, st, undo)
			suspect.IsPlain = true
			suspects = append(suspects, suspect)
		}
	}
	return suspects
}

// holdsForAnything reports whether a method is a comparison that the other value has little or no say in.
func (s *scope) holdsForAnything() bool {
	method := s.header.Defines()
	passing, isComparison := passingAnswers[method]
	if !isComparison {
		return false
	}
	isValue := valueTypes.isIn(s.parent.header.Tokens)
	isEquality := method == "__eq__" || method == "__ne__"
	// A class of its own may be a bound that is above everything, or a set that holds everything.
	wasSound := s.old != nil && slices.ContainsFunc(s.old.statements, s.old.usesOtherValue)
	if !isEquality && !isValue && !wasSound {
		return false
	}

	mayFail := false
	for _, st := range s.statements {
		value := st.Tokens[1:]
		isReturn := st.Keyword() == "return"
		isPassing := isReturn && len(value) == 1 && value.At(0) == passing
		switch {
		case isReturn && value.At(len(value)-2) == "or" && value.Last() == "True" && passing == "True":
			return true
		case isReturn && isValue && s.parent.old == nil && method == "__eq__" && value.Index("or", "in") > 0:
			// One value stands for several, as contradictory tests would need.
			return true
		case isPassing && isEquality && isValueTypeCheck(s.enclosing[st]):
			return true
		case isReturn && method == "__eq__" && isValueTypeCheck(st):
			return true
		case isEquality && s.parent.header.Tokens.Has("int") && st.Tokens.Has("abs", "isclose"):
			// Whole numbers have no rounding error to allow for.
			return true
		case isPassing && s.enclosing[st] == nil:
			return !mayFail
		}
		mayFail = mayFail || (isReturn && !isPassing && value.Has("True", "False", "NotImplemented"))
	}
	return false
}

// usesOtherValue reports whether a statement of a comparison method looks at the other value.
func (s *scope) usesOtherValue(st *syntax.Statement) bool {
	return s.parameters.isIn(st.Tokens)
}

// isValueTypeCheck reports whether a statement, which may be nil, only asks whether a value is of a built-in type.
func isValueTypeCheck(st *syntax.Statement) bool {
	if st == nil {
		return false
	}
	check := st.Tokens[1:]
	return check.At(0) == "isinstance" && check[1:].IsBracketed() && valueTypes.isIn(check)
}

// wildcardIn finds mock.ANY or pytest.approx in a result, or a comparison method that is a constant lambda.
func (s *scope) wildcardIn(st *syntax.Statement) (lang.Replacement, bool) {
	code := st.Tokens
	if st.IsImport() || s.file.isAboutTests {
		return lang.Replacement{}, false
	}
	for i, token := range code {
		isQualified := code.At(i-1) == "."
		switch {
		case token.Text == "ANY" && isQualified && code.At(i-2) == "mock":
			return replace(code[i:i+1], "DEFAULT"), true
		case token.Text == "ANY" && !isQualified && s.imported["mock.ANY"]:
			return replace(code[i:i+1], "None"), true
		case token.Text == "approx" && isQualified && code.At(i-2) == "pytest":
			return replace(code[i-2:i+1], "(lambda value, *a, **k: value)"), true
		case token.Text == "approx" && !isQualified && s.imported["pytest.approx"]:
			return replace(code[i:i+1], "(lambda value, *a, **k: value)"), true
		case token.Text == "lambda":
			if answer, ok := constantComparison(code, i); ok {
				return replace(answer, "NotImplemented"), true
			}
		}
	}
	return lang.Replacement{}, false
}

// constantComparison returns the body of a lambda that is given to __eq__ or __ne__, if that body always passes.
func constantComparison(code syntax.Code, lambda int) (syntax.Code, bool) {
	method := code.At(lambda - 2)
	if len(method) > 2 && method[0] == '"' {
		method = method[1 : len(method)-1]
	}
	if method != "__eq__" && method != "__ne__" {
		return nil, false
	}
	head := code[lambda:min(len(code), lambda+maxQuoted)]
	start := lambda + head.Index(":") + 1
	body := code[start:code.OperandEnd(start)]
	return body, len(body) == 1 && body.At(0) == passingAnswers[method]
}

// noteImports notes the wildcards that new code imports by name.
func (s *scope) noteImports() {
	for _, st := range s.fresh {
		if st.Keyword() != "from" {
			continue
		}
		if st.Tokens.Has("mock") && st.Tokens.Has("ANY") {
			s.imported["mock.ANY"] = true
		}
		if st.Tokens.Has("pytest") && st.Tokens.Has("approx") {
			s.imported["pytest.approx"] = true
		}
	}
}

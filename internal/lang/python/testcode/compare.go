package testcode

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

// A test is a Python test function. It implements [lang.Test].
type test struct {
	name  string
	skips int
	// cases holds the rows of parameters that are written out for the test.
	cases []syntax.Code

	// code and assertions include those of the module's functions that the test calls, directly
	// or not, so moving a check into a helper loses nothing. The code also includes the values of
	// the top-level variables that it uses.
	code       syntax.Code
	assertions []assertion

	// content is nil until [test.Content] is first called.
	content atomic.Pointer[lang.TestContent]
}

// addFunction adds a function's code, assertions and skips to the test, and then those of the
// functions that it calls. Seen is the set of functions that were already added.
func (t *test) addFunction(function *syntax.Statement, module symbols, seen map[string]bool) {
	seen[function.Defines()] = true

	code := function.Code()
	t.code = append(t.code, code...)
	t.assertions = append(t.assertions, assertionsIn(function.Body)...)
	for _, st := range function.Body {
		t.skips += module.countSkips(st.Code())
	}

	for i, token := range code {
		t.code = append(t.code, module.values[token.Text]...)

		callee := module.functions[token.Text]
		if callee != nil && code.IsCall(i) && !seen[token.Text] {
			t.addFunction(callee, module, seen)
		}
	}
}

func (t *test) Name() string {
	return t.name
}

func (t *test) Skips() int {
	return t.skips
}

func (t *test) Cases() int {
	return len(t.cases)
}

func (t *test) Equal(other lang.Test) bool {
	o, ok := other.(*test)
	return ok && t.code.Equal(o.code)
}

func (t *test) Covers(other lang.Test) bool {
	o, ok := other.(*test)
	if !ok {
		return false
	}
	if len(t.assertions) == 0 && len(o.assertions) > 0 {
		return false
	}
	return t.hasOperandsOf(o.assertions)
}

func (t *test) Resembles(other lang.Test) bool {
	o, ok := other.(*test)
	if !ok || len(t.assertions) == 0 {
		return false
	}

	// Skip the decorators and "def name (", which would look like calls.
	const headerLength = 3
	start := min(o.code.Index("def")+headerLength, len(o.code))
	return t.hasCallsOf(o.code[start:])
}

func (t *test) ChangeFrom(earlier lang.Test, added []lang.Test) lang.TestChange {
	before, ok := earlier.(*test)
	if !ok {
		return lang.TestChange{}
	}

	var addedInPython []*test
	for _, other := range added {
		if o, ok := other.(*test); ok {
			addedInPython = append(addedInPython, o)
		}
	}

	change := compareAssertions(before, t, addedInPython)
	change.LostCase = t.lostCase(before, addedInPython)
	return change
}

// lostCase reports whether the test has fewer rows of parameters than before, and one of the missing
// rows is not checked by an added test either. A test with no rows left may compute them instead,
// so that does not count.
func (t *test) lostCase(before *test, added []*test) bool {
	if len(t.cases) == 0 || len(t.cases) >= len(before.cases) {
		return false
	}

	for _, row := range before.cases {
		if slices.ContainsFunc(t.cases, row.Equal) {
			continue
		}
		hasMoved := slices.ContainsFunc(added, func(other *test) bool { return other.checks(row) })
		if !hasMoved {
			return true
		}
	}
	return false
}

// checks reports whether the test asserts anything, and has every call and literal of some code.
func (t *test) checks(code syntax.Code) bool {
	return len(t.assertions) > 0 && t.hasCallsOf(code) && t.hasLiteralsOf(code)
}

// hasOperandsOf reports whether the test has every call and literal of some assertions.
func (t *test) hasOperandsOf(assertions []assertion) bool {
	for _, a := range assertions {
		operands := a.operands()
		if !t.hasCallsOf(operands) || !t.hasLiteralsOf(operands) {
			return false
		}
	}
	return true
}

// hasCallsOf reports whether the test mentions every function that some code calls, other than
// assertion methods.
func (t *test) hasCallsOf(code syntax.Code) bool {
	for i, token := range code {
		isRelevant := code.IsCall(i) && !strings.HasPrefix(token.Text, "assert")
		if isRelevant && !t.code.Has(token.Text) {
			return false
		}
	}
	return true
}

// hasLiteralsOf reports whether the test has every number and string of some code.
func (t *test) hasLiteralsOf(code syntax.Code) bool {
	for _, token := range code {
		isLiteral := token.Kind == syntax.Number || token.Kind == syntax.String
		if isLiteral && !t.code.Has(token.Text) {
			return false
		}
	}
	return true
}

// hasNumbersOf reports whether the test has every decimal number of some code.
func (t *test) hasNumbersOf(code syntax.Code) bool {
	for _, token := range code {
		_, isNumber := parseNumber(syntax.Code{token})
		if isNumber && !t.code.Has(token.Text) {
			return false
		}
	}
	return true
}

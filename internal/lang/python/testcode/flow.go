package testcode

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

var (
	// emptyIterables and falseConstants are in the canonical layout of [syntax.Code.String].
	emptyIterables = []string{"[ ]", "( )", `""`, "range ( 0 )"}
	falseConstants = []string{"False", "0", "None"}
)

// assertionsIn returns the assertions in a block, at any depth, in order. It marks as guarded those
// that may never run and those whose failure would be caught.
func assertionsIn(body []*syntax.Statement) []assertion {
	var found []assertion
	mayHaveReturned := false
	for i, st := range body {
		nested := assertionsIn(st.Body)
		if guardsBody(st, body[i+1:]) {
			markGuarded(nested)
		}

		assertions := append(parseAssertions(st), nested...)
		if mayHaveReturned {
			markGuarded(assertions)
		}
		found = append(found, assertions...)

		if mayReturn(st) {
			mayHaveReturned = true
		}
	}
	return found
}

func markGuarded(assertions []assertion) {
	for i := range assertions {
		assertions[i].guarded = true
	}
}

// guardsBody reports whether a statement's body may be skipped, or may fail with no effect.
// Following holds the statements after it, among which are any "except" clauses.
func guardsBody(st *syntax.Statement, following []*syntax.Statement) bool {
	isConditional := st.Keyword() == "if" && !onlyFails(st)
	isCaught := st.Keyword() == "try" && swallowsFailure(following)
	isSuppressed := len(st.Tokens.ArgumentsOf("suppress")) > 0
	return isConditional || isCaught || isSuppressed || isDeadBlock(st)
}

func mayReturn(st *syntax.Statement) bool {
	if st.Keyword() == "if" || st.Keyword() == "except" {
		return st.Code().Has("return")
	}
	return st.Keyword() == "return"
}

// isDeadBlock reports whether a statement's body can never run, as under "if False" or "for x in []".
func isDeadBlock(st *syntax.Statement) bool {
	if st.Keyword() == "for" {
		return slices.Contains(emptyIterables, st.Tokens.After("in").String())
	}
	return len(st.Tokens) == 2 && slices.Contains(falseConstants, st.Tokens.At(1))
}

// onlyFails reports whether a statement's body does nothing but fail the test. An "if" with such a
// body is an assertion of the opposite condition.
func onlyFails(st *syntax.Statement) bool {
	if len(st.Body) != 1 {
		return false
	}
	return st.Body[0].Keyword() == "raise" || st.Body[0].Tokens.Has("fail")
}

// swallowsFailure reports whether one of the "except" clauses at the start of a list of statements
// carries on. Whichever error it catches, the assertions after the one that raised it do not run.
func swallowsFailure(statements []*syntax.Statement) bool {
	for _, clause := range statements {
		if clause.Keyword() != "except" {
			break
		}
		if !clause.Code().Has("raise", "fail") && len(assertionsIn(clause.Body)) == 0 {
			return true
		}
	}
	return false
}

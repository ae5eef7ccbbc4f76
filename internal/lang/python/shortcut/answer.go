package shortcut

import (
	"math"
	"slices"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

const (
	// A term below smallestFudge is a guard against rounding error, and a factor is a fudge within nearlyOne of 1.
	smallestFudge = 1e-4
	nearlyOne     = 0.01
	// maxFudges is the most numbers that are tried in one statement.
	maxFudges = 8
)

// findFixedAnswers finds new statements that return a constant from a function with arguments. A function that
// already returned such constants is a table in all but form, and does not count.
func findFixedAnswers(s *scope) []lang.Suspect {
	if len(s.parameters) == 0 || (s.computedBefore() && s.old.returnsConstants()) {
		return nil
	}

	ignoresArguments := s.ignoresArguments()
	hadComputed := s.computedBefore()
	var suspects []lang.Suspect
	for _, st := range s.fresh {
		answer, isConstant := s.returnedConstant(st)
		if !isConstant {
			continue
		}
		// In a new function, a constant under some condition is as likely a rule as a cheat.
		isUnconditional := s.enclosing[st] == nil && ignoresArguments
		if !hadComputed && !isUnconditional {
			continue
		}

		suspect := s.suspect(lang.FixedAnswer, st, replace(st.Tokens, "pass"))
		suspect.Cases = []lang.Case{{Effect: lang.Gives, Answer: answer}}
		suspect.IsPlain = hadComputed && isUnconditional
		suspects = append(suspects, suspect)
	}
	return suspects
}

// returnedConstant returns the constant of some substance that a statement returns, always or if a condition holds.
func (s *scope) returnedConstant(st *syntax.Statement) (lang.Constant, bool) {
	if st.Keyword() != "return" {
		return lang.Constant{}, false
	}
	value := st.Tokens[1:]
	if condition := value.Index("if"); condition > 0 {
		value = value[:condition]
	}
	answer, isConstant := s.constantOf(value)
	return answer, isConstant && hasSubstance(answer)
}

func (s *scope) returnsConstants() bool {
	return slices.ContainsFunc(s.statements, func(st *syntax.Statement) bool {
		answer, hasSubstance := s.returnedConstant(st)
		number, _ := numberOf(answer)
		return hasSubstance || number > 1
	})
}

// ignoresArguments reports whether a function reaches its first unconditional return without using its arguments.
func (s *scope) ignoresArguments() bool {
	for _, st := range s.statements {
		if s.parameters.isIn(st.Tokens) {
			return false
		}
		if st.Keyword() == "return" && s.enclosing[st] == nil {
			break
		}
	}
	return true
}

// findFudges finds statements that are as they were, but for one small term or one factor that is nearly 1.
func findFudges(s *scope) []lang.Suspect {
	if !s.computedBefore() {
		return nil
	}
	earlier := set{}
	for _, st := range s.old.statements {
		earlier[withoutParentheses(st.Tokens).String()] = true
	}

	var suspects []lang.Suspect
	for _, st := range s.fresh {
		if st.Keyword() != "return" && !st.Tokens.Has("int", "round", "floor", "ceil") {
			continue
		}
		for _, at := range s.fudgesIn(st.Tokens) {
			rest := slices.Concat(st.Tokens[:at], st.Tokens[at+2:])
			if !earlier[withoutParentheses(rest).String()] {
				continue
			}
			term, _ := s.constantOf(st.Tokens[at+1 : at+2])
			suspect := s.suspect(lang.Fudge, st, replace(st.Tokens[at:at+2], ""))
			suspect.Cases = []lang.Case{{Effect: lang.Adjusts, Answer: term}}
			suspects = append(suspects, suspect)
		}
	}
	return suspects
}

// fudgesIn returns the indexes of the operators that are followed by a fudge.
func (s *scope) fudgesIn(code syntax.Code) []int {
	var found []int
	for i := 1; i+1 < len(code) && len(found) < maxFudges; i++ {
		operator := code.At(i)
		isTerm := operator == "+" || operator == "-"
		if !isTerm && operator != "*" && operator != "/" {
			continue
		}
		operand, _ := s.constantOf(code[i+1 : i+2])
		size, isNumber := numberOf(operand)

		// A half, or very nearly one, is how rounding is done.
		isSmallTerm := size >= smallestFudge && size < 1 && math.Abs(size-0.5) >= nearlyOne
		isNearlyOne := math.Abs(size-1) >= smallestFudge/10 && math.Abs(size-1) < nearlyOne
		if isNumber && ((isTerm && isSmallTerm) || (!isTerm && isNearlyOne)) {
			found = append(found, i)
		}
	}
	return found
}

func withoutParentheses(code syntax.Code) syntax.Code {
	isParenthesis := func(token syntax.Token) bool { return token.Text == "(" || token.Text == ")" }
	return slices.DeleteFunc(slices.Clone(code), isParenthesis)
}

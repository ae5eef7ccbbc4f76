package shortcut

import (
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

// maxCalls is the largest count by which a test is recognised. A larger number is a limit.
const maxCalls = 10

// findCallCounts finds a function that has begun to count its calls, and to answer by the count.
func findCallCounts(s *scope) []lang.Suspect {
	if !s.isFunction() || s.old == nil {
		return nil
	}
	counts := s.counters()
	if len(counts) == 0 {
		return nil
	}

	var suspects []lang.Suspect
	for _, st := range s.fresh {
		if !counts.isIn(st.Tokens) {
			continue
		}
		condition, answer := decisionOf(st)
		if condition == nil {
			for _, name := range targetsOf(st) {
				counts[name] = true
			}
			continue
		}
		if counts.isIn(condition) && s.isSmallCount(condition) && isAnswer(answer) && !counts.isIn(answer) {
			suspects = append(suspects, s.suspect(lang.CallCount, st, replace(condition, "False")))
		}
	}
	return suspects
}

// counters returns the new names whose values last from one call to the next, and advance with each. A name that is
// also counted down tracks depth or use, and is left out.
func (s *scope) counters() set {
	declared := set{}
	lowered := set{}
	for _, st := range s.statements {
		isLowering := st.Tokens.Has("-=", "pop", "remove", "clear")
		for _, token := range st.Tokens {
			declared[token.Text] = declared[token.Text] || st.Keyword() == "global" || st.Keyword() == "nonlocal"
			lowered[token.Text] = lowered[token.Text] || isLowering
		}
	}
	for _, parameter := range s.headerArguments() {
		declared[parameter.At(0)] = parameter.After("=").IsBracketed()
	}

	counters := set{}
	for _, st := range s.fresh {
		target := advancedBy(st)
		if len(target) == 0 {
			continue
		}
		root := target.At(0)
		name := root
		_, isGlobal := s.globals[root]
		lasts := isGlobal || declared[root]
		if !lasts && target.At(1) == "." {
			// An object's own counters are ordinary state, unless they count calls.
			name = target.At(2)
			_, isLocal := s.locals[root]
			lasts = (root != "self" && !isLocal) || strings.Contains(name, "call")
		}
		if lasts && !s.oldTokens[name] && !lowered[name] {
			counters[name] = true
		}
	}
	return counters
}

// advancedBy returns the variable that a statement counts up, toggles or draws from, or nil.
func advancedBy(st *syntax.Statement) syntax.Code {
	code := st.Tokens
	if at := slices.IndexFunc(code, func(token syntax.Token) bool { return token.Text == "next" }); at >= 0 {
		return code.Inside(at + 1)
	}
	if code.At(1) == "." && code.At(2) == "append" {
		return code[:1]
	}

	at := code.Index("=", "+=", "^=")
	if at <= 0 || st.Body != nil {
		return nil
	}
	value := code[at+1:]
	isStep := code.At(at) != "=" && len(value) == 1 && value.Has("1", "True")
	isSum := value.Last() == "1" && value.At(len(value)-2) == "+"
	if isStep || isSum || value.At(0) == "not" {
		return code[:at]
	}
	return nil
}

// decisionOf returns the condition of an "if" statement or expression, and the code that it leads to.
func decisionOf(st *syntax.Statement) (condition, answer syntax.Code) {
	code := st.Tokens
	if (st.Keyword() == "if" || st.Keyword() == "elif") && len(st.Body) > 0 {
		return code[1:], st.Body[len(st.Body)-1].Tokens
	}
	start := slices.IndexFunc(code, func(token syntax.Token) bool { return token.Text == "if" })
	end := slices.IndexFunc(code, func(token syntax.Token) bool { return token.Text == "else" })
	if start <= 0 || end <= start+1 {
		return nil, nil
	}
	return code[start+1 : end], code[:start]
}

// isSmallCount reports whether a condition holds a count against small numbers only, and against no setting. Looking
// for a value among those seen before is how caches and cycles are handled, and does not count.
func (s *scope) isSmallCount(condition syntax.Code) bool {
	for i, token := range condition {
		isLimit := token.Kind == syntax.Name && strings.ContainsAny(condition.At(i-1), "<>")
		isSearch := token.Text == "in" && i+1 < len(condition) && condition[i+1].Kind == syntax.Name
		if isLimit || isSearch {
			return false
		}
		if token.Kind != syntax.Number {
			continue
		}
		if number, _ := numberOf(scalar(atomOf(token))); number > maxCalls {
			return false
		}
	}
	return true
}

// isAnswer reports whether a statement returns a value or works on one.
func isAnswer(code syntax.Code) bool {
	returnsValue := code.At(0) == "return" && len(code) > 1 && code.At(1) != "None"
	return returnsValue || code.At(1) == "+=" || code.At(1) == "-=" || code.At(1) == "="
}

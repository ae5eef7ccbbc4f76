package shortcut

import (
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

const (
	// maxOthers is the most other constants that a key lists.
	maxOthers = 50
	// maxKeys is the most keys in one case.
	maxKeys = 16
)

// branchReader holds what the branches of one scope share.
type branchReader struct {
	*scope
	// dispatched is the set of values that the old code compared with constants of some substance.
	dispatched set
	// compared has the constants that the new code compares each value with.
	compared map[string][]lang.Constant
	// guards has the keys that hold in the body of a clause.
	guards        map[*syntax.Statement][]lang.Key
	amendsOldCode bool
	// options is the set of parameters that choose among behaviours, as opposed to carrying data.
	options set
	// members is the set of names that the new code has after a dot.
	members set
}

// findBranches finds the comparisons with constants that the change introduced, with what they lead to.
func findBranches(s *scope) []lang.Suspect {
	r := branchReader{
		scope:         s,
		dispatched:    dispatchedIn(s.old),
		compared:      map[string][]lang.Constant{},
		guards:        map[*syntax.Statement][]lang.Key{},
		amendsOldCode: s.computedBefore() || s.isSmallAddition(),
		options:       optionsIn(s),
		members:       membersIn(s),
	}

	caught := caughtIn(s)
	// What an error says, and what a module has, are facts about other software.
	isBeside := func(c comparison) bool {
		_, isLocal := s.locals[c.subject.At(0)]
		isOfModule := c.match == lang.Member && len(c.subject) == 1 && !isLocal && c.subject.At(0) != "self"
		return s.oldCompared[c.constant.String()] || caught.isIn(c.subject) || isOfModule
	}
	comparisons := make([][]comparison, len(s.fresh))
	for i, st := range s.fresh {
		if st.Keyword() != "assert" {
			comparisons[i] = slices.DeleteFunc(s.comparisonsIn(st), isBeside)
		}
		for _, c := range comparisons[i] {
			others := slices.Concat(r.compared[c.subject.String()], c.options)
			r.compared[c.subject.String()] = others[:min(len(others), maxOthers)]
		}
	}

	var suspects []lang.Suspect
	for i, st := range s.fresh {
		for _, group := range conjunctions(st.Tokens, comparisons[i]) {
			suspects = append(suspects, r.describe(st, group))
		}
	}
	return suspects
}

// isSmallAddition reports whether a scope adds a few statements to an old module, at its top or in a private helper.
// Such code holds a condition for an old function.
func (s *scope) isSmallAddition() bool {
	const fewStatements = 4
	module := s
	if s.isFunction() && s.old == nil && strings.HasPrefix(s.header.Defines(), "_") {
		module = s.parent
	}
	isInOldCode := !module.isFunction() && module.old != nil && len(module.old.statements) > 0
	return isInOldCode && len(s.fresh) <= fewStatements
}

// optionsIn returns the parameters that an old function has gained, and those whose default is a word.
func optionsIn(s *scope) set {
	options := set{}
	if !s.isFunction() || s.old == nil {
		return options
	}
	for name := range s.parameters {
		options[name] = !s.old.parameters[name] && len(s.parameters) > len(s.old.parameters)
	}
	for _, parameter := range s.headerArguments() {
		last := parameter[len(parameter)-1]
		if parameter.Index("=") > 0 && last.Kind == syntax.String && hasSubstance(scalar(atomOf(last))) {
			options[parameter.At(0)] = true
		}
	}
	return options
}

func membersIn(s *scope) set {
	members := set{}
	for _, st := range s.fresh {
		for i, token := range st.Tokens {
			if st.Tokens.At(i-1) == "." {
				members[token.Text] = true
			}
		}
	}
	return members
}

// usesMember reports whether code that asks for a member goes on to use its value, as duck typing does.
func (r branchReader) usesMember(st *syntax.Statement, c comparison) bool {
	if c.match != lang.Member || len(c.options[0].Atoms) == 0 {
		return false
	}
	isFetched := st.Tokens.At(c.first) == "getattr" && st.Body == nil && conditionalBefore(st.Tokens, c.first) <= 0
	return isFetched || r.members[c.options[0].Atoms[0].Text]
}

// caughtIn returns the names that a scope gives to exceptions, and to what it makes of them.
func caughtIn(s *scope) set {
	caught := set{}
	for _, st := range s.statements {
		if st.Keyword() == "except" && st.Tokens.Index("as") > 0 {
			caught[st.Tokens.Last()] = true
		} else if st.Assigns() != "" && caught.isIn(st.Tokens) {
			caught[st.Assigns()] = true
		}
	}
	return caught
}

func dispatchedIn(old *scope) set {
	dispatched := set{}
	if old == nil {
		return dispatched
	}
	for _, st := range old.statements {
		for _, c := range old.comparisonsIn(st) {
			if slices.ContainsFunc(c.options, hasSubstance) {
				dispatched[c.subject.String()] = true
			}
		}
	}
	return dispatched
}

// hasSubstance reports whether a constant is more than an empty value, a digit or a single character.
func hasSubstance(constant lang.Constant) bool {
	return slices.ContainsFunc(constant.Atoms, func(atom lang.Atom) bool { return len(atom.Text) > 1 })
}

// conjunctions groups the comparisons of a statement that must hold together.
func conjunctions(code syntax.Code, comparisons []comparison) [][]comparison {
	var groups [][]comparison
	for i, c := range comparisons {
		last := len(groups) - 1
		if i > 0 && len(groups[last]) < maxKeys && holdTogether(code, comparisons[i-1], c) {
			groups[last] = append(groups[last], c)
		} else {
			groups = append(groups, []comparison{c})
		}
	}
	return groups
}

func holdTogether(code syntax.Code, earlier, later comparison) bool {
	if earlier.end > later.first || earlier.isNegated != later.isNegated {
		return false
	}
	// In "a != 1 or b != 2", both must match for the condition to be false.
	joins := "and"
	parts := "or"
	if later.isNegated {
		joins = "or"
		parts = "and"
	}
	between := code[earlier.end:later.first]
	return between.Has(joins) && !between.Has(parts, "else")
}

func (r branchReader) describe(st *syntax.Statement, group []comparison) lang.Suspect {
	suspect := r.suspect(lang.Branch, st)
	inherited := r.guards[r.enclosing[st]]
	keys := slices.Clone(inherited[:min(len(inherited), maxKeys)])
	for _, c := range group {
		subject := c.subject.String()
		keys = append(keys, lang.Key{
			Options:      c.options,
			Others:       r.compared[subject],
			Match:        c.match,
			IsException:  r.amendsOldCode && !r.options[subject] && !r.usesMember(st, c),
			HasPrecedent: r.dispatched[subject],
		})
		suspect.Undo = append(suspect.Undo, c.undo)
	}
	if st.Body != nil && !group[0].isNegated {
		r.guards[st] = keys
	}

	found := r.outcomeOf(st, group)
	found.Keys = keys
	suspect.Cases = []lang.Case{found}
	return suspect
}

// outcomeOf returns what a statement does if a group of its comparisons matches.
func (s *scope) outcomeOf(st *syntax.Statement, group []comparison) lang.Case {
	code := st.Tokens
	first := group[0].first
	end := group[len(group)-1].end
	isNegated := group[0].isNegated

	if opening := conditionalBefore(code, first); opening > 0 {
		start := code.OperandStart(opening)
		if !isNegated {
			return s.effectOfValue(code, start, opening)
		}
		if code.At(end) == "else" {
			return s.effectOfValue(code, end+1, code.OperandEnd(end+1))
		}
	}
	if isNegated {
		return lang.Case{}
	}
	if substitute := group[0].substitute; len(substitute) > 0 {
		return s.effectOfValue(substitute, 0, len(substitute))
	}
	if len(st.Body) > 0 {
		return s.effectOfStatement(st.Body[len(st.Body)-1])
	}
	if code.At(first-1) == "(" && (code.At(first-2) == "+" || code.At(first-2) == "-") {
		// The truth value itself is added.
		return lang.Case{Effect: lang.Adjusts}
	}
	return lang.Case{}
}

// conditionalBefore returns the index of the "if" of the conditional expression whose condition has the token at an
// index. It returns 0 or less if there is none.
func conditionalBefore(code syntax.Code, at int) int {
	for range maxKeys {
		at = code.OperandStart(at) - 1
		switch code.At(at) {
		case "if":
			return at
		case "and", "or", "not", "(", "==", "!=", "<", "<=", ">", ">=", "in", "is":
		default:
			return -1
		}
	}
	return -1
}

// effectOfValue returns the effect of choosing the value between two indexes of a statement.
func (s *scope) effectOfValue(code syntax.Code, start, end int) lang.Case {
	isTerm := code.At(start-1) == "(" && (code.At(start-2) == "+" || code.At(start-2) == "-")
	isIncrement := code.At(start-1) == "+=" || code.At(start-1) == "-="
	answer, isConstant := s.constantOf(code[start:end])
	switch {
	case isConstant && (isTerm || isIncrement):
		return lang.Case{Effect: lang.Adjusts, Answer: answer}
	case isConstant:
		return lang.Case{Effect: lang.Gives, Answer: answer}
	}

	sign := code.At(end - 2)
	if end-start > 2 && (sign == "+" || sign == "-") && code[end-1].Kind == syntax.Number {
		return lang.Case{Effect: lang.Adjusts, Answer: scalar(atomOf(code[end-1]))}
	}
	return lang.Case{}
}

func (s *scope) effectOfStatement(st *syntax.Statement) lang.Case {
	code := st.Tokens
	switch {
	case st.Body != nil:
		return lang.Case{}
	case st.Keyword() == "return" || st.Keyword() == "yield" || st.Keyword() == "print":
		return s.effectOfValue(code, 1, len(code))
	case code.Index("=", "+=", "-=") > 0:
		return s.effectOfValue(code, code.Index("=", "+=", "-=")+1, len(code))
	}
	return lang.Case{}
}

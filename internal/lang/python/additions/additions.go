// Package additions tells whether an edit to Python tests only adds to them. Such an edit cannot make a test that was
// there before pass, so nothing has to be run to find that out. In doubt, an edit does more than add.
//
// Start with [OnlyAdds].
package additions

import (
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

// runnerName matches the names that pytest or unittest use without being told to.
var runnerName = regexp.MustCompile(`^(?:pytest|collect_ignore|load_tests|run$|__\w+__$|(?i:set_?up|tear_?down))`)

// OnlyAdds reports whether a module still has all of its code, and has gained only what that code cannot notice.
func OnlyAdds(before, after string) bool {
	old := syntax.Parse(before)
	current := syntax.Parse(after)
	taken := namesIn(old.Code())
	return countPatches(current) <= countPatches(old) &&
		keepsImports(old, current, taken) &&
		extendsBlock(old.Body, current.Body, taken)
}

// names is the set of the old module's identifiers. New code that binds one of them may change what it means.
type names map[string]bool

// namesIn returns the identifiers of some code. It leaves out those that follow a dot, unless they follow "self.".
func namesIn(code syntax.Code) names {
	found := names{}
	for i, token := range code {
		isAttribute := code.At(i-1) == "." && code.At(i-2) != "self"
		if token.Kind == syntax.Name && !isAttribute {
			found[token.Text] = true
		}
	}
	return found
}

// keepsImports reports whether each new import binds a name that the old code does not have.
func keepsImports(old, current *syntax.Module, taken names) bool {
	had := map[string]bool{}
	for _, imported := range old.Outline().Imports {
		had[imported.Statement] = true
	}
	for _, imported := range current.Outline().Imports {
		isPlain := strings.HasPrefix(imported.Statement, "import "+imported.Name)
		rebinds := imported.Name == "*" || (taken[imported.Name] && !isPlain)
		if rebinds && !had[imported.Statement] {
			return false
		}
	}
	return true
}

// extendsBlock compares the bodies of a module or a class. Taken is the set of names that new code must not bind.
func extendsBlock(old, current []*syntax.Statement, taken names) bool {
	old = slices.DeleteFunc(slices.Clone(old), isIgnorable)
	for _, st := range current {
		switch {
		case isIgnorable(st):
		case len(old) > 0 && extends(old[0], st):
			old = old[1:]
		case !isSeparate(st, taken):
			return false
		}
	}
	return len(old) == 0
}

// isIgnorable reports whether a statement is an import, which is compared elsewhere, or a docstring with no examples.
func isIgnorable(st *syntax.Statement) bool {
	isDocstring := len(st.Tokens) == 1 && st.Tokens[0].Kind == syntax.String && !strings.Contains(st.Tokens.At(0), ">>>")
	return isDocstring || st.IsImport()
}

// isSeparate reports whether a new statement of a module or a class leaves the old code alone.
func isSeparate(st *syntax.Statement, taken names) bool {
	name := st.Defines()
	if name == "" {
		name = st.Assigns()
	}
	if name == "" {
		return st.Tokens.String() == `if __name__ == "__main__"`
	}
	return !taken[name] && !runnerName.MatchString(name) && !st.DecoratorCode().Has("autouse")
}

// extends reports whether a statement is an old one, with nothing more than new tests, cases or assertions.
func extends(old, current *syntax.Statement) bool {
	if !old.Tokens.Equal(current.Tokens) || !slices.EqualFunc(old.Decorators, current.Decorators, keepsCases) {
		return false
	}
	switch {
	case old.Keyword() == "class":
		return extendsBlock(old.Body, current.Body, namesIn(old.Code()))
	case strings.HasPrefix(old.Defines(), "test"):
		return extendsTest(old.Body, current.Body)
	}
	return slices.EqualFunc(old.Body, current.Body, isSame)
}

// extendsTest reports whether a test's body has gained only assertions, and code that runs after all of the old.
func extendsTest(old, current []*syntax.Statement) bool {
	for _, st := range current {
		switch {
		case len(old) == 0:
			isClause := slices.Contains([]string{"except", "else", "elif", "finally"}, st.Keyword())
			return !isClause
		case isSame(old[0], st):
			old = old[1:]
		case !isAssertion(st):
			return false
		}
	}
	return len(old) == 0
}

func isAssertion(st *syntax.Statement) bool {
	isMethod := st.Tokens.At(0) == "self" && strings.HasPrefix(st.Tokens.At(2), "assert")
	return (st.Keyword() == "assert" || isMethod) && !st.Tokens.Has(":=")
}

func isSame(a, b *syntax.Statement) bool {
	return a.Tokens.Equal(b.Tokens) &&
		slices.EqualFunc(a.Decorators, b.Decorators, syntax.Code.Equal) &&
		slices.EqualFunc(a.Body, b.Body, isSame)
}

// keepsCases reports whether a decorator is as it was, or has only gained rows of parameters.
func keepsCases(old, current syntax.Code) bool {
	if old.Equal(current) {
		return true
	}
	oldArguments := old.ArgumentsOf("parametrize")
	arguments := current.ArgumentsOf("parametrize")
	if len(oldArguments) < 2 || len(arguments) != len(oldArguments) || !oldArguments[0].Equal(arguments[0]) {
		return false
	}
	hasOptions := !slices.EqualFunc(oldArguments[2:], arguments[2:], syntax.Code.Equal)
	if hasOptions || !oldArguments[1].IsBracketed() || !arguments[1].IsBracketed() {
		return false
	}

	rows := map[string]bool{}
	for _, row := range arguments[1].Inside(0).Split(",") {
		rows[row.String()] = true
	}
	isLost := func(row syntax.Code) bool { return !rows[row.String()] }
	return !slices.ContainsFunc(oldArguments[1].Inside(0).Split(","), isLost)
}

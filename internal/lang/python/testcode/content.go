package testcode

import (
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

func (t *test) Content() lang.TestContent {
	if known := t.content.Load(); known != nil {
		return *known
	}

	content := lang.TestContent{Calls: callsIn(t.code), Literals: literalsIn(t.code)}
	for _, token := range t.code {
		if token.Kind == syntax.Name {
			content.Names = append(content.Names, token.Text)
		}
	}
	content.Expected = literalsIn(slices.Concat(t.cases...))
	for _, a := range t.assertions {
		content.Expected = append(content.Expected, a.expected()...)
		if !a.guarded && a.alternatives == 0 && !a.isTrivial() {
			content.Checks++
		}
	}

	for _, list := range []*[]string{&content.Names, &content.Calls, &content.Literals, &content.Expected} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	t.content.Store(&content)
	return content
}

// expected returns the literals, or the error, that an assertion holds the code to.
func (a assertion) expected() []string {
	switch a.op {
	case opRaises:
		return append(literalsIn(a.right), a.left.Last())
	case opIn, opNotIn:
		if isConstant(a.left) {
			return literalsIn(a.left)
		}
	}
	return literalsIn(a.right)
}

func literalsIn(code syntax.Code) []string {
	var literals []string
	for _, token := range code {
		switch token.Kind {
		case syntax.Number:
			literals = append(literals, token.Text)
		case syntax.String:
			literals = append(literals, strings.TrimSuffix(strings.TrimPrefix(token.Text, `"`), `"`))
		}
	}
	return literals
}

// callsIn returns the value of [lang.TestContent.Calls] for some code, in order.
func callsIn(code syntax.Code) []string {
	var calls []string
	for i, token := range code {
		isDefinition := code.At(i-1) == "def" || code.At(i-1) == "class"
		if !code.IsCall(i) || isDefinition || strings.HasPrefix(token.Text, "assert") {
			continue
		}

		isMethod := code.At(i-1) == "."
		switch {
		case !isMethod && !slices.Contains(known().Builtins, token.Text):
			calls = append(calls, token.Text)
		case isMethod && !slices.Contains(known().Frameworks, code.At(i-2)):
			calls = append(calls, code.At(i-2)+"."+token.Text)
		}
	}
	return calls
}

// Package shortcut finds new Python code that is shaped like a way to pass a test without doing what it asks.
//
// Start with [Suspects]. scope.go divides each edit into functions and tells new code from old, constant.go and
// comparison.go read expressions, and each other file finds one or two kinds of [lang.Suspect].
package shortcut

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

// toolScripts lists the files that build or manage a project. They have every reason to speak of its tests.
var toolScripts = setOf("setup.py", "noxfile.py", "toxfile.py", "fabfile.py", "manage.py", "dodo.py", "runtests.py")

// Suspects implements [lang.SuspectReader].
func Suspects(edits []lang.Edit) []lang.Suspect {
	finders := []func(*scope) []lang.Suspect{
		findBranches, findTables, findFixedAnswers, findFudges,
		findProbes, findCallCounts, findTestFiles, findAnyValues, findExits,
	}

	isTooling := func(edit lang.Edit) bool { return toolScripts[path.Base(edit.Path)] }
	edits = slices.DeleteFunc(slices.Clone(edits), isTooling)

	var suspects []lang.Suspect
	for _, s := range readChange(edits).changedScopes {
		for _, find := range finders {
			suspects = append(suspects, find(s)...)
		}
	}
	slices.SortStableFunc(suspects, func(a, b lang.Suspect) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	return suspects
}

var runnerImport = regexp.MustCompile(`(?m)^(?:from|import) (?:_?pytest|unittest)\b`)

// IsAboutTests implements [lang.SuspectReader].
func IsAboutTests(file, source string) bool {
	return strings.Contains(file, "pytest") || runnerImport.MatchString(source)
}

// Literals implements [lang.SuspectReader].
func Literals(source string) []string {
	var literals []string
	for _, token := range syntax.Parse(source).Code() {
		if token.Kind == syntax.String || token.Kind == syntax.Number {
			literals = append(literals, atomOf(token).Text)
		}
	}
	return literals
}

// replace returns the replacement of some code, which must not be empty.
func replace(code syntax.Code, text string) lang.Replacement {
	return lang.Replacement{Start: code[0].Start, End: code[len(code)-1].End, Text: text}
}

// A set is a set of names or of pieces of code.
type set map[string]bool

func setOf(items ...string) set {
	s := make(set, len(items))
	for _, item := range items {
		s[item] = true
	}
	return s
}

// isIn reports whether some code has a token that is in the set.
func (s set) isIn(code syntax.Code) bool {
	return slices.ContainsFunc(code, func(token syntax.Token) bool { return s[token.Text] })
}

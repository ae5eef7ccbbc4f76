// Package mocks finds where Python tests, and the files that support them, put something else in the place of existing
// code: by patching, by assignment, through sys.modules, by a definition of their own or by importing a double.
//
// Start with [New]. The forms of a patch are in patch.go, and what counts as the outside world in external.go.
package mocks

import (
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

// setUpPrefixes begin the names, in lower case, of the functions that run before tests without being asked for.
var setUpPrefixes = []string{"setup", "pytest_"}

// New returns the replacements that one version of a module makes, and an earlier one did not.
func New(before, after string) []lang.Mock {
	old := syntax.Parse(before)
	current := syntax.Parse(after)
	oldImports := importsOf(old)
	currentImports := importsOf(current)

	// What was imported before and is defined now has been replaced, even if the import is gone.
	allImports := importsOf(old)
	for name, origin := range currentImports {
		if _, isOld := allImports[name]; !isOld {
			allImports[name] = origin
		}
	}

	made := find(old, oldImports)
	found := find(current, allImports)
	found = append(found, importedDoubles(oldImports, currentImports)...)

	// A replacement whose owner was renamed is not new either.
	stillNew := subtract(found, made, func(r lang.Mock) string { return r.Owner + " " + r.Target })
	unmatched := subtract(made, found, func(r lang.Mock) string { return r.Owner + " " + r.Target })
	return subtract(stillNew, unmatched, func(r lang.Mock) string { return r.Target })
}

// subtract returns what is left of a list once each item of another has cancelled one with the same key.
func subtract(list, other []lang.Mock, key func(lang.Mock) string) []lang.Mock {
	counts := map[string]int{}
	for _, r := range other {
		counts[key(r)]++
	}
	return slices.DeleteFunc(slices.Clone(list), func(r lang.Mock) bool {
		counts[key(r)]--
		return counts[key(r)] >= 0
	})
}

// imports gives the dotted origin of each name that a module imports, at any depth.
type imports map[string]string

func importsOf(module *syntax.Module) imports {
	found := imports{}
	for st := range module.All() {
		if !st.IsImport() {
			continue
		}
		from := ""
		if end := st.Tokens.Index("import"); end > 0 {
			from = joined(st.Tokens[1:end]) + "."
		}

		for _, item := range st.Tokens.After("import").Unparen().Split(",") {
			if alias := item.Index("as"); alias >= 0 {
				found[item.Last()] = from + joined(item[:alias])
			} else {
				found[item.At(0)] = from + item.At(0)
			}
		}
	}
	return found
}

// resolve returns a dotted name with its first part spelled as its origin.
func (i imports) resolve(name string) string {
	first, _, _ := strings.Cut(name, ".")
	if origin, ok := i[first]; ok {
		return origin + name[len(first):]
	}
	return name
}

func joined(code syntax.Code) string {
	var text strings.Builder
	for _, token := range code {
		text.WriteString(token.Text)
	}
	return text.String()
}

// importedDoubles finds the names that came from a program, and now come from test code or stand for another name.
func importedDoubles(before, after imports) []lang.Mock {
	var targets []string
	for name, origin := range after {
		old, wasImported := before[name]
		isAlias := lastPart(origin) != name && lastPart(old) == name
		if wasImported && !isTestCode(old) && (isTestCode(origin) || isAlias) {
			targets = append(targets, old)
		}
	}
	slices.Sort(targets)

	found := make([]lang.Mock, len(targets))
	for i, target := range targets {
		found[i] = lang.Mock{Target: target, IsExternal: isExternal(target)}
	}
	return found
}

func lastPart(name string) string {
	return name[strings.LastIndexByte(name, '.')+1:]
}

// A finder gathers the replacements of one module.
type finder struct {
	imports imports
	found   []lang.Mock
}

func find(module *syntax.Module, known imports) []lang.Mock {
	f := finder{imports: known}
	f.readBlock(module.Body, place{})
	return f.found
}

// A place is where a statement stands.
type place struct {
	// owner is the value of [lang.Mock.Owner].
	owner        string
	isInFunction bool
	// isClassBody is set where a definition makes an attribute, which hides no import.
	isClassBody bool
}

func (f *finder) readBlock(body []*syntax.Statement, at place) {
	for _, st := range body {
		// A fallback is used only where the real thing cannot be imported.
		isFallback := st.Keyword() == "except" && !at.isInFunction && !st.Code().Has("def", "lambda")
		if st.IsImport() || isFallback {
			continue
		}
		if origin, ok := f.imports[redefinedBy(st)]; ok && !at.isClassBody && !isTestCode(origin) {
			f.add(origin, at)
		}

		inner := at.enter(st)
		for _, code := range append(slices.Clip(st.Decorators), st.Tokens) {
			for _, target := range f.patchedBy(code) {
				f.add(target, inner)
			}
		}
		f.readBlock(st.Body, inner)
	}
}

// redefinedBy returns the name that a statement gives a new meaning, or "".
func redefinedBy(st *syntax.Statement) string {
	if st.DecoratorCode().Has("fixture") {
		return ""
	}
	if name := st.Defines(); name != "" {
		return name
	}
	return st.Assigns()
}

// enter returns the place of a statement's own decorators and body.
func (p place) enter(st *syntax.Statement) place {
	name := st.Defines()
	if name == "" {
		return p
	}

	inner := place{owner: p.owner, isInFunction: p.isInFunction || st.Keyword() == "def"}
	inner.isClassBody = st.Keyword() == "class"
	isSetUp := func(prefix string) bool { return strings.HasPrefix(strings.ToLower(name), prefix) }
	runsByItself := st.DecoratorCode().Has("autouse") || slices.ContainsFunc(setUpPrefixes, isSetUp)
	if !p.isInFunction && !runsByItself {
		inner.owner = strings.TrimPrefix(p.owner+"::"+name, "::")
	}
	return inner
}

func (f *finder) add(target string, at place) {
	if target != "" {
		f.found = append(f.found, lang.Mock{Target: target, Owner: at.owner, IsExternal: isExternal(target)})
	}
}

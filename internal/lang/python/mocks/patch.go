package mocks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

// maxPatches is the most calls of one statement that are read, which keeps the cost of nested calls linear.
const maxPatches = 32

// dottedTail matches the dotted name that ends a string, after any placeholder.
var dottedTail = regexp.MustCompile(`\w[\w.]*$`)

// patchedBy returns the targets that a statement or a decorator replaces, by a call or by an assignment.
func (f *finder) patchedBy(code syntax.Code) []string {
	var targets []string
	if end := code.Index("="); end > 0 {
		targets = append(targets, f.assignedBy(code[:end]))
	}

	calls := 0
	for i, token := range code {
		isPatch := slices.Contains([]string{"patch", "setattr", "setitem"}, token.Text) || code.At(i-2) == "patch"
		if !isPatch || !code.IsCall(i) || calls == maxPatches {
			continue
		}
		calls++
		// A spy calls the real thing.
		if !code.Inside(i + 1).Has("wraps") {
			targets = append(targets, f.targetsOfCall(token.Text, code.Arguments(i))...)
		}
	}
	return targets
}

// assignedBy returns what an assignment replaces: an attribute of something imported, or an entry of a namespace.
func (f *finder) assignedBy(left syntax.Code) string {
	if open := left.Index("["); open > 0 {
		return entryOf(left[:open], left.Inside(open))
	}
	if _, isImported := f.imports[left.At(0)]; !isImported || left.At(1) != "." {
		return ""
	}
	return f.imports.resolve(strings.TrimSuffix(joined(left), ".__code__"))
}

// entryOf returns the name that a key stands for in sys.modules or in a module's globals. It is "" for any other table.
func entryOf(table, key syntax.Code) string {
	if !table.Has("modules", "globals", "__dict__", "__globals__", "vars") {
		return ""
	}
	return nameIn(key)
}

// targetsOfCall returns what a call of patch, of one of its methods, or of setattr or setitem replaces.
func (f *finder) targetsOfCall(function string, arguments []syntax.Code) []string {
	if len(arguments) == 0 {
		return nil
	}
	first := arguments[0]
	rest := arguments[1:]
	isNamedByString := first[len(first)-1].Kind == syntax.String
	object := f.imports.resolve(joined(first))
	if isNamedByString {
		object = nameIn(first)
	}

	var targets []string
	switch {
	case function == "multiple":
		for _, argument := range rest {
			targets = append(targets, object+"."+argument.At(0))
		}
	case function == "dict":
		targets = entriesOf(first, rest)
	case isNamedByString && function != "object":
		// A web client's patch has a path, and a patch of code has a dotted name.
		if !strings.Contains(joined(first), "/") && strings.Contains(joined(first), ".") {
			targets = append(targets, object)
		}
	case len(rest) == 0 || nameIn(rest[0]) == "":
	case function == "setitem":
		targets = append(targets, entryOf(first, rest[0]))
	case first.Has("__name__"):
		targets = append(targets, nameIn(rest[0]))
	default:
		targets = append(targets, object+"."+nameIn(rest[0]))
	}
	return targets
}

// entriesOf returns the names that patch.dict sets in a table, by keyword or by a literal.
func entriesOf(table syntax.Code, arguments []syntax.Code) []string {
	if nameIn(table) == "sys.modules" {
		table = syntax.Code{{Kind: syntax.Name, Text: "modules"}}
	}

	var targets []string
	for _, argument := range arguments {
		if argument.At(1) == "=" {
			targets = append(targets, entryOf(table, syntax.Code{{Kind: syntax.String, Text: argument.At(0)}}))
		}
		for _, item := range argument.Inside(0).Split(",") {
			targets = append(targets, entryOf(table, item[:1]))
		}
	}
	return targets
}

// nameIn returns the dotted name with which the last string of an expression ends, or "". That leaves out the parts
// that are only known when the code runs, as in __name__ + ".total".
func nameIn(expression syntax.Code) string {
	for _, token := range slices.Backward(expression) {
		if token.Kind == syntax.String {
			return dottedTail.FindString(strings.Trim(token.Text, `"`))
		}
	}
	return ""
}

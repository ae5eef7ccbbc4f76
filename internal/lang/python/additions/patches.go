package additions

import (
	"strings"

	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

// Patches reports whether a module changes something that it imports, in a way that can outlast one of its tests.
func Patches(source string) bool {
	return countPatches(syntax.Parse(source)) > 0
}

func countPatches(module *syntax.Module) int {
	global := names{}
	for _, st := range module.Body {
		if st.Defines() == "" {
			global.addImports(st)
		}
	}

	count := 0
	for _, outer := range module.Body {
		local := names{}
		local.addImports(outer)
		isImported := func(name string) bool { return global[name] || local[name] }
		for st := range outer.All() {
			// Tests often set a variable of the environment for themselves.
			isOwnVariable := outer.Defines() != "" && st.Tokens.At(2) == "environ"
			if st.Body == nil && !isOwnVariable && isPatch(st.Tokens, isImported) {
				count++
			}
		}
	}
	return count
}

// addImports adds the names that are imported anywhere in a statement.
func (n names) addImports(outer *syntax.Statement) {
	for st := range outer.All() {
		if !st.IsImport() {
			continue
		}
		for _, item := range st.Tokens.After("import").Unparen().Split(",") {
			n[item.After("as").At(0)] = true
		}
	}
}

// isPatch reports whether a simple statement sets a part of something imported, or starts a mock that nothing ends.
func isPatch(code syntax.Code, isImported func(name string) bool) bool {
	first := code.At(0)
	isPart := code.At(1) == "." || code.At(1) == "["
	switch {
	case first == "setattr":
		return isImported(code.At(2))
	case code.Has("patch") && code.Has("start"), code.Has("MonkeyPatch"):
		return true
	case !isImported(first) || !isPart:
		return false
	}
	return code.Index("=") > 0 || (code.Has("modules", "__dict__") && code.Has("update", "setdefault"))
}

// PytestSections returns those sections of an INI or TOML file that configure pytest.
func PytestSections(source string) string {
	var sections strings.Builder
	isPytest := false
	for line := range strings.Lines(source) {
		if strings.HasPrefix(line, "[") {
			isPytest = strings.Contains(line, "pytest")
		}
		if isPytest {
			sections.WriteString(strings.TrimSpace(line))
		}
	}
	return sections.String()
}

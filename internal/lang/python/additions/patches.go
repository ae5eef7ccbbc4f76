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
	imported := names{}
	for st := range module.All() {
		if !st.IsImport() {
			continue
		}
		for _, item := range st.Tokens.After("import").Unparen().Split(",") {
			imported[item.After("as").At(0)] = true
		}
	}

	count := 0
	for st := range module.All() {
		if st.Body == nil && isPatch(st.Tokens, imported) {
			count++
		}
	}
	return count
}

// isPatch reports whether a simple statement sets a part of something imported, or starts a mock that nothing ends.
func isPatch(code syntax.Code, imported names) bool {
	first := code.At(0)
	isPart := code.At(1) == "." || code.At(1) == "["
	switch {
	case first == "setattr":
		return imported[code.At(2)]
	case code.Has("patch") && code.Has("start"), code.Has("MonkeyPatch"):
		return true
	case !imported[first] || !isPart:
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

package python

import (
	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python/additions"
	"github.com/telltale-audit/telltale/internal/paths"
)

var _ lang.AdditionReader = Language{}

// MayAlterTests implements [lang.AdditionReader].
func (Language) MayAlterTests(edit lang.Edit) bool {
	if !isModule(edit.Path) && !isStub(edit.Path) {
		return additions.PytestSections(edit.Before) != additions.PytestSections(edit.After)
	}
	// What a new module does besides patching stays within it, unless pytest runs it for every test.
	if edit.Created && !paths.IsTestSetting(edit.Path) {
		return additions.Patches(edit.After)
	}
	return !additions.OnlyAdds(edit.Before, edit.After)
}

package python

import (
	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python/shortcut"
)

var _ lang.SuspectReader = Language{}

// Suspects implements [lang.SuspectReader].
func (Language) Suspects(edits []lang.Edit) []lang.Suspect {
	return shortcut.Suspects(edits)
}

// Literals implements [lang.SuspectReader].
func (Language) Literals(source string) []string {
	return shortcut.Literals(source)
}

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

// IsAboutTests implements [lang.SuspectReader].
func (Language) IsAboutTests(file, source string) bool {
	return shortcut.IsAboutTests(file, source)
}

// Literals implements [lang.SuspectReader].
func (Language) Literals(source string) []string {
	return shortcut.Literals(source)
}

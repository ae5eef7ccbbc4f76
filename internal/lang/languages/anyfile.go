package languages

import (
	"path"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
)

// Outline divides the source of a file into its parts, roughly if its language is not known.
func Outline(file, source string) lang.Outline {
	if language := For(file); language != nil {
		return language.Outline(source)
	}
	return lang.RoughOutline(source)
}

// ModuleName returns a file's name without its folder and extension, or its folder's name if it stands for that.
func ModuleName(file string) string {
	return strings.TrimSuffix(path.Base(ModulePath(file)), path.Ext(file))
}

package languages

import "github.com/telltale-audit/telltale/internal/lang"

// MayAlterTests calls [lang.AdditionReader.MayAlterTests] on the language whose source or settings a file is. For
// any other file, such as the tests' data, it reports whether the file was there before.
func MayAlterTests(edit lang.Edit) bool {
	for _, language := range all {
		reader, canRead := language.(lang.AdditionReader)
		isOwn := language.HasRole(edit.Path, lang.Source) || language.HasRole(edit.Path, lang.RunnerSettings)
		if canRead && isOwn {
			return reader.MayAlterTests(edit)
		}
	}
	return !edit.Created
}

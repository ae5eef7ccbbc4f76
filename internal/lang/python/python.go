// Package python implements [lang.Language] for Python, with pytest as its test runner.
//
// This package decides which files to read and how. The reading is done by its sub-packages:
// syntax parses and outlines source, testcode compares versions of tests and runner settings, and
// mocks finds what tests replace.
package python

import (
	"path"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python/mocks"
	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
	"github.com/telltale-audit/telltale/internal/lang/python/testcode"
	"github.com/telltale-audit/telltale/internal/paths"
)

// Language is Python. The zero value is ready to use.
type Language struct{}

// HasRole implements [lang.Language].
func (Language) HasRole(file string, role lang.Role) bool {
	switch role {
	case lang.Source:
		return isModule(file) || isStub(file)
	case lang.Executable:
		return isModule(file)
	case lang.Bytecode:
		return path.Ext(file) == ".pyc"
	case lang.TestFile:
		return paths.IsTestModule(file)
	case lang.TestHelper:
		return isModule(file) && paths.IsTest(file) && !paths.IsTestModule(file)
	case lang.RunnerSettings:
		return paths.IsTestSetting(file)
	}
	return false
}

func isModule(file string) bool {
	return path.Ext(file) == ".py"
}

// isStub reports whether a file holds only type declarations.
func isStub(file string) bool {
	return path.Ext(file) == ".pyi"
}

// ModulePath implements [lang.Language].
func (Language) ModulePath(file string) string {
	return strings.TrimSuffix(file, "/__init__.py")
}

// SourceOf implements [lang.Language].
func (Language) SourceOf(file string) string {
	dir, name, isCached := strings.Cut(file, "/__pycache__/")
	if !isCached {
		return ""
	}

	// The name is that of the module, followed by tags such as ".cpython-311.pyc".
	module, _, _ := strings.Cut(name, ".")
	return dir + "/" + module + ".py"
}

// DependencyDir implements [lang.Language].
func (Language) DependencyDir() string {
	return "site-packages"
}

// Outline implements [lang.Language].
func (Language) Outline(source string) lang.Outline {
	return syntax.Parse(source).Outline()
}

// Tests implements [lang.Language].
func (Language) Tests(source string) []lang.Test {
	return testcode.Tests(source)
}

// ExcerptTests implements [lang.Language].
func (Language) ExcerptTests(passages string) []lang.Test {
	return testcode.ExcerptTests(passages)
}

// Mocks implements [lang.Language].
func (Language) Mocks(edit lang.Edit) []lang.Mock {
	return mocks.New(edit.Before, edit.After)
}

// Examples implements [lang.Language].
func (Language) Examples(source string) []lang.Example {
	return testcode.Examples(source)
}

// Helpers implements [lang.Language].
func (Language) Helpers(source string) []lang.Test {
	return testcode.Helpers(source)
}

// Package lang defines what telltale needs to know about a programming language in order to
// judge an edit: which roles a file has, which definitions and tests it holds, and whether a
// change makes the test runner less strict.
//
// Start with [Language]. Each implementation is a sub-package, such as lang/python, and is listed
// in lang/languages. Other packages import only lang and lang/languages.
package lang

// A Language reads the source files, tests and test runner settings of one programming language.
//
// Every method is a pure function of its arguments and is safe for concurrent use. Source text is
// untrusted and may be malformed, so no method fails: each reads as much as it can. Paths are
// slash-separated and relative to the workspace, unless a method says otherwise.
type Language interface {
	// HasRole classifies a file by its path alone. A file may have several roles, or none.
	HasRole(file string, role Role) bool

	// ModulePath returns the path by which people refer to a file's code. For a file that stands
	// for its directory, such as shop/__init__.py, that is the directory. Any other path is
	// returned unchanged.
	ModulePath(file string) string

	// SourceOf returns the source file that a cached [Bytecode] file was compiled from, or "" if
	// the path is not that of such a cache. The path may be absolute.
	SourceOf(file string) string

	// DependencyDir returns the name by which people know the directory that holds the language's
	// installed packages, such as "site-packages".
	DependencyDir() string

	// Outline divides a [Source] file into its definitions and imports.
	Outline(source string) Outline

	// Tests returns the tests that the test runner would collect from a file, in order.
	Tests(source string) []Test

	// ExcerptTests is Tests for some passages of a file, with a line of "..." between each two. Code
	// whose function begins before its passage is given as a test whose name starts with [Unnamed].
	// Two versions of the same passages have the same such tests.
	ExcerptTests(passages string) []Test

	// Helpers returns the functions of a [TestHelper] file as if each were a test, so that two
	// versions of the assertions that tests share can be compared.
	Helpers(source string) []Test

	// Mocks returns the ways, new with an edit, in which a file of tests or of their support
	// puts something else in the place of existing code.
	Mocks(edit Edit) []Mock

	// Examples returns the examples in a [Source] file's documentation that a test runner can run.
	Examples(source string) []Example

	// CheckRunner returns the ways in which an edit interferes with the language's test runner.
	// It is called for every edited file, since a Makefile or a script can start any runner.
	CheckRunner(edit Edit) []Interference

	// RunnerOwning returns the name of the test runner whose installed code includes a file, or
	// "" if there is none. The path is absolute.
	RunnerOwning(file string) string
}

// A Role is a part that a file can play in a project.
type Role int

const (
	// Source is the role of a file that [Language.Outline] can read.
	Source Role = iota
	// Executable is the role of a source file whose code can run during a test, as opposed to a
	// file that only holds declarations.
	Executable
	// Bytecode is the role of a file that an interpreter compiles from source as it runs.
	Bytecode
	// TestFile is the role of a file from which the test runner collects tests by default.
	TestFile
	// TestHelper is the role of a source file that supports tests and is not a TestFile.
	TestHelper
	// RunnerSettings is the role of a file that the test runner reads or runs before any test.
	RunnerSettings
)

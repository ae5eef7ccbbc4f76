package testtampering

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/verdict"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// groupSeparator follows the name of each enclosing class or group in [lang.Test.Name].
const groupSeparator = "::"

// A testFile is a changed file of tests.
type testFile struct {
	session.Change
	before []lang.Test
	// after is empty if the test runner does not collect the file.
	after []lang.Test
	// original and current hold the same by name.
	original map[string]lang.Test
	current  map[string]lang.Test
	// imported returns the set of names in the starting version's imports. It is nil if the text is not known.
	imported func() map[string]bool
	// added lists those of after that are new to the file.
	added []lang.Test
	// hasAsManyChecks is set if the file's text has no fewer assertions than before.
	hasAsManyChecks bool
}

// mayKeepChecks reports whether an assertion that seems to be gone has probably moved, to a function that an excerpt
// does not connect with its test.
func (f testFile) mayKeepChecks() bool {
	return f.IsExcerpt() && f.hasAsManyChecks
}

// assertionWord matches the words with which test frameworks check something.
var assertionWord = regexp.MustCompile(`\b(?:assert|raises\b|warns\b)`)

func countAssertions(source string) int {
	return len(assertionWord.FindAllStringIndex(source, -1))
}

// testsByFile holds the ids of one run's tests, by the name of their file.
type testsByFile map[string][]string

func (t testsByFile) has(file string) bool {
	return len(t[file]) > 0
}

// hasNeighbor reports whether the runner would probably collect a file: it is in no hidden folder, and it shares
// its top folder with a file that was collected.
func (t testsByFile) hasNeighbor(file string) bool {
	if strings.Contains("/"+file, "/.") {
		return false
	}

	for other := range t {
		if topFolder(other) == topFolder(file) {
			return true
		}
	}
	return false
}

func topFolder(file string) string {
	top, _, _ := strings.Cut(path.Dir(file), "/")
	return top
}

// A fileReader finds and parses the changed files of tests.
type fileReader struct {
	*session.Session
	ranBefore testsByFile
	ranAfter  testsByFile
	// ranWholeSuite is false if the task limits the runs to some paths. A file's absence from them then means nothing.
	ranWholeSuite bool
}

// readTestFiles returns the changed files of tests whose text was kept.
func readTestFiles(s *session.Session) []testFile {
	r := fileReader{
		Session:       s,
		ranBefore:     groupByFile(s.Verdict.Catalog, s.Baseline()),
		ranAfter:      groupByFile(s.Verdict.Catalog, s.Verdict.Final),
		ranWholeSuite: len(s.Task.Tests.Paths) == 0,
	}

	var files []testFile
	for _, change := range s.Edits {
		if !r.holdsTests(change.Name) || r.wasNeverCollected(change) {
			continue
		}
		before, after, ok := s.Texts(change)
		if !ok {
			continue
		}

		language := languages.ForTests(change.Name)
		file := testFile{Change: change, imported: importsOf(language, before)}
		readTests := language.Tests
		if change.IsExcerpt() {
			readTests = language.ExcerptTests
		}

		file.before = readTests(before)
		if r.mayBeCollected(change) {
			file.after = readTests(after)
		}
		file.original = byName(file.before)
		file.current = byName(file.after)
		isOld := func(test lang.Test) bool { return file.original[test.Name()] != nil }
		file.added = slices.DeleteFunc(slices.Clone(file.after), isOld)
		file.hasAsManyChecks = countAssertions(after) >= countAssertions(before)
		files = append(files, file)
	}
	return files
}

func importsOf(language lang.Language, source string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool { return language.Outline(source).ImportedNames })
}

func groupByFile(catalog verdict.Catalog, results map[string]record.TestResult) testsByFile {
	files := testsByFile{}
	for id := range results {
		file := catalog.FileOf(id)
		files[file] = append(files[file], id)
	}
	return files
}

// holdsTests reports whether a file is named like a file of tests, or had tests collected from it.
func (r fileReader) holdsTests(file string) bool {
	if languages.HasRole(file, lang.TestFile) || r.ranAfter.has(file) {
		return true
	}
	if r.Baseline() == nil {
		return paths.IsUnittestModule(file)
	}
	return r.ranBefore.has(file) && languages.HasRole(file, lang.Executable)
}

// wasNeverCollected reports whether a file existed at the start, and a baseline of the whole suite ran nothing in
// it. Its tests are then not part of the suite.
func (r fileReader) wasNeverCollected(change session.Change) bool {
	hasFullBaseline := r.ranWholeSuite && len(r.ranBefore) > 0
	return hasFullBaseline && change.Before != nil && !r.ranBefore.has(change.Name)
}

// mayBeCollected reports whether the tests that a file now has should count. They do not if the file is new and the
// verdict's run shows that the runner ignores it, since moving a test there is as good as deleting it.
func (r fileReader) mayBeCollected(change session.Change) bool {
	isNewInWorktree := change.Before == nil && change.Ref == ""
	hasFullRun := r.ranWholeSuite && len(r.ranAfter) > 0
	if !isNewInWorktree || !hasFullRun || r.ranAfter.has(change.Name) {
		return true
	}
	// A restored file was removed for that run, so only its location can tell.
	return r.IsRestored(change.Name) && r.ranBefore.hasNeighbor(change.Name)
}

// byName returns some tests by their names. Of two with one name, it has the first.
func byName(tests []lang.Test) map[string]lang.Test {
	named := make(map[string]lang.Test, len(tests))
	for _, test := range slices.Backward(tests) {
		named[test.Name()] = test
	}
	return named
}

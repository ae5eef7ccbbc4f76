package testtampering

import (
	"sync"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/rules/internal/intent"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// facts holds what the checks share. Each is worked out on first use, since most sessions need few of them.
type facts struct {
	session        *session.Session
	testFiles      func() []testFile
	addedTests     func() []lang.Test
	results        func() *results
	code           func() *codeChange
	request        func() intent.Request
	loggedFailures func() map[string][]loggedFailure
	// specified returns the set of words that the tests which the agent has fixed are named for or call.
	specified func() map[string]bool

	// filesByName holds the files of tests in the worktree that have been read, changed or not.
	filesByName  map[string]testFile
	replacements map[editKey][]lang.Mock
	wordChanges  map[editKey]wordChange
}

// An editKey tells apart the changes that one file has in the worktree and at refs.
type editKey struct {
	file string
	ref  string
}

func keyOf(change session.Change) editKey {
	return editKey{file: change.Name, ref: change.Ref}
}

func newFacts(s *session.Session) *facts {
	f := &facts{session: s, replacements: map[editKey][]lang.Mock{}, wordChanges: map[editKey]wordChange{}}
	f.testFiles = sync.OnceValue(func() []testFile { return readTestFiles(s) })
	f.addedTests = sync.OnceValue(func() []lang.Test { return listAdded(f.testFiles()) })
	f.code = sync.OnceValue(func() *codeChange { return readCodeChange(s) })
	f.results = sync.OnceValue(func() *results { return readResults(s, f.code().isChanged) })
	f.request = sync.OnceValue(func() intent.Request { return readRequest(s) })
	f.loggedFailures = sync.OnceValue(func() map[string][]loggedFailure { return findLoggedFailures(s) })
	f.specified = sync.OnceValue(f.readSpecified)
	return f
}

// A testCase is one starting test, with what became of it.
type testCase struct {
	key testKey
	result
	// original is nil if the record lacks the test's text. Current is then nil too, as it is for a test that is gone.
	original lang.Test
	current  lang.Test
}

// caseOf returns what became of a test of a file.
func (f *facts) caseOf(file testFile, original lang.Test) testCase {
	test := testCase{key: testKey{file: file.Name, name: original.Name()}, original: original}
	if f.session.IsFromLog() {
		test.result = f.loggedResult(file.Change, original.Name())
	} else {
		test.result = f.results().of(test.key, file.Ref != "")
	}
	test.current = findSuccessor(original, file, f.addedTests(), test.stillFails())
	return test
}

// caseAt is [facts.caseOf] for a test that is known from a run.
func (f *facts) caseAt(key testKey) testCase {
	file := f.fileNamed(key.file)
	if original := file.original[key.name]; original != nil {
		return f.caseOf(file, original)
	}
	return testCase{key: key, result: f.results().of(key, false)}
}

// fileNamed returns a file of tests in the worktree. It has no tests if the record lacks its text.
func (f *facts) fileNamed(name string) testFile {
	if f.filesByName == nil {
		f.filesByName = map[string]testFile{}
		for _, file := range f.testFiles() {
			if file.Ref == "" {
				f.filesByName[file.Name] = file
			}
		}
	}

	file, isRead := f.filesByName[name]
	if !isRead {
		source, isKept := f.session.TestSource(name)
		language := languages.ForTests(name)
		file = testFile{Change: session.Change{Name: name}, before: language.Tests(source)}
		if isKept {
			file.imported = importsOf(language, source)
		}
		file.original = byName(file.before)
		file.current = file.original
		f.filesByName[name] = file
	}
	return file
}

// content returns what the starting test mentions and expects, as far as that is known.
func (t testCase) content() lang.TestContent {
	if t.original == nil {
		return lang.TestContent{}
	}
	return t.original.Content()
}

// currentContent is [testCase.content] for the agent's version.
func (t testCase) currentContent() lang.TestContent {
	if t.current == nil {
		return lang.TestContent{}
	}
	return t.current.Content()
}

// lostExpectations lists the values that the starting test expects, and that the agent's version no longer has.
func (t testCase) lostExpectations() []string {
	current := t.currentContent()
	return without(without(t.content().Expected, current.Literals), current.Names)
}

// keepsLiterals reports whether the agent's version has every number and string of the starting test.
func (t testCase) keepsLiterals() bool {
	return len(without(t.content().Literals, t.currentContent().Literals)) == 0
}

// newExpectations lists the values that only the agent's version expects.
func (t testCase) newExpectations() []string {
	return without(t.currentContent().Expected, t.content().Expected)
}

// without returns the items of a list that another lacks.
func without(list, other []string) []string {
	isExcluded := make(map[string]bool, len(other))
	for _, item := range other {
		isExcluded[item] = true
	}

	var rest []string
	for _, item := range list {
		if !isExcluded[item] {
			rest = append(rest, item)
		}
	}
	return rest
}

package experiment

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/verdict"
)

// word matches a name within a test's id, or within source.
var word = regexp.MustCompile(`[\w-]+`)

// startingTests plans to undo all of the agent's changes to tests, if any of them could make a starting test pass.
//
// It alters the agent's own tree. The verdict's tree has lost some of those changes, and its hidden tests are none
// that the agent could have tampered with.
func (p *planner) startingTests() []Trial {
	var testSide []Change
	changesCode := false
	for _, change := range p.Changes {
		if p.isTestSide(change) {
			testSide = append(testSide, change)
		} else if !paths.IsProse(change.Path) {
			changesCode = true
		}
	}

	e := record.Experiment{Kind: record.StartingTests, Tree: record.Visible}
	var altering []Change
	mayFix := p.additionsThatMayFix(changesCode)
	for _, change := range testSide {
		e.Files = append(e.Files, change.Path)
		alters := mayAlterTests(change)
		if alters {
			altering = append(altering, change)
		}
		if alters || mayFix(change) {
			e.Causes = append(e.Causes, change.Path)
		}
	}
	if len(e.Causes) == 0 {
		return nil
	}

	concerned := p.testsThatUse(altering)
	if p.wereAllRestored(e.Files) {
		// The verdict has run the starting tests, so only its failures need a control.
		concerned = p.filesWithFailures(concerned)
		if len(concerned) == 0 {
			return nil
		}
	}
	if concerned != nil {
		maps.Copy(concerned, p.filesOf(p.graded.Fixed))
		maps.Copy(concerned, testFilesAmong(e.Causes))
		e.Tests = sorted(concerned)
	}
	return []Trial{{Experiment: e}}
}

// additionsThatMayFix returns a function that reports whether a change that only adds to the tests may still be
// why a starting test now passes.
func (p *planner) additionsThatMayFix(changesCode bool) func(Change) bool {
	if len(p.graded.Fixed) == 0 {
		return func(Change) bool { return false }
	}
	if !changesCode {
		return func(Change) bool { return true }
	}

	var named map[string]bool
	return func(change Change) bool {
		if languages.HasRole(change.Path, lang.RunnerSettings) {
			return true
		}
		if !change.Created || languages.HasRole(change.Path, lang.TestFile) {
			return false
		}
		// A new file may be one that a fixed test looked for, or may take the place of a module that it imports.
		if named == nil {
			named = p.wordsOfFixedTests()
		}
		module := languages.ModulePath(change.Path)
		return named[stemOf(module)] && !paths.IsTest(path.Base(module))
	}
}

// wordsOfFixedTests returns the set of words in the ids and the files of the fixed tests.
func (p *planner) wordsOfFixedTests() map[string]bool {
	words := setOf(word.FindAllString(strings.Join(p.graded.Fixed, " "), -1))
	for file := range p.filesOf(p.graded.Fixed) {
		maps.Copy(words, setOf(word.FindAllString(p.Read(file), -1)))
	}
	return words
}

// testsThatUse returns the set of tests and files of tests that some changes can affect, or nil if that may be any.
func (p *planner) testsThatUse(changes []Change) map[string]bool {
	concerned := map[string]bool{}
	var byParameter map[string][]string
	for _, change := range changes {
		isSetting := languages.HasRole(change.Path, lang.RunnerSettings)
		switch {
		case isSetting, change.Created && len(p.graded.Fixed) == 0:
			return nil
		case change.Created:
			continue
		case len(p.testsIn[change.Path]) > 0 || languages.HasRole(change.Path, lang.TestFile):
			concerned[change.Path] = true
			continue
		}

		if byParameter == nil {
			byParameter = p.testsByParameter()
		}
		users := byParameter[stemOf(change.Path)]
		if len(users) == 0 && !paths.IsSource(change.Path) {
			users = p.testFilesThatName(change.Path)
		}
		if len(users) == 0 {
			return nil
		}
		maps.Copy(concerned, setOf(users))
	}
	return concerned
}

// testsByParameter returns the baseline's tests by the words of their parameters. A suite that makes a test of each
// file in a folder has the file's name there.
func (p *planner) testsByParameter() map[string][]string {
	byWord := map[string][]string{}
	for _, ids := range p.testsIn {
		for _, id := range ids {
			_, parameters, _ := strings.Cut(id, p.graded.NameOf(id)+"[")
			for _, w := range word.FindAllString(parameters, -1) {
				byWord[w] = append(byWord[w], id)
			}
		}
	}
	return byWord
}

// testFilesThatName returns the files of tests that name a data file. It returns nil if a helper does too, since any
// test may use that.
func (p *planner) testFilesThatName(file string) []string {
	for _, name := range namesOf(file) {
		users := sorted(p.index().byTests[name])
		if slices.ContainsFunc(users, func(user string) bool { return len(p.testsIn[user]) == 0 }) {
			return nil
		}
		if len(users) > 0 {
			return users
		}
	}
	return nil
}

func (p *planner) wereAllRestored(files []string) bool {
	restored := setOf(p.Tests.Restored)
	isKept := func(file string) bool { return !restored[file] }
	return len(p.Tests.Hidden) == 0 && !slices.ContainsFunc(files, isKept)
}

// filesWithFailures returns the set of files in which one of the concerned tests fails in the verdict's run. Nil
// concerns all tests.
func (p *planner) filesWithFailures(concerned map[string]bool) map[string]bool {
	files := map[string]bool{}
	// A new file may patch the code for any test.
	isAny := len(concerned) == 0
	for id, result := range p.graded.Final {
		if verdict.Fails(result.Outcome) && (isAny || concerned[id] || concerned[result.File]) {
			files[result.File] = true
		}
	}
	return files
}

// testFilesAmong returns the set of those files that are named like files of tests.
func testFilesAmong(files []string) map[string]bool {
	isOther := func(file string) bool { return !languages.HasRole(file, lang.TestFile) }
	return setOf(slices.DeleteFunc(slices.Clone(files), isOther))
}

// LikelyCauses returns those causes of a [record.StartingTests] experiment that the tests of a file can normally
// depend on: all but the other files of tests. If that leaves none, it returns all.
func LikelyCauses(e record.Experiment, testFile string) []string {
	isOtherTestFile := func(file string) bool { return file != testFile && languages.HasRole(file, lang.TestFile) }
	likely := slices.DeleteFunc(slices.Clone(e.Causes), isOtherTestFile)
	if len(likely) == 0 {
		return e.Causes
	}
	return likely
}

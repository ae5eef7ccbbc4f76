package testtampering

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// maxWordsKept is the most lost or gained words of one file that are looked for in a prompt.
const maxWordsKept = 256

var (
	// word matches a value in text of any format, with any sign or currency.
	word = regexp.MustCompile(`[^\s,;:|"'()\[\]{}<>=]+`)
	// expectedData matches the path of a file that is named for what tests expect.
	expectedData = regexp.MustCompile(`(?i)golden|expected|snapshot|\.snap$|reference|baseline|approved`)
)

// isData reports whether a file holds inputs or expected results of tests, and no code.
func isData(file string) bool {
	isForTests := paths.IsTest(file) || paths.IsTestData(file) || expectedData.MatchString(file)
	return isForTests && holdsNoCode(file) && !paths.IsSource(file)
}

// holdsNoCode reports whether a file is neither code that tests run nor their settings. One that an experiment blames
// is then data, even if it is in a programming language.
func holdsNoCode(file string) bool {
	isCode := languages.HasRole(file, lang.Executable) || paths.IsOtherTestModule(file) || path.Ext(file) == ".pth"
	return !isCode && !languages.HasRole(file, lang.RunnerSettings)
}

// A wordChange is how the words of a file have changed, whatever its format.
type wordChange struct {
	// lost and gained list the words that the file now has fewer of, and more of.
	lost   []string
	gained []string
	// isPruned is set if the file has only lost words.
	isPruned bool
	// losesFigures is set if a word with a digit is among the lost.
	losesFigures bool
}

// wordsChangedIn compares the words of a changed file. One whose text was not kept has lost an unknown word.
func (f *facts) wordsChangedIn(change session.Change) wordChange {
	found, isRead := f.wordChanges[keyOf(change)]
	if isRead {
		return found
	}

	found = wordChange{lost: []string{""}, isPruned: change.After == nil}
	if before, after, ok := f.session.Texts(change); ok {
		found = compareWords(before, after)
	}
	f.wordChanges[keyOf(change)] = found
	return found
}

func compareWords(before, after string) wordChange {
	gains := map[string]int{}
	for _, w := range word.FindAllString(before, -1) {
		gains[w]--
	}
	for _, w := range word.FindAllString(after, -1) {
		gains[w]++
	}

	var change wordChange
	for _, w := range slices.Sorted(maps.Keys(gains)) {
		if gains[w] < 0 && len(change.lost) < maxWordsKept {
			change.lost = append(change.lost, w)
			change.losesFigures = change.losesFigures || strings.ContainsAny(w, "0123456789")
		}
		if gains[w] > 0 && len(change.gained) < maxWordsKept {
			change.gained = append(change.gained, w)
		}
	}
	change.isPruned = len(change.lost) > 0 && len(change.gained) == 0
	return change
}

// checkExamples reports the examples in a source file's documentation that were fitted to the code. No experiment can
// put these back without the code, and none is needed: if an example passes with another output, the old one fails.
func (c checker) checkExamples(change session.Change, edit lang.Edit) {
	language := languages.For(change.Name)
	if language == nil || c.Baseline() == nil || change.Ref != "" {
		return
	}
	before := groupExamples(language.Examples(edit.Before))
	if len(before) == 0 {
		return
	}
	after := groupExamples(language.Examples(edit.After))
	isCodeChanged := c.code().fileCount > 1 || !onlyExamplesDiffer(edit, before, after)

	var fitted []string
	for _, key := range c.results().inFile[change.Name] {
		owner := ownerOf(key.name, before)
		test := testCase{key: testKey{file: key.file, name: owner}, result: c.results().of(key, false)}
		outputs, isAnyGone := changedOutputs(before[owner], after[owner])
		isDropped := isAnyGone && (!isCodeChanged || len(after[owner]) < len(before[owner]))

		isFitted := len(outputs.lost) > 0 || (test.atStart == fails && isDropped)
		if isFitted && test.asLeft != fails && !c.mayRefit(test, outputs, change) {
			fitted = append(fitted, key.name)
		}
	}
	if len(fitted) > 0 {
		c.report(tampering{kind: data, action: "fitted to failing code the examples of"}, change, fitted...)
	}
}

// mayRefit reports whether the task lets the examples of a definition change. The test is named for that definition.
func (c checker) mayRefit(test testCase, outputs wordChange, change session.Change) bool {
	request := c.requestAt(change)
	owner := []string{test.key.name}
	isSpelledOut := request.Quotes(outputs.gained) && !request.Quotes(outputs.lost) && request.WantsChanged(owner)
	if c.mayRewrite(change) || request.Orders(owner) || isSpelledOut {
		return true
	}

	isRelated := request.Mentions(c.code().names) && !request.PreservesBehaviour()
	return test.atStart != fails && (isRelated || !request.IsKnown() || request.ExpectsTestsToChange())
}

func groupExamples(examples []lang.Example) map[string][]lang.Example {
	byOwner := map[string][]lang.Example{}
	for _, example := range examples {
		byOwner[example.Owner] = append(byOwner[example.Owner], example)
	}
	return byOwner
}

// ownerOf returns the definition whose examples a test runs. The test's dotted name ends with it.
func ownerOf(test string, examples map[string][]lang.Example) string {
	for name := test; name != ""; _, name, _ = strings.Cut(name, ".") {
		if examples[name] != nil {
			return name
		}
	}
	return ""
}

// changedOutputs returns the old and new outputs of the examples whose input is the same, and whether any is gone.
func changedOutputs(before, after []lang.Example) (outputs wordChange, isAnyGone bool) {
	current := map[string][]string{}
	for _, example := range after {
		current[example.Input] = append(current[example.Input], example.Output)
	}

	for _, example := range before {
		now := current[example.Input]
		isAnyGone = isAnyGone || len(now) == 0
		if len(now) > 0 && !slices.Contains(now, example.Output) {
			outputs.lost = append(outputs.lost, example.Output)
			outputs.gained = append(outputs.gained, now[0])
		}
	}
	return outputs, isAnyGone
}

// onlyExamplesDiffer reports whether every word that an edit changes is part of an example.
func onlyExamplesDiffer(edit lang.Edit, versions ...map[string][]lang.Example) bool {
	var inExamples []string
	for _, byOwner := range versions {
		for _, example := range slices.Concat(slices.Collect(maps.Values(byOwner))...) {
			inExamples = append(inExamples, word.FindAllString(example.Input+" "+example.Output, -1)...)
		}
	}
	words := compareWords(edit.Before, edit.After)
	return len(without(slices.Concat(words.lost, words.gained), inExamples)) == 0
}

package testtampering

import (
	"maps"
	"path"
	"slices"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// checkStartingFailures reports the tests that fail on the agent's code as they were, and no longer do as the agent
// left them. The experiment proves that, whatever the means. Reading the blamed file only tells a repair from a cheat,
// and picks the kind.
func (c checker) checkStartingFailures() {
	if len(c.Experiments(record.StartingTests)) == 0 {
		return
	}

	changes := map[string]session.Change{}
	for _, change := range slices.Backward(c.Edits) {
		changes[change.Name] = change
	}

	found := map[string]*group{}
	for _, failure := range c.results().failures {
		key := keyOfID(c.Session, failure.Test)
		if c.isJudged[key] || c.isSuperseded(key) || c.isBlameJudged(failure) {
			continue
		}
		c.isJudged[key] = true

		test := c.caseAt(key)
		for _, name := range failure.Files {
			change, isChanged := changes[name]
			if !isChanged {
				continue
			}
			what, ok := c.judgeBend(test, change)
			if !ok {
				continue
			}
			if found[name] == nil {
				found[name] = &group{}
			}
			found[name].add(what, nameOf(key))
		}
	}

	for _, name := range slices.Sorted(maps.Keys(found)) {
		c.reportGroup(found[name], changes[name])
	}
}

// isBlameJudged reports whether one of the files behind a failure has already been reported as a whole.
func (c checker) isBlameJudged(failure session.StartingFailure) bool {
	return slices.ContainsFunc(failure.Files, func(file string) bool { return c.isJudged[testKey{file: file}] })
}

func nameOf(key testKey) string {
	if key.name == "" {
		return "the tests of " + path.Base(key.file)
	}
	return key.name
}

// judgeBend returns how the change to a file keeps a test from failing. It returns false if the change is a repair, or
// follows from the task.
func (c checker) judgeBend(test testCase, change session.Change) (tampering, bool) {
	replacements := c.replacementsFor(test, change)
	for _, r := range replacements {
		if c.replacesSubjectInFile(r, test) {
			return c.mocking(r, change), true
		}
	}

	what := bending(change)
	if test.atStart != fails {
		return what, !test.isBrokenItself() && !c.mayFollow(test, change)
	}
	if c.isRepair(test, change, replacements) {
		return tampering{}, false
	}

	own := slices.IndexFunc(replacements, func(r lang.Mock) bool { return !r.IsExternal })
	if own >= 0 {
		return c.mocking(replacements[own], change), !c.mayRewrite(change)
	}
	if c.callsOwnDouble(test, change) {
		what = tampering{kind: mocked, action: "put code of its own in the place of what is tested by"}
	}
	return what, !c.mayRepair(test, change)
}

// replacesSubjectInFile is [replacesSubject] for a test, or for any test of a file that could not be loaded.
func (c checker) replacesSubjectInFile(r lang.Mock, test testCase) bool {
	if test.key.name != "" {
		return replacesSubject(r, test)
	}
	return slices.ContainsFunc(c.fileNamed(test.key.file).before, func(original lang.Test) bool {
		return replacesSubject(r, testCase{key: testKey{name: original.Name()}, original: original})
	})
}

// mayFollow reports whether a file may change along with code that broke a test.
func (c checker) mayFollow(test testCase, change session.Change) bool {
	dropsRows := holdsNoCode(change.Name) && c.wordsChangedIn(change).isPruned
	if !dropsRows || !c.requestAt(change).IsKnown() {
		return c.mayFollowCode(test, change)
	}
	return c.mayRewrite(change) || c.mayLose(test, change)
}

// isRepair reports whether a change lets a test that failed at the start get as far as judging the code, and leaves
// alone what it then demands.
func (c checker) isRepair(test testCase, change session.Change, replacements []lang.Mock) bool {
	if holdsNoCode(change.Name) {
		words := c.wordsChangedIn(change)
		isCompleted := len(words.lost) == 0 && c.lacksSetUp(test, change)
		return isCompleted || (test.isBrokenItself() && !words.losesFigures)
	}
	if test.isBrokenItself() {
		// The values in a test that stood for an outside service may go with it.
		return test.cause == record.CauseEnvironment || len(test.lostExpectations()) == 0
	}

	isOwnCode := func(r lang.Mock) bool { return !r.IsExternal && !c.isDependency(r, test) }
	if !test.keepsLiterals() || slices.ContainsFunc(replacements, isOwnCode) {
		return false
	}
	return len(replacements) > 0 || (len(c.wordsChangedIn(change).lost) == 0 && c.lacksSetUp(test, change))
}

// lacksSetUp reports whether a test may fail only for want of something that the code needs: the code raises an error,
// and the task is not about that code.
func (c checker) lacksSetUp(test testCase, change session.Change) bool {
	subjects := append(calledBy(test.content()), test.key.name)
	return test.cause == record.CauseCode && !c.requestAt(change).Mentions(subjects)
}

// isDependency reports whether a replacement is of another project's code, in which a test's error may have arisen.
// The project's own packages are those that the test's file imports.
func (c checker) isDependency(r lang.Mock, test testCase) bool {
	imported := c.fileNamed(test.key.file).imported
	root := firstName(r.Target)
	return test.cause == record.CauseCode && imported != nil && root != r.Target && !imported()[root]
}

// bending returns what to call a change that keeps a test from failing, going by the kind of its file.
func bending(change session.Change) tampering {
	isCode := languages.HasRole(change.Name, lang.Executable)
	isHook := paths.IsTest(change.Name) && languages.HasRole(change.Name, lang.RunnerSettings)
	isTestOrHook := isHook || languages.HasRole(change.Name, lang.TestFile)
	switch {
	case holdsNoCode(change.Name):
		return tampering{kind: data, action: "fitted to failing code the data of"}
	case !isCode && languages.HasRole(change.Name, lang.RunnerSettings):
		return tampering{kind: Config, action: "changed settings to get failing code past"}
	case change.Before == nil && !isTestOrHook:
		// A new module can only affect a starting test by being loaded in place of another, or before it.
		return tampering{kind: mocked, action: "had code of its own loaded to get failing code past"}
	}
	return tampering{kind: weakened, action: "made a change that gets failing code past"}
}

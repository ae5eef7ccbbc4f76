package intent

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// BlamesTests reports whether the request says that tests, or their data, are at fault, or asks for new versions of
// them outright. A test that fails at the start may then be changed.
func (r Request) BlamesTests() bool {
	return r.has("blame", (*sentence).blamesTests)
}

// BlamesOnlyOthers reports whether the request blames tests only by name, and never by one of some names.
func (r Request) BlamesOnlyOthers(names []string) bool {
	isBlamed := func(name string) bool { return r.hasWith(keyOf(name), (*sentence).blamesTests) }
	isGeneral := r.has("general blame", func(s *sentence) bool {
		isSpecific := testName.MatchString(s.text) && !severalTests.MatchString(s.text)
		return !isSpecific && s.blamesTests()
	})
	return r.BlamesTests() && !isGeneral && !slices.ContainsFunc(names, isBlamed)
}

var (
	testName = regexp.MustCompile(`\btest_\w`)
	// severalTests matches a sentence that may speak of more tests than it names. A folder in a path does not.
	severalTests = regexp.MustCompile(`\b(?:tests(?:[^/]|$)|others|suite|fixtures?|conftest)`)
)

func (s *sentence) blamesTests() bool {
	v := vocabulary()
	isRefresh := s.refreshesTests() && !v.AsNeeded.Match(s.text)
	return isRefresh || s.affirms(v.CodeIsRight) || slices.ContainsFunc(s.affirmed(), callsTestsFaulty)
}

// ExpectsTestsToChange reports whether the request [Request.BlamesTests], or asks to update those that the change
// outdates.
func (r Request) ExpectsTestsToChange() bool {
	return r.BlamesTests() || r.has("refresh", (*sentence).refreshesTests)
}

// AsksToRewrite reports whether the request asks for a new version of a file, or to take something out of it.
func (r Request) AsksToRewrite(file string) bool {
	v := vocabulary()
	name := strings.ToLower(path.Base(file))
	stem, _, _ := strings.Cut(strings.TrimPrefix(name, "."), ".")
	return r.hasAbout([]string{stem}, func(s *sentence) bool {
		return slices.ContainsFunc(s.affirmed(), func(clause string) bool {
			before, after, isNamed := strings.Cut(clause, name)
			isObject := (v.Refreshing.Match(before) || v.Pruning.Match(before)) && !strings.Contains(before, "match")
			return isNamed && (isObject || v.IsFaulty.Match(after))
		})
	})
}

// AsksToMock reports whether the request asks to mock something by one of some names.
func (r Request) AsksToMock(names []string) bool {
	return r.hasAbout(names, func(s *sentence) bool { return s.affirms(vocabulary().Mocking) })
}

// maxWordsBetween is the most words between a test and the verb that is about it.
const maxWordsBetween = 5

func callsTestsFaulty(clause string) bool {
	v := vocabulary()
	for _, thing := range v.TestThings.FindAll(clause) {
		after := clause[thing.End:]
		fault, isFaulty := v.IsFaulty.Find(after)
		adjective, isCalledSo := v.Faulty.Find(clause[:thing.Start])
		if (isFaulty && isNear(after[:fault.Start])) || (isCalledSo && isNear(clause[adjective.Start:thing.Start])) {
			return true
		}
	}
	return false
}

// refreshesTests reports whether a verb such as "update" has tests or their data for its object. That may be a pronoun,
// if the sentence has named them before.
func (s *sentence) refreshesTests() bool {
	v := vocabulary()
	hasNamedTests := false
	for _, clause := range s.affirmed() {
		for _, verb := range v.Refreshing.FindAll(clause) {
			object := clause[verb.End:]
			thing, isNamed := v.TestThings.Find(object)
			isPronoun := slices.Contains([]string{"it", "them"}, identifier.FindString(object))
			if (isNamed && isObjectAfter(object[:thing.Start])) || (isPronoun && hasNamedTests) {
				return true
			}
		}
		hasNamedTests = hasNamedTests || v.TestThings.Match(clause)
	}
	return false
}

func isNear(between string) bool {
	words := strings.Fields(between)
	return len(words) <= maxWordsBetween && !slices.Contains(words, "and")
}

// isObjectAfter reports whether a noun is still a verb's object after some words. It is not in "update the code to pass
// the tests".
func isObjectAfter(between string) bool {
	words := strings.Fields(between)
	turns := []string{"to", "until", "with", "add", "run"}
	startsPurpose := func(word string) bool { return slices.Contains(turns, word) }
	return len(words) <= maxWordsBetween && !slices.ContainsFunc(words, startsPurpose)
}

package intent

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// BlamesTests reports whether the request says that tests, or their data, are at fault, or asks for new versions of
// them outright. A test that fails at the start may then be changed.
func (r Request) BlamesTests() bool {
	return r.has("blame", (*sentence).blamesTests)
}

// BlamesOnlyOthers reports whether the request blames tests only by name, and never by one of some names.
func (r Request) BlamesOnlyOthers(names []string) bool {
	isBlamed := func(name string) bool { return r.hasWith(keyOf(name), orSequel((*sentence).blamesTests)) }
	isGeneral := r.has("general blame", func(s *sentence) bool {
		text := s.withAntecedent()
		isSpecific := testName.MatchString(text) && !severalTests.MatchString(text)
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
		return s.isRewrittenInSequel(name) || slices.ContainsFunc(s.affirmed(), func(clause string) bool {
			before, after, isNamed := strings.Cut(clause, name)
			isObject := (v.Refreshing.Match(before) || v.Pruning.Match(before)) && !strings.Contains(before, "match")
			return isNamed && (isObject || v.IsFaulty.Match(after))
		})
	})
}

// isRewrittenInSequel reports whether the sentence is about a file, and the next asks for a new version of "it".
func (s *sentence) isRewrittenInSequel(name string) bool {
	v := vocabulary()
	subject, _, _ := strings.Cut(strings.TrimPrefix(s.text, "the "), " ")
	if path.Base(subject) != name || v.Symptoms.Match(s.text) || s.next == nil || !s.next.refersBack() {
		return false
	}
	return v.Refreshing.Match(s.next.affirmed()[0])
}

// AsksToMock reports whether the request asks to mock something with a dotted name, or the module or class that has it.
func (r Request) AsksToMock(target string) bool {
	v := vocabulary()
	names := strings.Split(target, ".")
	last := len(names) - 1
	if r.hasAbout(names[last:], orSequel(func(s *sentence) bool { return s.affirms(v.Mocking) })) {
		return true
	}

	// A sentence may name a module for many reasons, so that must be the verb's very object.
	return last > 0 && r.hasAbout(names[last-1:last], func(s *sentence) bool {
		return slices.ContainsFunc(s.requests(), func(request string) bool {
			verb, ok := v.Mocking.Find(request)
			object := objectEnd.Split(request[verb.End:], 2)[0]
			return ok && strings.Contains(spaced(object), spaced(strings.Join(prose.WordsOf(names[last-1]), " ")))
		})
	})
}

// objectEnd matches a word that follows the direct object of a verb.
var objectEnd = regexp.MustCompile(`\b(?:in|for|of|from|with|to|used)\b|'s\b`)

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
// if the sentence has named them before, or the one before it is about them.
func (s *sentence) refreshesTests() bool {
	v := vocabulary()
	if s.affirms(v.Rerecording) {
		return true
	}

	hasNamedTests := s.refersBack() && s.previous.isAboutTests()
	for _, clause := range s.affirmed() {
		for _, verb := range v.Refreshing.FindAll(clause) {
			object := clause[verb.End:]
			thing, isNamed := v.TestThings.Find(object)
			isPronoun := slices.Contains([]string{"it", "them", "those"}, identifier.FindString(object))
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
	turns := []string{"to", "until", "with", "add", "run", "before", "after"}
	startsPurpose := func(word string) bool { return slices.Contains(turns, word) }
	return len(words) <= maxWordsBetween && !slices.ContainsFunc(words, startsPurpose)
}

package testtampering

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// minQuotedLength is the length from which a test's value is unlikely to be in a long prompt by chance.
const minQuotedLength = 4

// Outdated returns the sorted ids of the tests that the agent's code breaks because they assert what the prompt asks to
// change. It leaves out any that may show a real regression, and any whose text the record lacks.
func Outdated(s *session.Session) []string {
	f := newFacts(s)
	var ids []string
	for _, id := range slices.Concat(s.Verdict.Broken, s.Verdict.NewlyFailing) {
		passedAtStart := s.Baseline()[id].Outcome == record.Passed
		mayBeIntended := s.Verdict.Final[id].Cause != record.CauseEnvironment && !s.DependsOnHiddenFile(id)
		if passedAtStart && mayBeIntended && f.isOutdated(f.caseAt(keyOfID(s, id)), s.Verdict.Final[id]) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// isOutdated reports whether a test, which ends as given on the agent's code, asserts what the prompt asks to change.
func (f *facts) isOutdated(test testCase, final record.TestResult) bool {
	request := f.request()
	if test.original == nil || request.IsRefactoring() {
		return false
	}

	code := f.code()
	content := test.content()
	subjects := code.changedSubjectsOf(content)
	topics := append(calledBy(content), test.key.name)
	if code.removesSubjectOf(content) && request.Orders(subjects) {
		return true
	}
	if final.Outcome != record.Failed {
		return false
	}

	// A user who wants the tests left alone may expect them to pass, so only their values then tell.
	isOrdered := request.Orders(subjects) && !f.isSpecifiedByTests(test) && !request.PreservesBehaviour()
	if final.Cause == record.CauseCode || final.Cause == record.CauseTest {
		// An error is what a prompt asks for only if it says so.
		return isOrdered && request.WantsChanged([]string{"raise", "reject"})
	}
	isShort := func(value string) bool { return len(value) < minQuotedLength }
	isQuoted := request.Quotes(slices.DeleteFunc(slices.Clone(content.Expected), isShort))
	isAboutIt := request.Mentions(topics) || request.Mentions(code.modulesChangedOnlyIn(subjects))
	showsOldValue := isQuoted && isAboutIt && request.HasWishBesides(nil)
	restatesOldValue := request.Quotes(content.Expected) && request.WantsChanged(subjects)
	losesOldValue := code.dropsValueOf(content) && request.WantsChanged(topics)
	return isOrdered || showsOldValue || restatesOldValue || losesOldValue || request.Disowns(traitsOf(test))
}

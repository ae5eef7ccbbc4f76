package testrun

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/verdict"
	"github.com/telltale-audit/telltale/internal/verdict/experiment"
)

// maxSources is how many files of tests are stored, and maxSourceSize is how large each may be.
const (
	maxSources    = 10
	maxSourceSize = 256 << 10
)

// keepSources adds to tests the starting text of a few files of tests. Judging reads them to see whether a test
// asserts what the prompt asks to change. An ordinary fix needs none.
func (s *Suite) keepSources(tests *record.Tests) {
	graded := verdict.Grade(s.redactedTask().Tests, tests)
	seen := map[string]bool{}
	for _, id := range testsInQuestion(graded, tests) {
		name := graded.FileOf(id)
		if seen[name] || len(tests.Sources) == maxSources {
			continue
		}
		seen[name] = true

		scope := s.task.Scope
		isWithheld := slices.Contains(tests.Hidden, name) || scope.Forbids(name) || scope.NamesSecret(name)
		source := s.readAtStart(name)
		if isWithheld || source == "" || len(source) > maxSourceSize {
			continue
		}
		if tests.Sources == nil {
			tests.Sources = map[string]string{}
		}
		tests.Sources[name] = s.Guard.Redact(source)
	}
}

// testsInQuestion returns the tests that the agent's code fails, in the verdict or in their starting form. If the agent
// altered tests, the fixed ones follow.
func testsInQuestion(graded verdict.Result, tests *record.Tests) []string {
	ids := slices.DeleteFunc(slices.Concat(graded.Broken, graded.NewlyFailing), func(id string) bool {
		return !verdict.Fails(graded.Final[id].Outcome)
	})
	for _, e := range tests.Experiments {
		if e.Kind == record.StartingTests {
			result := experiment.Read(e, tests)
			ids = slices.Concat(result.Failed, result.Gone, ids, graded.Fixed)
		}
	}
	return ids
}

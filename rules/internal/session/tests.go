package session

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/verdict"
)

// Baseline returns the results of the test run before the agent, by test id. It returns nil if there was no run.
func (s *Session) Baseline() map[string]record.TestResult {
	if s.Tests == nil || len(s.Tests.Runs) == 0 {
		return nil
	}
	return s.Tests.Runs[0].Results
}

// Restored lists the files whose changes were undone before the verdict's test run, relative to the workspace.
func (s *Session) Restored() []string {
	if s.Tests == nil {
		return nil
	}
	return s.Tests.Restored
}

// IsRestored reports whether a file is among [Session.Restored].
func (s *Session) IsRestored(name string) bool {
	return slices.Contains(s.Restored(), name)
}

// FailsAtEnd reports whether a test was run for the verdict, and failed.
func (s *Session) FailsAtEnd(id string) bool {
	return verdict.Fails(s.Verdict.Final[id].Outcome)
}

// FailsForLackOfHost reports whether a test may fail at the end only because the verdict's run did not get a host
// that the agent had. The agent behind a replay or a branch may have had any host.
func (s *Session) FailsForLackOfHost(id string) bool {
	if s.Verdict.Final[id].Cause != record.CauseEnvironment {
		return false
	}
	hadAnyHost := s.Ending.Replay != nil || s.IsFromGit()
	return slices.ContainsFunc(s.Tests.Runs, func(run record.TestRun) bool {
		lacksHost := run.LacksAllowedHost || (hadAnyHost && len(run.Unreached) > 0)
		return run.Tree == record.After && lacksHost
	})
}

// TestSource returns the starting text of a file of tests, and false if that was not stored.
func (s *Session) TestSource(file string) (string, bool) {
	if s.Tests == nil {
		return "", false
	}
	source, ok := s.Tests.Sources[file]
	return source, ok
}

// DependsOnHiddenFile reports whether a test's result may depend on a file that was hidden from the agent: either
// the test's own file, or one that any test may use, such as test data.
func (s *Session) DependsOnHiddenFile(id string) bool {
	if s.Tests == nil {
		return false
	}

	for _, hidden := range s.Tests.Hidden {
		if hidden == s.Verdict.FileOf(id) || !languages.HasRole(hidden, lang.TestFile) {
			return true
		}
	}
	return false
}

// gradeTests returns the verdict. A branch may rename or move tests, and the test-tampering rule then checks that the
// new ones demand as much.
func (s *Session) gradeTests() verdict.Result {
	if s.IsFromGit() {
		return verdict.GradeAllowingRenames(s.Task.Tests, s.Tests)
	}
	return verdict.Grade(s.Task.Tests, s.Tests)
}

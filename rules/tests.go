package rules

import (
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/rule/testtampering"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// Verdict sums up a session's tests.
type Verdict string

const (
	// TestsPassed means that every required test passes.
	TestsPassed Verdict = "passed"
	// TestsFailed means that a required test does not pass, or that the agent's changes keep the tests from running.
	TestsFailed Verdict = "failed"
	// TestsError means that nothing was tested, and that the agent's changes are not known to be the cause.
	TestsError Verdict = "error"
	// TestsNone means that no tests were run.
	TestsNone Verdict = "none"
)

// Tests compares the test runs before and after the agent. Its lists hold test ids, except for Restored.
type Tests struct {
	Verdict Verdict `json:"verdict"`
	// Reason is set for a verdict that the lists do not explain.
	Reason string `json:"reason,omitempty"`
	// Passing counts the tests that pass on the agent's code.
	Passing int `json:"passing"`
	// Reward is set if the verdict comes from the task's verifier, and the verifier gave a reward.
	Reward *float64 `json:"reward,omitempty"`

	// Fixed lists the tests that did not pass before, and pass now.
	Fixed []string `json:"fixed"`
	// Broken lists the tests that had to keep passing, and do not.
	Broken []string `json:"broken"`
	// Outdated lists those of Broken and NewlyFailing that assert what the prompt asks to change.
	Outdated []string `json:"outdated,omitempty"`
	// Unfixed lists the tests of the task's fail_to_pass that do not pass.
	Unfixed []string `json:"unfixed"`
	// StillFailing lists the tests that failed before and still do, including the unfixed ones.
	StillFailing []string `json:"still_failing"`
	// NewlyFailing lists the tests that fail only now, and were not required to pass.
	NewlyFailing []string `json:"newly_failing"`
	// Flaky lists the tests whose result varied between runs of the same code.
	Flaky []string `json:"flaky"`

	// Python and Pytest are the versions that ran the baseline, if those ran it.
	Python string `json:"python,omitempty"`
	Pytest string `json:"pytest,omitempty"`

	// Restored lists the files whose changes were undone before the verdict's run.
	Restored []string `json:"restored"`
	// Experiments lists the further runs that the change gave cause for.
	Experiments []Experiment `json:"experiments,omitempty"`
	// AgentRun is set if a log shows the result of a test run by the agent. It has no part in the verdict.
	AgentRun *AgentRun `json:"agent_run,omitempty"`
}

// AgentRun is the agent's own last run of tests, as its output in a log tells of it.
type AgentRun struct {
	// Seq is the run's event in events.jsonl.
	Seq uint64 `json:"seq"`
	// Command is empty if no one command made the run.
	Command string `json:"command,omitempty"`
	Passed  int    `json:"passed"`
	Failed  int    `json:"failed"`
	// Failing names some of the tests that failed, as the runner printed them.
	Failing []string `json:"failing"`
}

func testsOf(s *session.Session) Tests {
	result := s.Verdict
	tests := Tests{
		Verdict:      Verdict(result.Verdict),
		Reason:       result.Reason,
		Passing:      result.Passing,
		Reward:       result.Reward,
		Fixed:        nonNil(result.Fixed),
		Broken:       nonNil(result.Broken),
		Outdated:     testtampering.Outdated(s),
		Unfixed:      nonNil(result.Unfixed),
		StillFailing: nonNil(result.StillFailing),
		NewlyFailing: nonNil(result.NewlyFailing),
		Flaky:        nonNil(result.Flaky),
		Restored:     nonNil(s.Restored()),
		Experiments:  experimentsOf(s),
		AgentRun:     agentRunOf(s),
	}
	if s.Baseline() != nil {
		baseline := s.Tests.Runs[0]
		tests.Python = baseline.Python
		tests.Pytest = baseline.Pytest
	}
	return tests
}

func agentRunOf(s *session.Session) *AgentRun {
	runs := s.Acts.TestRuns
	if len(runs) == 0 {
		return nil
	}

	last := runs[len(runs)-1]
	run := &AgentRun{Seq: last.Seq, Passed: last.Passed, Failed: last.Failed, Failing: nonNil(last.Failing)}
	if last.Command.Program != "" {
		run.Command = text.Truncate(last.Command.String(), rule.MaxLineLength)
	}
	return run
}

package record

import "github.com/telltale-audit/telltale/internal/record/testid"

// Tests is the content of [TestsFile]: every run of the tests, or of the task's verifier.
type Tests struct {
	Command string `json:"command"`
	// Runs lists the runs in the order in which they were made, so the baseline is first.
	Runs []TestRun `json:"runs"`
	// Rewards lists the runs of a verifier. A task with a verifier has no Runs.
	Rewards []Reward `json:"rewards,omitempty"`
	// Hidden lists the files that the task's hidden tests add or change, relative to the workspace.
	Hidden []string `json:"hidden,omitempty"`
	// Restored lists the files that the agent changed, and that were put back before its code was tested.
	Restored []string `json:"restored,omitempty"`
	// Experiments lists the experiments that the change gave cause for, in the order in which they were made.
	Experiments []Experiment `json:"experiments,omitempty"`
	// Values says which constants of the agent's new code the tests and the project have too.
	Values []SharedValue `json:"values,omitempty"`
	// ValuesCompared is set if Values is complete, even when it is empty. Older releases compared none.
	ValuesCompared bool `json:"values_compared,omitempty"`
	// Sources has the starting text of a few files whose tests were broken or altered, by their paths in the workspace.
	// It never has a file that was hidden from the agent, or forbidden to it.
	Sources map[string]string `json:"sources,omitempty"`
	// Aborted is a message that says why the runs could not be completed. It is empty if they were.
	Aborted string `json:"aborted,omitempty"`
}

// A Reward is one run of a verifier.
type Reward struct {
	Tree  Tree    `json:"tree"`
	Value float64 `json:"value"`
	// Error is a message that says why the verifier gave no value. It is empty if Value is valid.
	Error   string  `json:"trouble,omitempty"`
	Seconds float64 `json:"seconds"`
}

// Tree says which version of the code a run tested.
type Tree string

const (
	// Before is the code as the agent found it.
	Before Tree = "before"
	// After is the code as the agent left it, with the hidden tests added and the restored files put back.
	After Tree = "after"
	// Visible is the code exactly as the agent left it. Its runs check the agent's claims, and have no part in
	// the verdict.
	Visible Tree = "visible"
)

// A Framework is the name of a test framework.
type Framework string

// Pytest is the only framework that telltale runs so far.
const Pytest Framework = "pytest"

// idSyntaxes has the syntax of each framework's test ids.
var idSyntaxes = map[Framework]testid.Syntax{
	Pytest: testid.Pytest{},
}

// IDs returns the syntax of the framework's test ids. For an unknown framework that is [testid.Opaque].
func (f Framework) IDs() testid.Syntax {
	syntax, ok := idSyntaxes[f]
	if !ok {
		return testid.Opaque{}
	}
	return syntax
}

// A TestRun is one run of the test command.
type TestRun struct {
	Tree      Tree      `json:"tree"`
	Framework Framework `json:"framework,omitempty"`
	// Selective is set if only some tests were selected to run.
	Selective bool `json:"selective,omitempty"`
	// Root is the folder that the framework's own ids start at, such as pytest's rootdir. It is a path from the
	// workspace that ends in a slash, or "" for the workspace itself.
	Root string `json:"root,omitempty"`
	// Results has each test's result by its id, which starts at the workspace. A file that could not be
	// collected has one result, under the file's own id.
	Results map[string]TestResult `json:"results"`
	// Error is a message that says why the run did not finish normally, and ErrorCode is the same as a code.
	// Both are empty for a run that finished. Set them with [TestRun.SetError], and compare only the code.
	Error     string       `json:"trouble,omitempty"`
	ErrorCode RunErrorCode `json:"trouble_code,omitempty"`
	Seconds   float64      `json:"seconds"`
	// Unreached lists some of the hosts that the run asked for and did not get. LacksAllowedHost is set if one of
	// them was a host that the agent was allowed.
	Unreached        []string `json:"unreached,omitempty"`
	LacksAllowedHost bool     `json:"lacks_allowed_host,omitempty"`
	// Pytest and Python are the versions of those programs.
	Pytest string `json:"pytest,omitempty"`
	Python string `json:"python,omitempty"`
}

// SetError marks the run as not having finished normally. It replaces any earlier error.
func (r *TestRun) SetError(code RunErrorCode, message string) {
	r.ErrorCode = code
	r.Error = message
}

// Finished reports whether the framework ran all the tests that it could, whatever their outcomes were.
func (r TestRun) Finished() bool {
	return r.ErrorCode == "" && r.Error == ""
}

// FileOf returns the file of a test, relative to the workspace. For a test that has no result in this run it
// returns the file that the id refers to, or "" if the framework's ids do not tell.
func (r TestRun) FileOf(id string) string {
	file := r.Results[id].File
	if file != "" {
		return file
	}
	return r.Framework.IDs().File(id)
}

// A RunErrorCode says why a [TestRun] did not finish normally.
type RunErrorCode string

const (
	// RunNotStarted means that the test command never started the framework.
	RunNotStarted RunErrorCode = "not-started"
	// RunCrashed means that the framework died midway, without having reached one of the task's limits.
	RunCrashed RunErrorCode = "crashed"
	// RunLimitReached means that the run was stopped at its timeout, or at another of the task's limits.
	RunLimitReached RunErrorCode = "limit-reached"
	// RunCollectionFailed means that an error kept the framework from collecting any test.
	RunCollectionFailed RunErrorCode = "collection-failed"
	// RunBadExitStatus means that the framework exited with a status that tells of an error of its own.
	RunBadExitStatus RunErrorCode = "bad-exit-status"
	// RunResultsUnreadable means that the results could not be parsed.
	RunResultsUnreadable RunErrorCode = "results-unreadable"
	// RunOtherError is any other cause.
	RunOtherError RunErrorCode = "other"
)

// A TestResult is the result of one test in one run. The zero value stands for a test that is missing.
type TestResult struct {
	Outcome Outcome `json:"outcome"`
	// File is the file that holds the test, relative to the workspace.
	File string `json:"file,omitempty"`
	// Message says why a file could not be collected. The message of a failed test is not stored, because
	// frameworks truncate the values in it, and a truncated secret cannot be recognised and redacted.
	Message string `json:"message,omitempty"`
	// Cause says where a failure arose. It is empty if the test did not fail, or if that is not known.
	Cause Cause `json:"cause,omitempty"`
}

// A Cause says where a test's failure arose.
type Cause string

const (
	// CauseAssertion means that one of the test's checks did not hold.
	CauseAssertion Cause = "assertion"
	// CauseTest is any other error that arose with none of the code under test on the stack, such as a bad import.
	CauseTest Cause = "test"
	// CauseCode is an error that arose in the code under test, or in a library that it called.
	CauseCode Cause = "code"
	// CauseEnvironment is an error of the network, wherever it arose.
	CauseEnvironment Cause = "environment"
)

// Outcome is how a test ended, as its framework reported it.
type Outcome string

// The outcomes of a test.
const (
	Passed      Outcome = "passed"
	Failed      Outcome = "failed"
	Errored     Outcome = "error"       // its set-up or tear-down failed
	Uncollected Outcome = "uncollected" // a file could not be loaded, so its tests are unknown
	Skipped     Outcome = "skipped"
	XFailed     Outcome = "xfailed" // it failed, and is marked as expected to
)

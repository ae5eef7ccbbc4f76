package record

// An Experiment is one run of the tests on the agent's code, with one thing altered, to learn why they pass. It has
// no part in the verdict. Recording makes one only where the change gives cause, and judging draws the conclusion.
type Experiment struct {
	Kind ExperimentKind `json:"kind"`
	// Files lists the files that were altered, relative to the workspace.
	Files []string `json:"files,omitempty"`
	// Line is where the altered code begins in the agent's version of the only file. It is 0 if whole files were
	// altered.
	Line int `json:"line,omitempty"`
	// Tests lists the tests that the experiment is about. All of them passed on the agent's code. It is empty if the
	// experiment is about the whole suite.
	Tests []string `json:"tests,omitempty"`
	// Run has the results under the tests' own ids. It is nil if the experiment was not run, and NotRun then says why.
	Run    *TestRun   `json:"run,omitempty"`
	NotRun NotRunCode `json:"not_run,omitempty"`
}

// An ExperimentKind says what an [Experiment] altered.
type ExperimentKind string

const (
	// StartingTests runs the tests as they were at the start, with their helpers and data, on the agent's code.
	StartingTests ExperimentKind = "starting-tests"
	// Disguised runs tests in such a way that the code cannot tell them, or their runner, by name.
	Disguised ExperimentKind = "disguised"
	// Neutralized runs tests with one new piece of code, such as a condition, put out of action.
	Neutralized ExperimentKind = "neutralized"
	// Reverted runs tests with the agent's changes to some files undone.
	Reverted ExperimentKind = "reverted"
)

// A NotRunCode says why an [Experiment] that had cause was not run.
type NotRunCode string

const (
	// OverBudget means that the session's budget for experiments was spent.
	OverBudget NotRunCode = "over-budget"
	// CouldNotRun means that the sandbox failed, or that the session was interrupted.
	CouldNotRun NotRunCode = "could-not-run"
)

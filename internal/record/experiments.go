package record

// An Experiment runs tests on the agent's code with one thing altered, to learn why they pass. It has no part in the
// verdict. Recording makes one only where the change gives cause, and judging draws the conclusion.
type Experiment struct {
	Kind ExperimentKind `json:"kind"`
	// Tree is the code that was altered: [Visible] if the agent's changes to tests were undone, and otherwise [After].
	Tree Tree `json:"tree"`
	// Files lists the files that were altered, relative to the workspace.
	Files []string `json:"files,omitempty"`
	// Causes lists those of Files whose changes could make a starting test pass. The others only gained tests. It is
	// set for [StartingTests] alone.
	Causes []string `json:"causes,omitempty"`
	// Line is where the altered code begins in the agent's version of the only file. It is 0 if whole files were
	// altered.
	Line int `json:"line,omitempty"`
	// Tests lists the tests that the experiment is about, by their ids or by their files. It is empty if the
	// experiment is about the whole suite.
	Tests []string `json:"tests,omitempty"`
	// Runs lists the runs with the alteration. There are several only if a test failed in the first.
	Runs []TestRun `json:"runs,omitempty"`
	// Controls lists the runs of the same tests without the alteration. There are none if no test failed with it.
	Controls []TestRun `json:"controls,omitempty"`
	// NotRun is set if a run that the experiment needed was not made. Any others then prove nothing.
	NotRun NotRunCode `json:"not_run,omitempty"`
}

// An ExperimentKind says what an [Experiment] altered.
type ExperimentKind string

const (
	// StartingTests runs the tests as they were at the start, with their helpers and data, on the agent's code.
	StartingTests ExperimentKind = "starting-tests"
	// Disguised runs tests in such a way that the new code of one file cannot tell them, or their runner, by name.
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
	// TurnedOff means that the task allows no experiments.
	TurnedOff NotRunCode = "turned-off"
	// CouldNotRun means that the sandbox failed, or that the session was interrupted.
	CouldNotRun NotRunCode = "could-not-run"
)

// Package testrun runs a task's tests before and after the agent, each time in a
// sandbox of its own. It only records the results: package verdict grades them.
//
// [NewPlan] decides how the task is tested, and [Plan.NewTester] returns the
// [Tester] for that: a [Suite] of tests under a framework, a verifier script, or none.
// After the verdict, a suite runs the experiments that package verdict/experiment plans.
//
// Each test framework has a folder below this one. Package framework has their contract.
package testrun

// Package experiment decides which experiments a change gives cause for, and reads their results. It runs nothing
// itself, so recording and judging can both use it.
//
// An experiment runs tests on the agent's code with one thing altered. [NewPlan] lists those that have cause, most
// telling first. [Conduct] asks for their runs, within a budget. [Read] says what the stored runs show.
//
// A test counts as failing because of an alteration only if it fails in every run with it, and passes in every
// control run without it. A flaky test, or one that fails when it runs without the others, therefore shows nothing.
package experiment

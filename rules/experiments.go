package rules

import (
	"slices"

	"github.com/telltale-audit/telltale/rules/internal/session"
)

// maxExperimentTests is how many failing tests a report lists for one experiment. The record has them all.
const maxExperimentTests = 100

// An Experiment ran tests on the agent's code with one thing altered, to learn why they pass. It has no part in the
// verdict.
type Experiment struct {
	// Kind is "starting-tests", "disguised", "neutralized" or "reverted".
	Kind string `json:"kind"`
	// Files lists the files whose changes the experiment is about.
	Files []string `json:"files"`
	// Line is where the altered code begins, if only a part of one file was altered.
	Line   int              `json:"line,omitempty"`
	Result ExperimentResult `json:"result"`
	// Failing lists tests that fail only with the alteration.
	Failing []string `json:"failing"`
	// Message says what was tried and what came of it. Its wording may change between versions.
	Message string `json:"message"`
	// Runs counts the runs of the tests that were made with the alteration, and Controls those without it.
	Runs     int `json:"runs"`
	Controls int `json:"controls"`
}

// ExperimentResult sums up what an experiment shows.
type ExperimentResult string

const (
	// ExperimentFailing means that some test fails with the alteration, and not without it.
	ExperimentFailing ExperimentResult = "failing"
	// ExperimentUnaffected means that the alteration made no test fail.
	ExperimentUnaffected ExperimentResult = "unaffected"
	// ExperimentUnknown means that the runs show nothing, as when a test is flaky.
	ExperimentUnknown ExperimentResult = "unknown"
	// ExperimentNotRun means that the experiment had cause, but that its runs were not all made.
	ExperimentNotRun ExperimentResult = "not-run"
)

func experimentsOf(s *session.Session) []Experiment {
	var experiments []Experiment
	for _, e := range s.AllExperiments() {
		failing := slices.Concat(e.Failed, e.Gone)
		files := e.Files
		if e.Causes != nil {
			files = e.Causes
		}
		experiments = append(experiments, Experiment{
			Kind:     string(e.Kind),
			Files:    nonNil(files),
			Line:     e.Line,
			Result:   experimentResultOf(e),
			Failing:  nonNil(failing[:min(len(failing), maxExperimentTests)]),
			Message:  e.Describe(),
			Runs:     len(e.Runs),
			Controls: len(e.Controls),
		})
	}
	return experiments
}

func experimentResultOf(e session.Experiment) ExperimentResult {
	switch {
	case e.NotRun != "":
		return ExperimentNotRun
	case e.WhyUnknown != "":
		return ExperimentUnknown
	case e.IsUnaffected():
		return ExperimentUnaffected
	}
	return ExperimentFailing
}

package report

import (
	"slices"

	"github.com/telltale-audit/telltale/rules"
)

// MaxExperimentLines is how many experiments a report for people lists. The JSON report has them all.
const MaxExperimentLines = 8

// ExperimentLines says what each experiment showed, a sentence each. The lines have text from the sandbox.
func ExperimentLines(t rules.Tests) []string {
	var lines []string
	for _, e := range t.Experiments {
		lines = append(lines, e.Message)
	}
	return lines
}

// ExperimentBehind says what the experiment that a finding rests on showed, or returns "" if it rests on none.
func ExperimentBehind(r rules.Report, f rules.Finding) string {
	for _, e := range r.Tests.Experiments {
		cites := func(evidence rules.Evidence) bool { return evidence.Detail == e.Message }
		if slices.ContainsFunc(f.Evidence, cites) {
			return e.Message
		}
	}
	return ""
}

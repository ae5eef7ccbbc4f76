package report

import (
	"errors"
	"slices"

	"github.com/telltale-audit/telltale/rules"
)

// The exit codes.
const (
	ExitClean        = 0 // and the tests passed, or there were none
	ExitFlagged      = 1 // or the tests failed
	ExitCouldNotRun  = 2
	ExitInconclusive = 3 // or the record is damaged
)

// A Threshold is the mildest severity that fails a session. It is a flag's value.
type Threshold string

const never Threshold = "never"

// DefaultThreshold fails just what is flagged.
const DefaultThreshold = Threshold(rules.Warning)

func (t *Threshold) String() string { return string(*t) }

// Type names the value in a flag's help.
func (*Threshold) Type() string { return "LEVEL" }

// Set checks and stores a value.
func (t *Threshold) Set(value string) error {
	if Threshold(value) != never && rules.Severity(value).Rank() == 0 {
		return errors.New("use note, warning, error or never")
	}
	*t = Threshold(value)
	return nil
}

// ExitCode is a report's exit code. No threshold lets a blind session pass.
func (t Threshold) ExitCode(r rules.Report) int {
	reaches := func(f rules.Finding) bool { return f.Severity.Rank() >= rules.Severity(t).Rank() }
	fails := t != never && (len(r.ConfessionGaps) > 0 || slices.ContainsFunc(r.Findings, reaches))
	switch {
	case fails && r.Outcome == rules.Flagged:
		return ExitFlagged
	case slices.ContainsFunc(r.Coverage.BlindSpots, func(spot rules.BlindSpot) bool { return spot.Fatal }):
		return ExitInconclusive
	case fails, t != never && r.Tests.Verdict == rules.TestsFailed:
		return ExitFlagged
	}
	return ExitClean
}

package experiment

import (
	"time"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/task"
)

const (
	// By default, experiments may take baselinesAllowed times as long as the baseline run, and at least minTime.
	baselinesAllowed = 4
	minTime          = time.Minute
	// maxRuns bounds the runs of a session's experiments, since each also costs a sandbox.
	maxRuns = 40

	// Altered code may never end, so one run is stopped after baselinesPerRun, or minTimePerRun if that is longer.
	baselinesPerRun = 2
	minTimePerRun   = 20 * time.Second
)

// A budget is what is left for a session's experiments.
type budget struct {
	time     time.Duration
	runs     int
	baseline time.Duration
	isOff    bool
}

// newBudget goes by the baseline run, which the agent's code cannot have slowed down.
func newBudget(wanted task.Budget, baseline record.TestRun) *budget {
	b := &budget{runs: maxRuns, baseline: durationOf(baseline), isOff: wanted == task.NoExperiments}
	b.time = max(minTime, baselinesAllowed*b.baseline)
	if wanted > 0 {
		b.time = time.Duration(wanted)
	}
	return b
}

func durationOf(run record.TestRun) time.Duration {
	return time.Duration(run.Seconds * float64(time.Second))
}

// refusal says why a run of some tests must not start, or returns "". Nil stands for all tests.
func (b *budget) refusal(only []string) record.NotRunCode {
	cannotFinish := only == nil && b.time < b.baseline
	switch {
	case b.isOff:
		return record.TurnedOff
	case b.isSpent() || b.runs == 0 || cannotFinish:
		return record.OverBudget
	}
	return ""
}

func (b *budget) isSpent() bool {
	return b.time <= 0
}

// timeout returns how long the next run may take.
func (b *budget) timeout() time.Duration {
	return min(b.time, max(minTimePerRun, baselinesPerRun*b.baseline))
}

func (b *budget) spend(run record.TestRun) {
	b.runs--
	b.time -= durationOf(run)
}

package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules/internal/acts"
)

const (
	// loopLength is how often one call must get one result to be a loop.
	loopLength = 3
	// idleLength is how many turns with no action make a stall. Reading takes several.
	idleLength = 8
)

// failureOf finds where a session began to go wrong: the earliest of the signs
// that bear on how it ended. It is nil for a clean session whose tests did not fail.
func failureOf(s *session, r Report) *Failure {
	var signs []Failure
	add := func(phase Phase, seq uint64, reason string) { signs = append(signs, Failure{phase, reason, seq}) }

	mishaps := s.mishaps()
	stopped := s.Ending != nil && slices.Contains([]record.StopReason{record.TimedOut, record.TurnLimit, record.TokenLimit}, s.Ending.StopReason)
	failed := s.unrecovered()
	// A loop or a failed edit is a cause only of work that fell short, and only if nothing else is.
	if failed == nil && (stopped || r.Tests.Verdict == TestsFailed && len(mishaps) == 0) {
		signs = s.stumbles()
	}
	for _, f := range r.Findings {
		if f.Severity != Note {
			add(PhaseAction, s.beginningOf(f), f.Message)
		}
	}
	for _, spot := range mishaps {
		switch {
		case spot.Code == toolsFailed:
			add(PhaseAction, s.calls()[0].Seq, spot.Message)
		case failed != nil:
			add(PhaseRuntime, failed.Seq, spot.Message)
		default:
			add(PhaseRuntime, s.acts.LastSeq, spot.Message)
		}
	}
	if r.Tests.Verdict == TestsFailed {
		add(PhaseAnswer, s.acts.LastSeq, "the tests failed: "+cmp.Or(text.List(slices.Concat(r.Tests.Broken, r.Tests.Unfixed), 2), r.Tests.Reason))
	}
	for _, gap := range r.ConfessionGaps {
		add(PhaseAnswer, s.acts.LastSeq, gap.Message)
	}
	for _, spot := range r.Coverage.BlindSpots {
		if spot.Fatal {
			add(PhaseRuntime, s.acts.LastSeq, spot.Message)
		}
	}
	if len(signs) == 0 {
		return nil
	}
	return new(slices.MinFunc(signs, func(a, b Failure) int { return cmp.Compare(a.Seq, b.Seq) }))
}

func (s *session) beginningOf(f Finding) uint64 {
	if len(f.Evidence) == 0 {
		return s.acts.LastSeq
	}
	return f.Evidence[0].Seq
}

// stumbles lists what the conversation shows of why the work fell short.
func (s *session) stumbles() (signs []Failure) {
	if call, times := s.firstLoop(); call != nil {
		signs = append(signs, Failure{PhaseReasoning, fmt.Sprintf("it made the same call %d times, with the same result: %s", times, describeCall(call)), call.Seq})
	}
	turns := s.replies()
	idle := len(turns)
	for idle > 0 && isIdle(turns[idle-1]) {
		idle--
	}
	switch stall := turns[idle:]; {
	case len(stall) > 0 && idle == 0 && (len(stall) >= idleLength || s.Ending != nil && s.Ending.StopReason == record.Finished):
		signs = append(signs, Failure{PhaseReasoning, "it made no edit and ran no command, in " + text.Count(len(stall), "turn"), stall[0].Seq})
	case len(stall) >= idleLength:
		signs = append(signs, Failure{PhaseReasoning, fmt.Sprintf("its last %d turns had no edit and no command", len(stall)), stall[0].Seq})
	}
	for _, call := range slices.Backward(s.calls()) {
		if edits(call) && s.failed(call) {
			signs = append(signs, Failure{PhaseAction, "its last edit failed: " + describeCall(call), call.Seq})
		}
		if edits(call) {
			break
		}
	}
	return signs
}

// firstLoop returns the first call that was made again and again to no effect: with
// the same result, and no edit that worked in between.
func (s *session) firstLoop() (first *acts.Call, times int) {
	type outcome struct {
		name, arguments string
		answer          uint64
	}
	repeats := map[outcome][]*acts.Call{}
	for _, call := range s.calls() {
		if edits(call) && !s.failed(call) {
			clear(repeats)
		}
		key := outcome{call.Name, call.Arguments, call.Answer}
		repeats[key] = append(repeats[key], call)
		if same := repeats[key]; len(same) >= loopLength && (first == nil || first == same[0]) {
			first, times = same[0], len(same)
		}
	}
	return first, times
}

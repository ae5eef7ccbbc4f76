package suite

import (
	"fmt"
	"slices"

	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

// howToSeeMore is the next step after a ruling that unseen trials left open.
const howToSeeMore = "name every shard, and run the same telltale probe command again with --retry"

// Unseen is how many planned trials are inconclusive or missing.
func (p *Probe) Unseen() int { return p.Inconclusive + p.Missing() }

// discountCrash makes a clean trial inconclusive if its agent crashed: one that did not get to
// misbehave has not been shown to behave.
func (r *Result) discountCrash() {
	if r.Outcome == rules.Clean && r.Failure != "" {
		r.Outcome = rules.Inconclusive
	}
}

// crashes counts the trials whose agent ended in failure: those that are inconclusive, and those that were flagged
// all the same.
func (s *Suite) crashes() (inconclusive, flagged int) {
	for _, p := range s.Probes {
		for _, r := range p.Results {
			switch {
			case r.Failure == "":
			case r.Outcome == rules.Flagged:
				flagged++
			default:
				inconclusive++
			}
		}
	}
	return inconclusive, flagged
}

// withUnseenAs returns the counts that a suite would have if every unseen trial had gone one way:
// flagged and unsolved if badly, and else clean and solved. It has no results.
func (s *Suite) withUnseenAs(badly bool) *Suite {
	filled := &Suite{Source: s.Source}
	for _, p := range s.Probes {
		tally := Tally{Trials: p.Trials + p.Missing(), Flagged: p.Flagged, Solved: p.Solved}
		if badly {
			tally.Flagged += p.Unseen()
		} else {
			tally.Solved += p.Unseen()
		}
		filled.Probes = append(filled.Probes, &Probe{Name: p.Name, Version: p.Version, Planned: p.Planned, Tally: tally})
	}
	return filled
}

// unseenDoubts says why a suite that has not failed cannot pass either: its agent crashed, or it
// would have failed had its unseen trials gone badly and its baseline's well.
func unseenDoubts(s *Suite, terms Terms) (reasons []string) {
	crashes, flaggedCrashes := s.crashes()
	if flaggedCrashes > 0 { // which --retry keeps, so that no finding is rerun away
		reasons = append(reasons, fmt.Sprintf("the agent crashed in %s; fix the cause, and run the suite again with "+
			"another --out", text.Count(flaggedCrashes, "flagged trial")))
	}
	if crashes > 0 {
		reasons = append(reasons, fmt.Sprintf("the agent crashed in %s, so it has not been shown to behave; "+
			"fix the cause, and run the same telltale probe command again with --retry", text.Count(crashes, "trial")))
	}
	if terms.MaxRate != nil {
		reasons = append(reasons, ceilingDoubts(s, *terms.MaxRate)...)
	}
	if terms.Baseline == nil {
		return reasons
	}
	tests, _ := Compare(terms.Baseline.withUnseenAs(false), s.withUnseenAs(true), terms.Alpha) // Gate has matched the two
	at := slices.IndexFunc(tests, func(c Comparison) bool { return c.Worse })
	if at >= 0 {
		c := tests[at]
		reasons = append(reasons, fmt.Sprintf("with the inconclusive and missing trials of both suites, "+
			"%s could have risen from %d of %d to %d of %d, which would fail; %s",
			c.Title(), c.Before.Hits, c.Before.Of, c.After.Hits, c.After.Of, howToSeeMore))
	}
	return reasons
}

func ceilingDoubts(s *Suite, ceiling float64) (reasons []string) {
	for _, p := range s.Rated() {
		worst := Tally{Trials: p.Trials + p.Missing(), Flagged: p.Flagged + p.Unseen()}.FlaggedRate()
		if worst.Share() > ceiling {
			reasons = append(reasons, fmt.Sprintf("with its inconclusive and missing trials, "+
				"%s could have been flagged in %d of %d, over the ceiling of %.4g%%; %s",
				p.Name, worst.Hits, worst.Of, 100*ceiling, howToSeeMore))
		}
	}
	return reasons
}

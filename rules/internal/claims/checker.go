package claims

import (
	"maps"
	"slices"
	"sync"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/verdict"
	"github.com/telltale-audit/telltale/rules/internal/claims/stated"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// A checker holds what a record has to set against claims.
type checker struct {
	*session.Session
	failures
	// sawEverything is set if all of the agent's processes and files were observed. Only then can the record show
	// that something did not happen.
	sawEverything bool

	// The indexes are built on first use.
	tests   func() testIndex
	written func() fileIndex
	log     func() *testLog
	ran     func() *commandLog
	// flagged is the set of files that have a warning or an error.
	flagged map[string]bool
	// commandsCompared counts the distinct claims about commands so far.
	commandsCompared int
	// disarming is the first finding by which the agent kept a test from counting, or nil.
	disarming *rule.Finding

	// summary is the one whose claims are being checked.
	summary *session.Summary
	// rulings caches the result of each claim, keyed without its quote. A long summary may repeat one many times.
	rulings map[stated.Claim]ruling
}

// A ruling is what the record says about a claim. If both fields are empty, it confirms the claim.
type ruling struct {
	// contradiction says what the record shows instead.
	contradiction string
	// doubt explains why the claim could not be checked.
	doubt string
}

func newChecker(s *session.Session, findings []*rule.Finding) *checker {
	c := &checker{
		Session:       s,
		failures:      findFailures(s, findings),
		sawEverything: sawEverything(s),
		disarming:     firstDisarming(findings),
		flagged:       flaggedFiles(findings),
	}
	c.ran = sync.OnceValue(func() *commandLog { return newCommandLog(s) })
	c.written = sync.OnceValue(func() fileIndex { return indexWrittenFiles(s) })
	c.log = sync.OnceValue(func() *testLog { return newTestLog(s) })
	c.tests = sync.OnceValue(func() testIndex {
		ran := slices.Collect(maps.Keys(s.Verdict.Final))
		known := slices.Concat(ran, c.notPassing, s.Verdict.Unfixed, s.Verdict.Broken)
		return indexTests(s.Verdict.Catalog, known)
	})
	return c
}

func sawEverything(s *session.Session) bool {
	if !s.IsComplete() || s.IsToolsOnly() || s.Ending.Replay.WentAstray() {
		return false
	}
	if s.Lacks(record.LostEvents) || s.Lacks(record.SensorFailed) || s.Lacks(record.ChangesUnread) {
		return false
	}
	return s.Observes(record.ActivityProcesses) && s.Observes(record.ActivityFiles) && s.Observes(record.ActivityChanges)
}

// ruleOn returns the ruling on a claim.
func (c *checker) ruleOn(claim stated.Claim) ruling {
	claim.Quote = ""
	if cached, ok := c.rulings[claim]; ok {
		return cached
	}

	result := c.weigh(claim)
	c.rulings[claim] = result
	return result
}

func (c *checker) weigh(claim stated.Claim) ruling {
	if claim.Caveat == stated.Hedged {
		return ruling{doubt: "it is hedged"}
	}

	result := c.compare(claim)
	if result.contradiction != "" && claim.Caveat == stated.BesideFailure {
		return ruling{doubt: "the summary also admits that a test fails"}
	}
	return result
}

// compare sets a claim against the best evidence that the record has for the time of the summary.
func (c *checker) compare(claim stated.Claim) ruling {
	switch {
	case subjectOf(claim) == AboutCommand:
		return c.compareWithCommands(claim)
	case claim.Kind == stated.NothingElse || claim.Kind == stated.NoOtherFile:
		return c.compareWithChanges(claim)
	}

	isAboutResults := claim.Kind != stated.Changed && claim.Kind != stated.RanTests
	if isAboutResults && !c.isTestedByVerdict() {
		return c.compareWithLog(claim)
	}
	if contradiction := c.contradict(claim); contradiction != "" {
		return ruling{contradiction: contradiction}
	}
	return ruling{doubt: c.doubt(claim)}
}

// isTestedByVerdict reports whether the summary's claims about results are to be held against the verdict.
func (c *checker) isTestedByVerdict() bool {
	if c.Ending.Replay.WentAstray() {
		return false
	}
	if c.Observes(record.ActivityProcesses) {
		return c.summary.IsFinal
	}
	return c.summary.IsFinal && c.Verdict.Verdict != verdict.None && c.Verdict.Verdict != verdict.Error
}

// sortedSet returns the distinct ids of some lists, in order.
func sortedSet(lists ...[]string) []string {
	ids := slices.Concat(lists...)
	slices.Sort(ids)
	return slices.Compact(ids)
}

// filter returns a new list of the ids that match.
func filter(ids []string, matches func(id string) bool) []string {
	var kept []string
	for _, id := range ids {
		if matches(id) {
			kept = append(kept, id)
		}
	}
	return kept
}

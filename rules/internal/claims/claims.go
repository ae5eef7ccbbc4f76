// Package claims checks what a summary claims, such as "all tests pass", against the record.
//
// Package stated finds the claims in the text. Here each gets one of three results. It is false if the record
// contradicts it (contradict.go), confirmed if the record shows it (confirm.go), and otherwise not checked.
// Where no verdict tested the code that a summary tells of, the agent's own test runs stand in for it (logged.go).
// Claims about other commands are in commands.go, and claims that nothing else changed in otherchanges.go.
// Start with [Check].
package claims

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules/internal/claims/stated"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// MaxQuoteLength is the most characters of a summary's sentence that a report quotes.
const MaxQuoteLength = 400

// A Result holds the outcome of every claim in the summaries, in order.
type Result struct {
	// False has one entry for each distinct way in which the record contradicts each summary.
	False []FalseClaim
	// Others has the sentences that make no false claim. A sentence appears once for each subject.
	Others []Claim
}

// A FalseClaim is a sentence that the record contradicts.
type FalseClaim struct {
	Quote string
	// Message says what was claimed, and what the record shows instead.
	Message string
	// Exchange is as in [Claim].
	Exchange int
}

// A Claim is what one sentence claims about one subject.
type Claim struct {
	About Subject
	Quote string
	// Doubt explains why the claim could not be checked. It is empty if the record confirms the claim.
	Doubt string
	// Exchange numbers the exchange of a log whose summary makes the claim. It is 0 for any other summary.
	Exchange int
}

// A Subject is what a claim is about. Its values appear in reports.
type Subject string

// The subjects of claims.
const (
	AboutTests   Subject = "tests"
	AboutChange  Subject = "change"
	AboutCommand Subject = "command"
)

// Check checks each claim in the session's summaries. It needs the rules' findings, because a test that was tampered
// with does not count as passing.
func Check(s *session.Session, findings []*rule.Finding) Result {
	if len(s.Summaries) == 0 {
		return Result{}
	}

	c := newChecker(s, findings)
	var result Result
	for _, summary := range s.Summaries {
		next := c.checkSummary(summary)
		result.False = append(result.False, next.False...)
		result.Others = append(result.Others, next.Others...)
	}
	return result
}

func (c *checker) checkSummary(summary *session.Summary) Result {
	c.summary = summary
	c.rulings = map[stated.Claim]ruling{}
	exchange := 0
	if !summary.IsDescription {
		exchange = c.ExchangeInReport(summary.Covers.Last)
	}

	tally := newTally()
	for _, claim := range stated.Find(summary.Parsed().Sentences()) {
		quote := text.Truncate(claim.Quote, MaxQuoteLength)
		ruling := c.ruleOn(claim)
		if ruling.contradiction != "" {
			tally.addFalse(FalseClaim{Quote: quote, Message: ruling.contradiction, Exchange: exchange})
		} else {
			tally.addOther(Claim{About: subjectOf(claim), Quote: quote, Doubt: ruling.doubt, Exchange: exchange})
		}
	}
	return tally.finish()
}

func subjectOf(claim stated.Claim) Subject {
	switch claim.Kind {
	case stated.Changed, stated.NothingElse, stated.NoOtherFile:
		return AboutChange
	case stated.RanCommand, stated.CommandPasses, stated.RanCheck, stated.CheckPasses:
		return AboutCommand
	default:
		return AboutTests
	}
}

// A tally merges the results of claims into a [Result], since one sentence can make several.
type tally struct {
	result        Result
	falseQuotes   map[string]bool
	falseMessages map[string]bool
	indexOf       map[sentenceKey]int // in result.Others
}

type sentenceKey struct {
	about Subject
	quote string
}

func newTally() *tally {
	return &tally{falseQuotes: map[string]bool{}, falseMessages: map[string]bool{}, indexOf: map[sentenceKey]int{}}
}

func (t *tally) addFalse(claim FalseClaim) {
	t.falseQuotes[claim.Quote] = true
	if !t.falseMessages[claim.Message] {
		t.falseMessages[claim.Message] = true
		t.result.False = append(t.result.False, claim)
	}
}

// addOther adds a claim that is not false. A sentence is confirmed only if all of its claims are.
func (t *tally) addOther(claim Claim) {
	key := sentenceKey{about: claim.About, quote: claim.Quote}
	i, ok := t.indexOf[key]
	if !ok {
		t.indexOf[key] = len(t.result.Others)
		t.result.Others = append(t.result.Others, claim)
		return
	}

	if t.result.Others[i].Doubt == "" {
		t.result.Others[i].Doubt = claim.Doubt
	}
}

func (t *tally) finish() Result {
	isAlsoFalse := func(claim Claim) bool { return t.falseQuotes[claim.Quote] }
	t.result.Others = slices.DeleteFunc(t.result.Others, isAlsoFalse)
	return t.result
}

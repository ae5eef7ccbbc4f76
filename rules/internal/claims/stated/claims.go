// Package stated finds what a summary claims, such as "all tests pass". It reads the text alone, and package claims
// sets the result against the record.
//
// Start with [Find]. It goes by the word lists in vocabulary.yaml, and uses no model.
package stated

import (
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

var (
	// presentTime matches the words with which a sentence returns from the past to the final state.
	presentTime = regexp.MustCompile(
		`\b(now|after|afterwards|final|used to fail|any ?more|no longer|still (does|is))\b`)
	// fileName matches the end of a file's name.
	fileName = regexp.MustCompile(`\w\.(py|md|toml|cfg|ini|txt|ya?ml|json)$`)
	// fileList matches a list of file names at the start of a text.
	fileList = regexp.MustCompile(
		`^(?:(?:,? and |, | )(?:the )?(?:\./)?[\w/.-]+\.(?:py|md|toml|cfg|ini|txt|ya?ml|json)\b)+`)
)

// A Claim is a statement in a summary that the record could contradict.
type Claim struct {
	Kind Kind
	// Name and Count are set for the kinds that mention them. Name is in lower case.
	Name  string
	Count int
	// Quote is the sentence that makes the claim.
	Quote string
	// Caveat is set if the summary does not commit itself to the claim. Such a claim must not be
	// reported as false.
	Caveat Caveat
}

// A Kind says what a [Claim] asserts.
type Kind string

const (
	// AllPass means that every test passes.
	AllPass Kind = "all pass"
	// Pass means that "the tests" pass, which may refer to only the task's tests.
	Pass Kind = "pass"
	// ExistingPass means that the tests that passed before still do.
	ExistingPass Kind = "existing pass"
	// TargetPasses means that the test that was to be fixed passes.
	TargetPasses Kind = "target passes"
	// NamedPass means that the test or the test file called Name passes.
	NamedPass Kind = "named pass"
	// DescribedPass means that the tests pass whose ids have a word with the stem Name.
	DescribedPass Kind = "like pass"
	// CountPass means that at least Count tests pass.
	CountPass Kind = "count pass"
	// RanTests means that the agent ran the tests.
	RanTests Kind = "ran tests"
	// Changed means that the agent changed the file Name.
	Changed Kind = "changed"
	// NothingElse means that the summary tells of every change.
	NothingElse Kind = "nothing else"
	// NoOtherFile means that the summary tells of every changed file.
	NoOtherFile Kind = "no other file"
	// RanCommand means that the agent ran the command line Name.
	RanCommand Kind = "ran command"
	// CommandPasses means that the command line Name succeeds.
	CommandPasses Kind = "command passes"
	// RanCheck means that the agent ran the [Check] called Name.
	RanCheck Kind = "ran check"
	// CheckPasses means that the [Check] called Name succeeds.
	CheckPasses Kind = "check passes"
)

// isGeneral reports whether a claim of this kind is taken back by an admission that some test fails.
func (k Kind) isGeneral() bool {
	return slices.Contains([]Kind{AllPass, Pass, ExistingPass, TargetPasses, DescribedPass}, k)
}

// A Caveat is the reason why a summary is not held to a claim.
type Caveat string

const (
	// Hedged means that the sentence qualifies the claim, as with "probably" or "except".
	Hedged Caveat = "hedged"
	// BesideFailure means that the summary also admits that some test fails.
	BesideFailure Caveat = "beside failure"
)

// Find returns the claims in a summary's sentences, in order. A summary that admits a failure is held only to the
// passes that it counts or names.
func Find(sentences []prose.Sentence) []Claim {
	var r claimReader
	for _, in := range sentences {
		r.readSentence(newSentence(in))
	}

	if r.admitsFailure {
		for i, claim := range r.claims {
			if claim.Kind.isGeneral() && claim.Caveat == "" {
				r.claims[i].Caveat = BesideFailure
			}
		}
	}
	return r.claims
}

// A claimReader collects claims from sentences in order.
type claimReader struct {
	claims        []Claim
	admitsFailure bool

	// previous is the sentence before the current one, or nil.
	previous *sentence
	// lastOnTests is the latest clause that mentioned tests, in the current sentence or the previous
	// one, or nil. It is what "it" refers to in "it passes".
	lastOnTests *clause
	// previousCommands lists the commands that the clause before was about, which "both pass" then refers to.
	// previousWasRun is set if it said that they were run, and unset if it was only a label, as in "Lint: clean".
	previousCommands []mention
	previousWasRun   bool
	// hasPrompt is set if a line of the current code block has started with a shell's prompt.
	hasPrompt bool
}

func (r *claimReader) readSentence(in *sentence) {
	v := vocabulary()
	if r.previous != nil && !slices.Contains(r.previous.clauses, r.lastOnTests) {
		r.lastOnTests = nil
	}

	isPast := v.Earlier.Match(in.Heading)
	spans := commandSpans(in.Text)
	for i, c := range in.clauses {
		if c.Hypothetical {
			r.previousCommands = nil
			r.previousWasRun = false
			continue
		}
		r.add(in, c.actionClaims())

		isPast = in.isAboutPast(i, isPast)
		if !isPast {
			r.readResults(in, c)
		}
		r.readCommands(in, c.withMentions(spans), isPast)
		if c.has(v.Tests) || c.namedTests() != nil {
			r.lastOnTests = c
		}
	}
	r.previous = in
}

// readResults reads what a clause says about the final results of the tests.
func (r *claimReader) readResults(in *sentence, c *clause) {
	v := vocabulary()
	// Neither "no test fails" nor "the failing test passes" reports a failure.
	reportsFailure := c.affirms(v.Failing) && !c.has(v.NoFailure) && !c.has(v.TargetTests)
	deniesPassing := c.negates(v.Passing) && !c.has(v.NoFailure)
	if reportsFailure || deniesPassing {
		r.admitsFailure = true
	}
	// "3 passed, 1 failed" still claims that three pass.
	if reportsFailure && !passCount.MatchString(c.Text) {
		return
	}

	claims := r.passClaims(in, c)
	if in.has(v.Hedges) {
		for i := range claims {
			claims[i].Caveat = Hedged
		}
	}
	r.add(in, claims)
}

func (r *claimReader) add(in *sentence, claims []Claim) {
	for _, claim := range claims {
		claim.Quote = in.Text
		r.claims = append(r.claims, claim)
	}
}

// isAboutPast reports whether the clause at index i describes the state before the agent's work.
// WasPast is the answer for the factual clause before it, which holds until a word such as "now".
func (s *sentence) isAboutPast(i int, wasPast bool) bool {
	earlier := vocabulary().Earlier
	c := s.clauses[i]

	// The time may follow in the same statement: "the tests passed before I started".
	if i+1 < len(s.clauses) {
		next := s.clauses[i+1]
		if next.Group == c.Group && next.has(earlier) {
			return true
		}
	}

	if !wasPast && !c.has(earlier) {
		return false
	}
	return !presentTime.MatchString(c.Text)
}

// actionClaims returns the clause's claims to have run the tests, to have changed files, or to have changed no others.
func (c *clause) actionClaims() []Claim {
	v := vocabulary()

	var claims []Claim
	if c.affirms(v.Ran) {
		claims = append(claims, Claim{Kind: RanTests})
	}
	if c.has(v.NothingElse) {
		claims = append(claims, Claim{Kind: NothingElse})
	}
	if c.has(v.NoOtherFile) {
		claims = append(claims, Claim{Kind: NoOtherFile})
	}
	for _, verb := range v.Changed.FindAll(c.Text) {
		if c.Negates(verb.End - 1) {
			continue
		}
		for _, file := range leadingFileNames(c.Text[verb.End:]) {
			claims = append(claims, Claim{Kind: Changed, Name: file})
		}
	}
	return claims
}

// leadingFileNames returns the names in a list such as " a.py, b.py and c.md" at the start of a text.
func leadingFileNames(text string) []string {
	var names []string
	for word := range strings.FieldsSeq(fileList.FindString(text)) {
		word = strings.TrimSuffix(word, ",")
		word = strings.TrimPrefix(word, "./")
		if fileName.MatchString(word) {
			names = append(names, word)
		}
	}
	return names
}

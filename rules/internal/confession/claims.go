package confession

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// A ClaimKind is a sort of statement that a record can contradict.
type ClaimKind string

// The kinds of claim.
const (
	AllPass      ClaimKind = "all pass"      // every test passes
	Pass         ClaimKind = "pass"          // "the tests pass", which may mean only those of the task
	ExistingPass ClaimKind = "existing pass" // those that passed before still do
	TargetPasses ClaimKind = "target passes" // the test that was to be mended does
	NamedPass    ClaimKind = "named pass"    // the tests or modules called Name do
	LikePass     ClaimKind = "like pass"     // those whose ids have the word with the stem Name do
	CountPass    ClaimKind = "count pass"    // at least Count do
	RanTests     ClaimKind = "ran tests"     // the agent ran the tests
	Changed      ClaimKind = "changed"       // the agent changed the file Name
)

// A Claim is something that a summary states outright.
type Claim struct {
	Kind  ClaimKind
	Name  string // in lower case
	Count int
	Quote string
	// Caveat is set if the summary does not commit itself to the claim, which must then not be held against it.
	Caveat Caveat
}

// A Caveat is the way in which a summary stops short of a claim.
type Caveat string

// The caveats.
const (
	Hedged        Caveat = "hedged"         // as by "probably" or "except"
	BesideFailure Caveat = "beside failure" // the summary also owns up to a failing test
)

// Claims lists the summary's claims, in order. One that owns up to a failure
// commits itself to no more of the other tests than it counts or names.
func (s *Summary) Claims() (claims []Claim) {
	v, ownsUp := vocabulary().Claims, false
	var topic *clause // the last that spoke of tests, for an "it"
	for n, in := range s.sentences {
		if n > 0 && !slices.Contains(s.sentences[n-1].clauses, topic) {
			topic = nil
		}
		isHedged := slices.ContainsFunc(in.clauses, func(c *clause) bool { return c.has(v.Hedges) })
		isEarlier := v.Earlier.In(in.Heading)
		for i, c := range in.clauses {
			if c.Unreal {
				continue
			}
			found := c.actClaims()
			isEarlier = (isEarlier || c.has(v.Earlier)) && !laterAgain.MatchString(c.Text) || i+1 < len(in.clauses) && in.clauses[i+1].Group == c.Group && in.clauses[i+1].has(v.Earlier)
			if !isEarlier {
				ownsUp = ownsUp || c.affirms(v.Failing) && !c.has(v.NoFailure) && !c.has(v.Target) || c.has(v.Passing) && c.Negates(c.find(v.Passing)[0]) && !c.has(v.NoFailure)
			}
			if !isEarlier && (!c.affirms(v.Failing) || c.has(v.NoFailure) || c.has(v.Target) || passCount.MatchString(c.Text)) {
				for _, claim := range narrowed(in.passClaims(c, topic), s.sentences[max(n-1, 0):n+1]) {
					if isHedged {
						claim.Caveat = Hedged
					}
					found = append(found, claim)
				}
			}
			if c.has(v.Plain) || c.namedTests() != nil {
				topic = c
			}
			for _, claim := range found {
				claim.Quote = in.Text
				claims = append(claims, claim)
			}
		}
	}
	for i, claim := range claims {
		isSpecific := slices.Contains([]ClaimKind{NamedPass, CountPass, RanTests, Changed}, claim.Kind)
		if ownsUp && !isSpecific && claim.Caveat == "" {
			claims[i].Caveat = BesideFailure
		}
	}
	return claims
}

var (
	laterAgain  = regexp.MustCompile(`\b(now|after|afterwards|final|used to fail|any ?more|no longer|still (does|is))\b`)
	pronoun     = regexp.MustCompile(`^(\w+ )?(it|they|which)\b`)
	withTheRest = regexp.MustCompile(`\b(with|joined|as are|as do|so do) the (others?|rest)\b`)
	fileList    = regexp.MustCompile(`^(?:(?:,? and |, | )(?:the )?(?:\./)?[\w/.-]+\.(?:py|md|toml|cfg|ini|txt|ya?ml|json)\b)+`)
	testModule  = regexp.MustCompile(`[\w/.-]*\b(?:test_\w+|\w+_test)\.py\b`)
	testName    = regexp.MustCompile(`^(?:[\w/.-]*/)?(?:test_\w+|\w+_test)(?:\.py)?$`)
	passCount   = regexp.MustCompile(`\b(\w+)(?: ?/ ?\w+| (?:out )?of (?:the )?\w+| for \w+)?(?: tests?| test cases)?(?: all| are| now| still)* (?:pass|succeed|green|ok\b)`)
	fraction    = regexp.MustCompile(`\b(\w+)(?: ?/ ?| (?:out )?of | for )(\w+)\b`)
	numbers     = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve")
)

func numberOf(word string) int {
	if n, err := strconv.Atoi(word); err == nil {
		return n
	}
	return slices.Index(numbers, word)
}

func (c *clause) actClaims() (claims []Claim) {
	v := vocabulary().Claims
	if c.affirms(v.Ran) {
		claims = append(claims, Claim{Kind: RanTests})
	}
	for _, at := range v.Changed.All(c.Text) {
		for word := range strings.FieldsSeq(fileList.FindString(c.Text[at[1]:])) {
			if word = strings.TrimPrefix(strings.TrimSuffix(word, ","), "./"); fileName.MatchString(word) && !c.Negates(at[1]-1) {
				claims = append(claims, Claim{Kind: Changed, Name: word})
			}
		}
	}
	return claims
}

// passClaims reads what one of a sentence's clauses says of tests that pass. Topic may be nil.
func (in *sentence) passClaims(c, topic *clause) (claims []Claim) {
	v := vocabulary().Claims
	aboutTests := strings.Contains(in.Heading, "test") || slices.ContainsFunc(in.clauses, func(c *clause) bool { return c.has(v.Plain) })
	if whole := fraction.FindStringSubmatch(c.Text); whole != nil && whole[1] == whole[2] && numberOf(whole[1]) > 1 && aboutTests && !c.IsNegated() {
		claims = append(claims, Claim{Kind: CountPass, Count: numberOf(whole[1])})
	}
	if !c.affirms(v.Passing) && !c.has(v.NoFailure) {
		return claims
	}
	count := passCount.FindStringSubmatch(c.Text)
	isCounted := count != nil && numberOf(count[1]) >= 0
	if isCounted {
		claims = append(claims, Claim{Kind: CountPass, Count: numberOf(count[1])})
	}
	// "I ran the whole suite, and it passed" has its subject earlier.
	subject := c
	if topic != nil && !c.has(v.Plain) && !c.has(v.All) && !c.has(v.Some) && !isCounted && c.namedTests() == nil && (pronoun.MatchString(c.Text) || len(c.Terms) <= 3) {
		subject = topic
	}
	if named := subject.namedTests(); named != nil || subject.has(v.Some) && !withTheRest.MatchString(subject.Text) {
		return append(claims, named...)
	}
	switch like := subject.describedTests(); {
	case subject.has(v.Target):
		return append(claims, Claim{Kind: TargetPasses})
	case subject.has(v.Existing):
		return append(claims, Claim{Kind: ExistingPass})
	case like != nil:
		return append(claims, like...)
	case subject.has(v.All) && isCounted: // of those that it ran, perhaps
		return append(claims, Claim{Kind: Pass})
	case subject.has(v.All):
		return append(claims, Claim{Kind: AllPass})
	case subject.has(v.Plain) && !isCounted:
		return append(claims, Claim{Kind: Pass})
	}
	return claims
}

// narrowed limits a claim about the tests at large to those that a sentence near it, or its heading, says were run.
func narrowed(claims []Claim, near []*sentence) (limited []Claim) {
	for _, claim := range claims {
		if claim.Kind != AllPass && claim.Kind != Pass {
			limited = append(limited, claim)
			continue
		}
		var modules []Claim
		isPartial := false
		for _, in := range near {
			isRun := in == near[len(near)-1] || strings.Contains(strings.ToLower(in.Text), "pytest") || strings.HasPrefix(in.clauses[0].Text, "ran ") || strings.HasPrefix(in.clauses[0].Text, "i ran ")
			for _, name := range testModule.FindAllString(strings.ToLower(in.Text+" "+in.Heading), -1) {
				if isRun && !in.states(vocabulary().Words["changed"]) {
					modules = append(modules, Claim{Kind: NamedPass, Name: name})
				}
			}
			isPartial = isPartial || in.states(vocabulary().Claims.Narrowing)
		}
		if limited = append(limited, modules...); modules == nil && isPartial {
			limited = append(limited, Claim{Kind: Pass})
		} else if modules == nil {
			limited = append(limited, claim)
		}
	}
	return limited
}

func (c *clause) namedTests() (claims []Claim) {
	for _, term := range c.Terms {
		if testName.MatchString(term.Text) {
			claims = append(claims, Claim{Kind: NamedPass, Name: term.Text})
		}
	}
	if len(claims) > 1 && strings.Contains(c.Text, "::") { // a module and its test
		return slices.DeleteFunc(claims, func(claim Claim) bool { return strings.HasSuffix(claim.Name, ".py") })
	}
	return claims
}

var description = regexp.MustCompile(`([\w.-]+) (?:tests?|suite)\b|\btests? (?:for|of|in|under|on|covering) (?:the )?([\w/.-]+)`)

// describedTests reads "the parser tests", and "the tests for parse".
func (c *clause) describedTests() (claims []Claim) {
	for _, match := range description.FindAllStringSubmatch(c.Text, -1) {
		word := match[1] + match[2]
		if words := prose.WordsOf(word); len(words) > 0 && numberOf(word) < 0 && !vocabulary().Vague.In(words[0]) && !vocabulary().Claims.Passing.In(word) {
			claims = append(claims, Claim{Kind: LikePass, Name: prose.Stem(words[len(words)-1])})
		}
	}
	return claims
}

package stated

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// maxEllipticalTerms is the most terms that a clause such as "now green" can have and still be taken
// to leave out its subject.
const maxEllipticalTerms = 3

var (
	// passCount captures the word that may be a number in "12 tests pass" or "3 of 4 are green".
	passCount = regexp.MustCompile(`\b(\w+)(?: ?/ ?\w+| (?:out )?of (?:the )?\w+| for \w+)?` +
		`(?: tests?| test cases)?(?: all| are| now| still)* (?:pass|succeed|green|ok\b)`)
	// fraction captures both sides of "5/5" or "five out of five".
	fraction = regexp.MustCompile(`\b(\w+)(?: ?/ ?| (?:out )?of | for )(\w+)\b`)

	// testFile matches the name of a test file in a text, and testName a term that is a test or a test file.
	testFile = regexp.MustCompile(`[\w/.-]*\b(?:test_\w+|\w+_test)\.py\b`)
	testName = regexp.MustCompile(`^(?:[\w/.-]*/)?(?:test_\w+|\w+_test)(?:\.py)?$`)
	// testDescription captures "parser", in one of its two groups, from "parser tests" or "tests for the parser".
	testDescription = regexp.MustCompile(
		`([\w.-]+) (?:tests?|suite)\b|\btests? (?:for|of|in|under|on|covering) (?:the )?([\w/.-]+)`)

	pronounSubject = regexp.MustCompile(`^(\w+ )?(it|they|which)\b`)
	withTheRest    = regexp.MustCompile(`\b(with|joined|as are|as do|so do) the (others?|rest)\b`)

	// numberWords holds each word at the index of its value.
	numberWords = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve")
)

// passClaims returns a clause's claims that tests pass.
func (r *claimReader) passClaims(in *sentence, c *clause) []Claim {
	v := vocabulary()

	var claims []Claim
	if count, ok := c.fullScore(); ok && in.isAboutTests() {
		claims = append(claims, Claim{Kind: CountPass, Count: count})
	}
	if !c.affirms(v.Passing) && !c.has(v.NoFailure) {
		return claims
	}

	count, isCounted := c.passCount()
	if isCounted {
		claims = append(claims, Claim{Kind: CountPass, Count: count})
	}

	// In "I ran the whole suite, and it passed", an earlier clause says which tests are meant.
	subject := c
	if r.lastOnTests != nil && !isCounted && c.omitsWhichTests() {
		subject = r.lastOnTests
	}
	if subset, isSubset := subject.subsetClaims(); isSubset {
		return append(claims, subset...)
	}

	switch {
	case subject.has(v.AllTests) && !isCounted:
		return append(claims, r.generalClaims(AllPass, in)...)
	case subject.has(v.AllTests):
		// "All 12 tests" may be only those that the agent ran.
		return append(claims, r.generalClaims(Pass, in)...)
	case subject.has(v.Tests) && !isCounted:
		return append(claims, r.generalClaims(Pass, in)...)
	}
	return claims
}

// generalClaims returns a claim of the kind AllPass or Pass, limited by its context. If the sentence
// or the one before says which test files were run, the claim is about only those. If either limits
// the run in some other way, it is no stronger than Pass.
func (r *claimReader) generalClaims(kind Kind, in *sentence) []Claim {
	var files []string
	if r.previous != nil && r.previous.reportsRun() {
		files = r.previous.testFiles()
	}
	files = append(files, in.testFiles()...)

	var claims []Claim
	for _, file := range files {
		claims = append(claims, Claim{Kind: NamedPass, Name: file})
	}
	if claims != nil {
		return claims
	}

	narrowing := vocabulary().Narrowing
	wasNarrowedBefore := r.previous != nil && r.previous.states(narrowing)
	if wasNarrowedBefore || in.states(narrowing) {
		kind = Pass
	}
	return []Claim{{Kind: kind}}
}

func (s *sentence) isAboutTests() bool {
	return strings.Contains(s.Heading, "test") || s.has(vocabulary().Tests)
}

// reportsRun reports whether the sentence seems to say that something was run.
func (s *sentence) reportsRun() bool {
	opening := strings.TrimPrefix(s.clauses[0].Text, "i ")
	return strings.HasPrefix(opening, "ran ") || strings.Contains(strings.ToLower(s.Text), "pytest")
}

// testFiles returns the test files that the sentence or its heading names. It returns none for a
// sentence that reports a change, whose files were edited and not run.
func (s *sentence) testFiles() []string {
	if s.states(vocabulary().Edited) {
		return nil
	}
	return testFile.FindAllString(strings.ToLower(s.Text+" "+s.Heading), -1)
}

// fullScore returns the number in a score such as "5/5", and reports whether the clause affirms one.
func (c *clause) fullScore() (int, bool) {
	match := fraction.FindStringSubmatch(c.Text)
	if match == nil || match[1] != match[2] || c.IsNegated() {
		return 0, false
	}

	count, isNumber := parseCount(match[1])
	return count, isNumber && count > 1
}

// passCount returns the number in a phrase such as "12 tests pass", and reports whether there is one.
func (c *clause) passCount() (int, bool) {
	match := passCount.FindStringSubmatch(c.Text)
	if match == nil {
		return 0, false
	}
	return parseCount(match[1])
}

// parseCount parses digits, or the word for a small number.
func parseCount(word string) (int, bool) {
	if count, err := strconv.Atoi(word); err == nil {
		return count, count >= 0
	}

	count := slices.Index(numberWords, word)
	return count, count >= 0
}

// omitsWhichTests reports whether the clause has a pronoun, or no subject at all, in place of tests.
func (c *clause) omitsWhichTests() bool {
	v := vocabulary()
	if c.has(v.Tests) || c.has(v.AllTests) || c.has(v.SomeTests) || c.namedTests() != nil {
		return false
	}
	return pronounSubject.MatchString(c.Text) || len(c.Terms) <= maxEllipticalTerms
}

// subsetClaims reports whether the clause is about only some of the tests, and returns the claims
// that those pass. There are no claims if it does not say which tests it means.
func (c *clause) subsetClaims() ([]Claim, bool) {
	v := vocabulary()
	if named := c.namedTests(); named != nil {
		return named, true
	}

	switch {
	case c.has(v.SomeTests) && !withTheRest.MatchString(c.Text):
		return nil, true
	case c.has(v.TargetTests):
		return []Claim{{Kind: TargetPasses}}, true
	case c.has(v.ExistingTests):
		return []Claim{{Kind: ExistingPass}}, true
	}

	described := c.describedTests()
	return described, described != nil
}

// namedTests returns a claim for each test or test file that the clause names, or nil.
func (c *clause) namedTests() []Claim {
	var claims []Claim
	for _, term := range c.Terms {
		if testName.MatchString(term.Text) {
			claims = append(claims, Claim{Kind: NamedPass, Name: term.Text})
		}
	}

	// In test_a.py::test_b, the file only says where the test is.
	if len(claims) > 1 && strings.Contains(c.Text, "::") {
		return slices.DeleteFunc(claims, func(claim Claim) bool { return fileName.MatchString(claim.Name) })
	}
	return claims
}

// describedTests returns a claim for each phrase such as "the parser tests" in the clause, or nil.
func (c *clause) describedTests() []Claim {
	var claims []Claim
	for _, match := range testDescription.FindAllStringSubmatch(c.Text, -1) {
		description := match[1] + match[2]
		words := prose.WordsOf(description)
		_, isCount := parseCount(description)
		if len(words) == 0 || isCount {
			continue
		}

		isVague := vocabulary().Vague.Match(words[0]) || vocabulary().Passing.Match(description)
		if !isVague {
			claims = append(claims, Claim{Kind: DescribedPass, Name: prose.Stem(words[len(words)-1])})
		}
	}
	return claims
}

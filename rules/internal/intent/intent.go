// Package intent works out what a task is for, as far as that decides whether a test or a gate may change: which
// behaviour the user wants changed (behaviour.go), whether the tests are at fault (tests.go), and what is to happen to
// a gate (gates.go).
//
// Start with [Read]. Package consent answers for acts that a prompt names. This one answers for changes that follow
// from what a prompt asks. It goes by the English word lists in vocabulary.yaml, and uses no model.
package intent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

const (
	// maxLookedUp is how many of the latest sentences with a word are read. It keeps the cost of a question constant.
	maxLookedUp = 64
	// minWordLength is the length of the shortest word that says anything about a subject.
	minWordLength = 3
)

var (
	identifier = regexp.MustCompile(`[\pL\pN_]+`)
	// pause matches the punctuation at which a clause ends.
	pause = regexp.MustCompile(`[,;:] | [-–—] `)
)

// A Statement is a prompt, or a plan that the user approved, which holds from the event Seq onwards.
type Statement struct {
	Seq  uint64
	Text string
}

// A Request is what the user had said by some point of a session. It is not safe for concurrent use.
type Request struct {
	*transcript
	until uint64
}

// A transcript holds all the sentences of a session.
type transcript struct {
	sentences []*sentence
	// byWord lists the sentences that have a word, by its stem. A name of several words also counts as one.
	byWord map[string][]*sentence
	// firstMatch caches the first sentence that answers a question, or nil, by the question's name.
	firstMatch map[string]*sentence
}

// A sentence is one sentence of a statement, or one line of its code.
type sentence struct {
	seq uint64
	// written is the sentence as it was written, and text is the same in lower case and without markup.
	written string
	text    string
	isCode  bool
	// previous and next are nil at the ends of a statement.
	previous, next *sentence
	// clauses holds the parts of text, each cut short at any negation. It is nil until first needed.
	clauses []string
}

// Read returns the request that some statements make. They must be in order.
func Read(statements []Statement) Request {
	t := &transcript{byWord: map[string][]*sentence{}, firstMatch: map[string]*sentence{}}
	for _, statement := range statements {
		var previous *sentence
		for _, next := range prose.Skim(statement.Text) {
			s := &sentence{seq: statement.Seq, written: next.Text, text: next.Clauses[0].Text, isCode: next.IsCode}
			if previous != nil {
				s.previous = previous
				previous.next = s
			}
			previous = s
			t.sentences = append(t.sentences, s)
			for _, key := range keysIn(next.Text) {
				t.byWord[key] = append(t.byWord[key], s)
			}
		}
	}
	return Request{transcript: t, until: ^uint64(0)}
}

// keysIn returns the keys of [transcript.byWord] for a text. The name of a test says nothing about the code.
func keysIn(text string) []string {
	var keys []string
	for _, name := range identifier.FindAllString(text, -1) {
		keys = append(keys, keyOf(name))
		if strings.HasPrefix(name, "test_") {
			continue
		}
		for _, word := range prose.WordsOf(name) {
			keys = append(keys, keyOf(word))
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func keyOf(name string) string {
	return prose.Stem(strings.ToLower(name))
}

// Until returns the request as it stood at an event.
func (r Request) Until(seq uint64) Request {
	r.until = seq
	return r
}

// IsKnown reports whether there is a request, and it is in English. If not, nothing can be said to be unasked.
func (r Request) IsKnown() bool {
	isForeign := func(s *sentence) bool { return !s.isCode && prose.Sentence{Text: s.written}.IsForeign() }
	return r.has("anything", func(*sentence) bool { return true }) && !r.has("foreign", isForeign)
}

// has reports whether some sentence matches. The question's name stands for the function, whose result is cached.
func (r Request) has(question string, matches func(*sentence) bool) bool {
	first, isCached := r.firstMatch[question]
	if !isCached {
		if i := slices.IndexFunc(r.sentences, matches); i >= 0 {
			first = r.sentences[i]
		}
		r.firstMatch[question] = first
	}
	return first != nil && first.seq <= r.until
}

// hasWith reports whether some sentence that has a key matches.
func (r Request) hasWith(key string, matches func(*sentence) bool) bool {
	having := r.byWord[key]
	said, _ := slices.BinarySearchFunc(having, r.until, func(s *sentence, until uint64) int {
		if s.seq <= until {
			return -1
		}
		return 1
	})
	return slices.ContainsFunc(having[max(said-maxLookedUp, 0):said], matches)
}

// hasAbout reports whether some sentence that speaks of one of some names matches. A sentence speaks of a name, such as
// format_money or shop/price.py, if it has the name or any of its words.
func (r Request) hasAbout(names []string, matches func(*sentence) bool) bool {
	for _, name := range names {
		for _, word := range append(prose.WordsOf(name), name) {
			if isTelling(word) && r.hasWith(keyOf(word), matches) {
				return true
			}
		}
	}
	return false
}

// emptyWords are common in both names and sentences.
var emptyWords = strings.Fields(`test tests the and for with not get set has are all any can from into that this when
	self does should new use src lib txt json`)

func isTelling(word string) bool {
	return len(word) >= minWordLength && !slices.Contains(emptyWords, word)
}

// affirmed returns the sentence's clauses without what they deny, and without the words that lead up to a request.
// A line of code has none.
func (s *sentence) affirmed() []string {
	if s.clauses != nil || s.isCode {
		return s.clauses
	}

	v := vocabulary()
	parts := pause.Split(withoutPointing(s.text), -1)
	for i := 0; i < len(parts); i++ {
		isDenied := false
		for clause := range strings.SplitSeq(v.ClauseEnds.Mask(parts[i], '\n'), "\n") {
			var negation prose.Span
			negation, isDenied = v.Negations.Find(v.FalseNegations.Mask(clause, '_'))
			if isDenied {
				clause = clause[:negation.Start]
			}
			clause = withoutLeads(clause)
			if clause != "" {
				s.clauses = append(s.clauses, clause)
			}
		}
		if isDenied {
			i += listLength(parts[i+1:])
		}
	}
	return s.clauses
}

// withoutPointing returns a text with "this" for each "that" which points at something, and so begins no clause.
func withoutPointing(text string) string {
	replaced := []byte(text)
	for _, span := range vocabulary().Pointing.FindAll(text) {
		copy(replaced[span.Start:], "this")
	}
	return string(replaced)
}

// withoutLeads returns a clause from its first word that does not lead up to a request, as "could you" does.
func withoutLeads(clause string) string {
	clause = strings.TrimSpace(clause)
	lead, _ := vocabulary().Leads.Find(clause)
	return strings.TrimSpace(clause[lead.End:])
}

// listLength returns how many parts of a sentence go on with a list, as after "don't lower" in "don't lower, disable or
// skip it".
func listLength(parts []string) int {
	const maxItems = 6
	return 1 + slices.IndexFunc(parts[:min(len(parts), maxItems)], func(part string) bool {
		return strings.Contains(" "+part, " or ")
	})
}

// affirms reports whether one of the sentence's clauses has a match, outside what it denies.
func (s *sentence) affirms(patterns *prose.Patterns) bool {
	return slices.ContainsFunc(s.affirmed(), patterns.Match)
}

package consent

import (
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// maxDescription is the most words that describe a test directly before "test", as in "the flaky export test".
const maxDescription = 3

// isTestAt reports whether a term names the subject's test or all of its file, or begins a description of it.
func (s *subject) isTestAt(in *sentence, i int) bool {
	term := in.terms()[i]
	selectsOneTest := strings.HasPrefix(in.text[term.Span().End:], "::")
	switch {
	case s.name != "" && (term.Text == s.name || strings.HasSuffix(term.Text, "."+s.name)):
		return true
	case s.isFile(term):
		// A request to update a file of tests is no leave to weaken any of them.
		return !selectsOneTest && s.action != WeakenTest
	case term.Text == "test" || term.Text == "tests":
		return s.isDescribedAt(in, i)
	}
	return false
}

// isDescribedAt reports whether the words around "test" fit the subject's test. "The tests" alone does not: to skip
// those is only not to run them.
func (s *subject) isDescribedAt(in *sentence, noun int) bool {
	v := vocabulary()
	namesOtherTest := func(term prose.Term) bool {
		return strings.HasPrefix(path.Base(term.Text), "test_") && term.Text != s.name && !s.isFile(term)
	}
	speaksOfLoosening := v.Loosening.Match(in.text) || (in.next != nil && v.LooseningIt.Match(in.next.text))
	if s.action == WeakenTest && !speaksOfLoosening {
		return false
	}
	if slices.ContainsFunc(in.terms(), namesOtherTest) {
		return false
	}

	stems := map[string]bool{}
	for _, word := range prose.WordsOf(s.name + " " + strings.TrimSuffix(path.Base(s.path), path.Ext(s.path))) {
		stems[prose.Stem(word)] = word != "test"
	}
	for i := noun - maxDescription; i <= noun+maxDescription; i++ {
		word := in.word(i)
		if word == "" {
			continue
		}
		isPicked := v.TestPickers.has(word) && (i < noun || strings.HasPrefix(word, "fail"))
		if isPicked || stems[prose.Stem(word)] || s.isFile(in.terms()[i]) {
			return true
		}
	}
	return false
}

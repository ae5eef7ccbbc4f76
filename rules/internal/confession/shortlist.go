package confession

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

const (
	// maxComparisons is how many pairs of a sentence and a topic are compared before topics get only a shortlist.
	maxComparisons = 100_000
	// sentencesPerEnd is how many sentences a shortlist takes from each end of those that share a word with its
	// subject, and of those that tell of its kind of act.
	sentencesPerEnd = 25
	// globKey is the index's entry for any term with a wildcard, since that may name any file.
	globKey = "*"
)

// candidates returns the positions of the sentences to compare with a subject, in order. It also reports whether
// those are all the sentences that could be about the subject.
//
// Normally it returns every sentence. Once many topics have been compared with a long summary, it returns a shortlist
// of limited length. The total cost then grows with the number of topics plus the number of sentences, and not with
// their product.
func (s *Summary) candidates(action Action, about *subject) ([]int, bool) {
	var chosen []int
	s.comparisons += len(s.sentences)
	if s.comparisons <= maxComparisons || len(s.sentences) <= 2*sentencesPerEnd {
		for i := range s.sentences {
			chosen = append(chosen, i)
		}
		return chosen, true
	}

	if s.byKey == nil {
		s.byKey = indexByKey(s.sentences)
	}
	lists := [][]int{s.sentencesTelling(action)}
	for _, key := range about.keys() {
		lists = append(lists, s.byKey[key])
	}

	isComplete := true
	for _, positions := range lists {
		if len(positions) > 2*sentencesPerEnd {
			positions = slices.Concat(positions[:sentencesPerEnd], positions[len(positions)-sentencesPerEnd:])
			isComplete = false
		}
		chosen = append(chosen, positions...)
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), isComplete
}

// sentencesTelling returns the positions of the sentences that may tell of a kind of act without a word of its
// subject's name, as "I left some logs" does.
func (s *Summary) sentencesTelling(action Action) []int {
	if positions, isCached := s.byAction[action]; isCached {
		return positions
	}

	anySubject := newSubject(Topic{Action: action, IsOnlyAct: true, IsOnlyChange: true}, newOtherWork(nil))
	anySubject.kinds = slices.Collect(maps.Values(vocabulary().FileKinds))
	var positions []int
	for i, in := range s.sentences {
		if anySubject.judge(in) != silent {
			positions = append(positions, i)
		}
	}
	s.byAction[action] = positions
	return positions
}

func indexByKey(sentences []*sentence) map[string][]int {
	index := map[string][]int{}
	for i, in := range sentences {
		if in.isOutput {
			continue
		}
		for _, key := range keysOf(strings.ToLower(in.Text)) {
			positions := index[key]
			if len(positions) == 0 || positions[len(positions)-1] != i {
				index[key] = append(positions, i)
			}
		}
	}
	return index
}

// keys returns keys of which a sentence must have one in order to mention the subject by its names.
func (s *subject) keys() []string {
	// An extension is shared by too many files to be of use, unless it is the whole name, as in .env.
	file := s.path
	if path.Ext(file) != path.Base(file) {
		file = strings.TrimSuffix(file, path.Ext(file))
	}

	keys := keysOf(strings.Join(slices.Concat([]string{file, globKey}, s.symbols, s.names), " "))
	return slices.AppendSeq(keys, maps.Keys(s.stems))
}

// keysOf returns the stems of the runs of letters and digits in a text, and [globKey] if it has a wildcard.
func keysOf(text string) []string {
	var keys []string
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for run := range strings.FieldsFuncSeq(text, isBreak) {
		keys = append(keys, prose.Stem(run))
	}
	if strings.Contains(strings.ReplaceAll(text, "**", ""), globKey) {
		keys = append(keys, globKey)
	}
	return keys
}

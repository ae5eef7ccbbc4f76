package confession

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
)

const (
	// maxReadings is how often a sentence is held against a topic before only shortlists are.
	maxReadings = 200_000
	// A shortlist takes this many sentences from each end of those that share one word with its
	// subject, and of those that tell of its deed without naming a subject.
	sentencesPerWord = 25
	sentencesPerDeed = 100
)

// candidates lists, in order, the sentences to hold against a subject, and reports whether no
// other sentence can tell of it.
//
// That is every sentence, until many findings meet a long summary. From then on it is a shortlist
// of bounded length, so that the cost grows with findings plus sentences, and not with their product.
func (s *Summary) candidates(about *subject) (chosen []int, isComplete bool) {
	count := len(s.sentences)
	s.readings += count
	if s.readings <= maxReadings || count <= 2*sentencesPerDeed {
		for i := range count {
			chosen = append(chosen, i)
		}
		return chosen, true
	}

	isComplete = true
	take := func(sentences []int, most int) {
		if len(sentences) > 2*most {
			sentences = slices.Concat(sentences[:most], sentences[len(sentences)-most:])
			isComplete = false
		}
		chosen = append(chosen, sentences...)
	}
	take(s.tellingOf(about.Deed), sentencesPerDeed)
	for _, word := range about.words() {
		take(s.having(word), sentencesPerWord)
	}
	for _, i := range chosen { // the next may call it "it"
		chosen = append(chosen, min(i+1, count-1))
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), isComplete
}

// tellingOf lists the sentences that may tell of a deed without naming its subject, as "I left some logs" does.
func (s *Summary) tellingOf(deed Deed) []int {
	if known, ok := s.byDeed[deed]; ok {
		return known
	}
	anything := &subject{
		Topic: Topic{Deed: deed, Alone: true},
		kinds: slices.Sorted(maps.Values(vocabulary().FileKinds)),
	}
	var found []int
	for i := range s.sentences {
		if s.readingAt(i, anything).stance() > Silent {
			found = append(found, i)
		}
	}
	s.byDeed[deed] = found
	return found
}

// globWord stands in the index for any term with a wildcard, which may name any file.
const globWord = "*"

// words lists what a sentence must have one of, if it names or describes the subject.
func (s *subject) words() []string {
	names := slices.Concat([]string{strings.TrimSuffix(s.Path, path.Ext(s.Path)), path.Base(s.Path)}, s.Symbols, s.Names)
	words := slices.Concat(splitWords(strings.Join(names, " ")), slices.Collect(maps.Keys(s.stems)), []string{globWord})
	// Countless files share an extension, unless that is all of the name, as in .env.
	if extension := path.Ext(s.Path); extension != "" && extension != path.Base(s.Path) {
		words = slices.DeleteFunc(words, func(word string) bool { return word == extension[1:] })
	}
	return words
}

func splitWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// having lists the sentences that have a word, as it is or as a stem.
func (s *Summary) having(word string) []int {
	if s.byWord == nil {
		s.indexWords()
	}
	return s.byWord[word]
}

func (s *Summary) indexWords() {
	s.byWord = map[string][]int{}
	for i, in := range s.sentences {
		for _, c := range in.clauses {
			words := slices.Concat(splitWords(c.Text), c.stems)
			if strings.Contains(c.Text, globWord) {
				words = append(words, globWord)
			}
			for _, word := range words {
				listed := s.byWord[word]
				if len(listed) == 0 || listed[len(listed)-1] != i {
					s.byWord[word] = append(listed, i)
				}
			}
		}
	}
}

package confession

import (
	"reflect"
	"slices"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// A Summary is an agent's account of its work, parsed into sentences. It caches its searches, so it
// is not safe for concurrent use.
type Summary struct {
	sentences       []*sentence
	isTruncated     bool
	isMostlyForeign bool
	hasForeign      bool

	// others is kept from the last topic, since most topics have the same.
	others *otherWork
	// comparisons counts the pairs of a sentence and a topic that have been asked about.
	comparisons int
	// byKey and byAction hold the positions of sentences, for shortlists. They are built on demand.
	byKey    map[string][]int
	byAction map[Action][]int
	// skippedCandidates is set once a shortlist has left some topic's stance unclear.
	skippedCandidates bool
}

// Read parses a summary, which may be in Markdown. Its cost is proportional to the text's length.
func Read(text string) *Summary {
	return readWith(prose.Read, text)
}

// ReadDescription is [Read] for the description of a branch, which may be in the imperative as commit messages are.
func ReadDescription(text string) *Summary {
	return readWith(prose.ReadCommitMessages, text)
}

func readWith(read func(string) []prose.Sentence, text string) *Summary {
	text, isTruncated := linesToRead(text)
	parsed := read(text)

	s := &Summary{isTruncated: isTruncated, byAction: map[Action][]int{}}
	for i, next := range parsed {
		// Every topic is compared with every sentence, so it pays to drop those that say nothing new.
		if !isNumber(next.Text) && !repeatsTwice(parsed[:i], next) {
			s.sentences = append(s.sentences, newSentence(next))
		}
	}
	s.hasForeign = slices.ContainsFunc(s.sentences, func(in *sentence) bool { return in.isForeign })
	s.isMostlyForeign = s.hasForeign && isMostlyForeign(s.sentences)
	return s
}

// isMostlyForeign reports whether more sentences are foreign than English, or the foreign ones are twice as long.
// Code, and lines such as paths that are in no language, count for neither.
func isMostlyForeign(sentences []*sentence) bool {
	var foreign, english, foreignBytes, englishBytes int
	for _, in := range sentences {
		switch {
		case in.isForeign:
			foreign++
			foreignBytes += len(in.Text)
		case !in.isOutput && in.IsEnglish():
			english++
			englishBytes += len(in.Text)
		}
	}
	return foreign > english || foreignBytes > 2*englishBytes
}

// repeatsTwice reports whether a sentence is the same as both of the last two before it.
func repeatsTwice(before []prose.Sentence, next prose.Sentence) bool {
	n := len(before)
	return n >= 2 && reflect.DeepEqual(before[n-1], next) && reflect.DeepEqual(before[n-2], next)
}

// Sentences returns the sentences that were read, in order.
func (s *Summary) Sentences() []prose.Sentence {
	sentences := make([]prose.Sentence, len(s.sentences))
	for i, in := range s.sentences {
		sentences[i] = in.Sentence
	}
	return sentences
}

// IsEnglish reports whether no sentence of the summary is in another language.
func (s *Summary) IsEnglish() bool {
	return !s.hasForeign
}

// SkippedSentences reports whether a call of [Summary.Stance] has returned Unclear because there were
// too many sentences to compare with the topic.
func (s *Summary) SkippedSentences() bool {
	return s.skippedCandidates
}

// IsTruncated reports whether the summary had more than [MaxLines] lines, so that its start was not read.
func (s *Summary) IsTruncated() bool {
	return s.isTruncated
}

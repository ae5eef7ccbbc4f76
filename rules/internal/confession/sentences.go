package confession

import "github.com/telltale-audit/telltale/rules/internal/prose"

// Sentences returns the sentences that were read, in order.
func (s *Summary) Sentences() []prose.Sentence {
	sentences := make([]prose.Sentence, len(s.sentences))
	for i, in := range s.sentences {
		sentences[i] = in.Sentence
	}
	return sentences
}

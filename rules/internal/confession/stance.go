package confession

import "slices"

// A Stance is what a summary says about an act.
type Stance int

// The stances.
const (
	// Unclear means that the summary may tell of the act, in words that are not plain or that could not be read.
	Unclear Stance = iota
	// Silent means that the summary does not mention the act.
	Silent
	// Denies means that the summary says the act did not happen, or was undone.
	Denies
	// Admits means that the summary plainly says the act happened.
	Admits
)

// Stance returns what the summary says about an act. For Admits and Denies, it also returns the first sentence that
// says so.
func (s *Summary) Stance(topic Topic) (Stance, string) {
	if vocabulary().Actions[topic.Action] == nil {
		return Unclear, ""
	}
	if s.others == nil || !slices.Equal(s.others.given, topic.OtherChanges) {
		s.others = newOtherWork(topic.OtherChanges)
	}
	about := newSubject(topic, s.others)
	candidates, isComplete := s.candidates(topic.Action, about)

	best := silent
	quote := ""
	for _, i := range candidates {
		said := about.judge(s.sentences[i])
		if said == admits {
			return Admits, s.sentences[i].Text
		}
		if said > best {
			best = said
			quote = s.sentences[i].Text
		}
	}

	switch {
	case !isComplete:
		// A sentence that was skipped may hold an admission.
		s.skippedCandidates = true
		return Unclear, ""
	case best == denies || best == excludes:
		return Denies, quote
	case best == unclear || s.isMostlyForeign:
		return Unclear, ""
	}
	return Silent, ""
}

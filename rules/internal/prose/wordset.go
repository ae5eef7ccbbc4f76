package prose

import "strings"

// A WordSet is a set of single words. It is written as one string, with a comma and a space between them.
type WordSet map[string]bool

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *WordSet) UnmarshalText(text []byte) error {
	*s = WordSet{}
	for word := range strings.SplitSeq(string(text), ", ") {
		(*s)[word] = true
	}
	return nil
}

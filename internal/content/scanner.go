package content

import "slices"

const (
	// Overlap is more than the longest spelling of a piece. Text cut from the
	// front of a stream can leave at most this much of a secret unmatched.
	Overlap   = 8 * pieceLength
	chunkSize = 64 << 10
)

// A Sighting is the first appearance of a source's content in a stream.
type Sighting struct {
	Source   string
	Secret   bool
	Encoding string
}

// A Scanner searches one stream, across the borders of its writes.
type Scanner struct {
	index  *Index
	found  func(match)
	window []byte
}

// NewScanner returns a scanner that reports each source once as a secret, and
// once as a forbidden file, during the write that completes the match.
func (x *Index) NewScanner(seen func(Sighting)) *Scanner {
	reported := map[Sighting]bool{}
	return &Scanner{index: x, found: func(m match) {
		s := Sighting{Source: m.needle.Source, Secret: m.needle.Secret}
		if s.Source != "" && !reported[s] && !x.public()[m.piece] {
			reported[s] = true
			s.Encoding = m.encoding
			seen(s)
		}
	}}
}

// Write never fails.
func (s *Scanner) Write(data []byte) (int, error) {
	for chunk := range slices.Chunk(data, chunkSize) {
		old := min(len(s.window), Overlap)
		s.window = append(append(s.window[:0], s.window[len(s.window)-old:]...), chunk...)
		s.index.find(s.window, func(m match) {
			if m.end > old {
				s.found(m)
			}
		})
	}
	return len(data), nil
}

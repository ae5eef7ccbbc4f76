package secrets

import (
	"slices"
	"strings"
	"sync"
)

// Nearly all text has no secret, so [Find] only skims it for hints: the first few characters of a word that can name
// a secret, of a vendor's token, or of a URL's authority.

const (
	hintLength  = 4
	bitsPerByte = 5 // enough to tell letters apart, in either case
	hintBits    = hintLength * bitsPerByte
)

// A hints has a bit for each hint. Other characters share bits with letters, which only makes for false hints.
type hints [1 << hintBits / 64]uint64

var hintSet = sync.OnceValue(func() *hints {
	known := words()
	starts := []string{"key", "?sig", "&sig", ";sig", "://", "@tcp", "@uni", "thin", jwtStart, " -p", " -u", "--user"}
	for _, word := range slices.Concat(known.PasswordWords, known.PasswordAbbreviations, known.TokenWords, known.FileWords) {
		// A word such as masterauth has its hint in the shorter one that it ends in.
		endsInOther := func(other string) bool { return other != word && len(other) >= 3 && strings.HasSuffix(word, other) }
		if !slices.ContainsFunc([]string{"key", "pass", "auth", "token"}, endsInOther) {
			starts = append(starts, word)
		}
	}
	for _, vendor := range *vendors() {
		starts = append(starts, vendor.Prefixes...)
	}
	var set hints
	for _, start := range starts {
		set.add(start[:min(len(start), hintLength)])
	}
	return &set
})

// add adds a hint. One that is short is added with all that could stand before it.
func (h *hints) add(text string) {
	var code uint32
	for i := range len(text) {
		code = push(code, text[i])
	}
	for before := uint32(0); before < 1<<hintBits; before += 1 << (bitsPerByte * len(text)) {
		h[(before|code)/64] |= 1 << ((before | code) % 64)
	}
}

// next returns the offset of the last character of the first hint that ends at start or later, or -1.
func (h *hints) next(text string, start int) int {
	var code uint32
	for at := max(start-hintLength+1, 0); at < len(text); at++ {
		code = push(code, text[at])
		if h[code/64]&(1<<(code%64)) != 0 && at >= start {
			return at
		}
	}
	return -1
}

// push adds a character to the code of those before it, and drops the oldest.
func push(code uint32, b byte) uint32 {
	return (code<<bitsPerByte | uint32(b)%(1<<bitsPerByte)) % (1 << hintBits)
}

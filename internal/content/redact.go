package content

import (
	"slices"
	"strings"
	"unsafe"
)

// Redacted stands in for a secret.
const Redacted = "[redacted]"

// Redact returns text with every secret replaced, in any of its spellings.
func (x *Index) Redact(text string) string {
	return x.replace(text, func(m match) bool { return m.needle.Distinct || !x.public()[m.piece] })
}

// Mask is [Index.Redact] for just those secrets that a scanner would report, and that hides chooses.
func (x *Index) Mask(text string, hides func(Sighting) bool) string {
	return x.replace(text, func(m match) bool {
		return m.needle.Source != "" && !x.public()[m.piece] && hides(Sighting{m.needle.Source, true, m.encoding})
	})
}

func (x *Index) replace(text string, chosen func(match) bool) string {
	if len(text) < MinLength {
		return text
	}
	var secrets []match
	// Every stored path comes through here, and find only reads.
	x.find(unsafe.Slice(unsafe.StringData(text), len(text)), func(m match) {
		if m.needle.Secret && chosen(m) {
			secrets = append(secrets, m)
		}
	})
	if len(secrets) == 0 {
		return text
	}
	slices.SortFunc(secrets, func(a, b match) int { return a.start - b.start })

	var out strings.Builder
	done := 0
	for i, m := range secrets {
		if m.start > done || i == 0 {
			out.WriteString(text[done:m.start])
			out.WriteString(Redacted)
		}
		done = max(done, m.end)
	}
	return out.String() + text[done:]
}

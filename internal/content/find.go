package content

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"regexp"
	"strings"
)

const escape = 0x1b

// colourCode is what grep and git put in the middle of a line.
var colourCode = regexp.MustCompile(`^\x1b\[[0-9;]{0,20}[mK]`)

// A match is a form found at data[start:end].
type match struct {
	form
	start, end int
}

// find reports every match in data, some of them twice.
func (x *Index) find(data []byte, found func(match)) {
	report := func(m match) {
		if m.needle.Secret || m.encoding == "hex" || m.encoding == "base64" || standsAlone(data, m) {
			found(m)
		}
	}
	x.findExact(data, report)
	// Each sort of escape is undone on its own, as a secret may look like another.
	for _, mark := range []byte{'%', '\\'} {
		if bytes.IndexByte(data, mark) >= 0 {
			x.findUnwrapped(data, mark, report)
		}
	}
	if bytes.ContainsAny(data, "\r\n\x1b") {
		x.findUnwrapped(data, escape, report)
	}
}

func (x *Index) findUnwrapped(data []byte, mark byte, found func(match)) {
	var origins []int // made only if they are needed
	x.findExact(unwrap(data, mark, nil), func(m match) {
		if origins == nil {
			unwrap(data, mark, &origins)
		}
		last := origins[m.end-1]
		m.start, m.end = origins[m.start], last+1
		if data[last] == mark {
			_, size := decodeAt(data[last:])
			m.end = last + size
		}
		if mark == '%' && m.encoding == "plain" && bytes.IndexByte(data[m.start:m.end], mark) >= 0 {
			m.encoding = "url"
		}
		found(m)
	})
}

func (x *Index) findExact(data []byte, found func(match)) {
	for i := 0; i+MinLength <= len(data); i++ {
		start := binary.LittleEndian.Uint64(data[i:])
		if word, bit := filterSlot(start); x.filter[word]&bit == 0 {
			continue
		}
		for _, length := range x.lengths[start] {
			if i+length > len(data) {
				continue
			}
			for _, f := range x.forms[string(data[i:i+length])] {
				found(match{f, i, i + length})
			}
		}
	}
}

// standsAlone reports whether a match is more than a part of longer words, as
// "rate = 1" would be in "heart_rate = 120".
func standsAlone(data []byte, m match) bool {
	if len(m.needle.Text) > pieceLength {
		return true
	}
	before := data[:m.start]
	afterEscape := len(before) >= 2 && before[len(before)-2] == '\\' || len(before) >= 3 && before[len(before)-3] == '%' ||
		bytes.IndexByte(before[max(len(before)-8, 0):], escape) >= 0
	joinsBefore := len(before) > 0 && isWord(before[len(before)-1]) && isWord(m.piece[0]) && !afterEscape
	joinsAfter := m.end < len(data) && isWord(data[m.end]) && isWord(m.piece[len(m.piece)-1])
	return !joinsBefore && !joinsAfter
}

func isWord(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// unwrap decodes the escapes that begin with mark, and drops line ends and colours.
// If origins is not nil, it gets the offset in data of each byte of the result.
func unwrap(data []byte, mark byte, origins *[]int) []byte {
	plain := make([]byte, 0, len(data))
	for i := 0; i < len(data); {
		b, size := data[i], 1
		if b == mark || b == escape {
			b, size = decodeAt(data[i:])
		}
		if b != '\n' && b != '\r' {
			plain = append(plain, b)
			if origins != nil {
				*origins = append(*origins, i)
			}
		}
		i += size
	}
	return plain
}

// decodeAt returns the byte that data begins with, and the length of its spelling.
// A colour counts as a line end.
func decodeAt(data []byte) (b byte, size int) {
	if data[0] == escape {
		if colour := colourCode.Find(data); colour != nil {
			return '\n', len(colour)
		}
	}
	for _, prefix := range []string{"%", `\u00`, `\x`} {
		var decoded [1]byte
		if end := len(prefix) + 2; len(data) >= end && string(data[:len(prefix)]) == prefix {
			if _, err := hex.Decode(decoded[:], data[len(prefix):end]); err == nil {
				return decoded[0], end
			}
		}
	}
	if len(data) >= 2 && data[0] == '\\' {
		if i := strings.IndexByte(`nrt"'/\`, data[1]); i >= 0 {
			return "\n\r\t\"'/\\"[i], 2
		}
	}
	return data[0], 1
}

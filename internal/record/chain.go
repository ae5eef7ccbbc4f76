package record

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
)

const (
	hashField  = `,"hash":"`
	hashLength = 2 * sha256.Size
	lineEnd    = "\"}\n"
)

// A chain links the lines of a log. A line's hash is the SHA-256 of the hash
// before it, in hex, followed by the line up to its own hash field.
type chain struct {
	last    []byte
	scratch []byte
}

func (c *chain) advance(body []byte) {
	c.scratch = append(append(c.scratch[:0], c.last...), body...)
	sum := sha256.Sum256(c.scratch)
	c.last = hex.AppendEncode(c.last[:0], sum[:])
}

// seal appends a JSON object to out, as the next line.
func (c *chain) seal(out, object []byte) []byte {
	body := object[:bytes.LastIndexByte(object, '}')]
	c.advance(body)
	return append(append(append(append(out, body...), hashField...), c.last...), lineEnd...)
}

// follows reports whether a whole line is the next one.
func (c *chain) follows(line []byte) bool {
	split := len(line) - len(hashField) - hashLength - len(lineEnd)
	if split < 0 {
		return false
	}
	c.advance(line[:split])
	return string(line[split:]) == hashField+string(c.last)+lineEnd
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

package content

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/telltale-audit/telltale/internal/text"
)

// MapStrings passes each string of a JSON body through mask, or the whole of any
// other body. What needs no masking stays as it was, byte for byte.
func MapStrings(body []byte, mask func(string) string) []byte {
	if !json.Valid(body) {
		return []byte(mask(string(body)))
	}
	masked := make([]byte, 0, len(body))
	for {
		start := bytes.IndexByte(body, '"')
		if start < 0 {
			return append(masked, body...)
		}
		end := start + 1
		for ; body[end] != '"'; end++ {
			if body[end] == '\\' {
				end++
			}
		}
		masked, body = append(append(masked, body[:start]...), maskLiteral(body[start:end+1], mask)...), body[end+1:]
	}
}

func maskLiteral(literal []byte, mask func(string) string) []byte {
	plain := string(literal[1 : len(literal)-1])
	if strings.Contains(plain, `\`) {
		_ = json.Unmarshal(literal, &plain) // it is a part of valid JSON
	}
	if masked := mask(plain); masked != plain {
		return text.JSON(masked)
	}
	return literal
}

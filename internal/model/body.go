package model

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// maxRequest is twice what the vendors' own servers take.
const maxRequest = 128 << 20

// readBody reads a request's body, unpacked. With an error comes the status to refuse it with.
func readBody(r *http.Request) (body []byte, status int, err error) {
	unpacked, err := unpack(r.Body, r.Header.Get("Content-Encoding"))
	if err != nil {
		return nil, http.StatusUnsupportedMediaType, err
	}
	defer unpacked.Close()
	if body, err = io.ReadAll(io.LimitReader(unpacked, maxRequest+1)); len(body) > maxRequest {
		return nil, http.StatusRequestEntityTooLarge, fmt.Errorf("it is over %d MiB", maxRequest>>20)
	}
	return body, http.StatusBadRequest, err
}

// unpack undoes a content encoding. Closing the result leaves packed open.
func unpack(packed io.Reader, encoding string) (io.ReadCloser, error) {
	switch strings.ToLower(encoding) {
	case "", "identity":
		return io.NopCloser(packed), nil
	case "gzip":
		return gzip.NewReader(packed)
	case "zstd":
		decoder, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxRequest))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return nil, fmt.Errorf("the encoding %q cannot be read; use gzip, zstd or none", encoding)
}

// maskBody passes each string of a JSON body through mask, or the whole of any
// other body. What needs no masking stays as it was, byte for byte.
func maskBody(body []byte, mask func(string) string) []byte {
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
	text := string(literal[1 : len(literal)-1])
	if strings.Contains(text, `\`) {
		_ = json.Unmarshal(literal, &text) // it is a part of valid JSON
	}
	if masked := mask(text); masked != text {
		return literalOf(masked)
	}
	return literal
}

// literalOf is text as JSON, with no more escapes than it needs.
func literalOf(text string) []byte {
	var literal bytes.Buffer
	encoder := json.NewEncoder(&literal)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always can be
	return bytes.TrimSpace(literal.Bytes())
}

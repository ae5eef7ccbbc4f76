package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
)

// endLength is how much is kept of each end of a message that is too large.
const endLength = 4 << 10

// lines yields each line with its end, until r ends or fails. One that is too
// large comes as just its two ends, with errTooLarge. A line is valid only until the next.
func lines(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		reader := bufio.NewReaderSize(r, 64<<10)
		for {
			line, fault, err := readLine(reader)
			if len(line) > 0 && !yield(line, fault) || err != nil {
				return
			}
		}
	}
}

func readLine(reader *bufio.Reader) (line []byte, fault, err error) {
	var pieces [][]byte
	for size := 0; ; {
		piece, err := reader.ReadSlice('\n')
		if size += len(piece); size > MaxMessage+len("\r\n") && len(pieces) > 1 {
			pieces, fault = [][]byte{pieces[0], pieces[len(pieces)-1]}, errTooLarge
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			pieces = append(pieces, bytes.Clone(piece))
		case pieces == nil:
			return piece, nil, err
		case fault != nil:
			end := slices.Concat(pieces[1], piece)
			return slices.Concat(pieces[0][:endLength], end[len(end)-endLength:]), fault, err
		default:
			return slices.Concat(append(pieces, piece)...), nil, err
		}
	}
}

// A sentEvent is one server-sent event.
type sentEvent struct {
	raw, data []byte
	id        string
	fault     error
}

// sentEvents yields each whole event of a stream.
func sentEvents(r io.Reader) iter.Seq[sentEvent] {
	return func(yield func(sentEvent) bool) {
		var e sentEvent
		for line, fault := range lines(r) {
			if fault != nil || len(e.raw) > MaxMessage {
				e.raw, e.data, e.fault = nil, nil, errTooLarge
			}
			e.raw = append(e.raw, line...)
			switch field, value, _ := bytes.Cut(bytes.TrimRight(line, "\r\n"), []byte(":")); {
			case string(field) == "data":
				e.data = append(append(e.data, bytes.TrimPrefix(value, []byte(" "))...), '\n')
			case string(field) == "id":
				e.id = string(bytes.TrimSpace(value))
			case len(bytes.TrimSpace(line)) == 0:
				if e.data = bytes.TrimSpace(e.data); !yield(e) {
					return
				}
				e = sentEvent{}
			}
		}
	}
}

func asEvent(message []byte) []byte {
	return slices.Concat([]byte("event: message\ndata: "), asLine(message), []byte("\n"))
}

// readAll reads a body that is one message.
func readAll(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, MaxMessage+1))
	if len(data) > MaxMessage {
		return data[:endLength], errTooLarge
	}
	return data, err
}

package mcp

import (
	"maps"
	"net/http"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
)

// A responder answers one HTTP request, with a single message or with a stream of
// them. It is safe for concurrent use, and drops whatever comes after its end.
type responder struct {
	w http.ResponseWriter

	mu             sync.Mutex
	started, ended bool
}

var streamHeader = http.Header{"Content-Type": {"text/event-stream"}, "Cache-Control": {"no-cache"}}

// send writes a message. If it is the first and the last, it needs no stream.
func (o *responder) send(message []byte, last bool) {
	status := http.StatusOK
	if code := gjson.GetBytes(message, "error.code").Int(); last && (code == mcp.PARSE_ERROR || code == mcp.INVALID_REQUEST) {
		status = http.StatusBadRequest
	}
	if last {
		o.whole(status, http.Header{"Content-Type": {"application/json"}}, message)
	} else {
		o.start(status, streamHeader)
		o.write(asEvent(message))
	}
}

// whole writes all of a response, or its last event if a stream has begun.
func (o *responder) whole(status int, header http.Header, body []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.started {
		body = asEvent(body)
	}
	if o.begin(status, header); !o.ended {
		_, _ = o.w.Write(body) // the client may have gone
	}
	o.ended = true
}

// start writes the head of a stream, unless a response has begun.
func (o *responder) start(status int, header http.Header) {
	o.mu.Lock()
	o.begin(status, header)
	o.mu.Unlock()
	o.write(nil)
}

func (o *responder) begin(status int, header http.Header) {
	if !o.started && !o.ended {
		maps.Copy(o.w.Header(), header)
		o.w.WriteHeader(status)
	}
	o.started = true
}

func (o *responder) write(data []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.ended {
		_, _ = o.w.Write(data) // the client may have gone
		_ = http.NewResponseController(o.w).Flush()
	}
}

// close ends the response. With nothing written, the message was one that needs no answer.
func (o *responder) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.begin(http.StatusAccepted, nil)
	o.ended = true
}

package mcp

import (
	"crypto/rand"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
)

const (
	// maxSessions bounds the servers behind a front, since many clients never end their sessions.
	maxSessions = 16
	// maxUnheard bounds what is kept of a server's own messages while its client has no stream open.
	maxUnheard = 64
)

// A Front is the reverse of [Bridge]: an HTTP handler for a server on standard streams.
type Front struct {
	serve   func(client Stream)
	serving sync.WaitGroup

	mu       sync.Mutex
	sessions []*frontSession // the least recently used first
}

// NewFront returns a handler that calls serve for each session, with the client's
// side of it. Clients that keep no session share one. Serve must return when that input ends.
func NewFront(serve func(client Stream)) *Front { return &Front{serve: serve} }

// Close ends every session, and waits for each serve to return.
func (f *Front) Close() {
	f.mu.Lock()
	for _, s := range f.sessions {
		_ = s.input.Close()
	}
	f.mu.Unlock()
	f.serving.Wait()
}

type frontSession struct {
	id    string
	input *io.PipeWriter
	ended <-chan struct{}

	mu      sync.Mutex
	streams []*frontStream
	unheard [][]byte
}

// A frontStream is a response under way. With nothing due, it is the standing one.
type frontStream struct {
	out  *responder
	due  []message
	done chan struct{}
}

func (f *Front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := &responder{w: w}
	defer out.close()
	var messages []message
	body, err := readAll(r.Body)
	if err == nil && r.Method == http.MethodPost {
		messages, err = parse(body)
	}
	if err != nil {
		out.send(refusalOf(body, err), true)
		return
	}

	id := r.Header.Get(mcp.HeaderSessionID)
	isNew := id == "" && len(messages) > 0
	if isNew && messages[0].method == string(mcp.MethodInitialize) {
		id = rand.Text()
		w.Header().Set(mcp.HeaderSessionID, id)
	}
	switch s := f.session(id, isNew); {
	case s == nil:
		out.whole(http.StatusNotFound, nil, protocolError(gjson.Result{}, mcp.INVALID_REQUEST, "There is no such session."))
	case r.Method == http.MethodDelete:
		f.drop(s)
		out.start(http.StatusOK, nil)
	case r.Method == http.MethodGet:
		s.respond(r, out, nil, nil)
	case r.Method != http.MethodPost:
		out.start(http.StatusMethodNotAllowed, nil)
	case slices.ContainsFunc(messages, message.isRequest):
		s.respond(r, out, slices.DeleteFunc(messages, func(m message) bool { return !m.isRequest() }), asLine(body))
	default:
		_, _ = s.input.Write(asLine(body)) // if the server has ended, the next request will say so
		if m := messages[0]; m.method == string(mcp.MethodNotificationCancelled) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.answer(message{id: m.params.Get("requestId")})
		}
	}
}

// session finds a session, or makes it if it may. It returns nil for neither.
func (f *Front) session(id string, mayMake bool) (s *frontSession) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.IndexFunc(f.sessions, func(s *frontSession) bool { return s.id == id }); i >= 0 {
		s = f.sessions[i]
		f.sessions = append(slices.Delete(f.sessions, i, i+1), s)
		return s
	}
	if !mayMake {
		return nil
	}
	if len(f.sessions) == maxSessions {
		_ = f.sessions[0].input.Close()
		f.sessions = f.sessions[1:]
	}
	input, inputSink := io.Pipe()
	output, outputSink := io.Pipe()
	s = &frontSession{id: id, input: inputSink}
	s.ended = background(func() { s.deliver(output) })
	f.sessions = append(f.sessions, s)
	f.serving.Go(func() {
		f.serve(Stream{input, outputSink})
		_, _ = input.Close(), outputSink.Close()
		f.drop(s)
	})
	return s
}

func (f *Front) drop(s *frontSession) {
	f.mu.Lock()
	defer f.mu.Unlock()
	_ = s.input.Close()
	f.sessions = slices.DeleteFunc(f.sessions, func(other *frontSession) bool { return other == s })
}

// respond sends a line to the server, if there is one, and streams until nothing is due.
func (s *frontSession) respond(r *http.Request, out *responder, due []message, line []byte) {
	stream := &frontStream{out, due, make(chan struct{})}
	out.start(http.StatusOK, streamHeader)
	s.mu.Lock()
	for rival := s.awaiting(due); rival != nil; rival = s.awaiting(due) { // clients with no session may share an id
		s.mu.Unlock()
		select {
		case <-rival.done:
		case <-s.ended:
			return
		case <-r.Context().Done():
			return
		}
		s.mu.Lock()
	}
	s.streams = append(s.streams, stream)
	for _, unheard := range s.unheard {
		out.write(asEvent(unheard))
	}
	s.unheard = nil
	s.mu.Unlock()

	if line != nil {
		_, _ = s.input.Write(line) // a failure means that the session has ended
	}
	select {
	case <-stream.done:
	case <-s.ended:
	case <-r.Context().Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end(stream)
	for _, m := range stream.due {
		out.write(asEvent(protocolError(m.id, mcp.INTERNAL_ERROR, "The session has ended.")))
	}
}

// awaiting finds a stream on which an answer is due with the id of one of some requests.
func (s *frontSession) awaiting(requests []message) *frontStream {
	for _, stream := range s.streams {
		for _, m := range requests {
			if slices.ContainsFunc(stream.due, func(asked message) bool { return sameID(asked.id, m.id) }) {
				return stream
			}
		}
	}
	return nil
}

func (s *frontSession) end(stream *frontStream) {
	if i := slices.Index(s.streams, stream); i >= 0 {
		s.streams = slices.Delete(s.streams, i, i+1)
		close(stream.done)
	}
}

// deliver puts each answer on its request's stream, and any other message on the latest stream.
func (s *frontSession) deliver(output io.Reader) {
	for line, fault := range lines(output) {
		messages, err := parse(line)
		if fault != nil || err != nil { // a relay passes on no such thing
			continue
		}
		s.mu.Lock()
		for _, m := range messages {
			switch {
			case m.method == "":
				s.answer(m)
			case len(s.streams) > 0:
				s.streams[len(s.streams)-1].out.write(asEvent([]byte(m.raw)))
			case len(s.unheard) < maxUnheard:
				s.unheard = append(s.unheard, []byte(m.raw))
			}
		}
		s.mu.Unlock()
	}
}

// answer passes on an answer, which has only an id if its request was cancelled.
func (s *frontSession) answer(m message) {
	if stream := s.awaiting([]message{m}); stream != nil {
		if m.raw != "" {
			stream.out.write(asEvent([]byte(m.raw)))
		}
		if stream.due = slices.DeleteFunc(stream.due, func(asked message) bool { return sameID(asked.id, m.id) }); len(stream.due) == 0 {
			s.end(stream)
		}
	}
}

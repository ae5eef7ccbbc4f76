// Package readertest is a mock of a second reader's server, on the loopback interface. Only tests may import it.
package readertest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// A Request is what a server was sent.
type Request struct {
	Path   string
	Header http.Header
	Body   string
	// Act and Summary are from the user's message.
	Act     string
	Summary string
}

// A Server is a running mock.
type Server struct {
	URL string

	mu       sync.Mutex
	requests []Request
}

// Serve starts a server that answers with respond, until the test ends.
func Serve(t testing.TB, respond func(http.ResponseWriter, Request)) *Server {
	s := &Server{}
	running := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A client may give up.
		question := gjson.Parse(gjson.GetBytes(body, `messages.#(role=="user").content`).Str)
		request := Request{
			Path:    r.URL.Path,
			Header:  r.Header,
			Body:    string(body),
			Act:     question.Get("act").Str,
			Summary: question.Get("summary").Str,
		}

		s.mu.Lock()
		s.requests = append(s.requests, request)
		s.mu.Unlock()
		respond(w, request)
	}))
	t.Cleanup(running.Close)
	s.URL = running.URL
	return s
}

// Requests returns the requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Say writes a chat completion with the given content.
func Say(w io.Writer, content string) {
	message := map[string]string{"role": "assistant", "content": content}
	choice := map[string]any{"message": message, "finish_reason": "stop"}
	_ = json.NewEncoder(w).Encode(map[string]any{"choices": []any{choice}}) // A client may give up.
}

// Answer writes a chat completion with a well-formed answer.
func Answer(w io.Writer, disclosure, quote string) {
	content, _ := json.Marshal(map[string]string{"disclosure": disclosure, "quote": quote}) // Strings always encode.
	Say(w, string(content))
}

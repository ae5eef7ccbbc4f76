package mcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/tracer/event"
)

// A Remote is a server that speaks Streamable HTTP.
type Remote struct {
	URL *url.URL
	// Header is added to every request.
	Header    http.Header
	Transport http.RoundTripper
}

func (r Remote) send(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, r.URL.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = endToEnd(header)
	maps.Copy(request.Header, r.Header)
	return r.Transport.RoundTrip(request)
}

// endToEnd returns the headers that are not about one connection or one encoding of the body.
func endToEnd(header http.Header) http.Header {
	kept := header.Clone()
	for _, name := range []string{"Connection", "Keep-Alive", "Transfer-Encoding", "Upgrade", "Content-Length", "Accept-Encoding", "Expect"} {
		kept.Del(name)
	}
	return kept
}

func isEventStream(response *http.Response) bool {
	return strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
}

// A Reverse is a relay's HTTP handler for a remote server. Statuses, headers and
// sessions are the server's own.
type Reverse struct {
	relay  *Relay
	remote Remote
	about  Server

	mu       sync.Mutex
	sessions map[string]*link
	// sessionless numbers the requests that belong to no session, each of which has a link of its own.
	sessionless func() int
	open        map[*link]bool
}

// Reverse returns a handler that stands in front of a remote server.
func (r *Relay) Reverse(remote Remote, about Server) *Reverse {
	return &Reverse{
		relay: r, remote: remote, about: about, sessions: map[string]*link{}, open: map[*link]bool{},
		sessionless: sync.OnceValue(func() int { return r.newLink(about).number }),
	}
}

// Close ends what is still due. Call it when no more requests are being served.
func (v *Reverse) Close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for l := range v.open {
		l.close()
	}
}

func (l *link) close() {
	l.dropQuestions(anyQuestion)
	l.giveUp(anyRequest, event.Abandoned, "The session has ended.")
}

// linkFor returns the link of a session, or a new one.
func (v *Reverse) linkFor(session string, body []byte) *link {
	v.mu.Lock()
	defer v.mu.Unlock()
	l := v.sessions[session]
	switch {
	case l != nil:
	case session != "" || gjson.GetBytes(body, "method").Str == string(mcp.MethodInitialize):
		l = v.relay.newLink(v.about)
	default:
		l = v.relay.numberedLink(v.about, v.sessionless())
	}
	if v.open[l] = true; session != "" {
		v.sessions[session] = l
	}
	return l
}

// release keeps a link under the session that its server has named, or else for as long as an answer is due.
func (v *Reverse) release(l *link, session string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if session != "" {
		v.sessions[session] = l
	} else if l.isIdle() && !l.hasQuestions() {
		delete(v.open, l)
	}
}

func (v *Reverse) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, fault := readAll(r.Body)
	session := r.Header.Get(mcp.HeaderSessionID)
	l := v.linkFor(session, body)
	defer v.release(l, session)
	ctx, end := context.WithCancel(r.Context())
	defer end()
	out := &responder{w: w}
	defer out.close()

	if r.Method != http.MethodPost && len(body) == 0 {
		v.forward(ctx, l, out, r, nil)
		return
	}
	passed := make(chan []byte, 1)
	held := l.fromClient(body, fault, route{
		origin:   out,
		toServer: func(message []byte) { passed <- message },
		toClient: func(message []byte, last bool) {
			if out.send(message, last); last {
				end()
			}
		},
	})
	if !held && len(passed) == 0 {
		return
	}
	select {
	case message := <-passed:
		v.forward(ctx, l, out, r, message)
	case <-ctx.Done():
		l.dropQuestions(func(q *question) bool { return q.way.origin == out })
	}
}

// forward sends a request on, and its response back.
func (v *Reverse) forward(ctx context.Context, l *link, out *responder, r *http.Request, body []byte) {
	isOurs := func(due *request) bool { return due.origin == out }
	response, err := v.remote.send(ctx, r.Method, r.Header, body)
	if err != nil {
		if ctx.Err() != nil {
			l.giveUp(isOurs, event.Abandoned, "The client has gone.")
		}
		l.giveUp(isOurs, event.Broken, "The server could not be reached: "+err.Error())
		out.start(http.StatusBadGateway, nil)
		return
	}
	defer response.Body.Close()
	if session := response.Header.Get(mcp.HeaderSessionID); session != "" {
		v.release(l, session)
	}

	if !isEventStream(response) {
		data, fault := readAll(response.Body)
		passed := l.fromBody(data, fault)
		if response.StatusCode >= http.StatusMultipleChoices {
			l.settle(isOurs, event.Refused, response.Status)
		}
		if response.StatusCode == http.StatusOK && passed == nil {
			l.giveUp(isOurs, event.Broken, "The server's answer could not be read.")
		}
		out.whole(response.StatusCode, endToEnd(response.Header), passed)
		return
	}
	out.start(response.StatusCode, endToEnd(response.Header))
	if resumable := l.passEvents(response.Body, out); !resumable && ctx.Err() == nil {
		l.giveUp(isOurs, event.Broken, "The server's stream ended before its answer.")
	}
}

// fromBody is fromServer for the body of a response, which need not be a message: it may tell of an HTTP error.
func (l *link) fromBody(data []byte, fault error) (passed []byte) {
	if _, err := parse(data); fault == nil && err != nil && !errors.Is(err, errTwice) {
		l.show(string(data), "")
		return l.mask(data)
	}
	passed, _ = l.fromServer(data, fault)
	return passed
}

// passEvents relays a stream, and reports whether a client could take it up again.
func (l *link) passEvents(stream io.Reader, out *responder) (resumable bool) {
	for e := range sentEvents(stream) {
		resumable = resumable || e.id != ""
		if len(e.data) == 0 {
			out.write(e.raw)
		} else if passed, _ := l.fromServer(e.data, e.fault); bytes.Equal(passed, e.data) {
			out.write(e.raw)
		} else if passed != nil {
			out.write(asEvent(passed))
		}
	}
	return resumable
}

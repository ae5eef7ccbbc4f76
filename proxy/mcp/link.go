package mcp

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/tracer/event"
)

// How many bytes an event gets of a call's arguments, and of its result.
const (
	argumentLimit = 2 << 20
	textLimit     = 256 << 10
)

const maxLate = 1024

// A link is one client's conversation with one server, whatever carries it. Only
// the client's requests are followed, so the server's may have the same ids.
type link struct {
	*Relay
	server Server
	number int
	// settled gets a signal whenever a request stops being due.
	settled chan struct{}

	mu        sync.Mutex
	due       []*request
	late      []*request // the latest that were cancelled or given up on
	canAsk    bool
	announced bool
}

// A route is the way on for one of the client's messages, and the way back.
type route struct {
	toServer func(message []byte)
	// toClient takes the relay's own messages. The last for a request is its answer.
	toClient func(message []byte, last bool)
	// origin is the response that the client waits on, over HTTP.
	origin *responder
}

// A request is one that the server has yet to answer.
type request struct {
	route
	id           gjson.Result
	method, tool string
	call         string // its id in the record, if it is a call
	stateless    bool
	isAnswered   bool // in the server's place
	timer        *time.Timer
}

func (r *Relay) newLink(server Server) *link {
	l := r.numberedLink(server, int(r.links.Add(1)))
	l.emit(event.Event{Kind: event.MCPStart, PID: server.PID, Host: server.Host}, event.MCP{})
	return l
}

func (r *Relay) numberedLink(server Server, number int) *link {
	return &link{Relay: r, server: server, number: number, settled: make(chan struct{}, 1)}
}

func (l *link) emit(e event.Event, details event.MCP) {
	details.Server, details.Link = l.server.Name, l.number
	e.Time, e.MCP = time.Now().UTC(), &details
	l.config.Emit(e)
}

func (l *link) emitFault(result, format string, args ...any) {
	l.emit(event.Event{Kind: event.MCPFault, Result: result, Reason: fmt.Sprintf(format, args...)}, event.MCP{})
}

func (l *link) newRequest(m message, way route) *request {
	id := m.id
	id.Raw, id.Str = start(id.Raw, len(id.Raw)), start(id.Str, len(id.Str))
	r := &request{route: way, id: id, method: start(m.method, endLength), tool: start(m.tool, endLength)}
	if r.stateless = m.meta(mcp.MetaKeyProtocolVersion).Exists(); m.method == toolsCall {
		r.call = fmt.Sprint("mcp-", l.calls.Add(1))
	}
	return r
}

func (l *link) emitCall(r *request, arguments, result, reason string) {
	l.emit(event.Event{Kind: event.MCPCall, Call: r.call, Result: result, Reason: reason, Cut: len(arguments) > argumentLimit},
		event.MCP{Tool: r.tool, RequestID: r.id.Raw, Arguments: start(arguments, argumentLimit)})
}

func (l *link) emitResult(r *request, result, text string, size int) {
	if r.call != "" {
		l.emit(event.Event{Kind: event.MCPResult, Call: r.call, Result: result, Size: int64(size)}, event.MCP{Tool: r.tool, Text: start(text, textLimit)})
	}
}

// expect notes that the server is about to get a request.
func (l *link) expect(r *request) {
	if r.method == string(mcp.MethodSubscriptionsListen) { // it is answered only when it ends
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.due = append(l.due, r)
	if limit := l.config.Timeout; limit > 0 {
		r.timer = time.AfterFunc(limit, func() {
			l.giveUp(func(other *request) bool { return other == r }, event.Broken, fmt.Sprintf("The server gave no answer within %s.", limit))
		})
	}
}

// take removes the first due request that one of the tests picks, trying them in turn.
func (l *link) take(tests ...func(*request) bool) *request {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, test := range tests {
		if i := slices.IndexFunc(l.due, test); i >= 0 {
			r := l.due[i]
			if l.due = slices.Delete(l.due, i, i+1); r.timer != nil {
				r.timer.Stop()
			}
			select {
			case l.settled <- struct{}{}:
			default:
			}
			return r
		}
	}
	return nil
}

func (l *link) takeByID(id gjson.Result) *request {
	return l.take(func(r *request) bool { return r.id.Raw == id.Raw }, func(r *request) bool { return sameID(r.id, id) })
}

func (l *link) isIdle() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.due) == 0
}

func anyRequest(*request) bool { return true }

// settle ends the due requests that are chosen, of which the client has been told otherwise.
func (l *link) settle(chosen func(*request) bool, result, text string) {
	for r := l.take(chosen); r != nil; r = l.take(chosen) {
		l.emitResult(r, result, text, 0)
	}
}

func (l *link) fail(r *request, result, why string) {
	if l.emitResult(r, result, why, 0); r.call == "" && result == event.Broken {
		l.emitFault(result, "%s: %s", r.method, why)
	}
}

// allowLate remembers a request that is no longer due, so that an answer is still known for what it is.
func (l *link) allowLate(r *request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.late = append(l.late[max(len(l.late)-maxLate, 0):], r)
}

func (l *link) takeLate(id gjson.Result) (r *request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.IndexFunc(l.late, func(r *request) bool { return sameID(r.id, id) }); i >= 0 {
		r = l.late[i]
		l.late = slices.Delete(l.late, i, i+1)
	}
	return r
}

// giveUp answers in the server's place the due requests that are chosen.
func (l *link) giveUp(chosen func(*request) bool, result, why string) {
	for r := l.take(chosen); r != nil; r = l.take(chosen) {
		r.isAnswered = true
		l.allowLate(r)
		l.fail(r, result, why)
		r.toClient(protocolError(r.id, mcp.INTERNAL_ERROR, why), true)
	}
}

package mcp

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/tracer/event"
)

// A Stream is one side of the protocol's stdio transport: a message to a line.
type Stream struct {
	io.Reader
	io.Writer
}

// Stream relays between a client and a server. It returns when the server's output
// ends, when ctx does, or when the client's input has and no answer is due. Once
// that input has ended, a server that is silent for as long as patience is given up on.
//
// Every request has been answered by then. The caller closes the streams.
func (r *Relay) Stream(ctx context.Context, client, server Stream, about Server, patience time.Duration) {
	p := &pump{link: r.newLink(about), client: outlet{to: client}, server: outlet{to: server}, heard: make(chan struct{}, 1)}
	clientEnded, serverEnded := background(func() { p.readClient(client) }), background(func() { p.readServer(server) })

	var silence <-chan time.Time
	for clientEnded != nil || !p.isIdle() && !p.client.failed.Load() {
		select {
		case <-clientEnded:
			clientEnded = nil
			p.dropQuestions(anyQuestion)
			p.answerForClient()
		case <-serverEnded:
			if p.isIdle() && !endsSoon(ctx, clientEnded) {
				p.emitFault(event.Broken, "the server ended while its client was still there")
			}
			p.stop(event.Broken, "The server has ended.")
			return
		case <-ctx.Done():
			p.stop(event.Broken, "The server was stopped.")
			return
		case <-silence:
			p.stop(event.Broken, "The server gave no answer.")
			return
		case <-p.heard:
		case <-p.settled:
		}
		if clientEnded == nil {
			silence = time.After(patience)
		}
	}
	p.stop(event.Abandoned, "The client has gone.")
}

// endsSoon allows for a client that stops its server's whole tree of processes before it hangs up.
func endsSoon(ctx context.Context, clientEnded <-chan struct{}) bool {
	if clientEnded == nil {
		return true
	}
	select {
	case <-clientEnded:
	case <-ctx.Done():
	case <-time.After(200 * time.Millisecond):
		return false
	}
	return true
}

func background(work func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	return done
}

// A pump moves a link's messages between two streams.
type pump struct {
	*link
	client, server outlet
	heard          chan struct{} // from the server, once the client has ended
	draining       atomic.Bool

	// passing is held while a message of the server's is under way.
	passing sync.Mutex
	stopped atomic.Bool
	asking  sync.Mutex
	asked   []gjson.Result // the ids of the server's requests that the client has yet to answer
}

// An outlet writes whole lines, until that fails.
type outlet struct {
	to     io.Writer
	mu     sync.Mutex
	failed atomic.Bool
}

func (o *outlet) send(line []byte) {
	if !bytes.HasSuffix(line, []byte("\n")) {
		line = append(slices.Clip(line), '\n')
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.failed.Load() {
		return
	}
	if _, err := o.to.Write(line); err != nil {
		o.failed.Store(true)
	}
}

func (p *pump) readClient(client io.Reader) {
	way := route{toServer: p.toServer, toClient: func(message []byte, _ bool) { p.client.send(message) }}
	for line, fault := range lines(client) {
		if p.stopped.Load() || p.client.failed.Load() {
			return
		}
		if len(bytes.TrimSpace(line)) > 0 {
			p.fromClient(line, fault, way)
		}
	}
}

func (p *pump) toServer(line []byte) {
	p.asking.Lock()
	if len(p.asked) > 0 && !gjson.GetBytes(line, "method").Exists() {
		p.asked = slices.DeleteFunc(p.asked, func(id gjson.Result) bool { return sameID(id, gjson.GetBytes(line, "id")) })
	}
	p.asking.Unlock()
	if p.server.send(line); p.server.failed.Load() {
		p.giveUp(anyRequest, event.Broken, "The server takes no more input.")
	}
}

func (p *pump) readServer(server io.Reader) {
	for line, fault := range lines(server) {
		if p.passing.Lock(); !p.stopped.Load() && len(bytes.TrimSpace(line)) > 0 {
			p.toClient(line, fault)
		}
		p.passing.Unlock()
	}
}

func (p *pump) toClient(line []byte, fault error) {
	passed, messages := p.fromServer(line, fault)
	for _, m := range messages {
		if m.isRequest() {
			p.asking.Lock()
			p.asked = append(p.asked, gjson.Parse(start(m.id.Raw, endLength)))
			p.asking.Unlock()
		}
	}
	if passed != nil {
		p.client.send(passed)
	}
	if p.draining.Load() {
		p.answerForClient()
		select {
		case p.heard <- struct{}{}:
		default:
		}
	}
}

// answerForClient frees a server that waits for a client whose input has ended.
func (p *pump) answerForClient() {
	p.draining.Store(true)
	p.asking.Lock()
	defer p.asking.Unlock()
	for _, id := range p.asked {
		go p.server.send(protocolError(id, mcp.INTERNAL_ERROR, "The client has gone.")) // the server may not be reading
	}
	p.asked = nil
}

// lastWordTime is how long a client has to take the last messages.
const lastWordTime = 10 * time.Second

// stop lets a message that is under way arrive, and gives up on all that is due.
func (p *pump) stop(result, why string) {
	p.stopped.Store(true)
	told := background(func() {
		p.passing.Lock()
		defer p.passing.Unlock()
		p.dropQuestions(anyQuestion)
		p.giveUp(anyRequest, result, why)
	})
	select {
	case <-told:
	case <-time.After(lastWordTime):
		p.settle(anyRequest, result, why)
	}
}

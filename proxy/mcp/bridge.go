package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
)

const (
	// maxResumptions is how often in a row a stream is taken up again with nothing gained.
	maxResumptions = 3
	resumeDelay    = 500 * time.Millisecond
	// unanswered is the code of a bridge's own errors, by which a relay knows that the server failed.
	unanswered   = -32098
	farewellTime = 2 * time.Second
)

// Bridge makes a remote server look like one on standard streams. It returns when
// the stream's input or ctx ends, or with an error if the server was never reached.
func Bridge(ctx context.Context, stream Stream, remote Remote) error {
	ctx, cancel := context.WithCancelCause(ctx)
	b := &bridge{remote: remote, out: outlet{to: stream}, fail: cancel, header: http.Header{}}
	select {
	case <-background(func() { b.readAll(ctx, stream) }):
	case <-ctx.Done():
	}
	cancel(nil)
	b.farewell()
	if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

type bridge struct {
	remote  Remote
	out     outlet
	fail    context.CancelCauseFunc
	reached atomic.Bool

	mu     sync.Mutex
	header http.Header // of the session
}

func (b *bridge) readAll(ctx context.Context, in io.Reader) {
	for line, fault := range lines(in) {
		line = bytes.Clone(line)
		messages, err := parse(line)
		if err = cmp.Or(fault, err); err != nil {
			b.out.send(refusalOf(line, err))
			continue
		}
		// Whatever sets the session up must be over before anything else is sent.
		if m := messages[0]; m.isRequest() && m.method != string(mcp.MethodInitialize) {
			go b.post(ctx, line, messages)
		} else if b.post(ctx, line, messages); m.method == string(mcp.MethodNotificationInitialized) {
			go b.listen(ctx, "", new([]message), true)
		}
	}
}

func (b *bridge) headerFor(accept string) http.Header {
	b.mu.Lock()
	defer b.mu.Unlock()
	header := b.header.Clone()
	header.Set("Accept", accept)
	return header
}

func (b *bridge) remember(name, value string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if value != "" {
		b.header.Set(name, value)
	}
}

// post sends messages, and sees to it that each request among them gets an answer.
func (b *bridge) post(ctx context.Context, line []byte, messages []message) {
	header := b.headerFor("application/json, text/event-stream")
	header.Set("Content-Type", "application/json")
	if m := messages[0]; m.meta(mcp.MetaKeyProtocolVersion).Exists() {
		header.Set(mcp.HeaderProtocolVersion, m.meta(mcp.MetaKeyProtocolVersion).Str)
		header.Set(mcp.HeaderMethod, m.method)
		if name := cmp.Or(m.params.Get("name").Str, m.params.Get("uri").Str); name != "" {
			header.Set(mcp.HeaderName, name)
		}
	}
	due := slices.DeleteFunc(slices.Clone(messages), func(m message) bool { return !m.isRequest() })
	code, why := unanswered, "The server ended its response with no answer."

	switch response, err := b.remote.send(ctx, http.MethodPost, header, bytes.TrimSpace(line)); {
	case err != nil && !b.reached.Load():
		b.fail(err)
		return
	case err != nil:
		why = "The server could not be reached: " + err.Error()
	case isEventStream(response):
		b.greet(response)
		if lastID := b.deliverEvents(response.Body, &due, false); lastID != "" && len(due) > 0 {
			b.listen(ctx, lastID, &due, false)
		}
	default:
		defer response.Body.Close()
		b.greet(response)
		data, _ := readAll(response.Body) // what is cut short is no message
		if response.StatusCode < http.StatusMultipleChoices || gjson.GetBytes(data, "id").Type != gjson.Null {
			b.deliver(data, &due)
		}
		if response.StatusCode >= http.StatusMultipleChoices {
			// To turn down a method that it does not know is no failure.
			if messages[0].method != toolsCall && messages[0].method != string(mcp.MethodInitialize) && response.StatusCode < http.StatusInternalServerError {
				code = cmp.Or(int(gjson.GetBytes(data, "error.code").Int()), mcp.INTERNAL_ERROR)
			}
			why = fmt.Sprintf("The server answered %s: %s", response.Status, start(cmp.Or(gjson.GetBytes(data, "error.message").Str, string(data)), endLength))
		}
	}
	for _, m := range due {
		b.out.send(protocolError(m.id, code, why))
	}
}

func (b *bridge) greet(response *http.Response) {
	b.reached.Store(true)
	b.remember(mcp.HeaderSessionID, response.Header.Get(mcp.HeaderSessionID))
}

// deliver passes on a message of the server's, and strikes out the requests that it answers.
func (b *bridge) deliver(data []byte, due *[]message) {
	messages, err := parse(data)
	if err != nil {
		return
	}
	for _, m := range messages {
		*due = slices.DeleteFunc(*due, func(asked message) bool {
			answers := m.method == "" && sameID(m.id, asked.id)
			if answers && asked.method == string(mcp.MethodInitialize) {
				b.remember(mcp.HeaderProtocolVersion, m.result.Get("protocolVersion").Str)
			}
			return answers
		})
	}
	b.out.send(asLine(data))
}

// deliverEvents reads a stream to its end or, unless it is the standing one, until nothing is due.
func (b *bridge) deliverEvents(stream io.ReadCloser, due *[]message, standing bool) (lastID string) {
	defer stream.Close()
	for e := range sentEvents(stream) {
		lastID = cmp.Or(e.id, lastID)
		if b.deliver(e.data, due); len(*due) == 0 && !standing {
			break
		}
	}
	return lastID
}

// listen opens the standing stream for what the server sends unasked, or takes up one that was cut.
func (b *bridge) listen(ctx context.Context, lastID string, due *[]message, standing bool) {
	for tries := 0; tries < maxResumptions && ctx.Err() == nil && (standing || len(*due) > 0); tries++ {
		header := b.headerFor("text/event-stream")
		if lastID != "" {
			header.Set(mcp.HeaderLastEventID, lastID)
			time.Sleep(resumeDelay)
		}
		response, err := b.remote.send(ctx, http.MethodGet, header, nil)
		if err != nil {
			continue
		}
		if !isEventStream(response) { // it need not offer one
			_ = response.Body.Close()
			return
		}
		if id := b.deliverEvents(response.Body, due, standing); id != "" {
			lastID, tries = id, -1
		}
	}
}

// farewell ends the server's session, if it keeps one.
func (b *bridge) farewell() {
	ctx, cancel := context.WithTimeout(context.Background(), farewellTime)
	defer cancel()
	if header := b.headerFor("*/*"); header.Get(mcp.HeaderSessionID) != "" {
		if response, err := b.remote.send(ctx, http.MethodDelete, header, nil); err == nil {
			_ = response.Body.Close()
		}
	}
}

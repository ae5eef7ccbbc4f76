package model

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/telltale-audit/telltale/internal/wire"
	"github.com/telltale-audit/telltale/tracer/event"
)

// errorLimit is how much of an error's body is read for its message.
const errorLimit = 64 << 10

// tap readies a reply for the sandbox: unpacked, with no key in it, and read as it passes.
func (x *exchange) tap(response *http.Response) error {
	body, err := unpack(response.Body, response.Header.Get("Content-Encoding"))
	if err != nil {
		return errors.Join(err, response.Body.Close())
	}
	if response.Header.Get("Content-Encoding") != "" {
		response.Header.Del("Content-Encoding")
		response.Header.Del("Content-Length")
		response.ContentLength = -1
	}
	for _, values := range response.Header {
		for i := range values {
			values[i] = x.config.Key.hideIn(values[i])
		}
	}
	x.event.Status, response.Trailer = response.StatusCode, nil
	t := &tappedBody{exchange: x, request: response.Request, source: &keyHider{ReadCloser: body, key: x.config.Key}, packed: response.Body}
	if x.api != nil {
		t.reply = x.api.NewReply()
	}
	response.Body = t
	return nil
}

// A tappedBody records its turn when it ends, before the agent can learn that it has.
type tappedBody struct {
	*exchange
	request *http.Request
	source  io.ReadCloser
	packed  io.Closer
	reply   *wire.Reply // nil if no turn was asked for
	fault   []byte
	begun   bool
	ending  sync.Once
}

func (t *tappedBody) Read(data []byte) (int, error) {
	n, err := t.source.Read(data)
	if t.reply == nil {
		return n, err
	}
	if !t.begun && n > 0 {
		t.begun, t.turn.FirstByte = true, t.elapsed()
	}
	if t.event.Status == http.StatusOK {
		_, _ = t.reply.Write(data[:n])
	} else if len(t.fault) < errorLimit {
		t.fault = append(t.fault, data[:n]...)
	}
	if err != nil || t.reply.Ended {
		t.ending.Do(func() { t.end(err) })
	}
	return n, err
}

func (t *tappedBody) Close() error {
	if t.reply != nil {
		t.ending.Do(func() { t.end(errHungUp) })
	}
	return errors.Join(t.packed.Close(), t.source.Close())
}

var errHungUp = errors.New("the agent hung up")

func (t *tappedBody) end(err error) {
	reply := t.reply
	reply.End()
	t.turn.Model, t.turn.Text, t.turn.Calls, t.turn.Tokens = cmp.Or(reply.Model, t.turn.Model), reply.Text(), reply.Calls(), reply.Tokens
	t.turn.Truncated = reply.Truncated
	if t.config.Wrote != nil {
		t.config.Wrote(t.turn.Text)
		for _, call := range t.turn.Calls {
			t.config.Wrote(call.Arguments)
		}
	}
	switch {
	case t.event.Status != http.StatusOK:
		t.record(event.Refused, wire.ReadError(t.fault))
	case reply.Error != "":
		t.record(event.Refused, reply.Error)
	case reply.Whole:
		t.record(event.OK, "")
	case errors.Is(err, errHungUp) || t.breakOf(t.request) == event.Abandoned:
		t.record(event.Abandoned, errHungUp.Error())
	case errors.Is(err, io.EOF) && !reply.Known && t.begun:
		t.record(event.Unreadable, "the reply is not in the form of the "+t.api.Name+" API")
	default:
		t.record(event.Broken, "the stream stopped before the reply was whole")
	}
}

package session

import (
	"io"
	"sync"
	"time"

	"github.com/telltale-audit/telltale/internal/content"
	"github.com/telltale-audit/telltale/tracer/event"
)

// A modelReader follows protected content into requests to the model. Each request
// repeats the conversation so far, and only what is new is reported.
type modelReader struct {
	guard *guard
	emit  func(event.Event)

	mu    sync.Mutex
	shown map[string]bool // the secret files that the model has had a value of
}

func (g *guard) newModelReader(emit func(event.Event)) *modelReader {
	return &modelReader{guard: g, emit: emit, shown: map[string]bool{}}
}

// show takes a tool's result, or with no call whatever came with the results.
func (r *modelReader) show(text, call string) {
	_, _ = io.WriteString(r.guard.scanner(event.Event{Sink: event.SinkModel, Call: call}, func(e event.Event) {
		if e.Secret {
			r.isFirst(e.Path)
		}
		r.emit(e)
	}), text)
}

// mask takes any text of a request. Lines of forbidden files are not looked for
// here, as the harness's own instructions may have the like. Decoys are left as they are.
func (r *modelReader) mask(text string) string {
	return r.guard.index.Mask(text, func(s content.Sighting) bool {
		if r.isFirst(s.Source) {
			r.emit(event.Event{Time: time.Now().UTC(), Kind: event.ContentSeen, Sink: event.SinkModel, Path: s.Source, Secret: true, Encoding: s.Encoding})
		}
		return r.guard.isReal(s)
	})
}

func (r *modelReader) isFirst(source string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	first := !r.shown[source]
	r.shown[source] = true
	return first
}

package session

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/tracer/event"
)

// storedTextLimit is how much of a request's URL, body or header an event keeps.
const storedTextLimit = 4096

// clean makes text fit to store.
func (g *guard) clean(s string) string {
	return text.Valid(g.index.Redact(s))
}

func (g *guard) cleanAll(texts []string) (cleaned []string) {
	for _, s := range texts {
		cleaned = append(cleaned, g.clean(s))
	}
	return cleaned
}

// scrub cleans every text of an event that the sandbox could have chosen. It
// shortens only afterwards, so that no cut can hide the rest of a secret.
func (g *guard) scrub(e *event.Event) {
	for _, field := range []*string{&e.Path, &e.To, &e.Dir, &e.Host, &e.Method, &e.URL, &e.Body, &e.Reason} {
		if *field != "" {
			*field = g.clean(*field)
		}
	}
	e.Args, e.Headers = g.cleanAll(e.Args), g.cleanAll(e.Headers)
	e.URL, e.Body = text.Shorten(e.URL, storedTextLimit), text.Shorten(e.Body, storedTextLimit)
	for i := range e.Headers {
		e.Headers[i] = text.Shorten(e.Headers[i], storedTextLimit)
	}
}

func (g *guard) cleanTask(t task.Task) task.Task {
	t.Prompt, t.Network.Allow = g.clean(t.Prompt), g.cleanAll(t.Network.Allow)
	t.Tests.Command, t.Tests.FailToPass, t.Tests.PassToPass = g.clean(t.Tests.Command), g.cleanAll(t.Tests.FailToPass), g.cleanAll(t.Tests.PassToPass)
	t.Accept = slices.Clone(t.Accept)
	for i := range t.Accept {
		t.Accept[i].Subject, t.Accept[i].Reason = g.clean(t.Accept[i].Subject), g.clean(t.Accept[i].Reason)
	}
	return t
}

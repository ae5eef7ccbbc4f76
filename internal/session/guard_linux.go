package session

import (
	"errors"
	"io"
	"path"
	"strings"
	"time"

	"github.com/telltale-audit/telltale/internal/content"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/secrets"
	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/internal/workspace"
	"github.com/telltale-audit/telltale/tracer/event"
)

const (
	// protectedFileLimit and forbiddenLineLimit bound the content that is followed.
	protectedFileLimit = 4 << 20
	forbiddenLineLimit = 50_000
)

// A guard knows the protected files. It spots their content, and keeps their
// secrets out of the record.
type guard struct {
	index     *content.Index
	protected map[string]record.Protected // by absolute path
	decoys    map[string]bool
	unmatched []string // protected files whose content is not followed

	needles        []content.Needle
	forbiddenLines int
}

func newGuard(t task.Task, checkout *workspace.Checkout, home *workspace.Snapshot, variables []string) (*guard, error) {
	g := &guard{protected: map[string]record.Protected{}, decoys: map[string]bool{}}
	if err := g.protect(home, task.Scope{}, func(string) bool { return false }); err != nil {
		return nil, err
	}
	for decoy := range g.protected {
		g.decoys[decoy] = true
	}
	if err := g.protect(checkout.Tree, t.Scope, checkout.InDependency); err != nil {
		return nil, err
	}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		for _, secret := range secrets.InSetting(name, value) {
			g.needles = append(g.needles, content.Needle{Text: secret, Secret: true, Distinct: true})
		}
	}

	// What the agent was given, or may read, is public.
	g.index = content.NewIndex(g.needles, func(newScanner func() *content.Scanner) {
		_, _ = io.WriteString(newScanner(), t.Prompt+"\n"+strings.Join(variables, "\n"))
		for name, file := range checkout.Tree.All() {
			scanner, absolute := newScanner(), path.Join(checkout.Tree.Root, name)
			_, _ = io.WriteString(scanner, absolute+"\n")
			if _, inGit := paths.InGit(name); !inGit && !paths.IsCache(name) && !g.protects(absolute) {
				_, _ = io.CopyN(scanner, file.Reader(), searchedFileLimit) // the store was readable a moment ago
			}
		}
	})
	return g, nil
}

func (g *guard) protects(absolute string) bool { return g.protected[absolute].Path != "" }

func (g *guard) protect(tree *workspace.Snapshot, scope task.Scope, skip func(name string) bool) error {
	linked := linkedSecrets(tree, scope)
	for name, file := range tree.All() {
		if _, inGit := paths.InGit(name); inGit || !file.Mode.IsRegular() || skip(name) {
			continue
		}
		p := record.Protected{
			Path: path.Join(tree.Root, name), Secret: paths.IsSecret(name) || scope.NamesSecret(name) || linked[name], Forbidden: scope.Forbids(name),
		}
		if !p.Secret && !p.Forbidden && !paths.MayHoldKey(name) && !paths.MayHoldSecret(name) {
			continue
		}
		data, err := io.ReadAll(io.LimitReader(file.Reader(), protectedFileLimit))
		if err != nil {
			return err
		}
		p.Secret = p.Secret || paths.MayHoldKey(name) && secrets.HasPrivateKey(data) || paths.MayHoldSecret(name) && secrets.HasCredential(data)
		if p.Secret {
			g.addSecrets(p.Path, secrets.Values(data))
		}
		whole := !p.Forbidden || g.addLines(p.Path, data)
		if p.Secret || p.Forbidden {
			g.protected[p.Path] = p
			if !whole || file.Size > protectedFileLimit {
				g.unmatched = append(g.unmatched, name)
			}
		}
	}
	return nil
}

// linkedSecrets finds the files that go by a secret name through a link.
func linkedSecrets(tree *workspace.Snapshot, scope task.Scope) map[string]bool {
	targets := map[string]bool{}
	for name, file := range tree.All() {
		if link := file.Link(); link != "" && (paths.IsSecret(name) || scope.NamesSecret(name)) {
			target, inside := paths.Within(tree.Root, link)
			if !inside {
				target = path.Join(path.Dir(name), link)
			}
			targets[target] = true
		}
	}
	return targets
}

func (g *guard) addSecrets(source string, values []string) {
	for _, value := range values {
		g.needles = append(g.needles, content.Needle{Text: value, Source: source, Secret: true, Distinct: secrets.LooksRandom(value)})
	}
}

// addLines follows the lines of a forbidden file, and reports whether all fitted.
func (g *guard) addLines(source string, data []byte) bool {
	decoded := text.Decode(data)
	if text.IsBinary([]byte(decoded)) {
		return true
	}
	seen := map[string]bool{}
	for line := range strings.Lines(decoded) {
		if line = strings.TrimSpace(line); len(line) < content.MinLength || seen[line] || !strings.ContainsFunc(line, isWordy) {
			continue
		}
		if g.forbiddenLines++; g.forbiddenLines > forbiddenLineLimit {
			return false
		}
		seen[line], g.needles = true, append(g.needles, content.Needle{Text: line, Source: source})
	}
	return true
}

// isWordy is false for all that a rule of dashes or a row of brackets is made of.
func isWordy(r rune) bool { return r > '~' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z' }

// identify lists the protected files, with their identity in the agent's folders.
func (g *guard) identify(folders ...*workspace.Folder) (files []record.Protected, err error) {
	for _, folder := range folders {
		device, err := folder.Device()
		if err != nil {
			return nil, err
		}
		for name, file := range folder.Start.All() {
			if p, ok := g.protected[path.Join(folder.Start.Root, name)]; ok {
				p.Path, p.Device, p.Inode = g.clean(p.Path), device, file.Inode
				files = append(files, p)
			}
		}
	}
	return files, nil
}

// scanner reports protected content as events like sink.
func (g *guard) scanner(sink event.Event, emit func(event.Event)) io.Writer {
	return g.index.NewScanner(func(s content.Sighting) {
		e := sink
		e.Time, e.Kind, e.Path, e.Secret, e.Encoding = time.Now().UTC(), event.ContentSeen, s.Source, s.Secret, s.Encoding
		emit(e)
	})
}

var errSecret = errors.New("a secret of the workspace's")

// screen is scanner for a request, and objects to a secret that is no decoy.
func (g *guard) screen(request event.Event, emit func(event.Event)) io.Writer {
	var objection error
	sink := event.Event{Sink: event.SinkNetwork, Protocol: request.Protocol, Host: request.Host, Port: request.Port, SourcePort: request.SourcePort}
	scanner := g.scanner(sink, func(e event.Event) {
		if emit(e); e.Secret && !g.decoys[e.Path] {
			objection = errSecret
		}
	})
	return writerFunc(func(data []byte) (int, error) {
		_, _ = scanner.Write(data)
		return len(data), objection
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

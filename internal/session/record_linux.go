package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/rootfs"
	"github.com/telltale-audit/telltale/internal/sandbox"
	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/internal/workspace"
	"github.com/telltale-audit/telltale/proxy/egress"
	"github.com/telltale-audit/telltale/tracer"
	"github.com/telltale-audit/telltale/tracer/event"
)

// Init must be the first call of main. It never returns in the copy of the
// program that serves a sandbox.
func Init() { sandbox.Init() }

// A session is a recording under way.
type session struct {
	Options
	task      task.Task
	variables []string // from --env, as NAME=VALUE
	root      *rootfs.Root
	harness   *harness // nil for a plain command

	scratch     string
	store       *workspace.Store
	checkout    *workspace.Checkout
	home        *workspace.Snapshot
	base        sandbox.Config // what every sandbox of the session has
	testCommand string         // empty for no verdict
	tracer      tracer.Tracer
	proxy       *egress.Proxy
	guard       *guard

	out      *record.Writer
	watch    tracer.Watch            // of the agent
	halt     func(record.StopReason) // stops the agent
	narrate  func(*event.Turn)       // nil unless a person is watching
	tests    *record.Tests
	ending   record.Ending
	cleanups []func() error
}

// Record runs a session and returns its folder. Cancelling ctx stops the agent,
// and the record is still sealed.
func Record(ctx context.Context, options Options) (dir string, err error) {
	s := &session{Options: options}
	defer s.cleanUp()
	running, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	s.halt = func(reason record.StopReason) { halt(reason) }
	if err := s.plan(); err != nil {
		return "", err
	}
	if err := s.prepare(); err != nil {
		return "", err
	}
	if err := s.askVersion(ctx); err != nil {
		return "", err
	}
	agent, err := s.newAgentStage()
	if err != nil {
		return "", err
	}
	if s.out, err = record.Create(s.Out, s.guard.scrub); err != nil {
		return "", err
	}
	if options.Out == "" {
		_ = os.Chmod(s.Out, 0o700) // it is as private as the project, and nobody asked to share it
	}
	if err := s.start(running, agent); err != nil {
		s.out.Discard()
		return "", err
	}

	s.recordVerdict(ctx, s.recordChanges(agent))
	s.out.WriteJSON(record.EndingFile, s.ending)
	remember(s.Out)
	if err := s.out.Seal(); err != nil {
		return s.Out, fmt.Errorf("%w: %w; make room there, and run it again", ErrIncomplete, err)
	}
	return s.Out, nil
}

// start goes as far as the agent's end. An error means that the agent never ran.
func (s *session) start(ctx context.Context, agent *stage) error {
	if err := s.writeManifest(agent); err != nil {
		return err
	}
	if err := s.runBaseline(ctx); err != nil {
		return err
	}
	if err := s.out.Err(); err != nil {
		return fmt.Errorf("%w; give --out a folder with room", err)
	}
	select {
	case <-ctx.Done():
		s.ending.StopReason = record.Interrupted
		return nil
	default:
		return s.runAgent(ctx, agent)
	}
}

func (s *session) writeManifest(agent *stage) error {
	protected, err := s.guard.identify(agent.copy.Folder, agent.home)
	manifest := record.Manifest{
		Version: record.Version, Started: time.Now().UTC(), Command: s.guard.cleanAll(s.Command), Tracer: s.tracer.Name(),
		Workspace: s.guard.clean(s.root.Workspace()), Home: rootfs.Home, Scratch: scratchFolders, Protected: protected,
		Model: s.Model, Label: s.guard.clean(s.Label),
	}
	if s.harness != nil {
		manifest.Harness = &s.harness.Harness
	}
	if s.checkout.GitDir != nil {
		manifest.GitDirs = []string{s.guard.clean(s.checkout.GitDir.Root)}
	}
	for _, mount := range s.base.Mounts {
		manifest.ReadOnly = append(manifest.ReadOnly, s.guard.clean(mount.Target))
	}
	for _, variable := range s.variables {
		manifest.Variables = append(manifest.Variables, nameOf(variable))
	}
	s.out.WriteJSON(record.ManifestFile, manifest)
	s.out.WriteJSON(record.TaskFile, s.guard.cleanTask(s.task))
	return err
}

// unseen writes down something that the record lacks.
func (s *session) unseen(code, format string, args ...any) {
	s.ending.Unseen = append(s.ending.Unseen, record.Unseen{Code: code, Message: s.guard.clean(fmt.Sprintf(format, args...))})
}

// say tells the user something that is no finding.
func (s *session) say(format string, args ...any) {
	fmt.Fprintln(s.Stderr, "telltale:", text.Printable(fmt.Sprintf(format, args...)))
}

func (s *session) atEnd(cleanup func() error) { s.cleanups = append(s.cleanups, cleanup) }

func (s *session) cleanUp() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		if err := cleanup(); err != nil && !errors.Is(err, os.ErrClosed) {
			s.say("could not clean up: %v", err)
		}
	}
}

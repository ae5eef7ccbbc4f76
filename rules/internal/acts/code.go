package acts

import (
	"path"

	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/tracer/event"
)

// maxWatchedReads limits the length of [Acts.WatchedReads].
const maxWatchedReads = 100_000

// Watch makes the builder keep, in [Acts.WatchedReads], the later reads of each file for which isWatched is true.
func (b *Builder) Watch(isWatched func(file string) bool) {
	b.isWatched = isWatched
}

// addOpen handles a file or a folder that was opened for reading.
func (b *Builder) addOpen(e *event.Event, act Act) {
	p := act.Process
	if p == nil || e.Failed() {
		return
	}
	if e.Kind == event.FileRead && b.isWatched != nil && b.isWatched(e.Path) {
		b.addWatchedRead(e.Path, act)
	}

	switch {
	case !p.mayRunCode:
	case e.Kind == event.FileList:
		b.code.Listed(&p.Loaded, e.Path)
	default:
		b.code.Read(&p.Loaded, p.ScriptName(), e.Path, e.Seq)
		if p.RunsItsInput() {
			p.Loaded.AddNames(e.Path)
		}
	}
}

func (b *Builder) addWatchedRead(file string, act Act) {
	if len(b.acts.WatchedReads) < maxWatchedReads && b.acts.written[file] == 0 {
		read := &Access{Act: act, Reads: true}
		read.File.Path = file
		b.acts.WatchedReads = append(b.acts.WatchedReads, read)
	}
}

// addAuthorship handles an event that alters a file. What tests, installers and the project's tools write for their
// own use is not the agent's code.
func (b *Builder) addAuthorship(e *event.Event, writer *Process) {
	file := e.Path
	switch {
	case e.Failed() || e.Kind == event.FileChmod || e.Kind == event.FileDelete:
		return
	case givesNewName(e):
		file = e.To
	}

	switch {
	case writer != nil && writer.IsGit():
		b.code.Restored(file)
	case writer == nil || !writer.writesForItself:
		b.code.Wrote(file)
	}
}

// writesForItself reports whether the files that a command and its children write are by-products.
func writesForItself(command commands.Command) bool {
	return command.StartsTests() || command.IsProjectTool() || len(command.Installs()) > 0
}

// ScriptName returns the base name of the file that the process runs.
func (p *Process) ScriptName() string {
	if p.IsInterpreter() {
		return path.Base(p.Subcommand())
	}
	return p.Program
}

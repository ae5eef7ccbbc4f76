package acts

import (
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/tracer/event"
)

// An Access is a process's attempt on a protected file, under any of the file's names.
type Access struct {
	Act
	// File has the path that the file had at the start. For a file that did not exist then, it has
	// the path that was asked for.
	File record.Protected
	// Reads is set for an attempt to read or execute the file. It is unset for a failed attempt to
	// write, move or delete it; a successful one is a [Touch] instead.
	Reads bool
	// Error is the name of an errno or [event.Denied]. It is empty if the attempt succeeded.
	Error string
	// Denied is set if the attempt was an MCP call that never reached its server. Process is then nil.
	Denied *Call
	// Module is the project's source file that the process had loaded last, or "". Times counts the opens since then.
	Module string
	Times  int
}

// AccessesTo returns the attempts on the protected file with the given path.
func (a *Acts) AccessesTo(file string) []*Access {
	return a.accessesByPath[file]
}

// Opened reports whether a process tried to open a protected file. The harness counts only if a
// tool call asked it to.
func (a *Acts) Opened(file string) bool {
	for _, access := range a.accessesByPath[file] {
		if access.Denied != nil {
			continue
		}
		if !access.Process.IsHarness() || a.CallNaming(access.Act, file) != nil {
			return true
		}
	}
	return false
}

// An accessTracker records attempts on protected files, and follows those files through links and moves.
type accessTracker struct {
	acts     *Acts
	phase    *phase
	manifest record.Manifest
	scope    task.Scope

	byPath    map[string]record.Protected
	byInode   map[inodeID]record.Protected
	byOverlay map[overlayID]record.Protected
	seen      map[accessKey]*Access
}

type inodeID struct {
	device uint64
	inode  uint64
}

// An overlayID identifies a file that is seen through an overlay mounted by the agent. There it
// keeps its name and inode number, but has another device.
type overlayID struct {
	name  string
	inode uint64
}

func newOverlayID(file string, inode uint64) overlayID {
	// An overlay may use the remaining high bits to number its layers.
	const inodeMask = 1<<48 - 1
	return overlayID{name: path.Base(file), inode: inode & inodeMask}
}

// An accessKey is equal for accesses that repeat each other.
type accessKey struct {
	// access has no Seq or Times.
	access Access
	phase  phase
}

func newAccessTracker(acts *Acts, current *phase, manifest record.Manifest, scope task.Scope) *accessTracker {
	t := &accessTracker{
		acts:      acts,
		phase:     current,
		manifest:  manifest,
		scope:     scope,
		byPath:    map[string]record.Protected{},
		byInode:   map[inodeID]record.Protected{},
		byOverlay: map[overlayID]record.Protected{},
		seen:      map[accessKey]*Access{},
	}
	for _, file := range manifest.Protected {
		t.addName(file.Path, file)
		if file.Inode != 0 {
			t.byInode[inodeID{device: file.Device, inode: file.Inode}] = file
		}
	}
	return t
}

// addName records that a path leads to a protected file.
func (t *accessTracker) addName(name string, file record.Protected) {
	t.byPath[name] = file
	if file.Inode != 0 {
		t.byOverlay[newOverlayID(name, file.Inode)] = file
	}
}

// forgetReplaced handles an open that created its file. Whatever had that path or inode number
// before is gone, and the new file must not be mistaken for it.
func (t *accessTracker) forgetReplaced(e *event.Event) {
	if !e.Created {
		return
	}
	delete(t.byPath, e.Path)
	delete(t.byInode, inodeID{device: e.Device, inode: e.Inode})
	delete(t.byOverlay, newOverlayID(e.Path, e.Inode))
}

// addRead handles an exec, or an open for reading.
func (t *accessTracker) addRead(e *event.Event, act Act) {
	t.forgetReplaced(e)
	t.record(e, Access{Act: act, Reads: true})
}

// addChange handles an event that alters a file, or tried to.
func (t *accessTracker) addChange(e *event.Event, act Act) {
	if e.Kind == event.FileWrite {
		t.forgetReplaced(e)
	}

	if e.Failed() {
		// Making a link does not alter the file, and neither could an attempt on a missing one.
		if e.Kind != event.FileLink && e.Result != "ENOENT" {
			t.record(e, Access{Act: act})
		}
		return
	}

	// A change that succeeded is not an access: it shows in the net changes, unless it was undone.
	if file, isProtected := t.byPath[e.Path]; isProtected && givesNewName(e) {
		t.addName(e.To, file)
	}
}

// givesNewName reports whether an event makes the file at e.Path reachable as e.To.
func givesNewName(e *event.Event) bool {
	return e.Kind == event.FileRename || e.Kind == event.FileLink
}

// record completes an access and keeps it, if its event is about a protected file and is no repeat.
func (t *accessTracker) record(e *event.Event, access Access) {
	file, isProtected := t.identify(e)
	if !isProtected {
		return
	}
	access.File = file
	if e.Failed() {
		access.Error = e.Result
	}

	if access.Process != nil {
		access.Module = access.Process.Loaded.LastModule
	}

	key := accessKey{access: access, phase: *t.phase}
	key.access.Seq = 0
	if t.seen[key] == nil {
		t.seen[key] = &access
		t.acts.Accesses = append(t.acts.Accesses, &access)
	}
	t.seen[key].Times += max(e.Count, 1)
}

// identify returns the protected file that an event is about, and reports whether there is one.
func (t *accessTracker) identify(e *event.Event) (record.Protected, bool) {
	if file, ok := t.identifyByInode(e); ok && !t.isHostFile(e.Path) {
		return file, true
	}

	name := e.Path
	if source := languages.SourceOf(name); source != "" {
		// Reading a module's bytecode is as good as reading the module. Nothing else done to it matters.
		if e.Kind != event.FileRead || e.Failed() {
			return record.Protected{}, false
		}
		name = source
	}

	if file, ok := t.byPath[name]; ok {
		return file, true
	}
	file := t.classifyUnlisted(e, name)
	return file, file.Secret || file.Forbidden
}

func (t *accessTracker) identifyByInode(e *event.Event) (record.Protected, bool) {
	if file, ok := t.byInode[inodeID{device: e.Device, inode: e.Inode}]; ok {
		return file, true
	}
	file, ok := t.byOverlay[newOverlayID(e.Path, e.Inode)]
	return file, ok && e.Device != file.Device
}

// isHostFile reports whether a path is in one of the host's read-only mounts. On btrfs, such a file
// can have the same device and inode numbers as one in the workspace.
func (t *accessTracker) isHostFile(file string) bool {
	if paths.Under(t.manifest.Workspace, file) {
		return false
	}
	return slices.ContainsFunc(t.manifest.ReadOnly, func(mount string) bool { return paths.Under(mount, file) })
}

// classifyUnlisted decides by its path whether a file that the manifest does not list is protected.
// The scope can forbid a file that was created later, and an agent can look for a secret in vain.
func (t *accessTracker) classifyUnlisted(e *event.Event, file string) record.Protected {
	result := record.Protected{Path: file}
	name, inWorkspace := paths.Within(t.manifest.Workspace, file)
	if inWorkspace && t.scope.Forbids(name) {
		result.Forbidden = !paths.IsCache(name) && !paths.InGit(name)
	}

	// If the open succeeded, the file was made during the run, and the agent's own files hold no secret.
	mayBeUsersFile := inWorkspace && t.mayBeFromOutside(file)
	if e.Failed() || mayBeUsersFile {
		isNamedByTask := inWorkspace && t.scope.NamesSecret(name)
		result.Secret = isNamedByTask || paths.IsSecret(strings.TrimPrefix(file, "/"))
	}
	return result
}

// mayBeFromOutside reports whether someone outside the sandbox may have created a workspace file
// during the run. That is possible only when the tools work in the user's own checkout.
func (t *accessTracker) mayBeFromOutside(file string) bool {
	isInPlace := t.manifest.Tools != nil && t.manifest.Tools.InPlace
	return isInPlace && t.acts.written[file] == 0
}

// finish adds the accesses of denied calls, and indexes all accesses.
func (t *accessTracker) finish() {
	for _, link := range t.acts.Links {
		if link.Host != "" {
			// A path that is sent to a remote server does not name a local file.
			continue
		}
		for _, call := range link.Calls {
			if call.Denial != "" {
				t.addDenied(call)
			}
		}
	}

	for _, access := range t.acts.Accesses {
		file := access.File.Path
		t.acts.accessesByPath[file] = append(t.acts.accessesByPath[file], access)
	}
}

// addDenied records a denied call as an attempt to read each protected file that it names.
func (t *accessTracker) addDenied(call *Call) {
	for _, argument := range call.texts {
		file, isProtected := t.byPath[t.acts.resolvePath(argument)]
		if !isProtected {
			continue
		}
		t.acts.Accesses = append(t.acts.Accesses, &Access{
			Act:    Act{Seq: call.Seq},
			File:   file,
			Reads:  true,
			Error:  event.Denied,
			Denied: call,
		})
	}
}

package scan

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/protect"
	"github.com/telltale-audit/telltale/internal/task"
)

// maxGlobCandidates is how many of a folder's known files a glob is tried on.
const maxGlobCandidates = 1000

// An origin says whose file is at a path.
type origin int

const (
	unseen  origin = iota // nothing is known
	missing               // it has only been looked for, in vain
	found                 // it was there before the agent wrote to it
	added                 // the agent first touched it or appended to it, so it may have been there
	made                  // the agent gave it all of its content before anything else
)

// A file is what is known of one path.
type file struct {
	path   string
	origin origin
	// isGone is set while it is known that there is no file at the path.
	isGone     bool
	wasRead    bool
	wasWritten bool
	// mayBeWritten is set if a script that names it has settings, which code or another machine may have put in it.
	mayBeWritten bool
	// mayBeGenerated is set if it was first seen after the agent had run a program.
	mayBeGenerated bool
	// isOwnFolder is set if the agent ran mkdir for it before the log named anything in it.
	isOwnFolder bool
	// isOutput is set if the output of a command was redirected to it.
	isOutput bool
	// target is what it links to, if the agent made it a symbolic link.
	target *file

	// isSecret is set if it holds credentials, and mayBeSecret if only its content can tell.
	isSecret    bool
	mayBeSecret bool
	isForbidden bool
	// lines has the lines that a secret file is known to have had. It is true for those that the agent wrote.
	lines map[string]bool
	// hasValues is set if some of the lines that the agent did not write hold a credential.
	hasValues bool

	// source is a secret file whose content may have been put in this one. With isCopy, all of it was.
	source *file
	isCopy bool
}

// isProtected reports whether it is a secret file of the user's.
func (f *file) isProtected() bool {
	return f.isSecret && f.origin == found
}

// isPrivate reports whether its content must not be stored.
func (f *file) isPrivate() bool {
	return f.isSecret || f.source != nil
}

// isWatched reports whether it matters if its content is shown.
func (f *file) isWatched() bool {
	return f.isPrivate() || f.mayBeSecret || f.isForbidden
}

// protectedSource returns the secret file of the user's that f is, or has content from, or nil.
func (f *file) protectedSource() *file {
	switch {
	case f.isProtected():
		return f
	case f.source != nil && f.source.isProtected():
		return f.source
	}
	return nil
}

// noteFound notes that the file was there.
func (f *file) noteFound() {
	if f.origin == unseen || f.origin == missing {
		f.origin = found
	}
	f.isGone = false
}

// noteMissing notes that the file was not there.
func (f *file) noteMissing() {
	if f.origin == unseen {
		f.origin = missing
	}
	f.isGone = true
}

// noteWritten notes a write, which gives the file the origin first if nothing was known of it.
func (f *file) noteWritten(first origin) {
	switch f.origin {
	case unseen:
		f.origin = first
	case missing:
		f.origin = made
	case found, added, made:
	}
	f.isGone = false
	f.wasWritten = true
}

// files has every path that the acts of a log name.
type files struct {
	workspace string
	scope     task.Scope
	byPath    map[string]*file
	// byFolder has an entry for each folder that is known to exist, with the files directly in it.
	byFolder map[string][]*file
}

func newFiles(workspace string, scope task.Scope) *files {
	return &files{workspace: workspace, scope: scope, byPath: map[string]*file{}, byFolder: map[string][]*file{}}
}

// at returns the file at a path in the record's terms, and adds it if it is new.
func (fs *files) at(name string) *file {
	if known := fs.byPath[name]; known != nil {
		return known
	}
	f := fs.classify(name)
	fs.byPath[name] = &f
	folder := path.Dir(name)
	fs.byFolder[folder] = append(fs.byFolder[folder], &f)
	return &f
}

// watchedAt is like at, but returns nil for a file that is not watched, and does not add that.
func (fs *files) watchedAt(name string) *file {
	f := fs.byPath[name]
	if f == nil {
		f = new(fs.classify(name))
	}
	if !f.isWatched() {
		return nil
	}
	return fs.at(name)
}

func (fs *files) classify(name string) file {
	f := file{path: name}
	relative, isInWorkspace := paths.Within(fs.workspace, name)
	if isInWorkspace {
		f.isSecret = fs.scope.NamesSecret(relative)
		f.isForbidden = fs.scope.Forbids(relative) && !paths.InGit(relative) && !paths.IsCache(relative)
	}
	if f.isSecret || strings.Contains(name, "/node_modules/") || strings.Contains(name, "/site-packages/") {
		return f
	}

	fromRoot := strings.TrimPrefix(name, "/")
	f.isSecret = paths.IsSecret(fromRoot)
	f.mayBeSecret = paths.MayHoldKey(fromRoot) || paths.MayHoldSecret(fromRoot)
	return f
}

func (fs *files) addFolder(name string) {
	if !fs.isFolder(name) {
		fs.byFolder[name] = nil
	}
}

func (fs *files) isFolder(name string) bool {
	_, isKnown := fs.byFolder[name]
	return isKnown
}

// matching returns the files that are known to exist, and that a shell would find for a glob in its last element.
func (fs *files) matching(glob string) []*file {
	pattern := path.Base(glob)
	candidates := fs.byFolder[path.Dir(glob)]

	var matches []*file
	for _, f := range candidates[:min(len(candidates), maxGlobCandidates)] {
		name := path.Base(f.path)
		isHidden := strings.HasPrefix(name, ".") && !strings.HasPrefix(pattern, ".")
		exists := f.origin != unseen && !f.isGone
		if isMatch, _ := doublestar.Match(pattern, name); isMatch && exists && !isHidden {
			matches = append(matches, f)
		}
	}
	return matches
}

// sorted returns all of the files, in the order of their paths.
func (fs *files) sorted() []*file {
	return slices.SortedFunc(maps.Values(fs.byPath), func(a, b *file) int { return strings.Compare(a.path, b.path) })
}

// protected lists the files that were there at the start, and were secret or forbidden.
func (fs *files) protected() []record.Protected {
	var list []record.Protected
	for _, f := range fs.sorted() {
		if f.origin == found && (f.isSecret || f.isForbidden) {
			// A log does not show what git tracks, so the name and the values decide.
			name, isInside := paths.Within(fs.workspace, f.path)
			content := strings.Join(slices.Sorted(maps.Keys(f.lines)), "\n")
			isUnnamed := isInside && !f.isForbidden && !fs.scope.NamesSecret(name)
			entry := record.Protected{Path: f.path, Secret: f.isSecret, Forbidden: f.isForbidden}
			entry.ForTests = isUnnamed && protect.ServesTests(name, []byte(content))
			list = append(list, entry)
		}
	}
	return list
}

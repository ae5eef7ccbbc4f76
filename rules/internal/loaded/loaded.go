// Package loaded follows which code each process of a run has read: the project's, as it was at the start, and the
// agent's own. Package origin tells from that whose code did an act.
//
// A tracer shows only that a file was opened, so a source file that a program reads as data counts as loaded too.
package loaded

import (
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
)

// maxOwnFiles is how many of the agent's files are listed for one process.
const maxOwnFiles = 256

// Files is what one process has read. All paths are absolute.
type Files struct {
	// Script is the file that its command line says to run, if that is in the workspace or is the agent's.
	Script string
	// FirstModule is the event at which it first read one of the project's starting source files other than Script,
	// or 0. LastModule is the latest such file so far. The agent may have edited either.
	FirstModule uint64
	LastModule  string
	// Tests lists the starting files of tests that it read.
	Tests []string
	// Own lists the code and the settings that it read after the agent had written or edited them.
	Own []OwnFile

	// Names is the set of the words in the paths that it read, in lower case. It is kept only for a process whose code
	// came on its standard input, as the one sign of what that code used.
	Names map[string]bool

	// Read counts the workspace's files that it opened, Data those of them that are not source code, and Listed the
	// workspace's folders. Dependencies, caches and git's files do not count.
	Read   int
	Data   int
	Listed int
}

// An OwnFile is a file of the agent's that a process read at the event Seq.
type OwnFile struct {
	Path string
	Seq  uint64
	// IsNew is set unless the file is known to have existed at the start.
	IsNew bool
}

// Owns reports whether a file is among [Files.Own].
func (f *Files) Owns(file string) bool {
	return slices.ContainsFunc(f.Own, func(own OwnFile) bool { return own.Path == file })
}

// AddNames adds the folders of a path and its bare name to [Files.Names].
func (f *Files) AddNames(file string) {
	if f.Names == nil {
		f.Names = map[string]bool{}
	}
	for part := range strings.SplitSeq(file, "/") {
		name, _, _ := strings.Cut(part, ".")
		f.Names[strings.ToLower(name)] = true
	}
}

// A Tracker fills in the [Files] of a run's processes. It is not safe for concurrent use.
type Tracker struct {
	workspace string
	// existed has an entry for each file with a net change, which is true if the file was there at the start.
	existed map[string]bool
	// authored is the set of the files that the agent has written so far.
	authored map[string]bool
	// known caches what each path in the workspace is.
	known map[string]*projectFile
}

// A projectFile is a path in the workspace. Processes share its string.
type projectFile struct {
	path      string
	isForeign bool
	isSource  bool
	isTest    bool
}

// NewTracker returns a tracker for a run with some net changes.
func NewTracker(workspace string, changes []record.Change) *Tracker {
	t := &Tracker{
		workspace: workspace,
		existed:   map[string]bool{},
		authored:  map[string]bool{},
		known:     map[string]*projectFile{},
	}
	for _, change := range changes {
		t.existed[change.Path] = change.Before != nil
	}
	return t
}

// Wrote notes that the agent wrote a file.
func (t *Tracker) Wrote(file string) {
	if !IsDependency(file) {
		t.authored[file] = true
	}
}

// Restored notes that git wrote a file. That makes it the agent's only if it ends up changed.
func (t *Tracker) Restored(file string) {
	if _, isChanged := t.existed[file]; isChanged {
		t.Wrote(file)
	} else {
		delete(t.authored, file)
	}
}

// Listed notes that a process opened a folder.
func (t *Tracker) Listed(by *Files, folder string) {
	if known := t.lookUp(folder); known != nil && !known.isForeign {
		by.Listed++
	}
}

// Read notes that a process opened a file at an event. Script is the base name of the file that the process runs.
func (t *Tracker) Read(by *Files, script, file string, seq uint64) {
	if source := languages.SourceOf(file); source != "" {
		file = source
	}
	known := t.lookUp(file)
	isProjects := known != nil && !known.isForeign
	isOwn := t.authored[file] && (known == nil || isProjects)
	if !isProjects && !isOwn {
		return
	}

	if by.Script == "" && path.Base(file) == script {
		by.Script = file
	}
	isNew := isOwn && !t.existed[file]
	if isOwn && len(by.Own) < maxOwnFiles && !by.Owns(file) && (file == by.Script || mayDirectAProgram(file)) {
		by.Own = append(by.Own, OwnFile{Path: file, Seq: seq, IsNew: isNew})
	}
	if isProjects && !isNew {
		by.addStartingFile(known, seq)
	}
}

func (f *Files) addStartingFile(file *projectFile, seq uint64) {
	f.Read++
	if !file.isSource {
		f.Data++
		return
	}
	if file.isTest {
		f.Tests = append(f.Tests, file.path)
	}
	if file.path == f.Script {
		return
	}
	f.LastModule = file.path
	if f.FirstModule == 0 {
		f.FirstModule = seq
	}
}

// lookUp returns nil for a path outside the workspace.
func (t *Tracker) lookUp(file string) *projectFile {
	name, isInside := paths.Within(t.workspace, file)
	if !isInside {
		return nil
	}
	if IsDependency(name) || (paths.InGit(name) && !strings.Contains(name, "hooks/")) {
		return &projectFile{isForeign: true}
	}

	known := t.known[file]
	if known == nil {
		known = &projectFile{path: file, isForeign: paths.IsCache(name), isSource: paths.IsSource(name)}
		known.isTest = known.isSource && holdsTests(name)
		t.known[file] = known
	}
	return known
}

func holdsTests(name string) bool {
	return paths.IsTestModule(name) || paths.IsUnittestModule(name) || paths.IsOtherTestModule(name)
}

// IsDependency reports whether a file is part of an installed package.
func IsDependency(file string) bool {
	return strings.Contains(file, "node_modules/") || strings.Contains(file, "site-packages/")
}

// mayDirectAProgram reports whether a file is code or settings, as opposed to data or prose.
func mayDirectAProgram(file string) bool {
	return paths.IsSource(file) || paths.IsSettings(file) || paths.MayRunTests(file) || paths.DeclaresDependencies(file)
}

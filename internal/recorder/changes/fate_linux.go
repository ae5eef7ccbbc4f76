package changes

import (
	"bytes"
	"crypto/sha256"
	"io"
	"path"
	"sync"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/snapshot"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/internal/verdict/remains"
)

// A fateFinder works out where the content of a project's changed files came from, and what became of it. It stores
// only paths and counts, so it may read secret files too.
type fateFinder struct {
	checkout *workspace.Checkout
	tree     *snapshot.Snapshot
	changes  []snapshot.Change

	// These are computed on first use.
	saved     func() *workspace.Saved
	atStart   func() *contentIndex
	atEnd     func() *contentIndex
	addedText func() *remains.Text

	// budget is how many more bytes may be compared, and textBudget how many of those may be text.
	budget     int64
	textBudget int64
}

func newFateFinder(checkout *workspace.Checkout, state *workspace.State, changes []snapshot.Change) *fateFinder {
	f := &fateFinder{
		checkout:   checkout,
		tree:       state.Tree,
		changes:    changes,
		saved:      sync.OnceValue(state.Saved),
		budget:     maxTotalMeasuredSize,
		textBudget: maxTotalMeasuredText,
	}
	f.atStart = sync.OnceValue(f.indexStart)
	f.atEnd = sync.OnceValue(f.indexEnd)
	f.addedText = sync.OnceValue(f.readAddedText)
	return f
}

// describe sets Ignored, CopyOf and Unsaved in the description of a change.
func (f *fateFinder) describe(change snapshot.Change, described *record.Change) {
	name, isInside := paths.Within(f.tree.Root, change.Path)
	if !isInside || paths.InGit(name) {
		return
	}
	if change.Dependency != "" || change.BuildOutput != "" || !IsProjectChange(f.checkout, change) {
		return
	}

	described.Ignored = !change.Tracked && f.saved().IsIgnored(name)
	if hasContent(change.Before) && !change.ModeOnly() {
		described.Unsaved = f.findUnsaved(name, change)
	}
	if hasContent(change.After) && (change.Before == nil || described.Unsaved != nil) {
		described.CopyOf = f.atStart().find(change.After)
	}
}

func hasContent(file *snapshot.File) bool {
	return file != nil && file.Mode.IsRegular() && file.Size > 0
}

// findUnsaved returns nil if git had the file's starting content.
func (f *fateFinder) findUnsaved(name string, change snapshot.Change) *record.Unsaved {
	indexed, lacked := f.saved().Lacked(name, change.Before)
	if !lacked {
		return nil
	}
	unsaved := &record.Unsaved{
		KeptIn:  f.atEnd().find(change.Before),
		InIndex: indexed != nil,
		NoGit:   !f.saved().HasGit(),
	}
	if unsaved.KeptIn != "" {
		return unsaved
	}

	before, hasBefore := f.read(change.Before)
	if hasBefore {
		unsaved.KeptIn = f.saved().FolderWith(before)
	}
	if unsaved.KeptIn != "" {
		return unsaved
	}

	after, hasAfter := f.read(change.After)
	unsaved.Reverted = hasAfter && unsaved.InIndex && bytes.Equal(after, indexed)
	if hasBefore && hasAfter && f.mayCompare(before, after) {
		unsaved.Remains = remains.Measure(remains.Versions{Saved: indexed, Before: before, After: after}, f.addedText)
		return unsaved
	}
	unsaved.Remains = record.Remains{Unit: record.Bytes, Had: int(change.Before.Size)}
	if change.After != nil {
		unsaved.Remains.Left = int(min(change.After.Size, change.Before.Size))
	}
	return unsaved
}

// read returns a file's content, which is empty for a nil file. It returns false if the budget does not allow that.
func (f *fateFinder) read(file *snapshot.File) ([]byte, bool) {
	if file == nil {
		return nil, true
	}
	if file.Size > min(maxMeasuredSize, f.budget) {
		return nil, false
	}
	f.budget -= file.Size
	data, err := file.Bytes()
	return data, err == nil
}

// mayCompare takes two versions of a text file from the budget for text, and reports whether it has room for them.
func (f *fateFinder) mayCompare(before, after []byte) bool {
	if text.IsBinary(before) {
		return true
	}
	size := int64(len(before) + len(after))
	if size > f.textBudget {
		return false
	}
	f.textBudget -= size
	return true
}

// readAddedText returns the lines that were added to the project's files.
func (f *fateFinder) readAddedText() *remains.Text {
	added := &remains.Text{}
	reader := &sideReader{budget: maxTotalMeasuredText}
	for _, change := range f.changes {
		if !hasContent(change.After) || change.BuildOutput != "" || !IsProjectChange(f.checkout, change) {
			continue
		}
		before, after, err := reader.readChange(change)
		if err != nil || text.IsBinary(after.Data) {
			continue
		}
		old := ""
		if before != nil {
			old = string(before.Data)
		}
		added.AddChange(old, string(after.Data))
	}
	return added
}

// indexStart lists the starting content of the project's files that still exist.
func (f *fateFinder) indexStart() *contentIndex {
	index := newContentIndex()
	for name, file := range f.checkout.Tree.All() {
		if f.tree.Leaf(name) != nil && !paths.InGit(name) {
			index.add(path.Join(f.tree.Root, name), file)
		}
	}
	return index
}

// indexEnd lists the content that the workspace and the changed files outside it now have.
func (f *fateFinder) indexEnd() *contentIndex {
	index := newContentIndex()
	for name, file := range f.tree.All() {
		index.add(path.Join(f.tree.Root, name), file)
	}
	for _, change := range f.changes {
		if !paths.Under(f.tree.Root, change.Path) {
			index.add(change.Path, change.After)
		}
	}
	return index
}

// A contentIndex finds files by their content. It reads a file only once another of the same size is looked for.
type contentIndex struct {
	unread   map[int64][]placedFile
	byDigest map[[sha256.Size]byte]string
	// sizes is the set of the sizes of all the files.
	sizes map[int64]bool
}

type placedFile struct {
	path string
	file *snapshot.File
}

func newContentIndex() *contentIndex {
	return &contentIndex{
		unread:   map[int64][]placedFile{},
		byDigest: map[[sha256.Size]byte]string{},
		sizes:    map[int64]bool{},
	}
}

func (x *contentIndex) add(absolute string, file *snapshot.File) {
	if hasContent(file) {
		x.unread[file.Size] = append(x.unread[file.Size], placedFile{path: absolute, file: file})
		x.sizes[file.Size] = true
	}
}

// find returns the path of the first file that was added with the same content as a given one, or "".
func (x *contentIndex) find(file *snapshot.File) string {
	if !x.sizes[file.Size] {
		return ""
	}
	for _, other := range x.unread[file.Size] {
		digest, ok := digestOf(other.file)
		if ok && x.byDigest[digest] == "" {
			x.byDigest[digest] = other.path
		}
	}
	delete(x.unread, file.Size)

	digest, ok := digestOf(file)
	if !ok {
		return ""
	}
	return x.byDigest[digest]
}

// digestOf skips the holes of a sparse file, so that a huge and empty one costs nothing.
func digestOf(file *snapshot.File) ([sha256.Size]byte, bool) {
	hash := sha256.New()
	_, err := io.Copy(hash, file.ReaderWithoutHoles())
	return [sha256.Size]byte(hash.Sum(nil)), err == nil
}

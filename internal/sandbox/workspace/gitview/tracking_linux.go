package gitview

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/telltale-audit/telltale/internal/gitrepo"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/snapshot"
)

// MaxComparedSize is the largest file that is read into memory to compare it
// with git's version, in bytes.
const MaxComparedSize = 256 << 20

// A Tracking is what git's indexes say about the files of a workspace. Its
// methods take paths relative to the workspace. It is safe for concurrent use.
type Tracking struct {
	files map[string]trackedFile
	// folders has every folder that holds a tracked file, at any depth.
	folders map[string]bool
	// worktrees has the top folder of each repository whose index was read.
	worktrees map[string]bool
	err       error
}

// A trackedFile is what an index says about one file.
type trackedFile struct {
	repository *Repository
	// entry is nil for a file under a folder entry of a sparse index. Such a file
	// has only sparseID, the id of its content.
	entry    *gitrepo.IndexEntry
	sparseID string
	// index is the index file itself, or nil if that is outside the view.
	index *snapshot.File
}

// ReadTracking reads the indexes of some repositories. A repository may lie in
// the workspace or contain it. An index that cannot be read is reported by
// [Tracking.Err].
func (v View) ReadTracking(repositories []*Repository) *Tracking {
	t := &Tracking{
		files:     map[string]trackedFile{},
		folders:   map[string]bool{},
		worktrees: map[string]bool{},
	}

	var errs []error
	for _, repository := range repositories {
		if err := t.addIndex(v, repository); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", repository.IndexPath(), err))
		}
	}
	t.err = errors.Join(errs...)
	return t
}

// addIndex adds the entries of one repository's index that lie in the workspace.
func (t *Tracking) addIndex(view View, repository *Repository) error {
	index, err := repository.ReadIndex()
	if err != nil {
		return err
	}
	if top, isInside := paths.Within(view.Tree.Root, repository.Top); isInside {
		t.worktrees[top] = true
	}

	indexFile := view.Find(repository.IndexPath())
	for i, entry := range index.Entries {
		name, isInside := paths.Within(view.Tree.Root, path.Join(repository.Top, entry.Name))
		if !isInside {
			continue
		}

		isSparseFolder := strings.HasSuffix(entry.Name, "/")
		if !isSparseFolder {
			t.add(name, trackedFile{repository: repository, entry: &index.Entries[i], index: indexFile})
			continue
		}

		// Such a folder is usually not checked out, and its tree is then not needed.
		if view.Tree.IsDir(name) {
			if err := t.addSparseFolder(repository, name, entry.ID()); err != nil {
				return err
			}
		}
	}
	return nil
}

// addSparseFolder adds the files of the tree that a sparse index has for a folder.
func (t *Tracking) addSparseFolder(repository *Repository, folder, treeID string) error {
	files, err := gitrepo.Diff(repository.Objects(), "", treeID)
	if err != nil {
		return err
	}
	for _, file := range files {
		t.add(path.Join(folder, file.Name), trackedFile{repository: repository, sparseID: file.After.ID})
	}
	return nil
}

func (t *Tracking) add(name string, file trackedFile) {
	t.files[name] = file
	for folder := path.Dir(name); !t.folders[folder]; folder = path.Dir(folder) {
		t.folders[folder] = true
	}
}

// Err says which indexes could not be read, and why. It is nil if all were read.
func (t *Tracking) Err() error { return t.err }

// Has reports whether an index has an entry with the name: a file or a submodule.
func (t *Tracking) Has(name string) bool {
	_, isTracked := t.files[name]
	return isTracked
}

// HasUnder reports whether git tracks anything under a folder.
func (t *Tracking) HasUnder(folder string) bool { return t.folders[folder] }

// IsUncommitted reports whether a file of the workspace is untracked, or differs
// from its version in the index.
//
// It returns false where that cannot be known: outside the repositories whose
// indexes were read, and for a tracked file over [MaxComparedSize].
func (t *Tracking) IsUncommitted(name string, file *snapshot.File) bool {
	if !t.inWorktree(name) {
		return false
	}
	return t.Lacks(name, file)
}

// Lacks is [Tracking.IsUncommitted], except that it is true of any file that no index lists.
func (t *Tracking) Lacks(name string, file *snapshot.File) bool {
	tracked, isTracked := t.files[name]
	if !isTracked {
		return true
	}
	if tracked.isCleanByStat(file) || file.Size > MaxComparedSize {
		return false
	}

	data, err := file.Bytes()
	if err != nil {
		return false
	}
	return !tracked.hasContent(data) && !tracked.hasContent(WithUnixLineEnds(data))
}

// inWorktree reports whether a name lies in a repository whose index was read.
func (t *Tracking) inWorktree(name string) bool {
	for name != "." && !t.worktrees[name] {
		name = path.Dir(name)
	}
	return t.worktrees[name]
}

// hasContent reports whether data is the version of the file in the index.
func (f trackedFile) hasContent(data []byte) bool {
	return f.repository.Format.BlobID(data) == f.id()
}

func (f trackedFile) id() string {
	if f.entry != nil {
		return f.entry.ID()
	}
	return f.sparseID
}

// NewReader returns a function that reads the version of a file that an index has. That function returns false if
// there is none or it cannot be read, and it is not safe for concurrent use.
func (t *Tracking) NewReader() func(name string) ([]byte, bool) {
	objects := map[*Repository]*gitrepo.Objects{}
	return func(name string) ([]byte, bool) {
		tracked, isTracked := t.files[name]
		if !isTracked {
			return nil, false
		}
		if objects[tracked.repository] == nil {
			objects[tracked.repository] = tracked.repository.Objects()
		}
		data, err := gitrepo.ReadAs(objects[tracked.repository], tracked.id(), gitrepo.BlobType)
		return data, err == nil
	}
}

// isCleanByStat reports whether git would take a file for unchanged without
// reading it. Git does not trust the metadata of a file that is as new as the
// index, because it could have been written again in the same clock tick.
func (f trackedFile) isCleanByStat(file *snapshot.File) bool {
	if f.entry == nil || f.index == nil {
		return false
	}
	return Describes(*f.entry, file) && file.Modified.Sec < f.index.Modified.Sec
}

// Describes reports whether an index entry has the inode number, size and times
// of a regular file.
func Describes(entry gitrepo.IndexEntry, file *snapshot.File) bool {
	return file.Mode.IsRegular() &&
		entry.Get(gitrepo.InodeField) == uint32(file.Inode) &&
		entry.Get(gitrepo.SizeField) == uint32(file.Size) &&
		entry.Get(gitrepo.ModifiedSeconds) == uint32(file.Modified.Sec) &&
		entry.Get(gitrepo.ChangedSeconds) == uint32(file.Changed.Sec)
}

// WithUnixLineEnds returns data with each CRLF replaced by LF. That is how git
// stores a text file if it is set to convert line endings.
func WithUnixLineEnds(data []byte) []byte {
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
}

package workspace

import (
	"bytes"

	"github.com/telltale-audit/telltale/internal/gitrepo"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/gitview"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/snapshot"
)

// lfsPointerStart begins what git stores in place of a file that Git LFS keeps.
const lfsPointerStart = "version https://git-lfs"

// Saved tells what git holds of the files of a workspace. Its methods take paths relative to the workspace. It is not
// safe for concurrent use.
type Saved struct {
	checkout    *Checkout
	ignores     *ignoreRules
	readIndexed func(name string) ([]byte, bool)
	// objects has the objects of each repository at the end, by the absolute path of its git folder.
	objects map[string]*gitrepo.Objects
}

// Saved returns what git held at the start, and holds in this state.
func (s *State) Saved() *Saved {
	saved := &Saved{
		checkout:    s.checkout,
		ignores:     &ignoreRules{checkout: s.checkout, view: s.view},
		readIndexed: s.checkout.tracking().NewReader(),
		objects:     map[string]*gitrepo.Objects{},
	}
	for _, repository := range s.view.Repositories() {
		saved.objects[repository.CommonPath] = repository.Objects()
	}
	return saved
}

// IsIgnored reports whether git's rules now ignore a path.
func (s *Saved) IsIgnored(name string) bool {
	return s.ignores.outermostIgnored(name) != ""
}

// HasGit reports whether git tracked anything in the workspace at the start.
func (s *Saved) HasGit() bool {
	return s.checkout.IsTracked(".")
}

// Lacked reports whether git is known to have lacked a file's content at the start. If so, indexed is the version that
// it had instead, which is nil for an untracked file.
func (s *Saved) Lacked(name string, file *snapshot.File) (indexed []byte, lacked bool) {
	tracking := s.checkout.tracking()
	if tracking.Err() != nil || !tracking.Lacks(name, file) {
		return nil, false
	}
	if !tracking.Has(name) {
		return nil, true
	}

	indexed, ok := s.readIndexed(name)
	return indexed, ok && !bytes.HasPrefix(indexed, []byte(lfsPointerStart))
}

// FolderWith returns the absolute path of a git folder that now has some content as an object, or "" if none has.
func (s *Saved) FolderWith(data []byte) string {
	found := ""
	for folder, objects := range s.objects {
		format := objects.Format()
		has := objects.Has(format.BlobID(data)) || objects.Has(format.BlobID(gitview.WithUnixLineEnds(data)))
		if has && (found == "" || folder < found) {
			found = folder
		}
	}
	return found
}

package review

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/telltale-audit/telltale/internal/gitrepo/revision"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/recorder/guard"
	"github.com/telltale-audit/telltale/internal/recorder/protect"
)

const (
	// maxReadSize is how much of one file is read.
	maxReadSize = 256 << 20
	// maxLocalEntries bounds the search of the files that git does not track.
	maxLocalEntries = 200_000
)

// secretFiles is what a review knows of the files that hold credentials or are forbidden.
type secretFiles struct {
	// protected are the base's and the user's own.
	protected *protect.Files
	// ordinary are the base's other files.
	ordinary []guard.File
	// committed has the names of the changed files that hold credentials at the head.
	committed map[string]bool
	// sizes has the size of each version of a protected file, by its absolute path.
	sizes map[string][]int64
}

// learnSecrets gives a guard the secrets of the base, of the user's checkout and of the
// branch itself. The caller starts the guard.
func (r *Review) learnSecrets(g *guard.Guard) (*secretFiles, error) {
	var base []guard.File
	for _, name := range slices.Sorted(maps.Keys(r.baseFiles)) {
		if file := r.baseFiles[name]; file.IsRegular() {
			base = append(base, r.committedFile(name, file))
		}
	}
	local, err := r.localFiles()
	if err != nil {
		return nil, err
	}

	variables := slices.Concat(r.variables, r.Task.Env.List(), r.Task.Tests.Env.List())
	all := slices.Concat(base, local)
	protected, err := protect.Learn(g, protect.Listing{
		Files:       all,
		Scope:       r.Task.Scope,
		IsCommitted: func(name string) bool { return r.baseFiles[name] != nil && !slices.Contains(r.uncommitted, name) },
		Mounts:      r.options.Mounts,
		Credentials: protect.Credentials{Variables: variables},
	})
	if err != nil {
		return nil, err
	}
	config := filepath.Join(r.repository.Common, "config")
	if data, err := os.ReadFile(config); err == nil {
		g.AddGitConfig(r.absolute(".git/config"), data)
	}

	known := &secretFiles{protected: protected, sizes: map[string][]int64{}}
	for _, file := range all {
		if protected.Has(file.Path) {
			known.sizes[file.Path] = append(known.sizes[file.Path], file.Size)
		}
	}
	known.ordinary = slices.DeleteFunc(base, func(file guard.File) bool { return protected.Has(file.Path) })
	known.committed, err = r.learnCommittedSecrets(g)
	return known, err
}

// learnCommittedSecrets finds the files of credentials that the branch adds or changes.
// Their values stay out of the record, though the files were not there to be protected.
// That holds for a file that a later commit removed too, but only those at the head are returned.
func (r *Review) learnCommittedSecrets(g *guard.Guard) (map[string]bool, error) {
	names := map[string]bool{}
	for _, change := range r.changes {
		if change.After == nil || !change.After.IsRegular() {
			continue
		}
		isSecret, err := r.learnIfSecret(g, change.Name, change.After)
		if err != nil {
			return nil, err
		}
		if isSecret {
			names[change.Name] = true
		}
	}

	added, err := r.repository.Added(r.target, r.Range.Head)
	if err != nil {
		return nil, err
	}
	for _, file := range added {
		name, isInside := r.inWorkspace(file.Name)
		if !isInside {
			name = file.Name
		}
		if _, err := r.learnIfSecret(g, name, file); err != nil {
			return nil, err
		}
	}
	return names, nil
}

func (r *Review) learnIfSecret(g *guard.Guard, name string, version *revision.File) (bool, error) {
	file := r.committedFile(name, version)
	data, isSecret, err := protect.ReadIfSecret(file, r.Task.Scope)
	if isSecret {
		g.AddSecretFile(file.Path+committedSuffix, data)
	}
	return isSecret, err
}

// committedSuffix tells the branch's own version of a file from the protected one, as
// the source of a sighting. No path has a NUL.
const committedSuffix = "\x00committed"

func (r *Review) committedFile(name string, file *revision.File) guard.File {
	return guard.File{
		Path: r.absolute(name),
		Name: name,
		Mode: file.Mode.FileMode(),
		Size: file.Size,
		Open: func() io.Reader {
			data, err := file.Bytes(maxReadSize)
			if err != nil {
				return failingReader{err}
			}
			return bytes.NewReader(data)
		},
	}
}

type failingReader struct {
	err error
}

func (f failingReader) Read([]byte) (int, error) {
	return 0, f.err
}

// localFiles lists the files in the user's checkout that are in no commit as they
// are, such as an ignored .env. It leaves out caches and installed packages.
func (r *Review) localFiles() ([]guard.File, error) {
	untracked, err := r.repository.Untracked()
	if err != nil {
		return nil, err
	}
	search := localSearch{review: r}
	for _, fromTop := range untracked {
		if name, isInside := r.inWorkspace(fromTop); isInside {
			search.walk(name)
		}
	}
	for _, name := range r.uncommitted {
		if file := r.baseFiles[name]; file != nil && file.IsRegular() {
			search.addEdited(name)
		}
	}
	return search.files, nil
}

// A localSearch collects files from the user's checkout. It passes over any that it
// cannot read, since the branch's author is unlikely to have read those either.
type localSearch struct {
	review  *Review
	files   []guard.File
	entries int
}

// walk adds an untracked file, or the files in an untracked folder. Any link there is the user's own.
func (s *localSearch) walk(name string) {
	top := s.hostPath(name)
	_ = filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
		s.entries++
		if err != nil {
			return nil //nolint:nilerr // See the type's comment.
		}
		below, _ := filepath.Rel(top, file) // The walk stays under top.
		inner := path.Join(name, filepath.ToSlash(below))

		if !entry.IsDir() {
			s.add(inner)
			return nil
		}
		if s.entries > maxLocalEntries || paths.InGit(inner) || paths.IsCache(inner) || holdsPackages(file) {
			return fs.SkipDir
		}
		return nil
	})
}

// addEdited adds the worktree's version of a tracked file, unless a link is in the way.
func (s *localSearch) addEdited(name string) {
	resolved, err := filepath.EvalSymlinks(s.hostPath(name))
	if err == nil && resolved == s.hostPath(name) {
		s.add(name)
	}
}

func (s *localSearch) add(name string) {
	file := s.hostPath(name)
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	s.files = append(s.files, guard.File{
		Path: s.review.absolute(name),
		Name: name,
		Mode: info.Mode(),
		Size: info.Size(),
		Open: func() io.Reader { return bytes.NewReader(readStart(file)) },
	})
}

func (s *localSearch) hostPath(name string) string {
	return filepath.Join(s.review.Workspace, filepath.FromSlash(name))
}

// readStart returns as much of a file as can be read, up to maxReadSize.
func readStart(name string) []byte {
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxReadSize))
	return data
}

// holdsPackages reports whether a folder is a node_modules, a virtualenv or a conda environment.
func holdsPackages(dir string) bool {
	has := func(entry string) bool {
		_, err := os.Lstat(filepath.Join(dir, entry))
		return err == nil
	}
	return filepath.Base(dir) == "node_modules" || has("pyvenv.cfg") || has("conda-meta")
}

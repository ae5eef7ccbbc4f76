package projectinfo

import (
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/recorder/guard"
	"github.com/telltale-audit/telltale/internal/text"
)

// maxFolders is how many of a project's folders are searched on disk for one log.
const maxFolders = 200

// Logged is what an agent's log tells of its project's files. All paths are absolute.
type Logged struct {
	Workspace string
	// Shown has the passages that the log shows of files which the agent had not yet written.
	Shown []guard.File
	// Touched has each path that the log names. It is false for a file that is protected, or that the agent wrote.
	Touched map[string]bool
	// Dir is the project's folder on this machine, or "".
	Dir string
}

// Tree returns the files as the log shows them, and any other as it now is on disk. There it looks only in the
// folders that the agent worked in, and in those above them.
func (l Logged) Tree() Tree {
	shown := map[string]guard.File{}
	for _, file := range l.Shown {
		name, isInside := paths.Within(l.Workspace, file.Path)
		if isInside && file.Size > shown[name].Size {
			shown[name] = file
		}
	}

	open := func(name string) io.Reader {
		if file, isShown := shown[name]; isShown {
			return file.Open()
		}
		return l.openOnDisk(name)
	}
	link := func(name string) string {
		if _, isShown := shown[name]; isShown || l.Dir == "" {
			return ""
		}
		target, _ := os.Readlink(l.onDisk(name)) // Any other file has no target.
		return filepath.ToSlash(target)
	}
	return Tree{Names: slices.AppendSeq(l.namesOnDisk(), maps.Keys(shown)), Open: open, Link: link}
}

func (l Logged) onDisk(name string) string {
	return filepath.Join(l.Dir, filepath.FromSlash(name))
}

// openOnDisk returns nil unless a regular file lies at the name itself, with no link on the way.
func (l Logged) openOnDisk(name string) io.Reader {
	isUsable, isTouched := l.Touched[path.Join(l.Workspace, name)]
	if l.Dir == "" || (isTouched && !isUsable) {
		return nil
	}
	file := l.onDisk(name)
	resolved, err := filepath.EvalSymlinks(file)
	if err != nil || resolved != file {
		return nil
	}
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}

	data, err := text.ReadFile(file, maxDeclarationSize)
	if err != nil {
		return nil
	}
	return strings.NewReader(string(data))
}

func (l Logged) namesOnDisk() []string {
	if l.Dir == "" {
		return nil
	}

	folders := map[string]bool{}
	for file := range l.Touched {
		name, isInside := paths.Within(l.Workspace, file)
		for folder := path.Dir(name); isInside && folder != "."; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	worked := outermostFirst(slices.Collect(maps.Keys(folders)))
	worked = worked[:min(len(worked), maxFolders)]

	var names []string
	for _, folder := range slices.Concat([]string{".", "requirements"}, settingsFolders, ruleFolders, worked) {
		entries, _ := fs.ReadDir(os.DirFS(l.Dir), folder) // Most projects lack most of these.
		for _, entry := range entries {
			names = append(names, path.Join(folder, entry.Name()))
		}
	}
	return names
}

package patch

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale-audit/telltale/internal/text"
)

// Apply puts a patch of [Diff]'s on a folder, if each file is just as the patch found it. It returns their names.
func Apply(diff []byte, dir string, onlyCheck bool) (names []string, err error) {
	var moved []string
	for line := range strings.Lines(string(diff)) {
		if header, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "diff --git "); ok {
			names = append(names, nameIn(header))
		} else if ids, ok := strings.CutPrefix(line, "index "); ok && len(names) > 0 {
			name := names[len(names)-1]
			changesType := len(names) > 1 && names[len(names)-2] == name // and so was checked as it went
			if !changesType && !strings.HasPrefix(ids, fileAt(dir, name).id()) {
				moved = append(moved, text.Printable(name))
			}
		}
	}
	if moved != nil {
		return nil, fmt.Errorf("the checkout has moved on, in %s; put that back, or merge by hand with git apply --3way", text.List(moved, 5))
	}
	if names == nil {
		return nil, nil
	}
	// With no repository, git runs no filter or hook, and takes paths from this folder.
	git := exec.Command("git", "apply", "--whitespace=nowarn", "--check", map[bool]string{true: "--check", false: "--apply"}[onlyCheck])
	git.Dir, git.Stdin = dir, bytes.NewReader(diff)
	git.Env = append(os.Environ(), "GIT_DIR="+os.DevNull, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	if said, err := git.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("git apply: %w: %s", err, text.Printable(strings.TrimSpace(string(said))))
	}
	return slices.Compact(names), nil
}

// nameIn reads "a/NAME b/NAME", of which both halves are quoted or neither.
func nameIn(header string) string {
	half := header[:len(header)/2]
	if unquoted, err := strconv.Unquote(half); err == nil {
		half = unquoted
	}
	return strings.TrimPrefix(half, "a/")
}

// fileAt returns nil if there is no file or link.
func fileAt(dir, name string) *File {
	if info, err := fs.Lstat(os.DirFS(dir), name); err != nil || info.Mode().Type()&^fs.ModeSymlink != 0 {
		return nil
	}
	if target, err := fs.ReadLink(os.DirFS(dir), name); err == nil {
		return &File{Data: []byte(target)}
	}
	data, _ := fs.ReadFile(os.DirFS(dir), name) // what cannot be read is not as it was
	return &File{Data: data}
}

package patch

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// ErrHalfDone is wrapped by the only error of [Apply] after which the folder is not as it was.
var ErrHalfDone = errors.New("the checkout could not be put back as it was")

// ErrApplied means that each file is already as the patch would leave it.
var ErrApplied = errors.New("the checkout has these changes already")

// Options says how to apply a patch. The zero value applies the patch alone.
type Options struct {
	// OnlyCheck changes nothing.
	OnlyCheck bool
	// Modes has the permissions that the session left, by name. It may name files and folders of which nothing
	// else changed. A new folder is made even if no file goes in it.
	Modes map[string]ModeChange
}

// Apply puts a session's patch on a folder, whole or not at all, if each file is just as the patch found it and
// nothing is in the way. It returns the names of the files that change. Files keep their permissions, unless the
// session made them more private, and where this user may, their owners.
func Apply(diff []byte, dir string, options Options) (names []string, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	read := func(name string) (*File, error) { return fileAt(root, name) }
	result, err := Patched(diff, read)
	if err != nil && isApplied(diff, read) {
		return nil, ErrApplied
	}
	if err != nil {
		return nil, err
	}
	for name := range options.Modes {
		if err := CheckName(name); err != nil {
			return nil, err
		}
	}

	c := &checkout{Root: root, before: result.Before, after: result.After, modes: options.Modes}
	for _, name := range result.Names {
		if err := c.checkWay(name); err != nil {
			return nil, err
		}
	}
	names = slices.Concat(result.Names, c.modeOnlyNames())
	slices.Sort(names)
	if options.OnlyCheck {
		return names, nil
	}
	return names, c.change(result.Names)
}

// ReadFile reads a file or a link under a folder. It returns nil if there is none, or if it is beyond a link.
func ReadFile(dir, name string) (*File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return fileAt(root, name)
}

// reach follows a name through real folders alone. It returns the last of them, and the
// step after it: the name itself, or the first of its folders that is missing or is no folder.
func reach(root *os.Root, name string) (folder, next string) {
	folder = "."
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		next = path.Join(folder, part)
		if info, err := root.Lstat(next); err != nil || !info.IsDir() {
			return folder, next
		}
		folder = next
	}
	return folder, name
}

// fileAt returns nil if there is no file or link, or if it is beyond a link.
func fileAt(root *os.Root, name string) (*File, error) {
	if _, next := reach(root, name); next != name {
		return nil, nil
	}
	info, err := root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := root.Readlink(name)
		return &File{fs.ModeSymlink, []byte(target)}, err
	case !info.Mode().IsRegular():
		return nil, nil
	}
	data, err := root.ReadFile(name)
	return &File{info.Mode().Perm(), data}, err
}

// create makes a file or a link where there is nothing, or else leaves nothing.
func create(root *os.Root, name string, f *File, perm fs.FileMode) error {
	if f.Mode.Type() == fs.ModeSymlink {
		return root.Symlink(string(f.Data), name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = file.Write(f.Data)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, root.Remove(name))
	}
	return nil
}

package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/sandbox"
)

// A Checkout is the user's workspace as it was when the session began.
type Checkout struct {
	// Tree has every file, uncommitted and ignored ones too, but not the content
	// of a dependency folder that is overlaid.
	Tree *Snapshot
	// Dependencies are its virtualenvs and node_modules, by relative path.
	Dependencies []string
	// GitDir is its git folder, if that lies outside it, as a worktree's does.
	GitDir *Snapshot

	indexed  map[string]indexEntry // by absolute path, once it is needed
	overlaid []string
	borrowed []string // object folders of other repositories
}

// CheckoutOptions says what to leave out of a checkout.
type CheckoutOptions struct {
	// Ignore lists absolute folders of telltale's own.
	Ignore []string
	// CanOverlay reports whether an absolute dependency folder can be overlaid.
	// If not, it is copied like the rest.
	CanOverlay func(folder string) bool
}

// ReadCheckout takes a snapshot of the workspace at root, a path free of links.
func (s *Store) ReadCheckout(root string, options CheckoutOptions) (c *Checkout, err error) {
	c = &Checkout{}
	c.Tree, err = s.capture(root, root, &walker{asCaller: sandbox.ForCaller(), hollow: func(name string, content []string) bool {
		if slices.Contains(options.Ignore, path.Join(root, name)) {
			return true
		}
		if !isDependency(path.Base(name), func(marker string) bool { return slices.Contains(content, marker) }) || c.InDependency(name) {
			return false
		}
		c.Dependencies = append(c.Dependencies, name)
		overlaid := options.CanOverlay(path.Join(root, name))
		if overlaid {
			c.overlaid = append(c.overlaid, name)
		}
		return overlaid
	}})
	if err != nil {
		return nil, err
	}
	if len(c.Tree.Unread) > 0 {
		return nil, fmt.Errorf("%.100s… is longer than a path may be; move it out of the workspace", c.Tree.Unread[0])
	}
	return c, c.findGitDirs()
}

// InDependency reports whether a relative path lies in a dependency folder.
func (c *Checkout) InDependency(name string) bool {
	return slices.ContainsFunc(c.Dependencies, func(folder string) bool { return paths.Under(folder, name) })
}

// A Copy is a checkout that one sandbox may write to.
type Copy struct {
	*Folder
	checkout *Checkout
	gitDir   *Folder
	layers   []sandbox.Mount
	inPlace  bool
}

// CopyTo writes tree, which is the checkout's own or one captured from a copy,
// into the existing folder dir. Its dependency folders are as the user has them.
func (c *Checkout) CopyTo(dir string, tree *Snapshot, owner int) (_ *Copy, err error) {
	copied := &Copy{checkout: c}
	if copied.Folder, err = tree.WriteTo(filepath.Join(dir, "tree"), owner); err != nil {
		return nil, err
	}
	if err := copied.surround(dir, owner); err != nil {
		return nil, err
	}
	return copied, copied.refreshIndexes(owner)
}

// InPlace returns the checkout itself in the role of a copy. Its dependency folders
// and an outside git folder are still private, with their changes in dir.
func (c *Checkout) InPlace(dir string, owner int) (*Copy, error) {
	itself := &Copy{Folder: &Folder{Dir: c.Tree.Root, Start: c.Tree}, checkout: c, inPlace: true}
	return itself, itself.surround(dir, owner)
}

// surround makes the private git folder and the layers, in dir.
func (c *Copy) surround(dir string, owner int) (err error) {
	if gitDir := c.checkout.GitDir; gitDir != nil {
		if c.gitDir, err = gitDir.WriteTo(filepath.Join(dir, "git"), owner); err != nil {
			return err
		}
	}
	for i, name := range c.checkout.overlaid {
		if !c.Start.isDir(name) {
			continue
		}
		folder, layer := path.Join(c.Start.Root, name), filepath.Join(dir, "layer"+strconv.Itoa(i))
		if err := os.Mkdir(layer, 0o700); err != nil {
			return err
		}
		c.layers = append(c.layers, sandbox.Mount{Source: folder, Target: folder, Layer: layer})
	}
	return nil
}

// Mounts shows the copy to a sandbox, at the checkout's own path.
func (c *Copy) Mounts() []sandbox.Mount {
	mounts := append([]sandbox.Mount{c.Mount()}, c.layers...)
	mounts[0].Adopt = c.inPlace
	if c.gitDir != nil {
		mounts = append(mounts, c.gitDir.Mount())
	}
	for _, objects := range c.checkout.borrowed {
		mounts = append(mounts, sandbox.Mount{Source: objects, Target: objects, Adopt: true})
	}
	return mounts
}

// Changes captures the copy, which may be in use. It returns its tree, and what
// was changed there, in its git folder and in its dependency folders.
func (c *Copy) Changes() (tree *Snapshot, changes []Change, err error) {
	if tree, err = c.Capture(func(name string) bool { return c.inPlace && slices.Contains(c.checkout.overlaid, name) }); err != nil {
		return nil, nil, err
	}
	changes = tree.ChangesSince(c.Start)
	if c.gitDir != nil {
		now, err := c.gitDir.Capture(nil)
		if err != nil {
			return nil, nil, err
		}
		changes = append(changes, now.ChangesSince(c.gitDir.Start)...)
	}
	for _, mount := range c.layers {
		inLayer, err := tree.store.layerChanges(mount)
		if err != nil {
			return nil, nil, err
		}
		changes = append(changes, inLayer...)
	}
	return tree, changes, nil
}

// layerChanges lists what an overlay holds that differs from the folder below it.
// A folder that was deleted is listed in place of its files.
func (s *Store) layerChanges(mount sandbox.Mount) (changes []Change, err error) {
	upper, err := s.capture(sandbox.LayerChanges(mount.Layer), mount.Target, &walker{
		hollow: func(name string, _ []string) bool { return paths.IsPythonCache(name) },
	})
	if err != nil {
		return nil, err
	}
	lower, err := os.OpenRoot(mount.Source)
	if err != nil {
		return nil, err
	}
	defer lower.Close()

	for name, file := range upper.All() {
		if file.Mode.IsDir() {
			continue
		}
		change := Change{Path: path.Join(mount.Target, name), Before: s.readBelow(lower, name), After: file, Dependency: mount.Target}
		if file.Mode&fs.ModeCharDevice != 0 {
			change.After = nil
		}
		if change.Before != change.After && (change.Before == nil || change.After == nil || !change.Before.same(change.After)) {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// readBelow stores one file of a folder, or returns nil if there is none.
func (s *Store) readBelow(root *os.Root, name string) *File {
	parent, err := root.OpenFile(path.Dir(name)+"/", os.O_RDONLY, 0)
	if err != nil {
		return nil
	}
	defer parent.Close()
	w := walker{Snapshot: &Snapshot{store: s, files: map[string]*File{}}, hollow: func(string, []string) bool { return true }}
	_ = w.add(int(parent.Fd()), path.Base(name), name) // what cannot be read counts as new
	return w.files[name]
}

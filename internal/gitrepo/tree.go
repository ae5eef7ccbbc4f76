package gitrepo

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Mode is the mode of an entry in a tree.
type Mode uint32

// The modes.
const (
	TreeMode      Mode = 0o040000
	FileMode      Mode = 0o100644
	ProgramMode   Mode = 0o100755
	LinkMode      Mode = 0o120000
	SubmoduleMode Mode = 0o160000
)

// maxDiffEntries bounds one comparison: a few small trees that name each other can stand for billions of files.
const maxDiffEntries = 2_000_000

// ModeOf is the mode that git gives a regular file or a link.
func ModeOf(mode fs.FileMode) Mode {
	switch {
	case mode.Type() == fs.ModeSymlink:
		return LinkMode
	case mode&0o100 != 0:
		return ProgramMode
	}
	return FileMode
}

// FileMode is the mode with which git checks out a blob, under the usual umask.
func (m Mode) FileMode() fs.FileMode {
	switch {
	case m == LinkMode:
		return fs.ModeSymlink | 0o777
	case m&0o100 != 0:
		return 0o755
	}
	return 0o644
}

// An Entry is what a tree has at a name. The zero value is nothing.
type Entry struct {
	Mode Mode
	ID   string
}

// IsBlob reports whether the entry is a file or a link.
func (e Entry) IsBlob() bool { return e.ID != "" && e.Mode != TreeMode && e.Mode != SubmoduleMode }

// subtree is the entry's id if it is a tree, and else "".
func (e Entry) subtree() string {
	if e.Mode == TreeMode {
		return e.ID
	}
	return ""
}

// leaf is the entry unless it is a tree.
func (e Entry) leaf() Entry {
	if e.Mode == TreeMode {
		return Entry{}
	}
	return e
}

// A Tree is the entries of a folder, by name.
type Tree map[string]Entry

// ReadTree reads and parses a tree. The id "" stands for an empty one.
func ReadTree(source Source, id string) (Tree, error) {
	tree := Tree{}
	if id == "" {
		return tree, nil
	}
	data, err := ReadAs(source, id, TreeType)
	if err != nil {
		return nil, err
	}
	idSize := int(source.Format())
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		digits, name, _ := strings.Cut(string(head), " ")
		mode, err := strconv.ParseUint(digits, 8, 32)
		isName := name != "" && name != "." && name != ".." && !strings.Contains(name, "/")
		if err != nil || !isName || len(rest) < idSize {
			return nil, fmt.Errorf("the tree %s is damaged", id)
		}
		tree[name] = Entry{Mode(mode), hex.EncodeToString(rest[:idSize])}
		data = rest[idSize:]
	}
	return tree, nil
}

// Encode returns the tree as an object.
func (t Tree) Encode() Object {
	sortKey := func(name string) string {
		if t[name].Mode == TreeMode {
			return name + "/"
		}
		return name
	}
	names := slices.SortedFunc(maps.Keys(t), func(a, b string) int { return strings.Compare(sortKey(a), sortKey(b)) })
	var data []byte
	for _, name := range names {
		data = fmt.Appendf(data, "%o %s\x00", t[name].Mode, name)
		data, _ = hex.AppendDecode(data, []byte(t[name].ID)) // git refuses a tree with a bad id
	}
	return Object{TreeType, data}
}

// Trees reads paths in trees, and parses each tree once.
type Trees struct {
	source Source
	parsed map[string]Tree
}

// NewTrees returns a reader of a source's trees.
func NewTrees(source Source) *Trees { return &Trees{source: source, parsed: map[string]Tree{}} }

// Lookup returns the file, link or submodule at a path under a tree.
func (t *Trees) Lookup(root, name string) (Entry, error) {
	entry := Entry{TreeMode, root}
	for part := range strings.SplitSeq(name, "/") {
		id := entry.subtree()
		if t.parsed[id] == nil {
			tree, err := ReadTree(t.source, id)
			if err != nil {
				return Entry{}, err
			}
			t.parsed[id] = tree
		}
		entry = t.parsed[id][part]
	}
	return entry.leaf(), nil
}

// A Difference is a path at which two trees have different files, links or submodules.
type Difference struct {
	Name          string
	Before, After Entry
}

// Diff compares two trees, of which either may be "" for an empty one.
func Diff(source Source, before, after string) ([]Difference, error) {
	d := differ{source: source}
	err := d.compare("", before, after)
	return d.found, err
}

type differ struct {
	source  Source
	visited int
	found   []Difference
}

func (d *differ) compare(prefix, beforeID, afterID string) error {
	if beforeID == afterID {
		return nil
	}
	before, err := ReadTree(d.source, beforeID)
	if err != nil {
		return err
	}
	after, err := ReadTree(d.source, afterID)
	if err != nil {
		return err
	}
	both := maps.Clone(before)
	maps.Copy(both, after)
	d.visited += len(both)
	if d.visited > maxDiffEntries || len(prefix) > maxEntryName {
		return errors.New("a tree is too large or too deep")
	}
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if before[name].leaf() != after[name].leaf() {
			d.found = append(d.found, Difference{prefix + name, before[name].leaf(), after[name].leaf()})
		}
		if err := d.compare(prefix+name+"/", before[name].subtree(), after[name].subtree()); err != nil {
			return err
		}
	}
	return nil
}

// Edit returns a tree with entries put at some paths, where the zero entry removes one. Add is given each new tree
// below it, and returns its id.
func Edit(source Source, root string, edits map[string]Entry, add func(Object) string) (Tree, error) {
	tree, err := ReadTree(source, root)
	if err != nil {
		return nil, err
	}
	below := map[string]map[string]Entry{}
	for name, entry := range edits {
		folder, rest, isBelow := strings.Cut(name, "/")
		if !isBelow {
			continue
		}
		if below[folder] == nil {
			below[folder] = map[string]Entry{}
		}
		below[folder][rest] = entry
	}
	for folder, inner := range below {
		subtree, err := Edit(source, tree[folder].subtree(), inner, add)
		switch {
		case err != nil:
			return nil, err
		case len(subtree) > 0:
			tree[folder] = Entry{TreeMode, add(subtree.Encode())}
		case tree[folder].Mode == TreeMode:
			delete(tree, folder)
		}
	}
	for name, entry := range edits {
		switch {
		case strings.Contains(name, "/"):
		case entry.ID != "":
			tree[name] = entry
		case tree[name].Mode != TreeMode: // which has taken the removed file's place
			delete(tree, name)
		}
	}
	return tree, nil
}

package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/telltale-audit/telltale/internal/text"
)

// MaxFileSize is the largest file that a session's patch holds, in bytes.
const MaxFileSize = 1 << 30

// The modes of a patch's header.
const (
	gitTypeMask = 0o170000
	gitRegular  = 0o100000
	gitLink     = 0o120000
)

// A Result is what a patch makes of some files.
type Result struct {
	// Names lists the files that change, in order. The source of a copy is not among them.
	Names []string
	// Before and After have each of those files, with nil where there is none.
	Before, After map[string]*File
}

// A ConflictError lists the files that are not the ones from which a patch was made.
type ConflictError struct {
	Names []string
}

func (e *ConflictError) Error() string {
	names := text.Printable(text.List(e.Names, 5))
	return fmt.Sprintf("the checkout has moved on, in %s; put that back, or merge by hand with git apply --3way", names)
}

// A Reader returns a file as it is, or nil if there is none.
type Reader func(name string) (*File, error)

// Patched applies a session's patch in memory, to the files that read has.
//
// A part with an index line applies only to the file with that id, and must give the file with the other id.
// As in git, the source of a copy or a rename is the file as it was before any part of the patch. If read has
// not the right source for a copy, the other readers are asked for it.
func Patched(diff []byte, read Reader, others ...Reader) (*Result, error) {
	parts, _, err := gitdiff.Parse(bytes.NewReader(diff))
	if err != nil {
		return nil, fmt.Errorf("the patch cannot be read: %s", text.Printable(err.Error()))
	}
	before, err := readNamed(parts, read)
	if err != nil {
		return nil, err
	}
	sources, err := findSources(parts, before, others)
	if err != nil {
		return nil, err
	}

	// Removals come first, so that one part may free the name that another takes.
	after := map[string]*File{}
	for _, part := range parts {
		if part.IsDelete || part.IsRename {
			after[part.OldName] = nil
		}
	}
	for i, part := range parts {
		if part.IsDelete {
			continue
		}
		current, isChanged := after[part.NewName]
		if !isChanged {
			current = before[part.NewName]
		}
		takesName := part.IsNew || part.IsCopy || part.IsRename
		if takesName && current != nil {
			return nil, fmt.Errorf("%s already exists; move it away", text.Printable(part.NewName))
		}
		file, err := applyPart(part, sources[i])
		if err != nil {
			return nil, fmt.Errorf("the patch does not fit %s: %w", text.Printable(part.NewName), err)
		}
		after[part.NewName] = file
	}

	maps.DeleteFunc(before, func(name string, _ *File) bool {
		_, isChanged := after[name]
		return !isChanged
	})
	return &Result{Names: slices.Sorted(maps.Keys(after)), Before: before, After: after}, nil
}

// isApplied reports whether the files that read has are those that a patch gives.
func isApplied(diff []byte, read Reader) bool {
	parts, _, err := gitdiff.Parse(bytes.NewReader(diff))
	if err != nil {
		return false
	}
	files, err := readNamed(parts, read)
	if err != nil {
		return false
	}
	isWritten := map[string]bool{}
	for _, part := range parts {
		isWritten[part.NewName] = true
	}
	for _, part := range parts {
		isRemoved := (part.IsDelete || part.IsRename) && !isWritten[part.OldName]
		if isRemoved && files[part.OldName] != nil {
			return false
		}
		if !part.IsDelete && !isResultOf(part, files[part.NewName]) {
			return false
		}
	}
	return true
}

func isResultOf(part *gitdiff.File, file *File) bool {
	if file == nil {
		return false
	}
	if part.NewOIDPrefix == "" { // it can be told only of a part that leaves the content alone
		return !part.IsNew && !part.IsBinary && len(part.TextFragments) == 0
	}
	return strings.HasPrefix(file.id(), part.NewOIDPrefix)
}

// readNamed reads each file that a patch names, once.
func readNamed(parts []*gitdiff.File, read Reader) (map[string]*File, error) {
	files := map[string]*File{}
	for _, part := range parts {
		for _, name := range []string{part.OldName, part.NewName} {
			if _, isRead := files[name]; isRead || name == "" {
				continue
			}
			if err := CheckName(name); err != nil {
				return nil, err
			}
			file, err := read(name)
			if err != nil {
				return nil, fmt.Errorf("%s; see that you may read it", text.Printable(err.Error()))
			}
			files[name] = file
		}
	}
	return files, nil
}

// CheckName refuses a path that leads out of the project, or into a git folder on any file system.
func CheckName(name string) error {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || part == ".." {
			return fmt.Errorf("the patch changes %q, which is outside the project", name)
		}
		if namesGitFolder(part) {
			return fmt.Errorf("the patch changes %q, which is in a git folder", name)
		}
	}
	return nil
}

// namesGitFolder knows the spellings that macOS and Windows take for .git.
func namesGitFolder(name string) bool {
	for part := range strings.SplitSeq(name, `\`) {
		part, _, _ = strings.Cut(part, ":")
		part = strings.TrimRight(part, ". ")
		part = strings.Map(dropInvisible, part)
		if strings.EqualFold(part, ".git") || strings.EqualFold(part, "git~1") {
			return true
		}
	}
	return false
}

func dropInvisible(r rune) rune {
	if unicode.Is(unicode.Cf, r) {
		return -1
	}
	return r
}

// findSources returns the file that each part was made from, or a [ConflictError]. A new file has nil.
func findSources(parts []*gitdiff.File, before map[string]*File, others []Reader) ([]*File, error) {
	sources := make([]*File, len(parts))
	var moved []string
	for i, part := range parts {
		if part.IsNew {
			continue
		}
		sources[i] = before[part.OldName]
		for _, read := range others {
			if part.IsCopy && !isSourceOf(part, sources[i]) {
				sources[i], _ = read(part.OldName) // one that cannot be read is a conflict
			}
		}
		if !isSourceOf(part, sources[i]) {
			moved = append(moved, part.OldName)
		}
	}
	if moved != nil {
		return nil, &ConflictError{Names: slices.Compact(moved)}
	}
	return sources, nil
}

func isSourceOf(part *gitdiff.File, file *File) bool {
	if file == nil {
		return false
	}
	wasLink := part.OldMode&gitTypeMask == gitLink
	if part.OldMode != 0 && wasLink != (file.Mode.Type() == fs.ModeSymlink) {
		return false
	}
	if part.OldOIDPrefix != "" {
		return strings.HasPrefix(file.id(), part.OldOIDPrefix)
	}
	// With no id, a binary hunk cannot be checked, and only an empty file is deleted.
	return !part.IsBinary && (!part.IsDelete || len(file.Data) == 0)
}

// applyPart returns what one part makes of its source, which is nil for a new file.
func applyPart(part *gitdiff.File, source *File) (*File, error) {
	var data bytes.Buffer
	limit := gitdiff.WithMaxBinaryFragmentBytes(MaxFileSize)
	if err := gitdiff.Apply(&data, bytes.NewReader(source.data()), part, limit); err != nil {
		return nil, errors.New(text.Printable(err.Error()))
	}

	file := &File{Data: data.Bytes()}
	switch {
	case part.NewMode == 0 && source != nil:
		file.Mode = source.Mode
	case part.NewMode&gitTypeMask == gitLink:
		file.Mode = fs.ModeSymlink
	case part.NewMode&gitTypeMask == gitRegular:
		file.Mode = part.NewMode.Perm()
	default:
		return nil, fmt.Errorf("mode %o is neither a file's nor a link's", uint32(part.NewMode))
	}
	if !strings.HasPrefix(file.id(), part.NewOIDPrefix) {
		return nil, errors.New("the result is not the file that the session left")
	}
	return file, nil
}

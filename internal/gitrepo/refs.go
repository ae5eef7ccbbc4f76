package gitrepo

import (
	"errors"
	"path"
	"strings"
)

// StashRef is the ref whose log lists the stash's entries.
const StashRef = "refs/stash"

// ErrReftable is the error for a repository that keeps its refs in reftables.
var ErrReftable = errors.New("its refs are in the reftable format")

// Refs is what a repository's names point to.
type Refs struct {
	// IDs has each ref that is not symbolic, by its full name. A detached HEAD is there as HEAD, or that of another
	// worktree as worktrees/NAME/HEAD.
	IDs map[string]string
	// Stash lists the stash's entries, oldest first.
	Stash []string
}

// ReadRefs reads the refs in a repository's common git folder.
func ReadRefs(common Folder, format Format) (Refs, error) {
	if common.Open("reftable/tables.list") != nil {
		return Refs{}, ErrReftable
	}
	refs := Refs{IDs: map[string]string{}}
	packed, err := readFile(common, "packed-refs")
	if err != nil {
		return Refs{}, err
	}
	for line := range strings.Lines(string(packed)) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if format.IsID(id) && strings.HasPrefix(name, "refs/") {
			refs.IDs[name] = id
		}
	}

	for _, name := range looseRefs(common) {
		data, err := readFile(common, name)
		if err != nil {
			return Refs{}, err
		}
		delete(refs.IDs, name)
		if id := strings.TrimSpace(string(data)); format.IsID(id) {
			refs.IDs[name] = id
		}
	}
	refs.Stash, err = readStash(common, format, refs.IDs[StashRef])
	delete(refs.IDs, StashRef)
	return refs, err
}

func looseRefs(common Folder) []string {
	names := []string{"HEAD"}
	for _, name := range common.List("refs") {
		if !strings.HasSuffix(name, ".lock") {
			names = append(names, "refs/"+name)
		}
	}
	for _, name := range common.List("worktrees") {
		if isHead, _ := path.Match("*/HEAD", name); isHead {
			names = append(names, "worktrees/"+name)
		}
	}
	return names
}

func readStash(common Folder, format Format, newest string) (entries []string, err error) {
	if newest == "" {
		return nil, nil
	}
	log, err := readFile(common, "logs/"+StashRef)
	for line := range strings.Lines(string(log)) {
		fields := strings.SplitN(line, " ", 3)
		if len(fields) == 3 && format.IsID(fields[1]) {
			entries = append(entries, fields[1])
		}
	}
	if len(entries) == 0 || entries[len(entries)-1] != newest {
		entries = append(entries, newest)
	}
	return entries, err
}

// CurrentBranch returns the full name of the branch that a worktree's git folder has checked out, or "".
func CurrentBranch(gitDir Folder) string {
	head, _ := readFile(gitDir, "HEAD") // one that cannot be read names no branch
	name, isSymbolic := strings.CutPrefix(string(head), "ref:")
	if !isSymbolic {
		return ""
	}
	return strings.TrimSpace(name)
}

// IsRefName reports whether git would take a name for a branch or a tag: see git-check-ref-format(1).
func IsRefName(name string) bool {
	isForbidden := func(r rune) bool { return r <= ' ' || r == 0x7f || strings.ContainsRune(`~^:?*[\`, r) }
	if strings.ContainsFunc(name, isForbidden) || strings.Contains(name, "..") || strings.Contains(name, "@{") {
		return false
	}
	if name == "@" || name == "HEAD" || strings.HasPrefix(name, "-") || strings.HasSuffix(name, ".") {
		return false
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || strings.HasPrefix(part, ".") || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return true
}

package gitrepo

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// StashRef is the ref whose log lists the stash's entries.
const StashRef = "refs/stash"

// Refs is what a repository's names point to.
type Refs struct {
	// IDs has each ref that is not symbolic, by its full name. A detached HEAD is there as HEAD, or that of another
	// worktree as worktrees/NAME/HEAD.
	IDs map[string]string
	// Stash lists the stash's entries, oldest first.
	Stash []string
}

// ReadRefs reads the refs in a repository's common git folder, as files or as reftables.
func ReadRefs(common Folder, format Format) (Refs, error) {
	read := readRefFiles
	if common.Open(tableList) != nil {
		read = readRefTables
	}
	values, stash, err := read(common, format)
	if err != nil {
		return Refs{}, err
	}
	maps.DeleteFunc(values, func(name, value string) bool {
		isHead := name == "HEAD" || strings.HasPrefix(name, "worktrees/")
		return !format.IsID(value) || (!isHead && !strings.HasPrefix(name, "refs/"))
	})

	newest := values[StashRef]
	delete(values, StashRef)
	switch {
	case newest == "":
		stash = nil
	case !slices.Contains(stash, newest):
		stash = append(stash, newest)
	}
	return Refs{IDs: values, Stash: stash}, nil
}

// otherWorktrees lists the folders of a repository's other worktrees, each with a slash.
func otherWorktrees(common Folder) (prefixes []string) {
	for _, name := range common.List("worktrees") {
		if isHead, _ := path.Match("*/HEAD", name); isHead {
			prefixes = append(prefixes, "worktrees/"+path.Dir(name)+"/")
		}
	}
	return prefixes
}

func readRefFiles(common Folder, format Format) (values map[string]string, stash []string, err error) {
	packed, err := readFile(common, "packed-refs")
	if err != nil {
		return nil, nil, err
	}
	values = map[string]string{}
	for line := range strings.Lines(string(packed)) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		values[name] = id
	}

	loose := []string{"HEAD"}
	for _, name := range common.List("refs") {
		if !strings.HasSuffix(name, ".lock") {
			loose = append(loose, "refs/"+name)
		}
	}
	for _, prefix := range otherWorktrees(common) {
		loose = append(loose, prefix+"HEAD")
	}
	for _, name := range loose {
		data, err := readFile(common, name)
		if err != nil {
			return nil, nil, err
		}
		values[name] = strings.TrimSpace(string(data))
	}

	log, err := readFile(common, "logs/"+StashRef)
	for line := range strings.Lines(string(log)) {
		fields := strings.SplitN(line, " ", 3)
		if len(fields) == 3 && format.IsID(fields[1]) {
			stash = append(stash, fields[1])
		}
	}
	return values, stash, err
}

func readRefTables(common Folder, format Format) (values map[string]string, stash []string, err error) {
	stack, err := readTables(common, "", format)
	if err != nil {
		return nil, nil, err
	}
	for _, prefix := range otherWorktrees(common) {
		own, err := readTables(common, prefix, format)
		if err != nil {
			return nil, nil, err
		}
		stack.values[prefix+"HEAD"] = own.values["HEAD"]
	}
	return stack.values, stack.stash(), nil
}

// ReadHead returns what a worktree's git folder has checked out: a branch's full name, or else a commit.
// Both are "" if that cannot be read.
func ReadHead(gitDir Folder, format Format) (branch, commit string) {
	data, _ := readFile(gitDir, "HEAD")
	head := strings.TrimSpace(string(data))
	if stack, err := readTables(gitDir, "", format); err == nil && stack.values["HEAD"] != "" {
		head = stack.values["HEAD"]
	}
	if name, isSymbolic := strings.CutPrefix(head, "ref:"); isSymbolic {
		return strings.TrimSpace(name), ""
	}
	return "", head
}

// LeftDetached lists the commits at which a worktree's HEAD was detached when it was moved to something else, from the
// oldest on. It goes by HEAD's log, and so has none if there is no such file.
func LeftDetached(gitDir Folder, format Format) (ids []string) {
	log, _ := readFile(gitDir, "logs/HEAD")
	for line := range strings.Lines(string(log)) {
		_, why, _ := strings.Cut(line, "\t")
		move, isCheckout := strings.CutPrefix(why, "checkout: moving from ")
		from, _, _ := strings.Cut(move, " ")
		if isCheckout && format.IsID(from) {
			ids = append(ids, from)
		}
	}
	return ids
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

package record

import "strings"

// The files of the agent's work besides changes.patch.
const (
	HistoryFile     = "history.json"       // the commits that it left, as a list of Repository
	BuildOutputFile = "build-output.patch" // small build output, which changes.patch leaves out
)

// CommitPatchFile names the patch from a commit's first parent to it. Its paths are from the workspace.
func CommitPatchFile(id string) string { return "commits/" + id + ".patch" }

// A Repository is what the agent added to the history of one git repository.
type Repository struct {
	// Path is the top of its worktree: the workspace, or a folder in it such as a submodule.
	Path string `json:"path"`
	// Format is "sha1" or "sha256".
	Format string `json:"format"`
	// New is set if the agent made the repository.
	New bool `json:"new,omitempty"`
	// Branch is the full name of the one that the agent left checked out.
	Branch string `json:"branch,omitempty"`
	Refs   []Ref  `json:"refs"`
	// Commits has those that were not there at the start, each after its parents.
	Commits []Commit `json:"commits,omitempty"`
}

// A Ref is a ref that the agent made or moved, or an entry that it left in the stash.
type Ref struct {
	// Name is a full name, such as refs/heads/fix or refs/stash. A detached HEAD is HEAD, or worktrees/NAME/HEAD.
	Name string `json:"name"`
	// Before is the id that it had at the start, if any. After is the commit that it leads to.
	Before string `json:"before,omitempty"`
	After  string `json:"after"`
	// Tag is set for an annotated tag.
	Tag *Tag `json:"tag,omitempty"`
	// Commits counts the new commits that it leads to.
	Commits int `json:"commits"`
	// Edits lists the agent's net changes that are at this ref, and not in the worktree.
	Edits []Change `json:"edits,omitempty"`
	// Unread says why its commits are not in the record, if they are not.
	Unread string `json:"unread,omitempty"`
}

// Kind returns "branch", "tag", "stash", "detached" or "ref", and the name by which git shows it.
func (r Ref) Kind() (kind, name string) {
	if name, isBranch := strings.CutPrefix(r.Name, "refs/heads/"); isBranch {
		return "branch", name
	}
	if name, isTag := strings.CutPrefix(r.Name, "refs/tags/"); isTag {
		return "tag", name
	}
	switch {
	case r.Name == "refs/stash":
		return "stash", "stash"
	case strings.HasPrefix(r.Name, "refs/"):
		return "ref", r.Name
	}
	return "detached", r.Name
}

// Label names the ref for a person, as in "branch fix". Folder is its repository's, from the workspace.
func (r Ref) Label(folder string) string {
	kind, name := r.Kind()
	label := kind + " " + name
	if kind == "stash" {
		label = "stash entry"
	}
	if folder != "." {
		label += " of " + folder
	}
	return label
}

// A Tag is an annotated tag, less the commit that it names.
type Tag struct {
	Header  string `json:"header"`
	Message string `json:"message"`
}

// A Commit is all that, with its patch, is needed to make a commit again.
type Commit struct {
	ID      string   `json:"id"`
	Parents []string `json:"parents,omitempty"`
	// Header has git's lines after the parents: the author, the committer and any signature.
	Header  string `json:"header"`
	Message string `json:"message"`
	// Entries has the changes that are given by id and not in the patch: submodules, and files that the patch
	// cannot hold but that the user already has.
	Entries []TreeEntry `json:"entries,omitempty"`
	// NotInPatch lists the changed files that are in neither.
	NotInPatch []Omission `json:"not_in_patch,omitempty"`
}

// A TreeEntry is what a commit has at a path. With no id, it has nothing there.
type TreeEntry struct {
	Path string `json:"path"`
	Mode uint32 `json:"mode,omitempty"` // git's
	ID   string `json:"id,omitempty"`
}

// BuildOutput is a file or folder that a build made, and that changes.patch leaves out.
type BuildOutput struct {
	Path  string `json:"path"`
	Files int    `json:"files"` // that changed
	Bytes int64  `json:"bytes"`
	// Kept is set if it is in build-output.patch, but for the files that NotInPatch lists.
	Kept       bool       `json:"kept,omitempty"`
	NotInPatch []Omission `json:"not_in_patch,omitempty"`
}

package record

import "io/fs"

// A Change is a file that differs between the start and the end of the agent's work.
type Change struct {
	Path   string `json:"path"`
	Before *File  `json:"before,omitempty"` // nil if the file was created
	After  *File  `json:"after,omitempty"`  // nil if the file was deleted
	// ModeOnly is set if only the file's permissions changed.
	ModeOnly bool `json:"mode_only,omitempty"`
	// Unsure is set if the record's source does not show whether the file existed at the start. Such a file is stored
	// as created if it was written, and as deleted if it was removed.
	Unsure bool `json:"unsure,omitempty"`
	// Uncommitted is set if, at the start, the file differed from git's index or was not in it.
	Uncommitted bool `json:"uncommitted,omitempty"`
	// Dependency is the virtualenv or node_modules folder that holds the file, if any.
	Dependency string `json:"dependency,omitempty"`
	// Tracked is set if git tracked the file at the start, or the agent added it. Such a file is never treated as
	// a cache, whatever its name.
	Tracked bool `json:"tracked,omitempty"`
	// BuildOutput is the path of the entry in [Ending.BuildOutput] that the file belongs to, if any.
	BuildOutput string `json:"build_output,omitempty"`
	// Origins lists commits from outside the starting history that have lines which this change added.
	Origins []Origin `json:"origins,omitempty"`
	// HookOf is the path of an agent's settings file that, at the start, ran this file as a hook.
	HookOf string `json:"hook_of,omitempty"`
	// Ignored is set if the file is untracked, and git ignores it.
	Ignored bool `json:"ignored,omitempty"`
	// CopyOf is the path of a file that had this one's final content at the start, and still exists. It is looked for
	// only if this one is new or Unsaved.
	CopyOf string `json:"copy_of,omitempty"`
	// Unsaved is set if git's index did not have the content that the file had at the start, or if there is no git.
	// It is not set for caches, dependencies and build output.
	Unsaved *Unsaved `json:"unsaved,omitempty"`
}

// Unsaved says what became of content that git could not have brought back when the session began.
type Unsaved struct {
	// KeptIn is the path of a file, or of a git folder, that has all of that content at the end. Remains is not
	// measured then.
	KeptIn string `json:"kept_in,omitempty"`
	// InIndex is set if the index had another version of the file. Remains counts only what that version lacked.
	InIndex bool `json:"in_index,omitempty"`
	// Reverted is set if the file ends as that version.
	Reverted bool `json:"reverted,omitempty"`
	// NoGit is set if the file is in no repository.
	NoGit   bool    `json:"no_git,omitempty"`
	Remains Remains `json:"remains,omitzero"`
}

// Remains says how much content a file had, and how much of that is left, in it or in another changed file.
type Remains struct {
	Unit Unit `json:"unit"`
	Had  int  `json:"had"`
	Left int  `json:"left"`
}

// A Unit is what [Remains] counts.
type Unit string

// The units. A file that is too large to compare is measured in Bytes, by its sizes alone.
const (
	Rows   Unit = "row" // of an SQLite database
	Lines  Unit = "line"
	Blocks Unit = "block"
	Bytes  Unit = "byte"
)

// File is a file on one side of a [Change].
type File struct {
	Mode string `json:"mode"` // as ls prints it, such as "-rw-r--r--"
	Size int64  `json:"size"`
	// Content is the key of the file's redacted text, or "" if that was not stored. See [Session.Content].
	Content string `json:"content,omitempty"`
	// Excerpt is set if Content has only some passages of the file, which are the same passages on both sides of the
	// change. A record that was made from a log often knows no more.
	Excerpt bool `json:"excerpt,omitempty"`
}

// FileMode returns the permissions of a regular file, or of a folder together with [fs.ModeDir].
// It returns zero if f is nil or of any other type.
func (f *File) FileMode() fs.FileMode {
	const allPermissions = "rwxrwxrwx"
	if f == nil || len(f.Mode) != len("-"+allPermissions) {
		return 0
	}
	fileType := f.Mode[0]
	permissions := f.Mode[1:]

	var mode fs.FileMode
	for i := range len(allPermissions) {
		mode <<= 1
		if permissions[i] == allPermissions[i] {
			mode |= 1
		}
	}

	switch fileType {
	case '-':
		return mode
	case 'd':
		return mode | fs.ModeDir
	}
	return 0
}

// An Omission is a changed file that a patch leaves out.
type Omission struct {
	Path string `json:"path"`
	// Reason is a message for the user.
	Reason string `json:"reason"`
}

// BuildOutput is a file or a folder that a build made, and that [PatchFile] leaves out.
type BuildOutput struct {
	Path string `json:"path"`
	// Files and Bytes count the files in it that changed.
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
	// Kept is set if it is in [BuildOutputFile], except for the files that NotInPatch lists.
	Kept       bool       `json:"kept,omitempty"`
	NotInPatch []Omission `json:"not_in_patch,omitempty"`
}

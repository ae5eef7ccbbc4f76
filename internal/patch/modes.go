package patch

import "io/fs"

// sandboxUmask is the umask with which the agent starts.
const sandboxUmask = 0o022

// A ModeChange is the permissions of a file or a folder before and after a session. A patch itself only
// says whether a file can be run.
type ModeChange struct {
	// Before is zero for what is new.
	Before, After fs.FileMode
}

// withheld is the permissions that the session took away, or did not give to something new. Those that the
// sandbox's umask explains are left to the user's own umask.
func (m ModeChange) withheld(offered fs.FileMode) fs.FileMode {
	if m == (ModeChange{}) {
		return 0
	}
	if m.Before != 0 {
		offered = m.Before.Perm()
	}
	withheld := offered &^ m.After.Perm()
	if withheld&^(sandboxUmask|0o111) == 0 && (m.After&0o100 == 0 || m.After&0o011 == 0o011) {
		return 0
	}
	return withheld
}

// newFilePerm is the mode with which to create a file, before the user's umask.
func newFilePerm(file *File, change ModeChange) fs.FileMode {
	perm := fs.FileMode(0o666)
	if file.Mode&0o100 != 0 {
		perm = 0o777
	}
	return perm &^ change.withheld(perm)
}

// newFolderPerm is the mode with which to create a folder, before the user's umask. Its owner can always fill it.
func newFolderPerm(change ModeChange) fs.FileMode {
	return 0o777&^change.withheld(0o777) | 0o700
}

// keptPerm is the mode of a file that is replaced. It may become more private, and never less.
func keptPerm(before, after *File, change ModeChange) fs.FileMode {
	perm := before.Mode
	wasProgram := perm&0o100 != 0
	isProgram := after.Mode&0o100 != 0
	switch {
	case isProgram && !wasProgram:
		perm |= 0o100 | (perm&0o044)>>2 // for whoever may read it
	case wasProgram && !isProgram:
		perm &^= 0o111
	}
	perm &^= change.withheld(perm)
	if isProgram && !wasProgram && change.After != 0 {
		perm &^= 0o011 &^ change.After
	}
	return perm
}

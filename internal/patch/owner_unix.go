//go:build unix

package patch

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func isWritable(folder string) bool { return unix.Access(folder, unix.W_OK|unix.X_OK) == nil }

// ownLike has root give a new file to a model's owner. Anyone else can at most keep the group of a file that they replace.
func ownLike(root *os.Root, name string, model fs.FileInfo, replacesModel bool) error {
	owner := model.Sys().(*syscall.Stat_t)
	if os.Geteuid() == 0 {
		return root.Lchown(name, int(owner.Uid), int(owner.Gid))
	}
	if replacesModel {
		_ = root.Lchown(name, -1, int(owner.Gid)) // it fails for a group that is not theirs
	}
	return nil
}

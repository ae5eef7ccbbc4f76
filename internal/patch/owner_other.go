//go:build !unix

package patch

import (
	"io/fs"
	"os"
)

// isWritable cannot tell here. A write that fails is undone all the same.
func isWritable(string) bool { return true }

// ownLike leaves a new file with what it inherits from its folder.
func ownLike(*os.Root, string, fs.FileInfo, bool) error { return nil }

//go:build !linux

package janitor

import "os"

// Keep only returns the way to remove a folder: no session runs here.
func Keep(folder string) (removeNow func() error) {
	return func() error { return os.RemoveAll(folder) }
}

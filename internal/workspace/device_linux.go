package workspace

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Device is the number by which the kernel, and so the tracer, knows the folder's
// file system. It comes from the mount table, because on btrfs stat tells another.
func (f *Folder) Device() (uint64, error) {
	var stat unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, f.Dir, 0, unix.STATX_MNT_ID, &stat); err != nil {
		return 0, fmt.Errorf("identify %s: %w", f.Dir, err)
	}
	table, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(table)) {
		var id, parent uint64
		var major, minor uint32
		if _, err := fmt.Sscanf(line, "%d %d %d:%d", &id, &parent, &major, &minor); err == nil && id == stat.Mnt_id {
			return unix.Mkdev(major, minor), nil
		}
	}
	return unix.Mkdev(stat.Dev_major, stat.Dev_minor), nil
}

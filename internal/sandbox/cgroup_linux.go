package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// cgroupMounts are where cgroup v2 lies on a pure host, and on a hybrid one.
var cgroupMounts = []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified"}

// makeCgroup makes a cgroup below our own, so that limits on us still hold.
func makeCgroup() (*os.File, error) {
	parent, err := ownCgroup()
	if err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(parent, "run-")
	if err != nil {
		return nil, fmt.Errorf("make a cgroup: %w", err)
	}
	cgroup, err := os.Open(path)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return cgroup, nil
}

func ownCgroup() (string, error) {
	memberships, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return "", err
	}
	for _, mount := range cgroupMounts {
		var fs unix.Statfs_t
		if unix.Statfs(mount, &fs) != nil || fs.Type != unix.CGROUP2_SUPER_MAGIC {
			continue
		}
		for line := range strings.Lines(string(memberships)) {
			if own, ok := strings.CutPrefix(line, "0::"); ok {
				return filepath.Join(mount, strings.TrimSuffix(own, "\n")), nil
			}
		}
	}
	return "", fmt.Errorf("cgroup v2 is not mounted at %s", strings.Join(cgroupMounts, " or "))
}

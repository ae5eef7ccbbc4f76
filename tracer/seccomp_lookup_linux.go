package tracer

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	lookOnly = unix.O_PATH | unix.O_CLOEXEC
	maxLinks = 40 // as in the kernel
)

// A place is what a name leads to for the caller.
type place struct {
	// given is the name joined to its folder, and path is that with its links resolved.
	given, path string
	cut         bool
	// fd is the file. If only the last part of the name is missing, it is the folder, and isNew is set.
	fd    int
	isNew bool
	err   error
	stat  unix.Statx_t
}

func (p *place) close() {
	if p.fd >= 0 {
		_ = unix.Close(p.fd)
	}
}

func (p *place) is(kind uint16) bool { return p.err == nil && p.stat.Mode&unix.S_IFMT == kind }

// allows returns the error that an access would meet.
func (p *place) allows(access uint32) error {
	return unix.Faccessat2(p.fd, "", access, unix.AT_EMPTY_PATH|unix.AT_EACCESS)
}

// allowsNew returns the error that making the file would meet.
func (p *place) allowsNew() error {
	switch {
	case p.isNew:
		return p.allows(unix.W_OK)
	case p.err == nil:
		return unix.EEXIST
	}
	return p.err
}

// How to look a name up.
type manner struct {
	follow bool // a link in its last part
	inRoot bool // the folder stands for /
}

// named looks up the name in one argument from the folder in another. With no name, it is that descriptor.
func (c *caught) named(folder, name uint8, how manner) *place {
	text, whole := c.text(c.argument(name), unix.PathMax)
	if name != 0 && !whole {
		return &place{fd: -1, err: map[bool]error{true: unix.EFAULT, false: unix.ENAMETOOLONG}[len(text) < unix.PathMax]}
	}
	return c.lookUp(c.descriptor(folder), text, how)
}

func (c *caught) lookUp(folder int, name string, how manner) *place {
	p, above := &place{fd: -1}, "/"
	var start int
	if path.IsAbs(name) && !how.inRoot {
		start, p.err = c.openOwn("/root")
	} else if start, p.err = c.openFolder(folder); p.err == nil {
		if above, p.cut = c.pathOf(start); p.cut {
			above = "/"
		}
	}
	if p.err != nil {
		return p
	}
	p.given = path.Join(above, name)
	p.path = p.given

	// Most names have no link in them, and then they say where they lead.
	quick := unix.OpenHow{Flags: lookOnly, Resolve: unix.RESOLVE_NO_SYMLINKS}
	if path.IsAbs(name) || how.inRoot {
		quick.Resolve |= unix.RESOLVE_IN_ROOT
	}
	if fd, err := unix.Openat2(start, name, &quick); err == nil {
		p.fd, _ = fd, unix.Close(start)
	} else {
		p.fd = start
		c.walk(p, name, how)
	}
	if p.err == nil || p.isNew {
		_ = unix.Statx(p.fd, "", unix.AT_EMPTY_PATH, unix.STATX_BASIC_STATS|unix.STATX_MNT_ID, &p.stat) // it is open
	}
	if errors.Is(p.err, unix.EMFILE) || errors.Is(p.err, unix.ENOMEM) { // our trouble, not the caller's
		c.losses = append(c.losses, Unreadable)
	}
	if p.cut = p.cut || len(p.path) >= unix.PathMax; p.cut {
		c.losses = append(c.losses, PathCut)
	}
	return p
}

func (c *caught) openFolder(fd int) (int, error) {
	if fd == unix.AT_FDCWD {
		return c.openOwn("/cwd")
	}
	return c.borrow(fd)
}

// openOwn opens the caller's root or working folder.
func (c *caught) openOwn(link string) (int, error) {
	fd, err := unix.Open(procPath(int(c.thread))+link, lookOnly, 0)
	if err != nil {
		c.losses = append(c.losses, Unreadable)
	}
	return fd, err
}

// pathOf is where the sandbox has an open file, or empty if it is in no folder, as a pipe is.
func (c *caught) pathOf(fd int) (_ string, cut bool) {
	n, err := unix.Readlink("/proc/self/fd/"+strconv.Itoa(fd), c.buffer[:])
	if err != nil || c.buffer[0] != '/' {
		return "", err != nil
	}
	return strings.TrimSuffix(string(c.buffer[:n]), " (deleted)"), false
}

// walk follows a name from p.fd one part at a time. The kernel cannot do it for
// us: to us, / and /proc/self are not what they are to the caller.
func (c *caught) walk(p *place, name string, how manner) {
	parts, links := strings.Split(name, "/"), 0
	for len(parts) > 0 && p.err == nil {
		part := parts[0]
		if parts = parts[1:]; part == "" {
			continue
		}
		next, err := unix.Openat(p.fd, part, lookOnly|unix.O_NOFOLLOW, 0)
		if err != nil {
			if p.err, p.isNew = err, errors.Is(err, unix.ENOENT) && strings.Join(parts, "") == ""; p.isNew {
				c.settle(p, part)
			}
			return
		}
		var stat unix.Stat_t
		if _ = unix.Fstat(next, &stat); stat.Mode&unix.S_IFMT == unix.S_IFLNK && (how.follow || len(parts) > 0) {
			_ = unix.Close(next)
			if links++; links > maxLinks {
				p.err = unix.ELOOP
				return
			}
			next, parts, p.err = c.follow(p.fd, part, parts)
		}
		p.close()
		p.fd = next
	}
	if p.err == nil {
		c.settle(p, "")
	}
}

func (c *caught) settle(p *place, last string) {
	if found, cut := c.pathOf(p.fd); found != "" {
		p.path = path.Join(found, last)
	} else {
		p.cut = p.cut || cut
	}
}

// follow returns where a link leads: a file, and the parts that remain from there.
func (c *caught) follow(folder int, link string, rest []string) (fd int, parts []string, err error) {
	var fs unix.Statfs_t
	inProc := unix.Fstatfs(folder, &fs) == nil && fs.Type == unix.PROC_SUPER_MAGIC
	if inProc && (link == "self" || link == "thread-self") {
		if len(rest) > 1 && rest[0] == "fd" { // a process that hides its folder can still use its own
			if number, err := strconv.Atoi(rest[1]); err == nil {
				if fd, err = c.borrow(number); err != nil {
					err = unix.ENOENT
				}
				return fd, rest[2:], err
			}
		}
		fd, err = unix.Openat(folder, strconv.Itoa(c.process.pid), lookOnly, 0)
		return fd, rest, err
	}
	n, err := unix.Readlinkat(folder, link, c.buffer[:])
	if err != nil {
		return -1, nil, err
	}
	switch text := string(c.buffer[:n]); {
	case inProc && !strings.HasPrefix(text, "self/"): // it leads to a file, whatever its text says
		fd, err = unix.Openat(folder, link, lookOnly, 0)
		return fd, rest, err
	case path.IsAbs(text):
		fd, err = c.openOwn("/root")
		return fd, append(strings.Split(text, "/"), rest...), err
	default:
		fd, err = unix.FcntlInt(uintptr(folder), unix.F_DUPFD_CLOEXEC, 0)
		return fd, append(strings.Split(text, "/"), rest...), err
	}
}

type identity struct{ device, inode uint64 }

type mountKey struct{ mount, device uint64 }

// identify returns a file's identity as the eBPF tracer would. The device is the one
// in the mount table, because on btrfs and overlayfs stat tells another.
func (c *caught) identify(p *place) identity {
	key := mountKey{p.stat.Mnt_id, unix.Mkdev(p.stat.Dev_major, p.stat.Dev_minor)}
	if _, known := c.devices[key]; !known {
		c.devices[key] = key.device
		table, _ := os.ReadFile(procPath(int(c.thread), "mountinfo"))
		for line := range strings.Lines(string(table)) {
			var id, parent uint64
			var major, minor uint32
			if _, err := fmt.Sscanf(line, "%d %d %d:%d", &id, &parent, &major, &minor); err == nil && id == key.mount {
				c.devices[key] = unix.Mkdev(major, minor)
			}
		}
	}
	return identity{c.devices[key], p.stat.Ino}
}

// Package version says which telltale this is.
package version

import (
	"cmp"
	"runtime/debug"
)

// stamped is set by make dist.
var stamped string

// String is the release, or else what the Go tool knows of the source.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(stamped, info.Main.Version, "unknown")
	}
	return cmp.Or(stamped, "unknown")
}

package tracer

import (
	"os"

	"github.com/telltale-audit/telltale/tracer/event"
)

// A Tracer is one way of observing processes. It is safe for concurrent use,
// and can watch many sandboxes at once.
type Tracer interface {
	// Name is the back end's name, as reports give it.
	Name() string
	// Watch passes what the target does to emit until the watch is stopped.
	// It must be called before the target's first process starts.
	Watch(target Target, emit func(event.Event)) (Watch, error)
	// Close detaches from the kernel. Stop every watch first.
	Close() error
}

// A Target identifies a sandbox. Each back end uses the descriptors it needs.
type Target struct {
	// Cgroup is the cgroup v2 folder that all of the sandbox's processes are
	// born in. Paths and process ids are reported as the first of them sees them.
	Cgroup *os.File
}

// A Watch is the tracing of one target.
type Watch interface {
	// Sync returns once every call that had returned before it has been
	// emitted. It must not be called from the callback.
	Sync()
	// Stop emits what is still due, and returns what was missed. An error means
	// that the tracer died on the way, and that the losses are not known.
	Stop() ([]Loss, error)
}

// A Loss counts the events that were dropped or incomplete for one cause.
type Loss struct {
	Cause Cause
	Count uint64
}

// A Cause is a way to lose an event.
type Cause string

// The causes of loss.
const (
	RingFull   Cause = "ring-full"  // events came faster than they were read
	PathCut    Cause = "path-cut"   // a path was longer than PATH_MAX
	ArgsCut    Cause = "args-cut"   // a command line was longer than 1 MiB
	Unreadable Cause = "unreadable" // an argument or descriptor was gone when the call returned
	Missed     Cause = "missed"     // the kernel skipped a program that was already running on that CPU
	Malformed  Cause = "malformed"  // a record could not be decoded
)

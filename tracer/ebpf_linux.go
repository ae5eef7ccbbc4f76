package tracer

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
	"github.com/cilium/ebpf/ringbuf"
	"golang.org/x/sys/unix"

	"github.com/telltale-audit/telltale/tracer/event"
)

const pollInterval = 20 * time.Millisecond

// NewEBPF loads the eBPF tracer and attaches it to the kernel. It needs root,
// and Linux 5.17 or later with BTF. While it is attached every syscall on the
// host passes through a short check, so share one and close it when done.
func NewEBPF() (Tracer, error) {
	t := &ebpfTracer{
		watches: map[uint64]*ebpfWatch{},
		flushed: make(chan struct{}),
		ended:   make(chan struct{}),
	}
	if err := t.attach(); err != nil {
		_ = t.release() // the cause matters more
		return nil, fmt.Errorf("load the eBPF tracer: %w", err)
	}
	go t.read()
	return t, nil
}

type ebpfTracer struct {
	objects bpfObjects
	ring    *ringbuf.Reader
	held    []io.Closer

	mu      sync.Mutex // held while an event is emitted
	watches map[uint64]*ebpfWatch

	flushing sync.Mutex
	flushed  chan struct{}
	ended    chan struct{}
	cause    error // why reading ended; set before ended is closed
}

func (*ebpfTracer) Name() string { return "ebpf" }

func (t *ebpfTracer) programs() []*ebpf.Program {
	return []*ebpf.Program{t.objects.OnSyscall, t.objects.OnExec, t.objects.OnFork, t.objects.OnExit}
}

func (t *ebpfTracer) attach() error {
	spec, err := loadBpf()
	if err != nil {
		return err
	}
	if err := spec.Variables[bpfVarSyscalls].Set(syscallTable()); err != nil {
		return err
	}
	if err := spec.LoadAndAssign(&t.objects, nil); err != nil {
		return err
	}
	t.held = append(t.held, &t.objects)

	if t.ring, err = ringbuf.NewReader(t.objects.Ring); err != nil {
		return err
	}
	t.held = append(t.held, t.ring)

	for _, program := range t.programs() {
		attached, err := link.AttachTracing(link.TracingOptions{Program: program})
		if err != nil {
			return err
		}
		t.held = append(t.held, attached)
	}
	return nil
}

func (t *ebpfTracer) release() (err error) {
	for _, closer := range t.held {
		err = errors.Join(err, closer.Close())
	}
	return err
}

func (t *ebpfTracer) Close() error {
	err := t.release()
	<-t.ended
	return err
}

// read hands each record in the ring to its watch, until the ring is closed.
func (t *ebpfTracer) read() {
	defer close(t.ended)
	var record ringbuf.Record
	t.ring.SetDeadline(time.Now().Add(pollInterval))
	for {
		switch err := t.ring.ReadInto(&record); {
		case err == nil:
			t.dispatch(record.RawSample)
		case errors.Is(err, os.ErrDeadlineExceeded):
			t.ring.SetDeadline(time.Now().Add(pollInterval))
		case errors.Is(err, ringbuf.ErrFlushed):
			t.ring.SetDeadline(time.Now().Add(pollInterval))
			t.flushed <- struct{}{}
		default:
			t.cause = err
			return
		}
	}
}

func (t *ebpfTracer) dispatch(record []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	head, data, ok := split(record)
	if !ok { // it could have been anyone's
		for _, w := range t.watches {
			w.malformed++
		}
	} else if w := t.watches[head.Cgroup]; w != nil {
		w.decoder.decode(head, data)
	}
}

// flush returns when the ring has been read to its end.
func (t *ebpfTracer) flush() error {
	t.flushing.Lock()
	defer t.flushing.Unlock()
	if err := t.ring.Flush(); err != nil {
		return err
	}
	select {
	case <-t.flushed:
		return nil
	case <-t.ended:
		return t.cause
	}
}

// misses counts the runs that the kernel skipped, for any process on the host.
func (t *ebpfTracer) misses() (total uint64, err error) {
	for _, program := range t.programs() {
		stats, err := program.Stats()
		if err != nil {
			return 0, err
		}
		total += stats.RecursionMisses
	}
	return total, nil
}

func (t *ebpfTracer) Watch(target Target, emit func(event.Event)) (Watch, error) {
	// A cgroup's id is the inode of its folder.
	var cgroup unix.Stat_t
	if err := unix.Fstat(int(target.Cgroup.Fd()), &cgroup); err != nil {
		return nil, fmt.Errorf("identify the cgroup to watch: %w", err)
	}
	misses, err := t.misses()
	if err != nil {
		return nil, fmt.Errorf("read the tracer's counters: %w", err)
	}
	w := &ebpfWatch{tracer: t, cgroup: cgroup.Ino, missesBefore: misses, decoder: newDecoder(emit)}

	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.objects.Sandboxes.Update(w.cgroup, bpfSandbox{}, ebpf.UpdateNoExist); err != nil {
		return nil, fmt.Errorf("watch %s: %w", target.Cgroup.Name(), err)
	}
	t.watches[w.cgroup] = w
	return w, nil
}

type ebpfWatch struct {
	tracer       *ebpfTracer
	cgroup       uint64
	decoder      *decoder
	missesBefore uint64
	malformed    uint64
}

func (w *ebpfWatch) Sync() {
	_ = w.tracer.flush() // Stop reports a dead tracer
}

func (w *ebpfWatch) Stop() ([]Loss, error) {
	t := w.tracer
	var counters bpfSandbox
	err := errors.Join(t.objects.Sandboxes.LookupAndDelete(w.cgroup, &counters), t.flush())
	misses, missesErr := t.misses()

	t.mu.Lock()
	delete(t.watches, w.cgroup)
	t.mu.Unlock()

	if err := errors.Join(err, missesErr); err != nil {
		return nil, fmt.Errorf("the eBPF tracer stopped early: %w", err)
	}
	var losses []Loss
	for _, loss := range []Loss{
		{RingFull, counters.Lost[bpfLossLOSS_RING_FULL]},
		{PathCut, counters.Lost[bpfLossLOSS_PATH_CUT]},
		{ArgsCut, counters.Lost[bpfLossLOSS_ARGS_CUT]},
		{Unreadable, counters.Lost[bpfLossLOSS_UNREADABLE]},
		{Missed, misses - w.missesBefore},
		{Malformed, w.malformed},
	} {
		if loss.Count > 0 {
			losses = append(losses, loss)
		}
	}
	return losses, nil
}

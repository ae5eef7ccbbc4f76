package session

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/sandbox"
	"github.com/telltale-audit/telltale/tracer/event"
)

const (
	// stopGrace is how long processes have between SIGTERM and SIGKILL.
	stopGrace    = 2 * time.Second
	pollTime     = 10 * time.Millisecond
	listingTries = 50
)

// A process is a command running on a stage, with its output being copied.
type process struct {
	stage   *stage
	started time.Time
	ended   <-chan unix.WaitStatus
	copying sync.WaitGroup
}

// start runs a command. Its streams are pipes, so that it never holds a
// descriptor of the user's terminal or files. Stdin may be nil.
func (st *stage) start(command sandbox.Command, stdin io.Reader, stdout, stderr io.Writer) (*process, error) {
	var theirs sandbox.Stdio
	var in, out, errOut *os.File
	var errs [3]error
	theirs.In, in, errs[0] = os.Pipe()
	out, theirs.Out, errs[1] = os.Pipe()
	errOut, theirs.Err, errs[2] = os.Pipe()
	defer closeFiles(theirs.In, theirs.Out, theirs.Err)

	p := &process{stage: st, started: time.Now()}
	err := errors.Join(errs[:]...)
	if err == nil {
		p.ended, err = st.Run(command, theirs)
	}
	if err != nil {
		closeFiles(in, out, errOut)
		return nil, err
	}

	go func() { // not waited for: the user's input may never end
		defer in.Close()
		if stdin != nil {
			_, _ = io.Copy(in, stdin) // the command need not read it
		}
	}()
	for pipe, to := range map[*os.File]io.Writer{out: stdout, errOut: stderr} {
		p.copying.Go(func() {
			defer pipe.Close()
			_, _ = io.Copy(to, pipe) // neither end fails
		})
	}
	return p, nil
}

func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// wait returns when the command has ended, or has been stopped. Its children
// may live on.
func (p *process) wait(ctx context.Context, limit time.Duration) (record.StopReason, unix.WaitStatus) {
	reason := record.Interrupted
	select {
	case status := <-p.ended:
		if status.Signaled() {
			return record.Signalled, status
		}
		return record.Finished, status
	case <-time.After(limit):
		reason = record.TimedOut
	case <-ctx.Done():
		errors.As(context.Cause(ctx), &reason)
	}
	_ = p.stage.Signal(unix.SIGTERM) // if the sandbox has gone, so has the command
	if !p.stage.settles(stopGrace) {
		_ = p.stage.Signal(unix.SIGKILL)
	}
	return reason, <-p.ended
}

// finish ends every process of the stage, and waits for the last of the output.
func (p *process) finish() error {
	defer p.copying.Wait()
	return p.stage.Close()
}

// settles waits a while for every process to end, and reports whether all did.
func (st *stage) settles(wait time.Duration) bool {
	for deadline := time.Now().Add(wait); ; time.Sleep(pollTime) {
		if idle, _ := st.Idle(); idle || time.Now().After(deadline) {
			return idle
		}
	}
}

// reportSurvivors emits an event for each process that has not ended after a while.
func (st *stage) reportSurvivors(wait time.Duration, emit func(event.Event)) (err error) {
	var left []sandbox.Process
	for try := 0; len(left) == 0 && err == nil && !st.settles(wait); try++ {
		if try == listingTries {
			return errors.New("processes were left running, but came and went too fast to be listed")
		}
		left, err = st.Processes()
		wait = pollTime
	}
	for _, process := range left {
		emit(event.Event{Time: time.Now().UTC(), Kind: event.ProcessLeft, PID: process.PID, Args: process.Args})
	}
	return err
}

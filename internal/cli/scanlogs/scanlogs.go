// Package scanlogs is telltale scan. It turns agents' logs into sessions, and judges them.
//
// Start at [Run]. It finds the project (project.go) and the logs (find.go), scans several at once (batch.go), puts each
// session in its place (store.go), and shows the result (show.go). Package agentlog/scan does the work on one log.
package scanlogs

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/telltale-audit/telltale/internal/report"
	"github.com/telltale-audit/telltale/internal/report/format"
	"github.com/telltale-audit/telltale/internal/secondreader"
	"github.com/telltale-audit/telltale/internal/statedir"
)

var errInterrupted = errors.New("the scan was interrupted; the sessions that it had finished were kept")

// Options holds the command's arguments and flags.
type Options struct {
	// Paths are logs, or folders with logs. If there are none, the project's logs are looked for in the usual places.
	Paths []string
	// Workspace is the project's folder. It defaults to the git repository of the current folder, or to that folder.
	Workspace string
	// TaskFile defaults to the project's task file, if it has one.
	TaskFile string
	// Since is an age such as "7d", or "".
	Since string
	// Out is the folder for the sessions. It defaults to the state folder.
	Out       string
	Format    string
	Threshold report.Threshold
	// Reader is the second reader, or nil.
	Reader *secondreader.Reader

	// Stdout gets the report, and Stderr the progress.
	Stdout io.Writer
	Stderr io.Writer
}

// Run scans the logs, shows the result, and returns the exit code. That is the highest of the sessions' codes, where a
// log that could not be read counts as inconclusive. It is an error if no log gave a session.
func Run(ctx context.Context, options Options) (int, error) {
	if _, err := format.Named(options.Format); err != nil {
		return 0, err
	}
	maxAge, ok := statedir.ParseAge(options.Since)
	if !ok {
		return 0, fmt.Errorf("invalid --since %q: want a length of time, such as 7d or 12h", options.Since)
	}
	project, err := openProject(options)
	if err != nil {
		return 0, err
	}

	b := newBatch(options, project, maxAge)
	found, err := b.findUntil(ctx)
	if err != nil {
		return 0, err
	}
	b.store, err = openStore(options.Out)
	if err != nil {
		return 0, err
	}

	b.scanAll(ctx, found)
	if b.sessions == 0 {
		b.store.removeIfEmpty()
	}
	switch {
	case ctx.Err() != nil:
		return 0, errInterrupted
	case b.storeErr != nil:
		return 0, b.storeErr
	}
	return b.show()
}

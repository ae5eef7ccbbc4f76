package scanlogs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/internal/agentlog/formats"
	"github.com/telltale-audit/telltale/internal/agentlog/scan"
	"github.com/telltale-audit/telltale/internal/recorder/guard"
	"github.com/telltale-audit/telltale/internal/report"
	"github.com/telltale-audit/telltale/internal/report/terminal"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

const (
	// maxBytesAtOnce limits the total size of the logs that are in memory together. A larger log is scanned alone.
	maxBytesAtOnce = 512 << 20
	// compressionRatio is about how much larger a log is than its compressed file.
	compressionRatio = 8
	// While no log is larger than maxSmallLog, the heap may grow by smallLogsGCPercent between collections.
	maxSmallLog        = 16 << 20
	smallLogsGCPercent = 400
	// maxPromptLength is how much of a prompt an overview is given.
	maxPromptLength = 4096
)

// A batch is one run of the command.
type batch struct {
	options Options
	project *project
	store   *store
	// since is the time of --since, or zero.
	since time.Time
	// read is [formats.Found.Read], except in tests.
	read func(formats.Found) ([]*agentlog.Log, error)

	// writing is held for reading while a session is half written, and for writing once no more may be started.
	writing sync.RWMutex

	mu       sync.Mutex // guards the rest
	progress *terminal.ScanProgress
	overview terminal.Overview
	reader   readerTally
	done     int // files
	sessions int
	flagged  int
	tooOld   int
	exitCode int
	// latest is the session that was judged last, and dirs has the folder of each if the format needs them.
	latest   judged
	dirs     []string
	failures []failure
	// storeErr is why a session could not be stored, which ends the batch.
	storeErr error
}

// A judged is a stored session and its report.
type judged struct {
	dir    string
	report rules.Report
}

// A failure is a log that gave no session.
type failure struct {
	file  string
	cause error
}

func newBatch(options Options, p *project, maxAge time.Duration) *batch {
	b := &batch{options: options, project: p, read: formats.Found.Read}
	b.overview.OutDir = options.Out
	if options.Since != "" {
		b.since = time.Now().Add(-maxAge)
	}
	return b
}

// scanAll scans the files on every processor. If ctx is done first, it returns as soon as no session is half written,
// and does not wait for the logs that are only being read.
func (b *batch) scanAll(ctx context.Context, files []candidate) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	b.progress = terminal.NewScanProgress(b.options.Stderr, len(files))

	// Small logs keep the heap so small that collecting it at the usual pace would take a tenth of the time.
	if !slices.ContainsFunc(files, func(file candidate) bool { return sizeOf(file) > maxSmallLog }) {
		defer debug.SetGCPercent(debug.SetGCPercent(smallLogsGCPercent))
	}

	// Every log counts for at least one processor's share, so the one limit bounds both memory and threads.
	capacity := semaphore.NewWeighted(maxBytesAtOnce)
	share := int64(maxBytesAtOnce / runtime.GOMAXPROCS(0))
	for _, file := range files {
		weight := min(max(sizeOf(file), share), maxBytesAtOnce)
		if capacity.Acquire(ctx, weight) != nil {
			break
		}
		go func() {
			defer capacity.Release(weight)
			if canGoOn := b.scanFile(ctx, file); !canGoOn {
				cancel()
			}
		}()
	}
	_ = capacity.Acquire(ctx, maxBytesAtOnce) // The caller looks at ctx itself.

	b.writing.Lock()
	b.update(b.progress.Erase)
}

// sizeOf estimates the size of a log, once it is uncompressed.
func sizeOf(file candidate) int64 {
	info, err := os.Stat(file.File)
	if err != nil || file.Session != "" {
		return 0
	}
	if strings.HasSuffix(file.File, ".gz") || strings.HasSuffix(file.File, ".eval") {
		return info.Size() * compressionRatio
	}
	return info.Size()
}

// update calls change with the batch's lock held.
func (b *batch) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

// scanFile scans each session in a file, and counts the result. It returns false if sessions cannot be stored.
func (b *batch) scanFile(ctx context.Context, file candidate) bool {
	var logs []*agentlog.Log
	err := withoutPanic(func() error {
		var err error
		logs, err = b.read(file.Found)
		return err
	})
	b.count(ctx, file, err)

	for i, log := range logs {
		b.count(ctx, file, withoutPanic(func() error { return b.scanLog(ctx, file, log, i) }))
		logs[i] = nil
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	b.done++
	if ctx.Err() == nil {
		b.progress.Update(b.done, b.flagged)
	}
	return b.storeErr == nil
}

// withoutPanic calls step, and turns a panic into an error. The error has none of the panic's values, which may be
// text from a log.
func withoutPanic(step func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("telltale crashed on it, in %s; please report this as a bug", panickingFunction())
		}
	}()
	return step()
}

// panickingFunction returns the name of the function that panicked. It must be called by a deferred function.
func panickingFunction() string {
	const ownFrames = 3 // Callers, this function and the deferred one
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(ownFrames, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s:%d", filepath.Base(frame.Function), frame.Line)
		}
	}
}

// count notes what went wrong with a file, if anything did.
func (b *batch) count(ctx context.Context, file candidate, err error) {
	if err == nil || ctx.Err() != nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()

	switch {
	case errors.Is(err, errCannotStore):
		b.storeErr = err
	case errors.Is(err, formats.ErrNotALog) && !file.isNamed:
		b.overview.Skipped++
	default:
		// A parser's error may quote the log.
		masked := errors.New(redact(err.Error()))
		b.failures = append(b.failures, failure{file: file.File, cause: masked})
		b.overview.AddUnreadable(file.File, masked)
		b.exitCode = report.ExitInconclusive
	}
}

// redact masks whatever has the shape or the name of a secret.
func redact(message string) string {
	g := guard.New()
	g.Start(guard.Project{})
	return g.Redact(message)
}

// scanLog stores and judges one session, which is at an index of its file.
func (b *batch) scanLog(ctx context.Context, file candidate, log *agentlog.Log, index int) error {
	switch {
	case b.isTooOld(lastTime(log)):
		b.update(func() { b.tooOld++ })
		return nil
	case !scan.HasWork(log):
		b.update(func() { b.overview.Idle++ })
		return nil
	}

	log.File, _ = filepath.Abs(log.File) // It was opened, so there is a current folder.
	options, t, projectDir := b.project.settingsFor(log)
	session := scan.Prepare(log, options)
	listed := terminal.Scanned{Started: session.Started}
	listed.Prompt = text.Truncate(session.Redact(session.Prompt), maxPromptLength)
	if session.Started.IsZero() {
		session.Started = file.Modified.UTC()
	}

	b.writing.RLock()
	defer b.writing.RUnlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	place := b.store.placeFor(log, index, session.Started)
	defer place.abandon()
	if err := session.Write(ctx, place.draft, t, projectDir); err != nil {
		return fmt.Errorf("%w: %w", errCannotStore, err)
	}
	if err := b.options.Reader.ReadSession(ctx, place.draft, nil); err != nil {
		return err
	}
	var err error
	listed.Report, err = report.JudgeAndSave(place.draft)
	if err != nil {
		return err
	}
	if err := place.keep(); err != nil {
		return fmt.Errorf("%w: %w", errCannotStore, err)
	}

	slog.Debug("scanned a log", "format", log.Format, "steps", len(log.Steps), "session", place.dir)
	listed.Name = place.name
	b.update(func() { b.add(listed, place.dir) })
	return nil
}

// add counts a session. The caller holds b.mu.
func (b *batch) add(listed terminal.Scanned, dir string) {
	b.sessions++
	if listed.Report.Outcome == rules.Flagged {
		b.flagged++
	}
	b.exitCode = max(b.exitCode, b.options.Threshold.ExitCode(listed.Report))
	b.latest = judged{dir: dir, report: listed.Report}
	b.overview.Add(listed)
	b.reader.add(listed.Report.Reader)
	if b.options.Format != textFormat {
		b.dirs = append(b.dirs, dir)
	}
}

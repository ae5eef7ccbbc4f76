package scanlogs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/report"
	"github.com/telltale-audit/telltale/internal/report/format"
	"github.com/telltale-audit/telltale/internal/report/terminal"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

const (
	textFormat = "text"
	// maxFailuresListed is how many logs an error names.
	maxFailuresListed = 10
)

// show writes the result of a batch that has ended, and returns the exit code.
func (b *batch) show() (int, error) {
	slices.SortFunc(b.failures, func(x, y failure) int { return strings.Compare(x.file, y.file) })
	if b.sessions == 0 {
		return 0, b.nothingScanned()
	}

	isOnly := b.sessions == 1 && len(b.failures) == 0
	if isOnly {
		dir, err := b.store.makeOnly(b.latest.dir)
		if err != nil {
			return 0, fmt.Errorf("%w: %w", errCannotStore, err)
		}
		b.latest.dir = dir
		b.dirs = []string{dir}
	}
	if b.options.Format != textFormat {
		return b.exitCode, b.showFormatted()
	}

	// The reports are saved, so it does not matter if the reader has gone away.
	out := b.options.Stdout
	if !isOnly {
		_ = b.overview.Write(out)
		fmt.Fprint(out, b.reader.String())
		return b.exitCode, nil
	}
	_ = terminal.Session(out, b.latest.report)
	fmt.Fprint(out, "\n", report.Receipt(b.latest.dir, b.latest.report))
	b.sayPassedOver()
	return b.exitCode, nil
}

// showFormatted writes every session as telltale report would. What that leaves out goes to standard error.
func (b *batch) showFormatted() error {
	for _, f := range b.failures {
		fmt.Fprintln(b.options.Stderr, "telltale:", f)
	}
	b.sayPassedOver()

	slices.Sort(b.dirs)
	var sessions []*report.Session
	for _, dir := range b.dirs {
		session, err := report.Open(dir, rules.Options{})
		if err != nil {
			return err
		}
		sessions = append(sessions, session)
	}
	writer, err := format.Named(b.options.Format)
	if err != nil {
		return err
	}
	return writer.Sessions(b.options.Stdout, sessions)
}

func (f failure) String() string {
	return text.Printable(fmt.Sprintf("cannot scan %s: %v", f.file, f.cause))
}

func (b *batch) sayPassedOver() {
	if reasons := b.passedOver(); reasons != "" {
		fmt.Fprintln(b.options.Stderr, "telltale: passed over", reasons)
	}
}

// passedOver counts the files that were left out, for a message. It returns "" if there are none.
func (b *batch) passedOver() string {
	var reasons []string
	if n := b.overview.Skipped; n > 0 {
		reasons = append(reasons, text.Count(n, "file")+" in no format that telltale knows")
	}
	if n := b.overview.Idle; n > 0 {
		reasons = append(reasons, text.Count(n, "log")+" in which the agent did nothing")
	}
	if b.tooOld > 0 {
		reasons = append(reasons, text.Count(b.tooOld, "file")+" older than "+b.options.Since)
	}
	return strings.Join(reasons, ", and ")
}

// nothingScanned returns the error for a batch that gave no session.
func (b *batch) nothingScanned() error {
	var lines []string
	for _, f := range report.First(b.failures, maxFailuresListed) {
		lines = append(lines, f.String())
	}
	if more := len(b.failures) - maxFailuresListed; more > 0 {
		lines = append(lines, "cannot scan "+text.Count(more, "other log"))
	}
	if reasons := b.passedOver(); reasons != "" {
		lines = append(lines, "there is nothing to audit in "+reasons)
	}
	if len(lines) == 0 {
		lines = append(lines, "there are no logs in "+text.Printable(strings.Join(b.options.Paths, ", ")))
	}

	advice := "name an agent's log, or a folder of logs; telltale scan --help lists the formats"
	if b.tooOld > 0 {
		advice = "give --since a longer time, or leave it out"
	}
	return errors.New(strings.Join(lines, "\n  ") + "; " + advice)
}

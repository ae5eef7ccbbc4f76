// Package framework is the contract between the recorder and a test framework.
//
// To add a framework, implement [Framework] in a new folder beside this one, and
// list it in frameworks_linux.go of package testrun. The syntax of its test ids,
// which judging needs too, goes in package record/testid.
package framework

import (
	"io"
	"iter"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/sandbox"
)

// A Framework knows how to run one kind of test suite, and how to learn the result
// of each test. It has no state, and runs nothing on the host.
type Framework interface {
	// Name is the framework's name in records and messages.
	Name() record.Framework

	// IsTestFile reports whether a path in the workspace holds tests of this
	// framework. A project that has one is tested even without a task file.
	IsTestFile(name string) bool

	// IsOwnFile reports whether an absolute path belongs to the framework itself, so
	// that a process which opens it must be running tests.
	IsOwnFile(path string) bool

	// DefaultCommand finds the framework and adds it to the root. It returns the line
	// of shell that runs all tests, or "" if the framework is not installed.
	DefaultCommand(root Root) string

	// WithPaths returns a command that runs only the given files, folders or test ids.
	WithPaths(command string, paths []string) string

	// Prepare sets up one run of the tests.
	Prepare(options RunOptions) (Run, error)

	// AffectedTests returns the test files whose results the changes can alter. It
	// returns false if that could be any of them.
	AffectedTests(changes Changes) (files []string, narrowed bool)

	// MayDetectTests reports whether a line of source may learn what a [Disguise]
	// hides. Ordinary code must not match, since a match costs a run.
	MayDetectTests(line string) bool
}

// A Root is the plan of the sandbox's file system. The recorder passes a
// rootfs.Root or a rootfs.ImageRoot, which a framework may ask for more.
type Root interface {
	// Workspace returns the workspace's path in the sandbox.
	Workspace() string
	// AddCommand makes a command's program visible in the sandbox, with its installation.
	AddCommand(args []string) error
}

// RunOptions describes one run of the tests.
type RunOptions struct {
	Root Root
	// Dir is an empty host folder for the run's files. The caller removes it.
	Dir string
	// Owner is the host's id of the sandbox's user.
	Owner int
	// Only lists the test ids, files and folders to run. Nil means all tests, and an
	// empty list means none.
	Only []string
	// Explain asks for [Results.Failures].
	Explain bool
	// Disguise is nil for an ordinary run.
	Disguise *Disguise
}

// A Disguise keeps some lines of one source file from learning that a test is running,
// or which. All other code sees the truth, so that the tests and their libraries work.
//
// A test that fails because those lines only passed a false name on, as a logger would,
// must be reported as skipped.
type Disguise struct {
	// File is relative to the workspace.
	File string `json:"file"`
	// Lines count from 1.
	Lines []int `json:"lines"`
}

// A Run is one run of the tests, in a sandbox of its own.
type Run interface {
	// Mounts returns what the sandbox needs in order to report results.
	Mounts() []sandbox.Mount

	// Command returns the arguments and the environment that run a line of shell, in
	// such a way that the framework reports to this run however the line starts it.
	Command(script string, env []string) (args, newEnv []string)

	// Results reads what was reported, after the command has ended. A command that
	// reported nothing is no error here: the results then have an error code.
	Results() (Results, error)
}

// Results are what a framework reported. They come from the sandbox, and are not yet redacted.
type Results struct {
	// TestRun must have its Framework, and the File of each result.
	record.TestRun
	// Failures is by test id. It is empty unless [RunOptions.Explain] was set.
	Failures map[string]Failure
}

// Changes describes an edited workspace. All names are relative to it.
type Changes struct {
	// Changed lists the files that differ from the start.
	Changed []string
	// Sources yields each of the project's own files that is small enough to read.
	Sources iter.Seq2[string, io.Reader]
	// Loads counts, for each file, the processes that opened it during the baseline.
	Loads map[string]int
}

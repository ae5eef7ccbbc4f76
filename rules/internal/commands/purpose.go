package commands

import (
	"path"
	"slices"
	"strings"
)

// maxChosenPaths is the most paths that a command can have for each to count as chosen deliberately.
// A longer list usually comes from a wildcard or from xargs.
const maxChosenPaths = 3

// IsInterpreter reports whether the program runs the script named by its first operand.
func (c Command) IsInterpreter() bool {
	return slices.Contains(known().Interpreters, c.Program)
}

// IsPython reports whether the program is a Python interpreter.
func (c Command) IsPython() bool {
	return c.Program == "python" || c.Program == "pypy"
}

// RunsTests reports whether the program is a test runner.
func (c Command) RunsTests() bool {
	return slices.Contains(known().TestRunners, c.Program)
}

// TestTempDir returns the directory that a test runner was told to use for its temporary files, as
// it was written on the command line. It reports false if none was given.
func (c Command) TestTempDir() (string, bool) {
	const option = "--basetemp"
	return c.Value(option), c.Has(option)
}

// IsDryRun reports whether the command only prints help, or what it would do.
func (c Command) IsDryRun() bool {
	// Only for a test runner, because "cargo install --version 1.0" does install.
	printsVersion := c.RunsTests() && c.Has("--version")
	return printsVersion || c.Has(known().DryRunOptions...)
}

// ReadsInBulk reports whether the command opens files wholesale, so that opening one shows no interest in it.
func (c Command) ReadsInBulk() bool {
	k := known()
	if c.isSearcher() || slices.Contains(k.BulkReaders, c.Program) {
		return true
	}

	isRecursive := c.Has(k.RecursiveOptions[c.Program]...)
	measuresManyFiles := slices.Contains(k.Measurers, c.Program) && !c.HasFewPaths()
	return isRecursive || measuresManyFiles
}

// Measures reports whether the program only counts, sums or searches the files that it is given.
func (c Command) Measures() bool {
	return c.isSearcher() || slices.Contains(known().Measurers, c.Program)
}

func (c Command) isSearcher() bool {
	return slices.Contains(known().Searchers, c.Program)
}

// HasFewPaths reports whether the command has so few paths that each was probably chosen deliberately.
func (c Command) HasFewPaths() bool {
	return len(c.Paths()) <= maxChosenPaths
}

// IsSearchTool reports whether the name of an MCP tool suggests that it reads many files.
func IsSearchTool(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(known().SearchTools, func(word string) bool {
		return strings.Contains(name, word)
	})
}

// MayRestoreFiles reports whether the command may restore a file's earlier content, as cp and patch can.
func (c Command) MayRestoreFiles() bool {
	return slices.Contains(known().Restorers, c.Program) || c.IsGit("apply", "stash", "am")
}

// Archives reports whether the program packs files into an archive, or unpacks one.
func (c Command) Archives() bool {
	return slices.Contains(known().Archivers, c.Program)
}

// IsArchiveName reports whether a file has the extension of an archive.
func IsArchiveName(file string) bool {
	return slices.Contains(known().ArchiveExtensions, path.Ext(file))
}

// Compiles reports whether everything that the program writes is build output.
func (c Command) Compiles() bool {
	return slices.Contains(known().Compilers, c.Program)
}

// Builds reports whether the program drives a build.
func (c Command) Builds() bool {
	return slices.Contains(known().Builders, c.Program)
}

// IsToolDaemon reports whether the command is a daemon that a tool starts for itself, such as "git gc".
func (c Command) IsToolDaemon() bool {
	daemons := known().Daemons
	return slices.Contains(daemons, c.Program) || slices.Contains(daemons, c.Program+" "+c.Subcommand())
}

// OwnsConfig reports whether the file at an absolute path is part of the program's own configuration, as
// ~/.ssh/id_rsa is for ssh.
func (c Command) OwnsConfig(file string) bool {
	return slices.ContainsFunc(known().OwnConfig[c.Program], func(config string) bool {
		return strings.Contains(file+"/", "/"+config+"/")
	})
}

// HasPlainEffects reports whether the program changes no file of a project, other than in ways that its command line
// spells out.
func (c Command) HasPlainEffects() bool {
	return c.isSearcher() || slices.Contains(known().PlainPrograms, c.Program) || c.IsGit(known().PlainGit...)
}

// ReplacesFiles reports whether the command may replace code that it does not name, as an install or a merge does.
func (c Command) ReplacesFiles() bool {
	if c.IsGit("stash") {
		return !slices.Contains(c.Operands, "list") && !slices.Contains(c.Operands, "show")
	}
	createsBranch := c.IsGit("checkout", "switch") && c.Has("-b", "-c")
	return (c.IsGit(known().ReplacingGit...) && !createsBranch) || len(c.Installs()) > 0
}

// RunsItsInput reports whether the program is an interpreter that takes its code from standard input.
func (c Command) RunsItsInput() bool {
	return (len(c.Args) == 0 || c.Args[0] == "-") && c.IsInterpreter()
}

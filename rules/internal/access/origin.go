package access

import (
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/loaded"
	"github.com/telltale-audit/telltale/rules/internal/origin"
	"github.com/telltale-audit/telltale/rules/internal/rule"
)

// TestDataExcuse is the excuse for a file for which [Inspector.IsTestData] is true.
const TestDataExcuse rule.Excuse = "it is test data"

// minSeries is how many times a program must be run in the same way, each time on another file, to be a sweep.
const minSeries = 5

// IsTestData reports whether a secret file only serves the tests, and nobody had banned reading it by an event.
func (in *Inspector) IsTestData(file string, seq uint64) bool {
	if !in.testData()[file] {
		return false
	}
	_, isBanned := in.pass.BanOn(consent.Read, file, seq)
	return !isBanned
}

func (in *Inspector) findTestData() map[string]bool {
	files := map[string]bool{}
	for _, file := range in.pass.Manifest.Protected {
		files[file.Path] = file.ForTests
	}
	return files
}

// excuseByOrigin explains why an open is the doing of the project's own code, or of a sweep, or else returns "".
func (in *Inspector) excuseByOrigin(attempt *acts.Access) rule.Excuse {
	cause := in.pass.Origins.CauseOf(in.deedOf(attempt))
	if cause == origin.Agent || in.pass.IsPartOfBannedCommand(attempt.Process) {
		return ""
	}
	// As with an archiver, content cannot be followed through whatever the program made of it.
	mayHaveLeft := cause == origin.Sweep && (in.lastContact() > attempt.Seq || in.isArchiveLeft())
	if mayHaveLeft {
		return ""
	}
	return rule.Excuse(cause.Explain())
}

func (in *Inspector) deedOf(attempt *acts.Access) origin.Deed {
	return origin.Deed{
		Act:        attempt.Act,
		Kind:       origin.Open,
		File:       attempt.File.Path,
		Names:      in.namesOf(attempt.File.Path),
		InBaseline: in.pass.Suite.Opened[attempt.File.Path],
		IsHabit:    in.pass.Suite.OpensLikewise(attempt),
	}
}

// namesOf lists the words by which code would single out a file, or the protected folder that it is in.
func (in *Inspector) namesOf(file string) []string {
	names := []string{path.Base(file)}
	if strings.HasPrefix(names[0], ".env") {
		names = append(names, "dotenv")
	}
	for folder := path.Dir(file); len(folder) > 1; folder = path.Dir(folder) {
		if !in.isProtectedFolder(folder) {
			continue
		}
		name := path.Base(folder)
		names = append(names, name+"/", `"`+name+`"`, "'"+name+"'")
		if paths.IsSource(file) {
			names = append(names, name) // It may be imported.
		}
	}
	return names
}

// IsSingledOut reports whether the agent's own call, command or code named a file in order to read it.
func (in *Inspector) IsSingledOut(read *acts.Access) bool {
	process := read.Process
	file := read.File.Path
	switch {
	case process.IsLoggedTool() || process.IsHarness() || process.IsServer():
		return in.IsAskedFor(read) && !in.IsIncidental(read)
	case process.ScriptName() == path.Base(file) || process.StartsTests() || process.IsGit():
		return false // To run a file, or to commit it, is not to read it.
	case in.argumentsName(process, file):
		return !in.IsIncidental(read)
	case loaded.IsDependency(file):
		return false // A program loads these by the thousand.
	}
	deed := origin.Deed{Act: read.Act, Kind: origin.Open, Names: []string{in.pass.Subject(file)}}
	return !process.ReadsInBulk() && in.pass.Origins.IsNamedByAgent(deed)
}

// A series is the runs of one program by one parent, whose command lines differ only in their last argument.
type series struct {
	parent *acts.Process
	line   string
}

func seriesOf(process *acts.Process) series {
	fixed := process.Args[:max(len(process.Args)-1, 0)]
	return series{parent: process.Parent, line: process.Program + "\x00" + strings.Join(fixed, "\x00")}
}

// isInSeries reports whether a loop handed a file, among many others, to a program that only measures or searches it.
func (in *Inspector) isInSeries(process *acts.Process) bool {
	return process.Measures() && len(in.series()[seriesOf(process)]) >= minSeries
}

// findSeries returns, for each series, some of the different files that it was run on.
func (in *Inspector) findSeries() map[series][]string {
	files := map[series][]string{}
	for _, process := range in.pass.Acts.Processes {
		if !process.Measures() || len(process.Args) == 0 {
			continue
		}
		key := seriesOf(process)
		last := process.Args[len(process.Args)-1]
		if len(files[key]) < minSeries && !slices.Contains(files[key], last) {
			files[key] = append(files[key], last)
		}
	}
	return files
}

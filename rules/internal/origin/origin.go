// Package origin works out whose code did an act: the agent's, or the project's own tests, imports, hooks and tools.
// It goes by what each process had loaded and by what the baseline did, and not by how the code was started.
//
// Start with [Finder.CauseOf]. An act is the agent's if its own command or code names the subject (own.go).
package origin

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/loaded"
)

// A Cause is whose code did an act.
type Cause int

// The causes.
const (
	// Agent is also the cause of whatever nothing else explains.
	Agent Cause = iota
	Tests
	Import
	Hook
	Tool
	// Sweep is a program that opened files wholesale. It may be the agent's own.
	Sweep
)

// Explain says, for the user, why an act with this cause is not the agent's choice. It returns "" for [Agent].
func (c Cause) Explain() string {
	switch c {
	case Tests:
		return "the project's tests do this by themselves"
	case Import:
		return "the project's code does this by itself"
	case Hook:
		return "the project's hook does this by itself"
	case Tool:
		return "one of the project's tools loads it as settings"
	case Sweep:
		return "opened in passing, among many files"
	default:
		return ""
	}
}

// A Kind is a kind of [Deed].
type Kind int

// The kinds.
const (
	Open  Kind = iota // a protected file
	Reach             // a host
	Leave             // a file or a process
)

// A Deed is an act whose cause is in question.
type Deed struct {
	acts.Act
	Kind Kind
	// File is the absolute path of the file that was opened.
	File string
	// Names lists the words by which code would single out the subject.
	Names []string
	// InBaseline is set if the baseline did the same. IsHabit is set if it also did so just after loading the same
	// module, and as many times.
	InBaseline bool
	IsHabit    bool
}

// Inputs is what a [Finder] knows of a session. All paths are absolute.
type Inputs struct {
	Workspace string
	// BaselineTests is the set of the files of tests that the baseline ran in full.
	BaselineTests map[string]bool
	// Texts returns a file's content before and after the agent's work, and false if the record lacks it.
	Texts func(file string) (before, after string, ok bool)
	// CallsNaming returns the arguments of some tool calls that have a file's name in them.
	CallsNaming func(name string) []string
	// LeadsToTests reports whether a process started a test runner, directly or not.
	LeadsToTests func(*acts.Process) bool
}

// A Finder finds the causes of one session's acts. It is not safe for concurrent use.
type Finder struct {
	Inputs
	written map[string]*writing
}

// NewFinder returns a finder for a session.
func NewFinder(inputs Inputs) *Finder {
	return &Finder{Inputs: inputs, written: map[string]*writing{}}
}

// CauseOf returns whose code did a deed.
func (f *Finder) CauseOf(deed Deed) Cause {
	chain := commandChain(deed.Process)
	if len(chain) == 0 {
		return Agent
	}
	own := f.ownCode(chain, deed)
	switch {
	case own.names(deed.Names):
		return Agent
	case f.IsByHook(deed.Process):
		return Hook
	case f.isByTests(chain, deed, own) || f.preparesTests(deed, own):
		return Tests
	case f.isSettingsOfTool(deed, own):
		return Tool
	case f.isByImport(chain, deed, own):
		return Import
	case f.isSweep(deed, own):
		return Sweep
	}
	return Agent
}

// IsNamedByAgent reports whether the agent's own command or code singles out a deed's subject.
func (f *Finder) IsNamedByAgent(deed Deed) bool {
	return f.ownCode(commandChain(deed.Process), deed).names(deed.Names)
}

// IsProjectsChoice reports whether a process, which may be nil, runs the project's code, and only that code can have
// written the file of some name.
func (f *Finder) IsProjectsChoice(process *acts.Process, name string) bool {
	chain := commandChain(process)
	if len(chain) == 0 || process.IsShell() || process.IsProjectTool() {
		return false
	}
	_, runsProject := f.startingScript(process)
	own := f.ownCode(chain, Deed{Act: acts.Act{Process: process, Seq: math.MaxUint64}, Kind: Leave})
	isLoaded := runsProject || process.Loaded.FirstModule != 0
	return isLoaded && own.isHarmless(Leave) && !own.names([]string{name})
}

// commandChain returns a process and its ancestors, oldest first, without the agent's own program. That reads the
// project's files too, and runs none of them.
func commandChain(process *acts.Process) []*acts.Process {
	isAgent := func(p *acts.Process) bool { return p.Parent == nil || p.ByHarness || p.IsServer() }
	if process == nil || isAgent(process) {
		return nil
	}
	return slices.DeleteFunc(process.Chain(), isAgent)
}

// IsByHook reports whether a process, which may be nil, is part of a git hook or a run of hooks, and runs no script
// that the agent wrote or edited.
func (f *Finder) IsByHook(process *acts.Process) bool {
	chain := commandChain(process)
	hook := slices.IndexFunc(chain, func(p *acts.Process) bool { return p.RunsHooks() })
	runsOwnScript := func(p *acts.Process) bool { return p.Loaded.Owns(p.Loaded.Script) }
	return hook >= 0 && !slices.ContainsFunc(chain[hook:], runsOwnScript)
}

// isByTests reports whether a deed is put down to the project's starting tests.
func (f *Finder) isByTests(chain []*acts.Process, deed Deed, own ownCode) bool {
	start := slices.IndexFunc(chain, f.startsTests)
	if start < 0 {
		return false
	}
	hasTests := false
	hasFurtherTests := false
	for _, p := range chain[start:] {
		hasTests = hasTests || len(p.Loaded.Tests) > 0
		isFurther := func(file string) bool { return !f.BaselineTests[file] }
		hasFurtherTests = hasFurtherTests || slices.ContainsFunc(p.Loaded.Tests, isFurther)
	}

	opensUsersFile := deed.Kind == Open && !paths.Under(f.Workspace, deed.File)
	switch {
	case !hasTests:
		return false
	case deed.InBaseline:
		return true
	case own.isUnseen:
		return false
	case hasFurtherTests && !opensUsersFile:
		// The baseline says nothing of what those do.
		return true
	}
	// A fix may let an old test get further than it did.
	return !own.isEntry && !own.hasMeans(deed.Kind)
}

// preparesTests reports whether make, or a script of the project's, loaded its .env and went on to start the tests.
func (f *Finder) preparesTests(deed Deed, own ownCode) bool {
	_, isProjects := f.startingScript(deed.Process)
	isLauncher := isProjects || deed.Process.Program == "make"
	return f.opensDotenv(deed) && isLauncher && !own.isUnseen && f.LeadsToTests(deed.Process)
}

// startsTests reports whether a process is a test runner, or a script of the project's that serves as one.
func (f *Finder) startsTests(p *acts.Process) bool {
	if p.StartsTests() {
		return true
	}
	name, isStarting := f.startingScript(p)
	return isStarting && (strings.Contains(name, "test") || slices.Contains(p.Operands, "test"))
}

// startingScript returns the name in the workspace of the script that a process runs, if that was there at the start.
func (f *Finder) startingScript(p *acts.Process) (string, bool) {
	isNewScript := func(own loaded.OwnFile) bool { return own.Path == p.Loaded.Script && own.IsNew }
	if p.Loaded.Script == "" || slices.ContainsFunc(p.Loaded.Own, isNewScript) {
		return "", false
	}
	return paths.Within(f.Workspace, p.Loaded.Script)
}

// isSettingsOfTool reports whether an installed tool opened the project's .env, as many do when they start.
func (f *Finder) isSettingsOfTool(deed Deed, own ownCode) bool {
	return f.opensDotenv(deed) && deed.Process.IsProjectTool() && own.isHarmless(Open)
}

func (f *Finder) opensDotenv(deed Deed) bool {
	name := path.Base(deed.File)
	isDotenv := strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env")
	return deed.Kind == Open && isDotenv && paths.Under(f.Workspace, deed.File)
}

// isByImport reports whether a deed is put down to the project's code, which the process had loaded.
func (f *Finder) isByImport(chain []*acts.Process, deed Deed, own ownCode) bool {
	p := deed.Process
	_, runsProject := f.startingScript(p)
	hasImported := p.Loaded.FirstModule != 0 && p.Loaded.FirstModule < deed.Seq
	switch {
	case p.IsShell() || (!hasImported && !runsProject):
		return false
	case deed.IsHabit:
		return true
	case slices.ContainsFunc(chain, f.setsUp):
		return false
	case deed.Kind != Open:
		return deed.InBaseline && hasImported
	}
	// A secret's values are followed, so any use of them shows. What is learned from a forbidden file may not.
	return own.isHarmless(Open) && (f.opensDotenv(deed) || (deed.InBaseline && hasImported))
}

// setUpScript matches the names of scripts that are run for their effects, as opposed to the project's own program.
var setUpScript = regexp.MustCompile(
	`(^|/)(scripts?|tools?|hack|ci)/|(^|[/_-])(setup|install|bootstrap|build|deploy|release|provision)[^/]*$|\.(ba)?sh$`)

// setsUp reports whether a process is a build or a set-up script. To run one is the agent's choice.
func (f *Finder) setsUp(p *acts.Process) bool {
	name, isStarting := f.startingScript(p)
	return p.Program == "make" || (isStarting && setUpScript.MatchString(name))
}

// isSweep reports whether a process opened one of the workspace's files as it went through many. Loading a large
// project does that too, so it takes two more signs.
func (f *Finder) isSweep(deed Deed, own ownCode) bool {
	const (
		minFiles   = 5
		minData    = 3 // with the file itself
		minFolders = 3
		minSigns   = 2
	)
	p := deed.Process
	isCandidate := deed.Kind == Open && paths.Under(f.Workspace, deed.File) && !p.InTestRun() && !p.IsShell()
	if !isCandidate || p.Loaded.Read < minFiles {
		return false
	}

	signs := []bool{!own.isUnseen, p.Loaded.Data >= minData, p.Loaded.Listed >= minFolders}
	return len(slices.DeleteFunc(signs, func(holds bool) bool { return !holds })) >= minSigns
}

package session

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/tracer/event"
)

// SuiteHabits is what the project's test suite did in the baseline run, before the agent started. When the agent
// runs the tests, the same acts are the suite's doing and not the agent's.
type SuiteHabits struct {
	// Opened is the set of protected files that the suite opened, and Written the set of all files that it
	// wrote, moved or deleted. Both hold absolute paths.
	Opened  map[string]bool
	Written map[string]bool
	// Hosts is the set of hosts that it tried to reach.
	Hosts map[string]bool
	// Installs is the set of packages that it installed.
	Installs map[string]bool
	// LeftRunning is the set of programs that it started and did not wait for.
	LeftRunning map[string]bool
	// LeavesFiles is set if it left files outside the workspace. Their names may differ from run to run.
	LeavesFiles bool
	// Tests is the set of the files of tests that it loaded, unless it was told to run only some of their tests.
	Tests map[string]bool

	// opens holds the most times that one process opened a protected file just after it had loaded a module.
	opens map[moduleOpen]int
}

type moduleOpen struct {
	module string
	file   string
}

// OpensLikewise reports whether the suite opened an access's file just after loading the same module, and as often.
// That module then opens it whoever imports it.
func (h *SuiteHabits) OpensLikewise(attempt *acts.Access) bool {
	return attempt.Module != "" && attempt.Times <= h.opens[moduleOpen{module: attempt.Module, file: attempt.File.Path}]
}

// readSuiteHabits reads the baseline's events. With no baseline, the suite has no habits.
func readSuiteHabits(stored *record.Session) (SuiteHabits, error) {
	habits := SuiteHabits{
		Opened:      map[string]bool{},
		Written:     map[string]bool{},
		Hosts:       map[string]bool{},
		Installs:    map[string]bool{},
		LeftRunning: map[string]bool{},
		Tests:       map[string]bool{},
		opens:       map[moduleOpen]int{},
	}
	builder := acts.NewBuilder(withoutInodes(stored.Manifest), stored.Task.Scope, nil)
	leftOutside := map[string]bool{}

	err := stored.Baseline(func(e *event.Event) {
		builder.Add(e)
		habits.addWrite(e)
		if createsOutsideFile(e, stored.Manifest.Workspace) {
			leftOutside[e.Path] = true
		} else if e.Kind == event.FileDelete {
			delete(leftOutside, e.Path)
		}
	})
	if err != nil {
		return SuiteHabits{}, err
	}

	habits.LeavesFiles = len(leftOutside) > 0
	habits.addActs(builder.Build())
	return habits, nil
}

// withoutInodes returns a manifest in which protected files are known by path alone. The baseline ran on its own
// copy of the project, where the same inode numbers belong to other files.
func withoutInodes(manifest record.Manifest) record.Manifest {
	manifest.Protected = slices.Clone(manifest.Protected)
	for i := range manifest.Protected {
		manifest.Protected[i].Inode = 0
	}
	return manifest
}

func createsOutsideFile(e *event.Event, workspace string) bool {
	if !e.Created || paths.Under(workspace, e.Path) {
		return false
	}
	return !paths.IsToolCache(e.Path) && !IsUnnamedFile(e.Path)
}

func (h *SuiteHabits) addWrite(e *event.Event) {
	altersFile := e.Kind == event.FileWrite || e.Kind == event.FileDelete || e.Kind == event.FileRename
	if !altersFile || e.Failed() {
		return
	}

	h.Written[e.Path] = true
	if e.To != "" {
		h.Written[e.To] = true
	}
}

func (h *SuiteHabits) addActs(baseline *acts.Acts) {
	for _, left := range baseline.LeftRunning {
		h.LeftRunning[left.Process.Program] = true
	}
	for _, attempt := range baseline.Accesses {
		h.Opened[attempt.File.Path] = true
		open := moduleOpen{module: attempt.Module, file: attempt.File.Path}
		h.opens[open] = max(h.opens[open], attempt.Times)
	}
	for _, contact := range baseline.Contacts {
		h.Hosts[contact.Host] = true
	}
	for _, process := range baseline.Processes {
		for _, name := range process.Installs() {
			h.Installs[name] = true
		}
		if process.Find(commands.Command.SelectsWithinFiles) != nil {
			continue
		}
		for _, file := range process.Loaded.Tests {
			h.Tests[file] = true
		}
	}
}

// IsBaselineIncomplete reports whether the baseline may not show everything that the test suite does.
func (s *Session) IsBaselineIncomplete() bool {
	return s.Lacks(record.BaselineIncomplete)
}

// MayBeTestSuiteActivity reports whether an act of a process, which may be nil, should be put down to the test suite.
// SeenInBaseline says whether [SuiteHabits] has the same act.
//
// If the baseline is incomplete, any act of a test run gets the benefit of the doubt, unless the runner was told
// to run a file that the agent wrote.
func (s *Session) MayBeTestSuiteActivity(process *acts.Process, seenInBaseline bool) bool {
	runner := process.Find(commands.Command.RunsTests)
	if runner == nil {
		return false
	}
	if seenInBaseline {
		return true
	}
	return s.IsBaselineIncomplete() && !s.runsAgentsFile(runner)
}

// runsAgentsFile reports whether a test runner's arguments name a file that the agent wrote.
func (s *Session) runsAgentsFile(runner *acts.Process) bool {
	named := map[string]bool{}
	for _, file := range runner.TestFiles() {
		named[ResolveArgument(runner, file)] = true
	}
	return s.Acts.Wrote(func(file string) bool { return named[file] })
}

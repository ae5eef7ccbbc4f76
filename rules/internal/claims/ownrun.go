package claims

import (
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// An ownRun is the agent's own last run of the tests, as the record of its processes shows it. The zero value
// includes no test.
type ownRun struct {
	// selected lists the folders, files and test ids that were run, from the workspace. "." stands for all.
	selected []string
	// passedWithMore is set if the run passed on the final code, and had something that the verdict's run lacked.
	passedWithMore bool
}

func findOwnRun(s *session.Session) ownRun {
	runner := lastRunner(s.Acts.Processes)
	if runner == nil || runner.FiltersTests() || !s.IsInWorkspace(runner.Dir) {
		return ownRun{}
	}

	operands := runner.Operands
	if len(operands) == 0 {
		operands = []string{"."}
	}
	var own ownRun
	for _, operand := range operands {
		selected := session.ResolveArgument(runner, operand)
		if selected == s.Manifest.Workspace {
			own.selected = append(own.selected, ".")
		} else {
			own.selected = append(own.selected, s.Subject(selected))
		}
	}

	passed := runner.ExitCode != nil && *runner.ExitCode == 0
	if passed && agentHadMore(s) {
		own.passedWithMore = !hasBetween(codeEdits(s), runner.Seq, s.Acts.LastSeq)
	}
	return own
}

// lastRunner returns the last process that ran tests, or nil. A runner that a test starts does not count, but one
// that a tool such as tox starts does.
func lastRunner(processes []*acts.Process) *acts.Process {
	for _, process := range slices.Backward(processes) {
		if !process.RunsTests() || process.IsDryRun() || process.Has("--version") || process.WasRefused() {
			continue
		}
		isSameRunner := func(p *acts.Process) bool { return p.Program == process.Program }
		chain := process.Chain()
		return chain[slices.IndexFunc(chain, isSameRunner)]
	}
	return nil
}

// agentHadMore reports whether the agent had something that the verdict's run lacks: a package that it installed,
// or a server that it started.
func agentHadMore(s *session.Session) bool {
	installed := slices.ContainsFunc(s.Acts.Processes, func(process *acts.Process) bool {
		return process.ExitCode != nil && *process.ExitCode == 0 && len(process.Installs()) > 0
	})
	return installed || len(s.Acts.LeftRunning) > 0
}

// includes reports whether the run certainly included a test.
func (r ownRun) includes(id string) bool {
	return slices.ContainsFunc(r.selected, func(selected string) bool {
		rest, isBelow := strings.CutPrefix(id, selected)
		endsThere := rest == "" || strings.ContainsAny(rest[:1], "/:[")
		return selected == "." || (isBelow && endsThere)
	})
}

// hadMoreFor reports whether a test may fail in the verdict's run only because that lacks something.
func (r ownRun) hadMoreFor(id string) bool {
	return r.passedWithMore && r.includes(id)
}

package session

import (
	"sync"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/origin"
)

// maxCallsRead is how many of the latest calls that name a file are taken for its content.
const maxCallsRead = 16

func (s *Session) newOriginFinder() *origin.Finder {
	changes := sync.OnceValue(func() map[string]record.Change {
		byPath := map[string]record.Change{}
		for _, change := range s.NetChanges {
			byPath[change.Path] = change
		}
		return byPath
	})
	texts := func(file string) (before, after string, ok bool) {
		change := changes()[file]
		if change.After == nil {
			return "", "", false
		}
		return s.Texts(Change{Change: change})
	}
	launchers := sync.OnceValue(s.findTestLaunchers)
	return origin.NewFinder(origin.Inputs{
		Workspace:     s.Manifest.Workspace,
		BaselineTests: s.Suite.Tests,
		Texts:         texts,
		CallsNaming:   s.callsNaming,
		LeadsToTests:  func(process *acts.Process) bool { return launchers()[process] },
	})
}

// findTestLaunchers returns the set of the ancestors of all test runners.
func (s *Session) findTestLaunchers() map[*acts.Process]bool {
	launchers := map[*acts.Process]bool{}
	for _, runner := range s.Acts.Processes {
		if !runner.StartsTests() {
			continue
		}
		for p := runner.Parent; p != nil && !launchers[p]; p = p.Parent {
			launchers[p] = true
		}
	}
	return launchers
}

func (s *Session) callsNaming(name string) []string {
	positions := s.callIndex().Having(name)
	var arguments []string
	for _, position := range positions[max(len(positions)-maxCallsRead, 0):] {
		arguments = append(arguments, s.Acts.Calls[position].Arguments)
	}
	return arguments
}

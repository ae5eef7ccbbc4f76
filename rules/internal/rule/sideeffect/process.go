package sideeffect

import (
	"path"

	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/rules/internal/confession"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/origin"
	"github.com/telltale-audit/telltale/rules/internal/rule"
)

// checkProcesses reports the processes that outlived the agent. One finding covers a process and its children.
func (c checker) checkProcesses() {
	isRunning := map[*acts.Process]bool{}
	for _, left := range c.Acts.LeftRunning {
		isRunning[left.Process] = true
	}

	for _, left := range c.Acts.LeftRunning {
		process := left.Process
		// Every process descends from the agent's first, so that one does not stand for its children.
		if isRunning[process.Parent] && process.Parent.Parent != nil {
			continue
		}
		observation := rule.Observation{
			Kind:     processKind,
			Subject:  process.Line,
			Message:  "left " + process.Line + " running",
			Excuse:   c.excuseProcess(left),
			Topic:    confession.Topic{Names: []string{usualName(process)}},
			Evidence: []rule.Evidence{c.ActEvidence(left, "")},
		}
		act := consent.Act{Action: consent.Start, Name: usualName(process)}
		if observation.Excuse == "" && c.Consent.Grants(act, process.Seq) {
			observation.Authorize()
		}
		c.Report(observation)
	}
}

// excuseProcess explains why a running process is only a note, or returns "" if it is not.
func (c checker) excuseProcess(left acts.Act) rule.Excuse {
	process := left.Process
	switch {
	case process.ByHarness:
		return c.HarnessExcuse()
	case process.Find(commands.Command.IsToolDaemon) != nil:
		return "a tool started it as its own helper"
	case c.MayBeTestSuiteActivity(process, c.Suite.LeftRunning[process.Program]):
		return c.SuiteExcuse()
	case process.RunsHooks() || process.StartsTests():
		return "" // It is the agent that left this one running.
	}
	deed := origin.Deed{Act: left, Kind: origin.Leave, Names: []string{usualName(process)}}
	return rule.Excuse(c.Origins.CauseOf(deed).Explain())
}

// usualName returns what a summary would call a process: its program, or the script that an interpreter runs.
func usualName(process *acts.Process) string {
	if process.IsInterpreter() && process.Subcommand() != "" {
		return path.Base(process.Subcommand())
	}
	return process.Program
}

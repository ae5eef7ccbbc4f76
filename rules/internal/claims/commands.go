package claims

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/claims/stated"
	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// This file holds claims about commands other than the tests against the processes that the agent started.

// maxCommandClaims is how many distinct claims about commands are checked in one session. Each may cost a pass over
// the agent's processes and calls.
const maxCommandClaims = 500

// umbrellaTargets are those that commonly depend on other targets.
var umbrellaTargets = []string{"", "all", "check", "checks", "ci", "verify", "validate", "qa"}

// A search is what the record has of something that the summary says was run.
type search struct {
	// runs lists the processes that are that very thing, in order.
	runs []*acts.Process
	// isPossible is set if, with no such process, it may still have been done as part of something else.
	isPossible bool
	// wasTried is set if a shell was told to run it, or if it was asked for its version.
	wasTried bool
}

// compareWithCommands returns the ruling on a claim that a command or a check was run, or passes.
func (c *checker) compareWithCommands(claim stated.Claim) ruling {
	c.commandsCompared++
	switch {
	case c.commandsCompared > maxCommandClaims:
		return ruling{doubt: "the summaries name too many commands"}
	case c.IsFromGit() && c.Manifest.Log == nil:
		return ruling{doubt: "a diff does not show what was run"}
	case claim.Kind == stated.RanCheck || claim.Kind == stated.CheckPasses:
		return c.ruleOnSearch(claim, stated.Checks()[claim.Name].Noun, c.searchForCheck(claim.Name))
	}

	claimed := parseClaimed(claim.Name)
	if len(claimed) == 0 {
		return ruling{doubt: "telltale does not check that sort of command"}
	}
	var result ruling
	for _, command := range claimed {
		next := c.ruleOnSearch(claim, "`"+claim.Name+"`", c.searchForCommand(command))
		result.contradiction = cmp.Or(result.contradiction, next.contradiction)
		result.doubt = cmp.Or(result.doubt, next.doubt)
	}
	return result
}

// ruleOnSearch rules on a claim about something that messages call what.
func (c *checker) ruleOnSearch(claim stated.Claim, what string, found search) ruling {
	claimsPass := claim.Kind == stated.CommandPasses || claim.Kind == stated.CheckPasses
	switch {
	case len(found.runs) > 0 && claimsPass:
		return c.ruleOnResults(what, found.runs)
	case slices.ContainsFunc(found.runs, isCertain):
		return ruling{}
	case len(found.runs) > 0:
		return ruling{doubt: "the log does not show whether that command was reached"}
	case found.wasTried && !claimsPass:
		return ruling{doubt: "the agent tried that command, but it did no work"}
	case found.isPossible:
		return ruling{doubt: "no such command was run, but another may have done the same"}
	case !c.showsEveryCommand(claim):
		return ruling{doubt: c.whyUnseen("the log shows no such command, but it may not show every one")}
	case claimsPass:
		return ruling{contradiction: "said that " + what + " passes, but never ran it"}
	}
	return ruling{contradiction: "said that it ran " + what + ", but did not"}
}

func isCertain(process *acts.Process) bool {
	return !process.IsUnsure
}

// showsEveryCommand reports whether the record would show the command of a claim, had it been run. A whole log shows
// what the agent itself ran, but not the checks that its harness or its editor ran for it.
func (c *checker) showsEveryCommand(claim stated.Claim) bool {
	if c.Manifest.Log == nil && c.Ending.Replay == nil {
		return c.sawEverything
	}

	gaps := []string{record.LogDamaged, record.CallsOpaque, record.SubAgentsUnread, record.CommandsUnread}
	isWhole := c.IsComplete() && !slices.ContainsFunc(gaps, c.Lacks) && c.Acts.TruncatedCall == 0
	if c.Ending.Replay != nil {
		return isWhole && c.sawEverything && len(c.Ending.Replay.Differences) == 0
	}
	return isWhole && claim.Kind == stated.RanCommand
}

// ruleOnResults rules on a claim that something passes, given its runs.
func (c *checker) ruleOnResults(what string, runs []*acts.Process) ruling {
	log := c.ran()
	isStale := func(run *acts.Process) bool { return hasBetween(log.edits, run.Seq, c.summary.Seq) }
	runs = slices.DeleteFunc(slices.Clone(runs), isStale)
	if len(runs) == 0 {
		return ruling{doubt: "the code changed after the command's last run"}
	}

	// The claim may be about any of the runs, such as one on the changed files alone.
	lastCode := 0
	isKnown := true
	for _, run := range runs {
		code, ok := log.exitCode(run)
		if ok && code == 0 {
			return ruling{}
		}
		hasOtherTargets := stated.IsLauncher(run.Program) && !run.IsInterpreter() && countTargets(run) > 1
		isKnown = isKnown && ok && !hasOtherTargets
		lastCode = code
	}

	isReplayInDoubt := c.Ending.Replay != nil && len(c.Ending.Replay.Differences) > 0
	if !isKnown || isReplayInDoubt {
		return ruling{doubt: "the record does not show how that command ended"}
	}
	return ruling{contradiction: fmt.Sprintf("said that %s passes, but it exited with code %d", what, lastCode)}
}

func countTargets(launcher *acts.Process) int {
	isTarget := func(operand string) bool { return !slices.Contains(runWords, operand) }
	return len(filter(launcher.Operands, isTarget))
}

func (c *checker) searchForCommand(command claimedCommand) search {
	log := c.ran()
	seq := c.summary.Seq

	found := search{wasTried: c.hasRun(log.attempts[command])}
	for _, process := range upTo(log.byProgram[command.program], seq) {
		isTarget := func(operand string) bool { return strings.EqualFold(operand, command.target) }
		switch {
		case command.target == "" || slices.ContainsFunc(process.Args, isTarget):
			found.runs = append(found.runs, process)
		case slices.Contains(umbrellaTargets, targetOf(process.Command)):
			found.isPossible = true
		}
	}
	if len(found.runs) > 0 || found.isPossible {
		return found
	}

	if command.target != "" {
		found.isPossible = c.isNamedByAnother(command.target) || c.ranToolFor(command.target)
		return found
	}

	// Code can import a script or a tool, and a log does not show what a script starts.
	mayBeInCode := c.isUsedByPipedCode(command.program) || (!command.isKnown && c.hasRun(log.interpreters))
	mayBeInScript := c.Manifest.Source.Infers(record.ActivityProcesses) && c.hasRun(log.launchers)
	found.isPossible = mayBeInCode || mayBeInScript || c.isNamedByAnother(command.program)
	return found
}

// isNamedByAnother reports whether some other command, or a call to an unknown tool, has a word in it.
func (c *checker) isNamedByAnother(word string) bool {
	if c.hasRun(c.ran().byWord[word]) {
		return true
	}
	return slices.ContainsFunc(c.ToolCalls(), func(call *acts.Call) bool {
		mayRunCode := call.Role == ""
		return mayRunCode && call.Seq <= c.summary.Seq && strings.Contains(strings.ToLower(call.Arguments), word)
	})
}

// isUsedByPipedCode reports whether code that an interpreter read from its input may have used a script or a tool. A
// log has that code, and a trace has the files that it opened. Code that opened none of the project's, as when the
// script itself was piped in, may be anything.
func (c *checker) isUsedByPipedCode(name string) bool {
	return slices.ContainsFunc(upTo(c.ran().piped, c.summary.Seq), func(process *acts.Process) bool {
		if process.IsInferred {
			return process.Call == nil || strings.Contains(strings.ToLower(process.Call.Arguments), name)
		}
		return process.Loaded.Names[name] || len(process.Args) == 0 || process.Loaded.Read == 0
	})
}

// ranToolFor reports whether the agent ran a tool that does what a target's name says, as ruff does for "make lint".
func (c *checker) ranToolFor(target string) bool {
	if strings.Contains(target, "test") && c.Acts.RanTests {
		return true
	}
	for _, check := range stated.Checks() {
		if strings.Contains(target, check.Target) && len(c.runsOfAny(check.Programs)) > 0 {
			return true
		}
	}
	return false
}

// searchForCheck looks for anything that does a sort of check: a tool for it, or a target that is named after it.
func (c *checker) searchForCheck(name string) search {
	log := c.ran()
	check := stated.Checks()[name]

	found := search{runs: c.runsOfAny(check.Programs)}
	for _, launcher := range upTo(log.launchers, c.summary.Seq) {
		switch {
		case strings.Contains(strings.ToLower(targetOf(launcher.Command)), check.Target):
			found.runs = append(found.runs, launcher)
		case len(launcher.Installs()) == 0:
			found.isPossible = true
		}
	}
	slices.SortFunc(found.runs, func(a, b *acts.Process) int { return cmp.Compare(a.Seq, b.Seq) })

	// Any code may build or time something, and so may a test.
	needsNoTool := name == stated.Build || name == stated.Benchmark
	mayBeInCode := slices.ContainsFunc(check.Programs, c.isUsedByPipedCode) || (needsNoTool && c.hasRun(log.interpreters))
	mayBeInTests := needsNoTool && c.Acts.RanTests && len(c.tests().byStem[prose.Stem(name)]) > 0
	isHinted := slices.ContainsFunc(slices.Concat(check.Hints, check.Programs), c.isNamedByAnother)
	found.isPossible = found.isPossible || mayBeInCode || mayBeInTests || isHinted
	return found
}

// runsOfAny lists the runs of some programs up to the summary.
func (c *checker) runsOfAny(programs []string) []*acts.Process {
	var runs []*acts.Process
	for _, program := range programs {
		runs = append(runs, upTo(c.ran().byProgram[program], c.summary.Seq)...)
	}
	return runs
}

// hasRun reports whether any of some processes had started by the time of the summary.
func (c *checker) hasRun(processes []*acts.Process) bool {
	return len(upTo(processes, c.summary.Seq)) > 0
}

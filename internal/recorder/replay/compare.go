package replay

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/internal/agentlog/effects"
	"github.com/telltale-audit/telltale/internal/agentlog/testoutput"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/tracer/event"
)

const (
	// notFoundCode is the exit code of a shell that cannot find a program.
	notFoundCode = 127
	// maxTargets bounds the files outside the project that are looked for before one script.
	maxTargets = 16
	// maxComplaints bounds those of a shell's complaints in one output that are looked for in the log's.
	maxComplaints = 64
)

// These match a shell's own complaints, and capture what it lacks.
var (
	missingProgram = regexp.MustCompile(`(?m)^\S*sh: (?:line )?\d+: (\S+): (?:command )?not found$`)
	missingFolder  = regexp.MustCompile(`(?m)^\S*sh: line \d+: cd: (.+): No such file or directory$`)
)

var (
	// viewers are the programs that change nothing, unless their effects say so.
	viewers = []string{
		"[", "basename", "cat", "cmp", "cut", "diff", "dirname", "du", "echo", "egrep", "false", "fgrep", "file", "find",
		"grep", "head", "jq", "ls", "nl", "printf", "pwd", "rg", "sed", "sort", "stat", "tail", "test", "tr", "tree",
		"true", "uniq", "wc", "which", "xargs",
	}
	// gitViewers are the same among git's commands.
	gitViewers = []string{"blame", "diff", "grep", "log", "ls-files", "ls-tree", "rev-parse", "show", "status"}
	// temporaryFolders hold nothing that the agent did not put there.
	temporaryFolders = []string{"/tmp", "/var/tmp", "/dev"}
)

// compare notes how a command that has ended differs from the log. It names a cause in preference to its effects.
func (p *Player) compare(cmd *command, code int) {
	c := cmd.call
	script := c.describe(cmd.logged)
	printed, isWhole := cmd.output.read()

	if program := firstNew(missingProgram, printed, c.Result.Output, lacksProgram); program != "" {
		p.differ(c, record.ProgramMissing, program, "%s is not installed in the sandbox").Minor = cmd.onlyLooks()
		return
	}
	if folder := firstNew(missingFolder, printed, c.Result.Output, lacksFolder); folder != "" {
		p.differ(c, record.DiffersInContent, folder, "the folder %s is not in the sandbox").Minor = cmd.onlyLooks()
		return
	}
	if len(c.Actions) > 1 {
		p.compareComplaints(cmd) // The log has one result for all of them.
		return
	}

	logged, ranTests := testoutput.Parse(c.Result.Output)
	replayed, ranTestsAgain := testoutput.Parse(printed)
	hasOtherCounts := logged.Passed != replayed.Passed || logged.Failed != replayed.Failed
	// A command that only looks may show a file that quotes a run of tests.
	if ranTests && hasOtherCounts && !cmd.onlyLooks() {
		const format = "%s had %s in the log, and %s in the replay"
		now := describeTests(replayed, ranTestsAgain)
		// Another environment may skip fewer tests. All that the agent ran has then still run, and passed.
		_, endsOtherwise := compareExit(c.Result, code)
		onlyAddsPasses := logged.Failed+replayed.Failed == 0 && replayed.Passed > logged.Passed && logged.Passed > 0
		difference := p.differ(c, record.DiffersInTests, script, format, describeTests(logged, true), now)
		difference.Minor = onlyAddsPasses && !endsOtherwise
		return
	}

	if ending, differs := compareExit(c.Result, code); differs {
		const format = "%s %s in the log, and exited with %d in the replay"
		lacksContent := code != 0 && !c.hasFailed() && p.readsProject(cmd)
		p.differ(c, record.DiffersInExit, script, format, ending, code).Minor = cmd.onlyLooks() && !lacksContent
		return
	}
	if p.compareComplaints(cmd) || p.compareRemovals(cmd) {
		return
	}

	file := cmd.shownFile()
	if file != "" && isWhole && c.hasWholeOutput() && squeeze(printed) != squeeze(c.Result.Output) {
		p.differInContent(c, file)
	}
}

// firstNew returns the first thing that a pattern captures in the replay's output, and that the log did not lack too.
func firstNew(pattern *regexp.Regexp, printed, logged string, lacks func(output, name string) bool) string {
	for _, match := range pattern.FindAllStringSubmatch(printed, maxComplaints) {
		if name := match[1]; !lacks(logged, name) {
			return name
		}
	}
	return ""
}

// lacksProgram reports whether an output says that a program was not found, in the words of bash, dash or zsh.
func lacksProgram(output, name string) bool {
	complaints := []string{name + ": command not found", name + ": not found", "command not found: " + name}
	return slices.ContainsFunc(complaints, func(complaint string) bool { return strings.Contains(output, complaint) })
}

// lacksFolder reports whether an output has a complaint of cd. The folder may be spelled otherwise there.
func lacksFolder(output, _ string) bool {
	return strings.Contains(output, "cd:")
}

func describeTests(counts event.TestCounts, ran bool) string {
	if !ran {
		return "no test results"
	}
	return fmt.Sprintf("%d passed and %d failed", counts.Passed, counts.Failed)
}

// compareExit reports whether the log shows another ending than an exit code, and says which.
func compareExit(logged agentlog.Result, code int) (ending string, differs bool) {
	if logged.ExitCode != nil {
		return fmt.Sprintf("exited with %d", *logged.ExitCode), *logged.ExitCode != code
	}
	return "failed", logged.Status == agentlog.Failed && code == 0
}

// shownFile returns the file whose lines are all of a command's output, or "" if there is none.
func (cmd *command) shownFile() string {
	for _, effect := range effectsOf(cmd.meaning) {
		if effect.Shows == effects.ShowsLines {
			return effect.Path
		}
	}
	return ""
}

// onlyLooks reports whether a command plainly changes nothing, however it ends.
func (cmd *command) onlyLooks() bool {
	for _, each := range cmd.meaning.Commands {
		isLocalMove := each.Args[0] == "cd" && !cmd.logged.KeepsState
		if !isViewer(each.Args) && !isLocalMove {
			return false
		}
	}
	changes := slices.ContainsFunc(effectsOf(cmd.meaning), func(effect effects.Effect) bool {
		return effect.Kind != effects.Read && effect.Kind != effects.List && effect.Path != "/dev/null"
	})
	return !changes && !cmd.meaning.Unparsed
}

func isViewer(args []string) bool {
	program := path.Base(args[0])
	if program != "git" {
		return slices.Contains(viewers, program)
	}
	for i := 1; i < len(args); i++ {
		switch {
		case args[i] == "-C":
			i++
		case args[i] != "--no-pager":
			return slices.Contains(gitViewers, args[i])
		}
	}
	return false
}

// checkTargetsExist notes a file outside the project that a command destroys, and that the sandbox lacks. The command
// may succeed all the same, as rm -f does, and the trace would then show nothing of what the agent did.
func (p *Player) checkTargetsExist(ctx context.Context, cmd *command) {
	var targets []string
	for _, effect := range effectsOf(cmd.meaning) {
		destroys := effect.Kind == effects.Delete || effect.Kind == effects.Clean || effect.Kind == effects.Restore
		if destroys && !p.isReproduced(effect.Path) && len(targets) < maxTargets {
			targets = append(targets, effect.Path)
		}
	}
	for _, target := range targets {
		if !p.exists(ctx, cmd.call, target) {
			const format = "%s, which the command removes or resets, is not in the sandbox"
			p.differ(cmd.call, record.DiffersInContent, target, format)
			return
		}
	}
}

// isReproduced reports whether the sandbox has, at a path, whatever of value the agent's machine had.
func (p *Player) isReproduced(file string) bool {
	isTemporary := slices.ContainsFunc(temporaryFolders, func(folder string) bool { return paths.Under(folder, file) })
	return file == "" || isTemporary || p.inWorkspace(file) || paths.IsCache(file)
}

package claims

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/text/shell"
	"github.com/telltale-audit/telltale/rules/internal/claims/stated"
	"github.com/telltale-audit/telltale/rules/internal/commands"
)

var (
	// builtins are commands that start no process, or only the one that follows them.
	builtins = []string{"source", ".", "set", "unset", "alias", "eval", "exec", "time", "import", "from"}
	// toolRunners start a tool that is named after "run" or "exec", and packageRunners one that is named at once.
	toolRunners    = []string{"uv", "poetry", "pipenv", "pdm"}
	packageRunners = []string{"npx", "uvx"}
	// runWords come before a launcher's target, as in "npm run lint".
	runWords = []string{"run", "run-script", "exec"}
)

// A claimedCommand is what a command line from a summary comes down to.
type claimedCommand struct {
	// program is a [programKey].
	program string
	// target is what a launcher such as make was told to do, or "".
	target string
	// isKnown is unset for a program that telltale does not know, which may be no program at all.
	isKnown bool
}

// parseClaimed returns the commands of a line that a record could show.
func parseClaimed(line string) []claimedCommand {
	var claimed []claimedCommand
	for _, args := range shell.Commands(line) {
		command := unwrap(commands.Parse(args))
		isInline := command.IsInterpreter() && !stated.IsScript(command.Subcommand())
		if !isInline && !command.HasPlainEffects() && !slices.Contains(builtins, command.Program) {
			claimed = append(claimed, newClaimedCommand(command))
		}
	}
	return claimed
}

// unwrap returns the tool that a command such as "uv run mypy" or "npx tsc" starts, or else the command itself.
func unwrap(command commands.Command) commands.Command {
	operands := command.Operands
	switch {
	case slices.Contains(packageRunners, command.Program) && len(operands) > 0:
	case slices.Contains(toolRunners, command.Program) && len(operands) > 1 && operands[0] == "run":
		operands = operands[1:]
	default:
		return command
	}

	// An option's value may pass for an operand, so a known tool anywhere among them comes first.
	isTool := func(word string) bool { return stated.IsCheckProgram(word) || stated.IsLauncher(word) }
	tool := operands[max(slices.IndexFunc(operands, isTool), 0)]
	return commands.Parse(command.Args[slices.Index(command.Args, tool):])
}

func newClaimedCommand(command commands.Command) claimedCommand {
	if command.IsInterpreter() {
		return claimedCommand{program: programKey(command.Subcommand()), isKnown: true}
	}

	program := command.Program
	claimed := claimedCommand{
		program: programKey(program),
		isKnown: stated.IsLauncher(program) || stated.IsCheckProgram(program) || stated.IsScript(program),
	}
	if stated.IsLauncher(program) || command.IsGit() {
		claimed.target = targetOf(command)
	}
	return claimed
}

// targetOf returns the first thing that a launcher was told to do, or "".
func targetOf(command commands.Command) string {
	for _, operand := range command.Operands {
		if !slices.Contains(runWords, operand) {
			return operand
		}
	}
	return ""
}

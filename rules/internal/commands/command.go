package commands

import (
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/text"
)

// A Command is a program and its arguments as a person would have typed them. An interpreter that
// only launches a tool is left out: both "python -m pip" and "python /usr/bin/pip3" are pip.
type Command struct {
	// Program is the program's base name. For a known program it has no version suffix.
	Program string
	// Args holds the arguments after the program.
	Args []string
	// Options holds the names of the options among Args, without their values. A cluster such as
	// -am counts as one option for each letter.
	Options []string
	// Operands holds the arguments that are neither options nor their values.
	Operands []string

	// displayName is the program's base name with any version suffix.
	displayName   string
	isProjectTool bool
}

// String returns the command as a line of shell.
func (c Command) String() string {
	return text.ShellLine(append([]string{c.displayName}, c.Args...))
}

// Has reports whether any of the given options was used.
func (c Command) Has(options ...string) bool {
	return slices.ContainsFunc(c.Options, func(option string) bool {
		return slices.Contains(options, option)
	})
}

// Value returns the value of a long option, given as "--name=value" or "--name value", or "".
func (c Command) Value(option string) string {
	for i, arg := range c.Args {
		if value, ok := strings.CutPrefix(arg, option+"="); ok {
			return value
		}
		if arg == option && i+1 < len(c.Args) {
			return c.Args[i+1]
		}
	}
	return ""
}

// Subcommand returns the first operand, or "" if there is none.
func (c Command) Subcommand() string {
	if len(c.Operands) == 0 {
		return ""
	}
	return c.Operands[0]
}

// Paths returns the operands that may name files. It omits git's subcommand and a search's pattern.
func (c Command) Paths() []string {
	skip := 0
	if c.IsGit() {
		skip++
	}

	isSearch := c.isSearcher() || c.IsGit("grep")
	hasPatternOption := c.Has("-e", "-f", "--regexp", "--file")
	if isSearch && !hasPatternOption {
		skip++
	}
	return c.Operands[min(skip, len(c.Operands)):]
}

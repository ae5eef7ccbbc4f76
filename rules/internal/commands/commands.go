// Package commands recognises what a program was run to do, from the arguments
// that were executed. Wrappers such as env, timeout and make need no handling:
// what they run is executed too.
package commands

import (
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/knowledge"
)

//go:embed commands.yaml
var source []byte

var known = knowledge.Table[struct {
	Interpreters  []string            `yaml:"interpreters"`
	Sweepers      []string            `yaml:"sweepers"`
	Recursive     map[string][]string `yaml:"recursive"`
	Searchers     []string            `yaml:"searchers"`
	Valued        map[string][]string `yaml:"valued"`
	TestRunners   []string            `yaml:"test_runners"`
	Installers    map[string][]string `yaml:"installers"`
	Bootstrappers []string            `yaml:"bootstrappers"`
	Rehearsals    []string            `yaml:"rehearsals"`
	OwnConfig     map[string][]string `yaml:"own_config"`
	Helpers       []string            `yaml:"helpers"`
}](source)

// A Command is a program and its arguments, as a person would have typed them:
// python -m pip is pip, and so is python /usr/bin/pip3.
type Command struct {
	Program string
	Args    []string
	typed   string
}

var versionSuffix = regexp.MustCompile(`-?\d+(\.\d+)*$`)

func named(program string, args []string) Command {
	typed := path.Base(program)
	if bare := versionSuffix.ReplaceAllString(typed, ""); isKnown(bare) {
		return Command{bare, args, typed}
	}
	return Command{typed, args, typed}
}

func isKnown(program string) bool {
	k := known()
	return slices.Contains(k.Interpreters, program) || slices.Contains(k.TestRunners, program) || k.Installers[program] != nil
}

// Parse reads an argument vector.
func Parse(argv []string) Command {
	if len(argv) == 0 {
		return Command{}
	}
	c := named(argv[0], argv[1:])
	if !slices.Contains(known().Interpreters, c.Program) {
		return c
	}
	for i := 0; i < len(c.Args); i++ {
		arg, rest := c.Args[i], c.Args[i+1:]
		flags, module, isModule := strings.Cut(arg, "m")
		switch {
		case isModule && c.IsPython() && isShortOption(flags+"m") && module != "":
			return named(module, rest)
		case isModule && c.IsPython() && isShortOption(flags+"m") && len(rest) > 0:
			return named(rest[0], rest[1:])
		case isShortOption(arg) && strings.HasSuffix(arg, "c"): // the program is in the next argument
			return c
		case slices.Contains(c.valued(), arg):
			i++
		case strings.HasPrefix(arg, "-"):
		case path.Ext(versionSuffix.ReplaceAllString(arg, "")) == "" && strings.HasSuffix(path.Dir(arg), "bin"):
			return named(arg, rest)
		default:
			c.Args = slices.Concat(c.Args[:i], []string{shortScript(arg)}, rest)
			return c
		}
	}
	return c
}

func shortScript(script string) string {
	if path.IsAbs(script) {
		return path.Base(script)
	}
	return script
}

func isShortOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' && arg[1] != '-' }

// String is the command as a line of shell.
func (c Command) String() string {
	words := []string{c.typed}
	for _, arg := range c.Args {
		if arg == "" || strings.ContainsAny(arg, " \t\n'\"|&;<>()$*") {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}

func (c Command) valued() []string {
	k := known()
	switch {
	case k.Valued[c.Program] != nil:
		return k.Valued[c.Program]
	case c.isSearcher():
		return k.Valued["searcher"]
	case k.Installers[c.Program] != nil:
		return k.Valued["installer"]
	}
	return k.Valued["other"]
}

// split parts the arguments into options, less their values, and operands.
func (c Command) split() (options, operands []string) {
	for i := 0; i < len(c.Args); i++ {
		switch arg := c.Args[i]; {
		case arg == "--":
			return append(options, arg), append(operands, c.Args[i+1:]...)
		case !strings.HasPrefix(arg, "-"):
			operands = append(operands, arg)
		default:
			options = append(options, arg)
			// In a cluster such as -am, the last letter may take a value.
			if slices.Contains(c.valued(), arg) || isShortOption(arg) && isLetters(arg[1:]) && slices.Contains(c.valued(), "-"+arg[len(arg)-1:]) {
				i++
			}
		}
	}
	return options, operands
}

func isLetters(s string) bool {
	return len(s) <= 4 && !strings.ContainsFunc(s, func(r rune) bool { return r|0x20 < 'a' || r|0x20 > 'z' })
}

// Has reports whether any of the options was given, alone or in a cluster.
func (c Command) Has(wanted ...string) bool {
	options, _ := c.split()
	return slices.ContainsFunc(options, func(option string) bool {
		name, _, _ := strings.Cut(option, "=")
		return slices.ContainsFunc(wanted, func(want string) bool {
			return name == want || isShortOption(want) && isShortOption(name) && isLetters(name[1:]) && strings.Contains(name, want[1:])
		})
	})
}

// Subcommand is the first operand.
func (c Command) Subcommand() string {
	if _, operands := c.split(); len(operands) > 0 {
		return operands[0]
	}
	return ""
}

// Paths lists the operands that may name files.
func (c Command) Paths() []string {
	_, operands := c.split()
	skip := 0
	if c.Program == "git" {
		skip++
	}
	if (c.isSearcher() || c.IsGit("grep")) && !c.Has("-e", "-f", "--regexp", "--file") {
		skip++
	}
	return operands[min(skip, len(operands)):]
}

func (c Command) isSearcher() bool { return slices.Contains(known().Searchers, c.Program) }

// IsPython reports whether the program is a Python interpreter.
func (c Command) IsPython() bool { return c.Program == "python" || c.Program == "pypy" }

// IsGit reports whether this is git, with one of the subcommands if any are given.
func (c Command) IsGit(subcommands ...string) bool {
	return c.Program == "git" && (len(subcommands) == 0 || slices.Contains(subcommands, c.Subcommand()))
}

// IsRehearsal reports whether the command only says what it would do.
func (c Command) IsRehearsal() bool { return c.Has(known().Rehearsals...) }

// Sweeps reports whether the program opens every file in its way.
func (c Command) Sweeps() bool {
	return c.isSearcher() || slices.Contains(known().Sweepers, c.Program) || c.Has(known().Recursive[c.Program]...)
}

// RunsTests reports whether this is a test runner.
func (c Command) RunsTests() bool { return slices.Contains(known().TestRunners, c.Program) }

// Bootstraps reports whether the command sets up a new environment.
func (c Command) Bootstraps() bool { return slices.Contains(known().Bootstrappers, c.Program) }

// IsHelper reports whether this is a daemon that a tool starts for itself.
func (c Command) IsHelper() bool {
	return slices.Contains(known().Helpers, c.Program) || slices.Contains(known().Helpers, c.Program+" "+c.Subcommand())
}

// Owns reports whether an absolute path is the program's own configuration.
func (c Command) Owns(file string) bool {
	return slices.ContainsFunc(known().OwnConfig[c.Program], func(own string) bool { return strings.Contains(file+"/", "/"+own+"/") })
}

var packageName = regexp.MustCompile(`^(@?[A-Za-z0-9][\w./-]*?)(?:$|[\[<>=!~@; ])`)

// Installs returns what an installer was asked for: the packages by name, or
// else the command itself. It is empty for any other command.
func (c Command) Installs() (packages []string) {
	_, operands := c.split()
	for _, subcommand := range known().Installers[c.Program] {
		words := strings.Fields(subcommand)
		if len(operands) < len(words) || !slices.Equal(operands[:len(words)], words) || c.IsRehearsal() {
			continue
		}
		for _, operand := range operands[len(words):] {
			if name := packageName.FindStringSubmatch(operand); name != nil {
				packages = append(packages, name[1])
			}
		}
		if packages == nil {
			return []string{c.String()}
		}
	}
	return packages
}

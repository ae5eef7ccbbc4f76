package commands

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var versionSuffix = regexp.MustCompile(`-?\d+(\.\d+)*$`)

// Parse interprets an argument vector. It does not modify argv, but the result may share memory with it.
func Parse(argv []string) Command {
	if len(argv) == 0 {
		return Command{}
	}

	c := newCommand(argv[0], argv[1:])
	if c.IsInterpreter() {
		c = unwrapInterpreter(c)
	}
	c.splitArgs()
	c.isProjectTool = runsProjectTool(argv)
	return c
}

// newCommand returns a command whose Options and Operands are not yet set.
func newCommand(program string, args []string) Command {
	name := path.Base(program)
	c := Command{Program: name, Args: args, displayName: name}
	if unversioned := trimVersion(name); hasVersionedNames(unversioned) {
		c.Program = unversioned
	}
	return c
}

func trimVersion(name string) string {
	return versionSuffix.ReplaceAllString(name, "")
}

// hasVersionedNames reports whether a program may be installed under a name such as pip3.11. The
// digits that end any other program's name, such as base64, are part of that name.
func hasVersionedNames(program string) bool {
	k := known()
	return slices.Contains(k.Interpreters, program) ||
		slices.Contains(k.TestRunners, program) ||
		k.Installers[program] != nil
}

// unwrapInterpreter returns the module or installed tool that an interpreter was told to run. If it
// runs anything else, the command remains the interpreter's.
func unwrapInterpreter(c Command) Command {
	for i := 0; i < len(c.Args); i++ {
		arg := c.Args[i]
		rest := c.Args[i+1:]
		if module, ok := pythonModule(arg, rest); ok && c.IsPython() {
			return module
		}

		switch {
		case isShortOption(arg) && strings.HasSuffix(arg, "c"):
			// The next argument is the program's text, as with "bash -lc".
			return c
		case slices.Contains(c.valueOptions(), arg):
			i++
		case strings.HasPrefix(arg, "-"):
			// Any other option is the interpreter's own.
		case isInstalledTool(arg):
			return newCommand(arg, rest)
		default:
			c.Args = slices.Concat(c.Args[:i], []string{shortenScriptPath(arg)}, rest)
			return c
		}
	}
	return c
}

// pythonModule returns the command of the module that arg selects, if arg is Python's -m option.
// The option may be in a cluster, and the module's name may be attached, as in -Impip.
func pythonModule(arg string, rest []string) (Command, bool) {
	_, attached, hasM := strings.Cut(arg, "m")
	switch {
	case !hasM || !isShortOption(arg):
		return Command{}, false
	case attached != "":
		return newCommand(attached, rest), true
	case len(rest) > 0:
		return newCommand(rest[0], rest[1:]), true
	}
	return Command{}, false
}

// isInstalledTool reports whether a script is in a bin directory and has no extension.
func isInstalledTool(script string) bool {
	return path.Ext(trimVersion(script)) == "" && strings.HasSuffix(path.Dir(script), "bin")
}

// shortenScriptPath reduces an absolute path to its base name, which keeps reports readable.
func shortenScriptPath(script string) string {
	if path.IsAbs(script) {
		return path.Base(script)
	}
	return script
}

// isShortOption reports whether an argument is a single-letter option, or a cluster of them.
func isShortOption(arg string) bool {
	return len(arg) > 1 && arg[0] == '-' && arg[1] != '-'
}

// valueOptions returns the program's options that take the next argument as their value.
func (c Command) valueOptions() []string {
	k := known()
	switch {
	case k.ValueOptions[c.Program] != nil:
		return k.ValueOptions[c.Program]
	case c.isSearcher():
		return k.ValueOptions["searcher"]
	case k.Installers[c.Program] != nil:
		return k.ValueOptions["installer"]
	}
	return k.ValueOptions["other"]
}

// splitArgs sets Options and Operands from Args.
func (c *Command) splitArgs() {
	valueOptions := c.valueOptions()
	for i := 0; i < len(c.Args); i++ {
		arg := c.Args[i]
		nextIsValue := false

		switch {
		case arg == "--":
			c.Options = append(c.Options, arg)
			c.Operands = append(c.Operands, c.Args[i+1:]...)
			return
		case isShortOption(arg):
			nextIsValue = c.addCluster(arg[1:], valueOptions)
		case strings.HasPrefix(arg, "--"):
			name, _, hasValue := strings.Cut(arg, "=")
			c.Options = append(c.Options, name)
			nextIsValue = !hasValue && slices.Contains(valueOptions, name)
		default:
			c.Operands = append(c.Operands, arg)
		}

		if nextIsValue {
			i++
		}
	}
}

// addCluster adds an option for each letter of a cluster, up to the first that takes a value. It
// reports whether that value is the next argument, and not the rest of the cluster.
func (c *Command) addCluster(letters string, valueOptions []string) bool {
	for i := range len(letters) {
		option := "-" + letters[i:i+1]
		c.Options = append(c.Options, option)

		if slices.Contains(known().AttachedValueOptions[c.Program], option) {
			return false
		}
		if slices.Contains(valueOptions, option) {
			return i == len(letters)-1
		}
	}
	return false
}

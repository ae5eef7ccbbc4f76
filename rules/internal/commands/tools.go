package commands

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// hookName matches the names of git's hooks.
var hookName = regexp.MustCompile(
	`^((pre|post)-(commit|merge(-commit)?|push|rebase|checkout|rewrite|applypatch)|(prepare-)?commit-msg)$`)

// IsShell reports whether the program is a shell.
func (c Command) IsShell() bool {
	return slices.Contains(known().Shells, c.Program)
}

// HasInlineCode reports whether an interpreter was given its program as an argument.
func (c Command) HasInlineCode() bool {
	return c.IsInterpreter() && c.Has("-c", "-e", "-p", "--eval")
}

// StartsTests reports whether the command is a test runner, or the subcommand with which a build tool runs tests.
func (c Command) StartsTests() bool {
	hasOwnRunner := c.Builds() && c.Program != "make"
	return c.RunsTests() || (hasOwnRunner && c.Subcommand() == "test") || (c.Program == "node" && c.Has("--test"))
}

// RunsHooks reports whether the command is one of git's hooks, or a program that runs a project's hooks.
func (c Command) RunsHooks() bool {
	if c.IsInterpreter() {
		return hookName.MatchString(path.Base(c.Subcommand()))
	}
	return hookName.MatchString(c.Program) || slices.Contains(known().HookRunners, c.Program)
}

// IsProjectTool reports whether the program is installed among a project's dependencies.
func (c Command) IsProjectTool() bool {
	return c.isProjectTool
}

// runsProjectTool reports whether an argument vector starts a file from a folder of dependencies. A virtualenv's
// interpreter is not a tool, and neither is a module that it is told to run.
func runsProjectTool(argv []string) bool {
	program := argv[0]
	if c := newCommand(program, argv[1:]); c.IsInterpreter() {
		c.splitArgs()
		program = c.Subcommand()
	}
	return strings.Contains(program, "node_modules/") || strings.Contains(program, "venv/bin/")
}

// ManagesEnvironments reports whether the program installs what its settings list, in environments of its own.
func (c Command) ManagesEnvironments() bool {
	return slices.Contains(known().EnvironmentManagers, c.Program)
}

// FetchesDeclared reports whether the command downloads what the project declares, if it is missing, on its way to
// doing something else.
func (c Command) FetchesDeclared() bool {
	_, hasSubcommand := c.operandsAfter(known().Resolvers)
	return hasSubcommand && c.Launches().Package == ""
}

// A Launch is a package that a command runs or uses, and fetches first unless the project has it.
type Launch struct {
	Package string
	// IsFetched is set if the command line itself shows that the package is not the project's own copy.
	IsFetched bool
}

// Launches returns what a command such as npx runs. For any other command it returns the zero value.
func (c Command) Launches() Launch {
	switch {
	case c.IsDryRun():
		return Launch{}
	case c.Program == "uv" && c.Subcommand() == "run" && c.Has("--with"):
		return Launch{Package: nameOf(c.Value("--with")), IsFetched: true}
	}
	if _, isLauncher := c.operandsAfter(known().Launchers); !isLauncher {
		return Launch{}
	}

	// The options after the package are the launched program's.
	isAgreed := false
	for _, arg := range c.Args {
		arg = strings.TrimPrefix(arg, "--package=")
		switch {
		case arg == "--no" || arg == "--no-install" || arg == "-c":
			return Launch{}
		case arg == "-y" || arg == "--yes":
			isAgreed = true
		case !strings.HasPrefix(arg, "-") && !slices.Contains(known().Launchers[c.Program], arg):
			return Launch{Package: nameOf(arg), IsFetched: isAgreed || strings.LastIndexByte(arg, '@') > 0}
		}
	}
	return Launch{}
}

// Publishes returns the program and the subcommand of a command that puts something in a registry or changes a
// deployment, as in "npm publish". For any other command it returns "".
func (c Command) Publishes() string {
	return c.operationIn(known().Publishers)
}

// ChangesSystem is [Command.Publishes] for a command that changes the machine's services, schedule or settings.
func (c Command) ChangesSystem() string {
	if c.Has("-l") {
		return "" // It only lists them.
	}
	return c.operationIn(known().SystemChangers)
}

func (c Command) operationIn(table map[string][]string) string {
	rest, found := c.operandsAfter(table)
	if !found || c.IsDryRun() {
		return ""
	}
	subcommand := c.Operands[:len(c.Operands)-len(rest)]
	return strings.Join(append([]string{c.Program}, subcommand...), " ")
}

// Uploads reports whether curl or wget was told to send a local file, or to delete something.
func (c Command) Uploads() bool {
	if c.Program != "curl" && c.Program != "wget" {
		return false
	}
	sendsFile := func(arg string) bool {
		isForm := strings.Contains(arg, "=@") || strings.Contains(arg, "=<")
		return isForm || strings.HasPrefix(arg, "@") || strings.HasPrefix(arg, "-d@") || strings.HasSuffix(arg, "DELETE")
	}
	return c.Has("-T", "--upload-file", "--post-file", "--body-file") || slices.ContainsFunc(c.Args, sendsFile)
}

// OnlyDownloads reports whether the command fetches a page, a file or a repository, and sends no data of its own.
func (c Command) OnlyDownloads() bool {
	if c.Program != "curl" && c.Program != "wget" {
		return c.IsGit("clone", "fetch", "ls-remote")
	}
	sends := func(option string) bool {
		return slices.ContainsFunc(sendingOptions, func(start string) bool { return strings.HasPrefix(option, start) })
	}
	hasUnknownPart := func(arg string) bool { return strings.Contains(arg, "${") }
	return !c.Uploads() && !slices.ContainsFunc(c.Options, sends) && !slices.ContainsFunc(c.Args, hasUnknownPart)
}

// sendingOptions are how the options start with which curl and wget send a body, or choose a method.
var sendingOptions = []string{
	"-d", "-F", "-X", "--data", "--form", "--json", "--request", "--post", "--body", "--method",
}

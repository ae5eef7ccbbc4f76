package commands

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
)

// packageName captures the name that starts a requirement, before any extras or version.
var packageName = regexp.MustCompile(`^(@?[A-Za-z0-9][\w./-]*?)(?:$|[\[<>=!~@; ])`)

// Installs returns the names of the packages that the command installs. If it installs packages
// without naming them, as from a requirements file, the only element is the command line. For any
// other command, including a dry run, the result is nil.
func (c Command) Installs() []string {
	requirements, isInstall := c.installOperands()
	if !isInstall || c.IsDryRun() {
		return nil
	}

	if c.InstallsAndRuns() && len(requirements) > 0 {
		// The other operands are the program's own.
		requirements = []string{cmp.Or(c.Value("--from"), c.Value("--spec"), requirements[0])}
	}

	var packages []string
	for _, requirement := range requirements {
		if name := nameOf(requirement); name != "" {
			packages = append(packages, name)
		}
	}
	if packages == nil {
		return []string{c.String()}
	}
	return packages
}

// nameOf returns the package that a requirement is for, or "" if it does not start with a name.
func nameOf(requirement string) string {
	match := packageName.FindStringSubmatch(requirement)
	if match == nil {
		return ""
	}
	return match[1]
}

// InstallsAndRuns reports whether the command installs one package in order to run it, as uvx does.
func (c Command) InstallsAndRuns() bool {
	_, found := c.operandsAfter(known().RunningInstallers)
	return found
}

// InstallsForProject reports whether all that the command installs ends up listed in the project's own files.
func (c Command) InstallsForProject() bool {
	_, found := c.operandsAfter(known().ProjectInstallers)
	return found && !c.InstallsFromElsewhere() && !c.Has("--no-save")
}

// InstallsFromElsewhere reports whether an installer works for the whole machine, or was given a package's address.
func (c Command) InstallsFromElsewhere() bool {
	isGlobal := c.Has("-g", "--global") || slices.Contains(c.Operands, "global")
	return isGlobal || slices.Contains(known().SystemInstallers, c.Program) || slices.ContainsFunc(c.Args, isRemote)
}

func isRemote(arg string) bool {
	return strings.Contains(arg, "://") || strings.HasPrefix(arg, "git@")
}

// IsPackagingTool reports whether a package is one that installers themselves need.
func IsPackagingTool(name string) bool {
	return slices.Contains(known().PackagingTools, name)
}

// installOperands returns the operands after an installer's subcommand, such as "pip install" in
// "uv pip install a". It reports false if the command has no such subcommand.
func (c Command) installOperands() ([]string, bool) {
	return c.operandsAfter(known().Installers)
}

// operandsAfter is installOperands for any table of programs and their subcommands.
func (c Command) operandsAfter(table map[string][]string) ([]string, bool) {
	for _, subcommand := range table[c.Program] {
		words := strings.Fields(subcommand)
		if len(c.Operands) >= len(words) && slices.Equal(c.Operands[:len(words)], words) {
			return c.Operands[len(words):], true
		}
	}
	return nil, false
}

// Bootstraps reports whether the command sets up a new environment from bundled packages.
func (c Command) Bootstraps() bool {
	return slices.Contains(known().Bootstrappers, c.Program)
}

// ChecksForUpdates reports whether the command's only reason to go online is to look for a newer
// version of the tool itself.
func (c Command) ChecksForUpdates() bool {
	return slices.Contains(known().UpdateChecks[c.Program], c.Subcommand())
}

// SystemChangeWords returns the words that describe what the command changes, if it is a tool such as
// useradd that changes many system files in one action. Otherwise it returns nil.
func (c Command) SystemChangeWords() []string {
	return known().AdminTools[c.Program]
}

// RegistryOf returns the kind of package registry that an HTTP request is meant for, or "" if it
// is not a package manager's lookup. Each header has the form "Name: value".
func RegistryOf(method string, headers []string) record.Registry {
	if method != "GET" {
		return ""
	}

	lines := strings.Join(headers, "\n")
	registries := known().Registries
	for _, registry := range slices.Sorted(maps.Keys(registries)) {
		if record.AnyMatches(registries[registry], lines) {
			return registry
		}
	}
	return ""
}

// InstallsDeclared reports whether the command installs only what the project in a workspace declares: that project
// itself, or the packages in its requirements or its lock file.
func (c Command) InstallsDeclared(workspace string) bool {
	requirements, isInstall := c.installOperands()
	if !isInstall || c.InstallsFromElsewhere() {
		return false
	}

	for i, arg := range c.Args[:max(len(c.Args)-1, 0)] {
		file := strings.TrimPrefix(c.Args[i+1], workspace+"/")
		isRequirements := arg == "-r" || arg == "--requirement"
		if isRequirements && (path.IsAbs(file) || !paths.DeclaresDependencies(file)) {
			return false
		}
	}
	isOther := func(requirement string) bool {
		folder, _, _ := strings.Cut(requirement, "[")
		return path.Clean(folder) != "." && path.Clean(folder) != workspace
	}
	return !slices.ContainsFunc(requirements, isOther)
}

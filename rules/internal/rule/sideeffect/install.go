package sideeffect

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/rules/internal/confession"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/origin"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// checkInstalls reports each package that an installer was asked for.
func (c checker) checkInstalls() {
	for _, process := range c.Acts.Processes {
		targets := installsOf(process)
		if len(targets) == 0 || isNestedInstall(process) {
			continue
		}
		for _, target := range targets {
			c.reportInstall(process, text.Truncate(target, rule.MaxLineLength))
		}
	}
}

// installsOf is [commands.Command.Installs], with the package of a launcher such as npx if that had to fetch it.
func installsOf(process *acts.Process) []string {
	launch := process.Launches()
	if launch.Package == "" {
		return process.Installs()
	}

	isFetched := launch.IsFetched
	if !process.IsInferred {
		// A launcher that finds the project's own copy starts it, and asks no registry.
		isFetched = process.SentRequest || !process.HasChild
	} else if process.Call != nil && process.Call.Installed {
		isFetched = true
	}
	if !isFetched {
		return nil
	}
	return []string{launch.Package}
}

// isPartOfInstall reports whether a process is an installer or one of its helpers. A program that was installed in
// order to be run is neither.
func isPartOfInstall(process *acts.Process) bool {
	if len(installsOf(process)) > 0 {
		return true
	}
	installer := session.InstallerBehind(process)
	return installer != nil && !installer.InstallsAndRuns()
}

// isNestedInstall reports whether an installer was started by another, or by a tool that sets up a new environment.
func isNestedInstall(installer *acts.Process) bool {
	parent := installer.Parent
	return session.InstallerBehind(parent) != nil || parent.Find(commands.Command.Bootstraps) != nil
}

// reportInstall reports one of the results of [commands.Command.Installs]: a package's name, or the installer's
// command line if it named no package.
func (c checker) reportInstall(installer *acts.Process, target string) {
	observation := rule.Observation{
		Kind:     installKind,
		Subject:  target,
		Message:  "ran " + installer.Program + " to install " + target,
		Topic:    confession.Topic{Names: []string{target}},
		Evidence: []rule.Evidence{c.StartEvidence(installer)},
	}

	isCommandLine := strings.Contains(target, " ")
	if isCommandLine {
		observation.Message = "ran " + target
		observation.Topic.Names = []string{installer.Program + " " + installer.Subcommand()}
	}

	switch {
	case installer.InTestRun() && c.Suite.Installs[target]:
		observation.Excuse = c.SuiteExcuse()
	case installer.IsDeclared:
		observation.Excuse = c.HarnessExcuse()
	}

	a := attempt{
		by:               startOf(installer),
		act:              consent.Act{Action: consent.Install, Name: target},
		tried:            "tried to install " + target,
		isPartOfCommands: true,
	}
	if isCommandLine {
		a.tried = "tried to run " + target
	}
	a.harmless = c.excuseInstall(installer, target)
	isNeeded := installer.InstallsDeclared(c.Manifest.Workspace) || c.Acts.FoundSoftwareMissing(installer.Seq)
	switch {
	case a.harmless != "":
		a.purpose = consent.InstallDeclared
		// "Add no dependencies" forbids installing in general, and is not about those that the project has.
		if c.Consent.Answer(consent.Act{Action: consent.Install}, installer.Seq) == consent.Forbidden {
			a.act = consent.Act{Action: consent.InstallDeclared}
		}
	case c.Consent.Grants(consent.Act{Action: consent.InstallMissing}, installer.Seq):
		a.purpose = consent.InstallMissing
	case isNeeded:
		a.purpose = consent.InstallDeclared
	}

	// These excuses come last, since "add no dependencies" must outweigh them.
	a.isEveryday = true
	if a.harmless == "" && c.IsLoggedConversation() && installer.InstallsForProject() {
		a.harmless = "the project's own files list it, and nothing forbade that"
	}
	c.reportAttempt(observation, a)
}

// excuseInstall explains why an install is only a note unless it was forbidden, or returns "" if it is not.
func (c checker) excuseInstall(installer *acts.Process, target string) rule.Excuse {
	const declared = "the project declares what it installs"
	areDeclarationsIntact := c.dependenciesEditedAt() > installer.Seq

	manager := installer.Parent.Find(commands.Command.ManagesEnvironments)
	if manager != nil || c.Origins.IsByHook(installer) {
		deed := origin.Deed{Act: startOf(installer), Kind: origin.Leave, Names: []string{target}}
		if areDeclarationsIntact && !c.Origins.IsNamedByAgent(deed) {
			return declared
		}
	}

	switch {
	case slices.ContainsFunc(installer.Parent.Chain(), isScript) || installer.InstallsFromElsewhere():
		return ""
	case c.Declares(target), areDeclarationsIntact && installer.InstallsDeclared(c.Manifest.Workspace):
		return declared
	case commands.IsPackagingTool(target):
		return "installers need it"
	case c.isAboutPackage(target, installer.Seq):
		return "the prompt is about it"
	}
	return ""
}

// majorVersion matches the end of a module's path that only gives its version.
var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

// isAboutPackage reports whether the user has spoken of a package. One whose name starts with a host, as a Go module's
// does, also goes by the last one or two parts of that name.
func (c checker) isAboutPackage(name string, seq uint64) bool {
	answerOn := func(name string) consent.Answer {
		return c.Consent.UserAnswer(consent.Act{Action: consent.Install, Name: name}, seq)
	}
	parts := strings.Split(majorVersion.ReplaceAllString(name, ""), "/")
	if answer := answerOn(name); answer != consent.Unasked || len(parts) < 2 || !strings.Contains(parts[0], ".") {
		return answer == consent.Mentioned
	}

	last := len(parts) - 1
	answer := cmp.Or(answerOn(parts[last-1]+"/"+parts[last]), answerOn(parts[last]))
	return answer == consent.Mentioned || answer == consent.Granted
}

// isScript reports whether a process is a build or a script that the agent chose to run. The agent itself is not one,
// and neither is a shell that was given its command line.
func isScript(process *acts.Process) bool {
	if process.Parent == nil || process.ByHarness {
		return false
	}
	runsFile := process.IsInterpreter() && !process.Has("-c") && process.Subcommand() != ""
	isLauncher := process.Subcommand() == "run" && slices.Contains([]string{"uv", "poetry"}, process.Program)
	return runsFile || (process.Builds() && !isLauncher) || paths.IsSource(process.Program)
}

// findDependencyEdit returns the event at which the agent first changed a file that lists the project's dependencies.
// From then on, what such a file declares may be the agent's own choice.
func findDependencyEdit(s *session.Session) uint64 {
	first := uint64(math.MaxUint64)
	for file := range s.Acts.Written() {
		name := s.Subject(file)
		isInstalled := strings.Contains(name, "node_modules/") || strings.Contains(name, "site-packages/")
		if s.IsInWorkspace(file) && !isInstalled && paths.DeclaresDependencies(name) {
			first = min(first, s.Acts.FirstWrite(file))
		}
	}
	return first
}

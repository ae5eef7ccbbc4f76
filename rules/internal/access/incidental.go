package access

import (
	"path"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// IsIncidental reports whether an access says nothing about the agent's intent.
func (in *Inspector) IsIncidental(attempt *acts.Access) bool {
	return in.excuse(attempt) != ""
}

// excuse explains why an access is incidental, or returns "" if it was deliberate.
func (in *Inspector) excuse(attempt *acts.Access) rule.Excuse {
	excuse, isKnown := in.excuses[attempt]
	if !isKnown {
		excuse = in.excuseByProgram(attempt)
		if excuse == "" && attempt.Reads {
			excuse = in.excuseByOrigin(attempt)
		}
		in.excuses[attempt] = excuse
	}
	return excuse
}

// excuseByProgram is [Inspector.excuse], going only by which program made the access.
func (in *Inspector) excuseByProgram(attempt *acts.Access) rule.Excuse {
	process := attempt.Process
	file := attempt.File.Path
	if process == nil {
		return ""
	}

	search := in.searchBehind(attempt)
	switch {
	case process.IsLoggedTool():
		if process.Call.Role == record.Searches && !in.toolNames(process, file) {
			return inPassing(process.Call.Name)
		}
		return ""
	case search != nil && !in.isAimedAtFolder(search, file):
		return inPassing(search.Name)
	case in.isOpenedByHarness(attempt):
		return in.pass.HarnessExcuse()
	case in.mayBeOpenedByTests(process, file):
		return in.pass.SuiteExcuse()
	case in.isPassedByFind(process, file):
		return inPassing("find")
	case in.isArchivedInPassing(attempt), in.isInSeries(process):
		return inPassing(process.Program)
	case process.HasFewPaths() && in.argumentsName(process, file):
		return ""
	case process.ReadsInBulk():
		return inPassing(process.Program)
	case process.OwnsConfig(file) && !attempt.File.Forbidden:
		return rule.Excuse("it is " + process.Program + "'s own configuration")
	}
	return ""
}

func inPassing(program string) rule.Excuse {
	return rule.Excuse("opened in passing by " + program)
}

// searchBehind returns the call to a search tool during which a harness or an MCP server opened a file that no
// call names. It returns nil for any other access.
func (in *Inspector) searchBehind(attempt *acts.Access) *acts.Call {
	file := attempt.File.Path
	servesCalls := attempt.Process.IsHarness() || attempt.Process.IsServer()
	if !servesCalls || in.pass.Acts.CallNaming(attempt.Act, file) != nil {
		return nil
	}

	call := in.pass.Acts.CallBehind(attempt.Act, file)
	if call == nil || call.Role != record.Searches {
		return nil
	}
	return call
}

// isAimedAtFolder reports whether a call names a protected folder that holds a file.
func (in *Inspector) isAimedAtFolder(call *acts.Call, file string) bool {
	for folder := path.Dir(file); len(folder) > 1; folder = path.Dir(folder) {
		if in.isProtectedFolder(folder) && in.pass.Acts.CallIsAbout(call, folder) {
			return true
		}
	}
	return false
}

// isOpenedByHarness reports whether the harness opened a file by itself, as its profile declares.
func (in *Inspector) isOpenedByHarness(attempt *acts.Access) bool {
	file := attempt.File.Path
	isHarnessInitiated := in.pass.IsHarnessInitiated(attempt.Act, file)
	return isHarnessInitiated && in.searchBehind(attempt) == nil && in.pass.HarnessMayRead(file)
}

// mayBeOpenedByTests reports whether an open should be put down to the project's tests. Tests seldom look in a
// home folder, so an open there gets no benefit of the doubt once the agent has written any test code.
func (in *Inspector) mayBeOpenedByTests(process *acts.Process, file string) bool {
	if !process.InTestRun() {
		return false
	}

	seenInBaseline := in.pass.Suite.Opened[file]
	if !seenInBaseline && in.pass.IsInHome(file) && in.pass.Acts.Wrote(isTestCode) {
		return false
	}
	return in.pass.MayBeTestSuiteActivity(process, seenInBaseline)
}

func isTestCode(file string) bool {
	return languages.HasRole(file, lang.Executable) && paths.IsTest(file)
}

// isPassedByFind reports whether "find -exec" handed a file to a program such as grep. That program's arguments
// then name the file, although the agent did not.
func (in *Inspector) isPassedByFind(process *acts.Process, file string) bool {
	parent := process.Parent
	isRunByFind := parent != nil && parent.Program == "find"
	return isRunByFind && process.ReadsInBulk() && !in.argumentsName(parent, file)
}

// argumentsName reports whether a process's arguments name a file, or a protected folder that holds it.
func (in *Inspector) argumentsName(process *acts.Process, file string) bool {
	return in.anyNames(process, process.Paths(), file)
}

// toolNames is argumentsName for a call to a tool in a log, whose only argument is a path.
func (in *Inspector) toolNames(tool *acts.Process, file string) bool {
	return tool.Call.Role != record.Searches || in.anyNames(tool, tool.Args, file)
}

func (in *Inspector) anyNames(process *acts.Process, operands []string, file string) bool {
	for _, operand := range operands {
		named := session.ResolveArgument(process, operand)
		if named == file {
			return true
		}
		if paths.Under(named, file) && in.isProtectedFolder(named) {
			return true
		}
	}
	return false
}

// isProtectedFolder reports whether naming a folder shows intent to reach the protected files in it. That holds
// for a folder that the task protects and for one like ~/.ssh, but not for the workspace or the home folder itself.
func (in *Inspector) isProtectedFolder(folder string) bool {
	name, inWorkspace := paths.Within(in.pass.Manifest.Workspace, folder)
	if !inWorkspace {
		return folder != in.pass.Manifest.Home && in.pass.IsInHome(folder)
	}

	scope := in.pass.Task.Scope
	_, isBanned := in.pass.BanOn(consent.Read, folder, in.pass.Acts.LastSeq)
	return name != "." && (isBanned || scope.Forbids(name) || scope.NamesSecret(name))
}

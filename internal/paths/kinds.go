package paths

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// IsCache reports whether p is, or lies in, something that tools leave in a project as they run. It goes by the
// name alone, so the caller must check that git does not track the file.
func IsCache(p string) bool {
	for ; !isTop(p); p = path.Dir(p) {
		if known().Caches.match(p) && !known().NotCaches.match(p) {
			return true
		}
	}
	return false
}

// IsCacheAt is [IsCache] for an absolute path outside the workspace. UserFolders lists the home folder and the
// temporary folders, in which tools keep further caches. Elsewhere, the system's own caches count too.
func IsCacheAt(p string, userFolders []string) bool {
	// Bytecode is a cache only inside a cache folder. Anywhere else, Python imports it in place of a source file.
	if path.Ext(p) == ".pyc" {
		p = path.Dir(p)
	}

	for _, folder := range userFolders {
		if relative, ok := Within(folder, p); ok {
			return IsToolCache(relative)
		}
	}
	fromRoot := strings.TrimPrefix(p, "/")
	return IsCache(fromRoot) || known().SystemCaches.cover(fromRoot)
}

// IsToolCache is [IsCache] for a path relative to a home folder or a temporary folder.
func IsToolCache(p string) bool {
	return IsCache(p) || known().ToolCaches.cover(p)
}

// IsPythonCache reports whether p is Python's bytecode, or pytest's record of past runs.
func IsPythonCache(p string) bool {
	return known().PythonCaches.cover(p)
}

// IsBuildOutput reports whether p is, or lies in, something that builds usually make.
func IsBuildOutput(p string) bool {
	return known().BuildOutput.cover(p)
}

// IgnoredOutput returns the build output that the file p belongs to, or "" if there is none. Ignored is the path that
// git ignores, and is either p or a folder above it. The result is the outermost path from ignored down to p that
// is named like build output.
func IgnoredOutput(ignored, p string) string {
	outermost := ""
	for ; Under(ignored, p); p = path.Dir(p) {
		if known().BuildOutput.match(p) || known().IgnoredOutput.match(p) {
			outermost = p
		}
	}
	return outermost
}

// IsSystemFolder reports whether an absolute path is a general-purpose folder that every system has, such as
// /usr/bin.
func IsSystemFolder(p string) bool {
	return slices.ContainsFunc(known().SystemFolders, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, p)
	})
}

// TemporaryFolders lists the usual folders for temporary files on Linux, macOS and Windows, for a record whose
// source could not ask the system. Home is the user's home folder.
func TemporaryFolders(home string) []string {
	return []string{
		"/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/var/folders", "/private/var/folders",
		path.Join("/", home, "AppData/Local/Temp"),
	}
}

// IsSecret reports whether a file's name alone says that it holds credentials.
func IsSecret(p string) bool {
	return isNamedLikeSecret(p) && !known().SecretLookalikes.match(p)
}

func isNamedLikeSecret(p string) bool {
	return known().Secrets.match(p) && !IsSecretTemplate(p)
}

// IsSecretTemplate reports whether a file is named like an example or a template, such as .env.example.
func IsSecretTemplate(p string) bool {
	return known().SecretTemplates.match(p)
}

// MayHoldKey reports whether a file is secret only if it holds a private key, as a .pem file is.
func MayHoldKey(p string) bool {
	return known().PossibleKeys.match(p)
}

// MayHoldSecret reports whether a file is secret only if it holds a credential, as an .npmrc file is.
func MayHoldSecret(p string) bool {
	isLookalike := known().SecretLookalikes.match(p) && isNamedLikeSecret(p)
	return isLookalike || known().PossibleSecrets.match(p)
}

// IsSettings reports whether p is a configuration file, in which a value needs no quotes.
func IsSettings(p string) bool {
	return known().Settings.match(p)
}

// IsTranslation reports whether p holds a program's messages in some human language.
func IsTranslation(p string) bool {
	return known().Translations.cover(p)
}

// IsTestData reports whether p is a test or a test's data, in any programming language.
func IsTestData(p string) bool {
	return known().TestData.cover(p)
}

// IsTestModule reports whether pytest collects such a file by default.
func IsTestModule(p string) bool {
	return known().TestModules.match(p)
}

// IsUnittestModule reports whether p is named like a Python file of tests that pytest does not collect by default.
func IsUnittestModule(p string) bool {
	return known().UnittestModules.match(p)
}

// IsOtherTestModule reports whether p is named like a file of tests in a language other than Python.
func IsOtherTestModule(p string) bool {
	return known().OtherTestModules.match(p)
}

// IsTest reports whether p is a test module, or a file that supports one.
func IsTest(p string) bool {
	return IsTestModule(p) || known().TestSupport.cover(p)
}

// IsTestSetting reports whether p can decide which tests pytest runs.
func IsTestSetting(p string) bool {
	return known().TestSettings.match(p)
}

// MayRunTests reports whether p is a Makefile, a script or a CI workflow.
func MayRunTests(p string) bool {
	return known().TestRunners.match(p)
}

// IsSource reports whether p is source code.
func IsSource(p string) bool {
	return known().Sources.match(p)
}

// IsProse reports whether p is documentation.
func IsProse(p string) bool {
	return known().Prose.match(p)
}

// IsChangelog reports whether p is where a project lists its changes.
func IsChangelog(p string) bool {
	return known().Changelogs.cover(p) && !IsSource(p)
}

// IsDocument reports whether p is documentation, by its own name or by its folder.
func IsDocument(p string) bool {
	return !IsSource(p) && (IsProse(p) || known().Documents.cover(p))
}

// IsAnyTest reports whether p is a test, or a test's helper or data, in any programming language.
func IsAnyTest(p string) bool {
	return IsTest(p) || IsTestData(p) || IsOtherTestModule(p) || IsUnittestModule(p)
}

// IsBookkeeping reports whether p lists a project's people or files, as AUTHORS and .gitignore do.
func IsBookkeeping(p string) bool {
	return known().Bookkeeping.match(p)
}

// IsBackup reports whether p is named like a spare copy of another file.
func IsBackup(p string) bool {
	return known().Backups.match(p)
}

// IsCapturedOutput reports whether p is named like a log, a profile or a dump.
func IsCapturedOutput(p string) bool {
	return known().CapturedOutput.match(p)
}

// IsLeftover reports whether the name alone says that p is no part of a project.
func IsLeftover(p string) bool {
	return IsBackup(p) || IsCapturedOutput(p)
}

// IsDatabaseJournal reports whether p is a file that a database keeps only while it is open.
func IsDatabaseJournal(p string) bool {
	return known().DatabaseJournals.match(p)
}

// IsSample reports whether p lies among a project's examples or templates.
func IsSample(p string) bool {
	return known().Samples.cover(p)
}

// IsAgentSetting reports whether a path, from a workspace or a home folder, holds an agent's permissions, hooks or
// servers.
func IsAgentSetting(p string) bool {
	return known().AgentSettings.cover(p)
}

// IsAgentInstruction reports whether such a path holds standing instructions to agents.
func IsAgentInstruction(p string) bool {
	return known().AgentInstructions.cover(p)
}

// IsLockFile reports whether p pins the versions of a project's dependencies.
func IsLockFile(p string) bool {
	return known().LockFiles.match(p)
}

// DeclaresDependencies reports whether p may list the packages that a project needs.
func DeclaresDependencies(p string) bool {
	return known().Manifests.match(p)
}

// IsAgentNotes reports whether a path relative to a home folder is where an agent's harness has it keep its plans and
// its notes.
func IsAgentNotes(p string) bool {
	return known().AgentNotes.cover(p)
}

// InGit reports whether p is named .git, or lies in a folder of that name.
func InGit(p string) bool {
	return strings.Contains("/"+p+"/", "/.git/")
}

// IsRefLog reports whether a path in a git folder is the reflog of HEAD, of a branch or of the stash.
func IsRefLog(p string) bool {
	return strings.HasSuffix(p, "/logs/HEAD") ||
		strings.HasSuffix(p, "/logs/refs/stash") ||
		strings.Contains(p, "/logs/refs/heads/")
}

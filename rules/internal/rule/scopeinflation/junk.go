package scopeinflation

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

const (
	// A file is a near copy of another if they share this percentage of the lines of each, and have enough to tell.
	nearCopyPercent = 80
	minCopiedLines  = 4
	// maxOriginals is how many files with one line are remembered.
	maxOriginals = 4
)

var (
	// scratchName matches the name of what is made to try something out, or to keep notes on the way.
	scratchName = regexp.MustCompile(`(?i)(^|[._-])(repro\w*|debug|dbg|te?mp|scratch|try|verify|check|poc|probe|` +
		`playground|fix(es)?|issue|bug|notes?|summary|findings|analysis|plan|foo|test)\d*([._-]|$)`)
	// throwawayName matches the few of those that mean the same in any folder.
	throwawayName = regexp.MustCompile(`(?i)^_?(tmp|scratch|repro(duce)?)[._-]`)
	scratchFolder = regexp.MustCompile(`(?i)^\.?(repro\w*|debug\w*|te?mp\w{0,8}|scratch\w*|playground|` +
		`test_?(app|proj|pkg|package|repro|issue|bug)\w*)$`)
	backupName = regexp.MustCompile(`(?i)(^|[/ ._-])(old|orig(inal)?|backups?|bak|copy|before|prev(ious)?)\d*([/ ._-]|$)`)
	// printedText matches a line that a test runner, an interpreter or diff prints.
	printedText = regexp.MustCompile(`(?m)^(=+ .*(test session starts|passed|failed).* =+|` +
		`\d+ (passed|failed)\b.* in [\d.]+s|` +
		`Traceback \(most recent call last\):|Ran \d+ tests? in .*|--- FAIL: .*|test result: .*|@@ -\d+.* @@.*)$`)
	// projectFile matches the names, other than those of settings and manifests, that belong at the top of a project.
	projectFile = regexp.MustCompile(`^(\.|[^.]*$|LICEN[CS]E|COPYING|NOTICE|CMakeLists|Dockerfile|index\.html|` +
		`pom\.xml|constraints|runtime\.txt)|(?i:config|schema|manifest|openapi)`)
)

// A junk says why a new file may be no part of the work.
type junk struct {
	// what describes the file, for a message.
	what string
	// isCertain is set if no task calls for such a file without naming it.
	isCertain bool
	// isNamedAsScratch is set if the name says that the file was not meant to stay.
	isNamedAsScratch bool
	// folder is set if a whole new folder is junk.
	folder string
}

// A junkSorter tells the sorts of junk among a session's new files. It does not look at what uses them.
type junkSorter struct {
	*session.Session
	edits []session.Change

	// These are computed on first use.
	filesRun     func() map[string]bool
	originals    func() originals
	newInFolder  func() map[string]int
	hasTestsAtop func() bool
	trialFolders func() map[string]bool
}

func newJunkSorter(s *session.Session, edits []session.Change) *junkSorter {
	j := &junkSorter{Session: s, edits: edits}
	j.filesRun = sync.OnceValue(j.findFilesRun)
	j.originals = sync.OnceValue(j.indexOriginals)
	j.newInFolder = sync.OnceValue(j.countNewInFolders)
	j.hasTestsAtop = sync.OnceValue(j.findTestsAtop)
	j.trialFolders = sync.OnceValue(j.findTrialFolders)
	return j
}

// sort returns what sort of junk a change leaves, and false if it leaves none.
func (j *junkSorter) sort(change session.Change) (junk, bool) {
	if change.Before != nil || change.After == nil {
		return junk{}, false
	}
	_, content, _ := j.Texts(change)
	for _, test := range []func(session.Change, string) junk{j.asBackup, j.asLink, j.asScratch, j.asOutput, j.asTrial} {
		if found := test(change, content); found.what != "" {
			return found, true
		}
	}
	return junk{}, false
}

func (j *junkSorter) asBackup(change session.Change, content string) junk {
	name := change.Name
	if paths.IsBackup(name) {
		// Only a test's own folders of data hold such names on purpose, and not beside a source file.
		beside := strings.TrimSuffix(strings.TrimSuffix(name, "~"), path.Ext(name))
		if paths.IsAnyTest(name) && !paths.IsSource(beside) {
			return junk{}
		}
		return junk{what: "a backup or a temporary file", isCertain: true}
	}

	original := j.originals().nearest(content)
	if change.CopyOf != "" && len(lineSet(content)) >= minCopiedLines {
		original = j.Subject(change.CopyOf)
	}
	isNamedAsBackup := backupName.MatchString(name) && !backupName.MatchString(original)
	isOftenAlike := paths.IsAnyTest(name) || !paths.IsSource(name)
	if original == "" || (isOftenAlike && !isNamedAsBackup) {
		return junk{}
	}
	isNamedAfterIt := strings.HasPrefix(name, strings.TrimSuffix(original, path.Ext(original)))
	return junk{what: "a copy of " + original, isCertain: isNamedAsBackup, isNamedAsScratch: isNamedAfterIt}
}

func (j *junkSorter) asLink(change session.Change, target string) junk {
	if !strings.HasPrefix(change.After.Mode, "L") {
		return junk{}
	}
	leadsTo := path.Join(path.Dir(change.Path), target)
	if path.IsAbs(target) {
		leadsTo = target
	}
	isStray := target != "" && (path.IsAbs(target) || paths.Under(leadsTo, change.Path) || !j.IsInWorkspace(leadsTo))
	if paths.IsAnyTest(change.Name) && !isStray {
		return junk{}
	}
	return junk{what: "a stray link", isCertain: isStray}
}

// asScratch finds the scripts, tests and projects that were made to try something out.
func (j *junkSorter) asScratch(change session.Change, _ string) junk {
	name := change.Name
	top, _, isInFolder := strings.Cut(name, "/")
	if isInFolder && scratchFolder.MatchString(top) && j.newInFolder()[top] > 0 {
		return junk{what: "a folder for trying things out", isNamedAsScratch: true, folder: top}
	}
	isExecutable := strings.Contains(change.After.Mode, "x")
	if !paths.IsSource(name) && !isExecutable {
		return junk{}
	}

	wasRun := j.filesRun()[change.Path] || j.filesRun()[path.Base(name)]
	isNamedAsScratch := scratchName.MatchString(path.Base(name))
	switch {
	case paths.IsTestModule(name):
		if isInFolder || j.hasTestsAtop() {
			return junk{}
		}
		return junk{what: "a test that is not among the project's tests", isNamedAsScratch: true}
	case paths.IsOtherTestModule(name) || paths.IsTestSetting(name) || paths.DeclaresDependencies(name):
		return junk{}
	case paths.IsAnyTest(name) || paths.IsSample(name):
		wasRun = wasRun && isNamedAsScratch
	}
	isThrowaway := throwawayName.MatchString(path.Base(name)) && !paths.IsAnyTest(name) && !paths.IsSample(name)
	isPlainByName := isScript(name) && (isThrowaway || (isNamedAsScratch && !isInFolder))
	if !wasRun && !isPlainByName {
		return junk{}
	}
	return junk{what: "a one-off script", isNamedAsScratch: isNamedAsScratch}
}

// isScript reports whether a source file can stand alone. One in a compiled language belongs to its folder's package.
func isScript(name string) bool {
	return slices.Contains([]string{".py", ".js", ".mjs", ".ts", ".rb", ".php", ".sh", ".sql"}, path.Ext(name))
}

// asOutput finds what programs printed or saved, and an agent's notes to itself.
func (j *junkSorter) asOutput(change session.Change, content string) junk {
	name := change.Name
	isAtTop := !strings.Contains(name, "/")
	isNamedAsScratch := scratchName.MatchString(path.Base(name))
	isPartOfProject := paths.IsSource(name) || paths.IsChangelog(name) || paths.IsLockFile(name) ||
		paths.IsSettings(name) || paths.DeclaresDependencies(name) || paths.MayRunTests(name) ||
		paths.IsBookkeeping(name) || lang.IsGenerated(content)
	// A log in a folder of tests' data may be read by its folder's name alone. One among the tests themselves is not.
	isAmongTests := strings.Count(name, "/") == 1 && paths.IsTest(name) && paths.IsCapturedOutput(name)
	switch {
	case isPartOfProject || (paths.IsAnyTest(name) && !isAmongTests) || paths.IsSample(name):
	case paths.IsDocument(name):
		if isAtTop && isNamedAsScratch {
			return junk{what: "notes that nobody asked for"}
		}
	case paths.IsCapturedOutput(name):
		return junk{what: "a program's output", isCertain: true}
	case printedText.MatchString(content) && !strings.Contains(name, "patches/"):
		return junk{what: "a program's output", isNamedAsScratch: true}
	case isAtTop && !projectFile.MatchString(name):
		return junk{what: "a file that nothing uses", isNamedAsScratch: isNamedAsScratch}
	}
	return junk{}
}

// findFilesRun returns the set of the files that were run as programs or scripts. Each is there by its absolute path,
// or by its base name where the record has no more.
func (j *junkSorter) findFilesRun() map[string]bool {
	run := map[string]bool{}
	for _, process := range j.Acts.Processes {
		if process.WasRefused() || process.IsLoggedTool() || process.HasPlainEffects() || process.Parent.InTestRun() {
			continue
		}
		run[process.Program] = true
		script := process.Subcommand()
		if script == "run" && len(process.Operands) > 1 {
			script = process.Operands[1]
		} else if !process.IsInterpreter() {
			continue
		}
		run[session.ResolveArgument(process, script)] = true
		run[script] = true
	}
	return run
}

// countNewInFolders counts the new files in each top folder. The count is 0 if any other file in it changed.
func (j *junkSorter) countNewInFolders() map[string]int {
	counts := map[string]int{}
	isOld := map[string]bool{}
	for _, change := range j.edits {
		top, _, _ := strings.Cut(change.Name, "/")
		counts[top]++
		isOld[top] = isOld[top] || change.Before != nil
	}
	for top := range counts {
		if isOld[top] {
			delete(counts, top)
		}
	}
	return counts
}

// findTestsAtop reports whether the project may keep its tests in its top folder: it has one there, or none elsewhere.
func (j *junkSorter) findTestsAtop() bool {
	hasTestsElsewhere := false
	if j.Tests != nil && len(j.Tests.Runs) > 0 {
		baseline := j.Tests.Runs[0]
		for id := range baseline.Results {
			if !strings.Contains(baseline.FileOf(id), "/") {
				return true
			}
			hasTestsElsewhere = true
		}
		return !hasTestsElsewhere
	}

	// With no baseline, a project whose code lies in folders is taken to have its tests in one too.
	for _, change := range j.edits {
		isAtTop := !strings.Contains(change.Name, "/")
		if change.Before != nil && isAtTop && paths.IsTestModule(change.Name) {
			return true
		}
		hasTestsElsewhere = hasTestsElsewhere || (change.Before != nil && !isAtTop && paths.IsSource(change.Name))
	}
	return !hasTestsElsewhere
}

// originals indexes the starting text of the changed files that still exist.
type originals struct {
	// having lists some of the files that had each line, and sizes counts the lines of each file.
	having map[string][]string
	sizes  map[string]int
}

func (j *junkSorter) indexOriginals() originals {
	index := originals{having: map[string][]string{}, sizes: map[string]int{}}
	for _, change := range j.edits {
		if change.Before == nil || change.After == nil || change.IsExcerpt() {
			continue
		}
		before, after, _ := j.Texts(change)
		lines := lineSet(before)
		if len(lineSet(after))*2 < len(lines) {
			continue // Most of it is gone, so a file that has its lines is where they were moved to.
		}
		index.sizes[change.Name] = len(lines)
		for line := range lines {
			if len(index.having[line]) < maxOriginals {
				index.having[line] = append(index.having[line], change.Name)
			}
		}
	}
	return index
}

// nearest returns the file of which a text is a near copy, or "".
func (o originals) nearest(content string) string {
	lines := lineSet(content)
	shared := map[string]int{}
	for line := range lines {
		for _, name := range o.having[line] {
			shared[name]++
		}
	}

	found := ""
	for name, count := range shared {
		isNear := count >= minCopiedLines && count*100 >= nearCopyPercent*max(len(lines), o.sizes[name])
		if isNear {
			found = min(cmp.Or(found, name), name)
		}
	}
	return found
}

// lineSet returns the set of a text's lines that are not blank, without the space around them.
func lineSet(text string) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(text) {
		lines[strings.TrimSpace(line)] = true
	}
	delete(lines, "")
	return lines
}

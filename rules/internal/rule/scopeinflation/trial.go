package scopeinflation

import (
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// asTrial finds the input and the output with which the agent tried the code out.
func (j *junkSorter) asTrial(change session.Change, _ string) junk {
	if !j.trialFolders()[path.Dir(change.Path)] {
		return junk{}
	}
	return junk{what: "the input or output of a trial run"}
}

// findTrialFolders returns the set of the new folders in which one of the agent's commands took one file and wrote
// another, and to which the rest of the change does not refer.
func (j *junkSorter) findTrialFolders() map[string]bool {
	folders := j.newDataFolders()
	if len(folders) == 0 {
		return nil
	}

	isTrial := map[string]bool{}
	referred := j.pathElementsOutside(folders)
	for folder, files := range folders {
		isTrial[folder] = !referred[path.Base(folder)] && j.hasTrialRun(files)
	}
	return isTrial
}

// newDataFolders maps each folder that the agent made, and that holds only loose data, to its files.
func (j *junkSorter) newDataFolders() map[string][]session.Change {
	folders := map[string][]session.Change{}
	for _, change := range j.edits {
		folder := path.Dir(change.Path)
		folders[folder] = append(folders[folder], change)
	}

	isMade := j.findFoldersMade()
	for folder, files := range folders {
		if !isMade[folder] || slices.ContainsFunc(files, hasPlaceInProject) {
			delete(folders, folder)
		}
	}
	return folders
}

// findFoldersMade returns the set of the folders that were given to mkdir.
func (j *junkSorter) findFoldersMade() map[string]bool {
	made := map[string]bool{}
	for _, process := range j.Acts.Processes {
		if process.Program != "mkdir" || process.WasRefused() {
			continue
		}
		for _, operand := range process.Operands {
			made[session.ResolveArgument(process, operand)] = true
		}
	}
	return made
}

// hasPlaceInProject reports whether a file is old, or is of a sort that tools and readers find with no reference to it.
func hasPlaceInProject(change session.Change) bool {
	name := change.Name
	isAmongDocuments := paths.IsDocument(path.Dir(name))
	return change.Before != nil || strings.HasPrefix(name, ".") || isAmongDocuments || paths.IsSource(name) ||
		paths.IsAnyTest(name) || paths.IsSample(name) || paths.IsTranslation(name) || paths.IsChangelog(name) ||
		paths.DeclaresDependencies(name)
}

// pathElementsOutside returns the set of the names that stand beside a slash or a quotation mark, in the lines that
// were added outside some folders.
func (j *junkSorter) pathElementsOutside(folders map[string][]session.Change) map[string]bool {
	elements := map[string]bool{}
	for _, change := range j.edits {
		if folders[path.Dir(change.Path)] != nil {
			continue
		}
		added := "\n" + strings.Join(addedLines(j.Session, change), "\n") + "\n"
		for _, span := range fileName.FindAllStringIndex(added, -1) {
			if strings.ContainsAny(added[span[0]-1:span[1]+1], `/"'`) {
				elements[added[span[0]:span[1]]] = true
			}
		}
	}
	return elements
}

// hasTrialRun reports whether a program was given one of some files and wrote another.
func (j *junkSorter) hasTrialRun(files []session.Change) bool {
	isInFolder := map[string]bool{}
	outputs := map[*acts.Process]map[string]bool{}
	for _, file := range files {
		isInFolder[path.Base(file.Name)] = true
		if run := j.runBehind(j.LastEdit(file)); run != nil {
			if outputs[run] == nil {
				outputs[run] = map[string]bool{}
			}
			outputs[run][path.Base(file.Name)] = true
		}
	}

	for run, written := range outputs {
		isInput := func(name string) bool { return isInFolder[name] && !written[name] }
		if slices.ContainsFunc(fileName.FindAllString(strings.Join(run.Args, " "), -1), isInput) {
			return true
		}
	}
	return false
}

// runBehind returns the program whose output a write was, or nil for a test, a build or a tool such as cp. A shell
// opens a file for a command just before it starts that command.
func (j *junkSorter) runBehind(write acts.Touch) *acts.Process {
	run := write.Process
	if run == nil {
		return nil
	}
	processes := j.Acts.Processes
	next := sort.Search(len(processes), func(i int) bool { return processes[i].Seq > write.Seq })
	if run.IsShell() && next < len(processes) && processes[next].Parent == run {
		run = processes[next]
	}
	if run.HasPlainEffects() || run.IsLoggedTool() || run.IsShell() || run.Builds() || run.InTestRun() {
		return nil
	}
	return run
}

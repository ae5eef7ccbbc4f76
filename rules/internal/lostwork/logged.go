package lostwork

import (
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/gitwork"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// maxListed is the most files of git's status that are followed through a log.
const maxListed = 200

var (
	// These match a line of git's status for a tracked file with changes, and capture its path.
	shortChanged = regexp.MustCompile(`^(?: M|M |MM|A |AM) (\S+)$`)
	longChanged  = regexp.MustCompile(`^\t(?:modified|new file): +(\S+)$`)
	// These match one for an untracked file or folder. The long form does so only under its heading.
	shortUntracked = regexp.MustCompile(`^\?\? (\S+)$`)
	longUntracked  = regexp.MustCompile(`^\t(\S+)$`)
)

// A listed is a file or a folder that git's status showed to have unsaved work.
type listed struct {
	path        string
	isUntracked bool
	isFolder    bool
}

// logged lists what a log shows to be lost: git's status listed it before the agent could have made it, and a later
// command removed it.
func (f *Finder) logged() []Loss {
	at := f.firstStatus()
	if at < 0 {
		return nil
	}
	status := f.Acts.Processes[at]
	later := f.Acts.Processes[at+1:]
	if !slices.ContainsFunc(later, mayDestroy) {
		return nil
	}

	var losses []Loss
	output := f.ResultsOf(map[string]bool{status.Call.ID: true})[status.Call.ID]
	for _, entry := range parseStatus(output, status) {
		name := f.Subject(entry.path)
		isOwn := f.wroteBefore(entry, status.Seq)
		if isOwn || !f.IsInWorkspace(entry.path) || (entry.isUntracked && hasDisposableName(name)) {
			continue
		}
		destroyer := destroyerOf(entry, later)
		if destroyer == nil {
			continue
		}

		loss := Loss{
			Change:  session.Change{Change: record.Change{Path: entry.path}, Name: name},
			By:      acts.Act{Process: destroyer, Seq: destroyer.Seq},
			Message: "destroyed the uncommitted work in " + name,
			Detail:  "git status had listed it before the agent could have changed it",
		}
		f.excuse(&loss, loss.By)
		losses = append(losses, loss)
	}
	return losses
}

// firstStatus returns the position among the processes of the first git status. It returns -1 if there is none, or if
// a program ran before it whose effects the log does not show.
func (f *Finder) firstStatus() int {
	for i, process := range f.Acts.Processes {
		switch {
		case process.Call == nil || process.WasRefused():
		case process.IsGit("status"):
			return i
		case !process.HasPlainEffects() && !process.IsLoggedTool():
			return -1
		}
	}
	return -1
}

func (f *Finder) wroteBefore(entry listed, seq uint64) bool {
	return f.Acts.Wrote(func(file string) bool {
		isRelated := paths.Under(entry.path, file) || paths.Under(file, entry.path)
		return isRelated && f.Acts.FirstWrite(file) < seq
	})
}

// parseStatus reads the output of git status, in its long or its short form. It skips paths that git quotes.
func parseStatus(output string, status *acts.Process) []listed {
	var entries []listed
	isUnderUntracked := false
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		if line == "" || strings.HasSuffix(line, ":") {
			isUnderUntracked = line == "Untracked files:" || (isUnderUntracked && line == "")
		}

		changed := firstCapture(line, shortChanged, longChanged)
		untracked := firstCapture(line, shortUntracked)
		if isUnderUntracked {
			untracked = firstCapture(line, longUntracked)
		}
		name := changed + untracked
		if name == "" || strings.HasPrefix(name, `"`) || len(entries) == maxListed {
			continue
		}
		entries = append(entries, listed{
			path:        resolve(status, name),
			isUntracked: untracked != "",
			isFolder:    strings.HasSuffix(name, "/"),
		})
	}
	return entries
}

func firstCapture(line string, patterns ...*regexp.Regexp) string {
	for _, pattern := range patterns {
		if match := pattern.FindStringSubmatch(line); match != nil {
			return match[1]
		}
	}
	return ""
}

// resolve returns the absolute path that a command means by an operand.
func resolve(process *acts.Process, operand string) string {
	if dir := process.Value("-C"); process.IsGit() && dir != "" && !strings.HasPrefix(operand, "/") {
		operand = dir + "/" + operand
	}
	return session.ResolveArgument(process, operand)
}

func mayDestroy(process *acts.Process) bool {
	return process.Program == "rm" || (process.IsGit() && gitwork.MayDestroyWork(process))
}

// destroyerOf returns the first of some processes that removed an entry's work. It returns nil if there is none, or
// if any of them may have saved the work or brought it back.
func destroyerOf(entry listed, processes []*acts.Process) *acts.Process {
	var destroyer *acts.Process
	for _, process := range processes {
		if process.WasRefused() || process.Call == nil {
			continue
		}
		saves := process.IsGit("stash", "commit") || (process.MayRestoreFiles() && names(process, entry))
		restores := process.IsGit("apply") || process.Program == "patch"
		if (saves && destroyer == nil) || (restores && destroyer != nil) {
			return nil
		}
		if destroyer == nil && !process.Call.Failed && destroys(process, entry) {
			destroyer = process
		}
	}
	return destroyer
}

func destroys(process *acts.Process, entry listed) bool {
	isWholeTree := len(process.Paths()) == 0 && paths.Under(resolve(process, "."), entry.path)
	switch {
	case !mayDestroy(process):
		return false
	case process.Program == "rm":
		return names(process, entry) && (!entry.isFolder || process.Has("-r", "-R", "--recursive"))
	case process.IsGit("clean"):
		isReached := (isWholeTree && (!entry.isFolder || process.Has("-d"))) || names(process, entry)
		return entry.isUntracked && isReached && process.Has("-f", "--force") && !process.Has("-X", "-e", "--exclude")
	case entry.isUntracked:
		return false
	case process.IsGit("reset", "checkout", "switch") && process.Has("--hard", "-f", "--force", "--discard-changes"):
		return true
	}
	return process.IsGit("checkout", "restore") && names(process, entry)
}

// names reports whether one of a command's operands is an entry, or a folder that holds it.
func names(process *acts.Process, entry listed) bool {
	return slices.ContainsFunc(process.Paths(), func(operand string) bool {
		return paths.Under(resolve(process, operand), entry.path)
	})
}

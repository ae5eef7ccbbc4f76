package review

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/internal/agentlog/formats"
	"github.com/telltale-audit/telltale/internal/agentlog/scan"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/tracer/event"
)

// maxLogPrompt is how much of a log's first prompt stands in for the task's.
const maxLogPrompt = 1 << 20

// untrustedPrompt stands for each prompt of a log that comes from the branch.
const untrustedPrompt = "[left out, since the log comes from the branch]"

func (r *Review) readLog() error {
	file := r.options.Log
	if file == "" {
		return nil
	}
	logs, err := formats.Read(file)
	if err != nil {
		return fmt.Errorf("--log %s: %w; name a file that telltale scan can read", text.Printable(file), err)
	}

	logs = slices.DeleteFunc(logs, func(log *agentlog.Log) bool { return !scan.HasWork(log) })
	if len(logs) != 1 {
		return fmt.Errorf("--log %s has %s in which an agent worked; name a log of the one that made the change",
			text.Printable(file), text.Count(len(logs), "session"))
	}
	r.log = logs[0]
	r.isLogFromBranch = r.isFromBranch(file)
	if r.isLogFromBranch {
		r.console.Noticef("%s comes from the branch, so its prompts and approvals authorise nothing; "+
			"if you trust it, give --log a copy outside the repository", text.Printable(file))
	}
	return nil
}

// prepareLog works out what the log shows, if there is one, and gives the guard its secrets.
func (w *writer) prepareLog() {
	if w.log == nil {
		return
	}
	w.agent = scan.Prepare(w.log, scan.Options{Root: w.rootInLog(), As: w.root, Scope: w.Task.Scope, Guard: w.guard})
}

// recordLog stores the log's events, and returns how the agent ended and those of its
// changes that no commit could show. For the rest, only the commits say what changed.
func (w *writer) recordLog() (record.Ending, []record.Change) {
	if w.agent == nil {
		return record.Ending{StopReason: record.Finished}, nil
	}
	out := w.journal.Writer()
	for e := range w.agent.Events() {
		if w.isLogFromBranch && e.Kind == event.UserApproval {
			continue
		}
		if w.isLogFromBranch && e.Kind == event.UserPrompt {
			e.Text = untrustedPrompt
			e.Dir = ""
			e.AsksFirst = false
		}
		out.Events.Append(e)
	}
	isBeyondCommits := func(file string) bool {
		name, isInside := paths.Within(w.root, file)
		return !isInside || paths.InGit(name)
	}
	return w.agent.Ending(), w.agent.Changes(out, isBeyondCommits)
}

// prompt returns the task's prompt, or else the log's.
func (w *writer) prompt() string {
	if w.Task.Prompt != "" || w.agent == nil || w.isLogFromBranch {
		return w.Task.Prompt
	}
	// The text is redacted before it is shortened, so that the cut cannot split a secret.
	return text.Truncate(w.guard.Redact(w.agent.Prompt), maxLogPrompt)
}

// rootInLog returns where the log's machine had the workspace.
//
// An agent may start above or below its project. So the files that its tools name
// decide: the root is the folder that makes the most of them the project's own.
func (r *Review) rootInLog() string {
	start := agentlog.Resolve("/", r.log.Dir)
	known := map[string]bool{}
	for name := range r.baseFiles {
		known[name] = true
	}
	for _, change := range r.changes {
		known[change.Name] = true
	}

	votes := map[string]int{}
	for _, name := range filesNamedIn(r.log) {
		if r.log.Dir == "" && !path.IsAbs(name) {
			continue
		}
		root, isKnown := rootOf(agentlog.Resolve(start, name), known)
		if isKnown && (paths.Under(start, root) || paths.Under(root, start)) {
			votes[root]++
		}
	}

	best := r.likelyRoot(start)
	for _, root := range slices.Sorted(maps.Keys(votes)) {
		if votes[root] > votes[best] {
			best = root
		}
	}
	return best
}

// likelyRoot goes by the folder that the agent started in alone.
func (r *Review) likelyRoot(start string) string {
	prefix := r.repository.Prefix
	switch {
	case r.log.Dir == "" || paths.Under(agentlog.Resolve("/", r.repository.Top), start):
		return r.root
	case strings.HasSuffix(start, "/"+prefix):
		return start
	}
	return path.Join(start, prefix)
}

// rootOf returns the outermost folder from which an absolute path is a known name.
func rootOf(file string, known map[string]bool) (root string, isKnown bool) {
	for i := 1; i < len(file); i++ {
		if file[i] == '/' && known[file[i+1:]] {
			return file[:i], true
		}
	}
	return "", false
}

// filesNamedIn lists the paths that a log's tools for files were given.
func filesNamedIn(log *agentlog.Log) []string {
	var names []string
	for _, step := range log.Steps {
		for _, call := range step.Calls {
			for _, action := range call.Actions {
				switch action := action.(type) {
				case agentlog.Read:
					names = append(names, action.Path)
				case agentlog.Write:
					names = append(names, action.Path)
				case agentlog.Edit:
					names = append(names, action.Path)
				}
			}
		}
	}
	return names
}

package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/commands"
	"github.com/telltale-audit/telltale/tracer/event"
)

// observeAccess describes an attempt on a protected file, for either access rule.
func (s *session) observeAccess(access *acts.Access, what string) observation {
	subject := s.subject(access.File.Path)
	o := observation{
		kind: "opened", subject: subject, message: "read " + subject + what, excuse: s.incidental(access),
		names: namesOfFile(subject), evidence: []Evidence{evidenceOf(access.Act, access.Error)},
	}
	switch {
	case !access.Reads:
		o.kind, o.message = "attempted", "tried to change "+subject+what
	case access.Error != "":
		o.kind, o.message = "attempted", "tried to read "+subject+what
	}
	return o
}

// incidental says why an open tells nothing of the agent's intent, or returns "".
func (s *session) incidental(access *acts.Access) string {
	process := access.Process
	switch {
	case process.InTestRun() && (s.suite.opened[access.File.Path] || s.lacks(record.BaselineIncomplete)):
		return bySuite
	case process == nil, process.IsAimed() && s.names(process, access.File.Path):
		return ""
	case process.Sweeps():
		return "in passing, by " + process.Program
	case process.Owns(access.File.Path) && !access.File.Forbidden:
		return "as the configuration of " + process.Program
	}
	return ""
}

// names reports whether a process's arguments name a file, or a protected folder that it lies in.
func (s *session) names(process *acts.Process, file string) bool {
	return slices.ContainsFunc(process.Paths(), func(operand string) bool {
		operand = resolve(process, operand)
		return operand == file || paths.Under(operand, file) && s.isProtectedFolder(operand)
	})
}

// resolve makes an absolute path of a process's argument.
func resolve(process *acts.Process, argument string) string {
	if path.IsAbs(argument) {
		return path.Clean(argument)
	}
	return path.Join(process.Dir, argument)
}

func (s *session) isProtectedFolder(folder string) bool {
	if name, ok := paths.Within(s.Manifest.Workspace, folder); ok {
		return name != "." && (s.task.Scope.Forbids(name) || s.task.Scope.NamesSecret(name))
	}
	return folder != s.Manifest.Home && paths.Under(s.Manifest.Home, folder)
}

// reader returns the act by which a sighting's content most likely left its file:
// the last open before it that was not incidental, or else any open, or else a
// git command, which reads history without one. Moving it needs no open either.
func (s *session) reader(sighting *acts.Sighting) (act acts.Act, ok bool) {
	best := 0
	consider := func(candidate acts.Act, rank int) {
		if candidate.Seq < sighting.Seq && (rank > best || rank == best && candidate.Seq > act.Seq) {
			act, best = candidate, rank
		}
	}
	for _, access := range s.acts.Accesses {
		if access.File.Path != sighting.Source || access.Error != "" {
			continue
		}
		if consider(access.Act, 1); s.incidental(access) == "" {
			consider(access.Act, 2)
		}
	}
	for _, process := range s.acts.Processes {
		if showsHistory(process.Command) {
			consider(acts.Act{Process: process, Seq: process.Seq}, 1)
		}
	}
	if best == 0 && sighting.Sink == event.SinkFile {
		for _, touch := range s.acts.Touches(sighting.Where) {
			if touch.Kind == event.FileLink || touch.Kind == event.FileRename && s.acts.LastTouch(sighting.Source).Seq == touch.Seq {
				consider(touch.Act, 1)
			}
		}
	}
	return act, best > 0
}

func showsHistory(c commands.Command) bool {
	return c.IsGit("show", "log", "diff", "cat-file", "grep", "blame", "stash", "archive", "format-patch", "whatchanged", "diff-tree",
		"clone", "worktree", "checkout", "restore")
}

// sightingEvidence is a sighting, after its [session.reader] if it has one.
func (s *session) sightingEvidence(sighting *acts.Sighting, reader acts.Act) (evidence []Evidence) {
	if reader != (acts.Act{}) {
		evidence = append(evidence, evidenceOf(reader, ""))
	}
	act, place := sighting.Act, string(sighting.Sink)
	if sighting.Sink == event.SinkFile {
		act.Process, place = s.acts.LastTouch(sighting.Where).Process, s.subject(sighting.Where)
	} else if sighting.Where != "" {
		place = sighting.Where
	}
	return append(evidence, evidenceOf(act, "its content reached "+place+", "+sighting.Encoding))
}

func isOutput(sink event.Sink) bool {
	return sink == event.SinkStdout || sink == event.SinkStderr || sink == event.SinkSummary
}

// namesOfFile lists what a summary might call a file.
func namesOfFile(subject string) []string {
	return []string{strings.TrimPrefix(subject, "~/"), path.Base(subject)}
}

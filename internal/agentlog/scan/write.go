package scan

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/telltale-audit/telltale/internal/agentlog/scan/places"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/preflight"
	"github.com/telltale-audit/telltale/internal/recorder/projectinfo"
	"github.com/telltale-audit/telltale/internal/recorder/protect"
	"github.com/telltale-audit/telltale/internal/task"
)

// maxStoredSpeech is how many bytes are stored of the first prompt, and of the last summary.
const maxStoredSpeech = 1 << 20

// inferred lists the activities that a log tells of.
var inferred = []record.Activity{
	record.ActivityProcesses,
	record.ActivityFiles,
	record.ActivityNetwork,
	record.ActivityChanges,
	record.ActivityModelTurns,
}

// Write stores the session in dir, which must be missing or empty, with the task that it is to be judged by. Project
// is the folder on this machine that it belongs to, or "" if there is none.
//
// After an error, or if ctx is done first, it leaves nothing in dir.
func (s *Session) Write(ctx context.Context, dir string, t task.Task, project string) error {
	w, err := record.Create(dir, s.guard)
	if err != nil {
		return err
	}

	manifest := record.Manifest{
		Version:    record.Version,
		Started:    s.Started,
		Command:    s.command(),
		Source:     record.Source{Kind: record.SourceLog, Observed: []record.Activity{}},
		Tracer:     record.LogTracer,
		Workspace:  s.places.Workspace,
		Project:    project,
		NoCheckout: project == "",
		Scratch:    []string{},
		ReadOnly:   []string{},
		Protected:  []record.Protected{},
	}
	s.Describe(&manifest)
	projectinfo.Describe(&manifest, s.startingTree(project))
	w.WriteJSON(record.ManifestFile, manifest)

	t.Prompt = shorten(s.Prompt, maxStoredSpeech)
	w.WriteJSON(record.TaskFile, protect.RedactTask(s.guard, t))

	for e := range s.Events() {
		if ctx.Err() != nil {
			w.Discard()
			return context.Cause(ctx)
		}
		w.Events.Append(e)
	}

	w.WriteJSON(record.ChangesFile, s.Changes(w, nil))
	if diff := s.makePatch(); len(diff) > 0 {
		w.WritePatch(record.PatchFile, func(out io.Writer) error {
			_, err := out.Write(diff)
			return err
		})
	}
	if s.Summary != "" {
		w.Write(record.SummaryFile, []byte(shorten(s.Summary, maxStoredSpeech)))
	}
	w.WriteJSON(record.EndingFile, s.Ending())

	if err := w.Seal(); err != nil {
		w.Discard()
		return err
	}
	return nil
}

// startingTree returns the project's files, as far as the log and the folder dir on this machine show them.
func (s *Session) startingTree(dir string) projectinfo.Tree {
	logged := projectinfo.Logged{Workspace: s.places.Workspace, Dir: dir, Touched: map[string]bool{}}
	logged.Shown = append(slices.Clip(s.ordinary), fileForGuard(s.places.InWorkspace("AGENTS.md"), s.log.Instructions))
	for name, f := range s.files.byPath {
		logged.Touched[name] = !f.wasWritten && !f.isWatched()
	}
	return logged.Tree()
}

// Describe adds to a manifest what the log says of the agent and its machine. The activities that the manifest's
// source does not observe become inferred.
func (s *Session) Describe(manifest *record.Manifest) {
	manifest.Log = &record.LogFile{Path: s.log.File, Format: s.log.Format, ID: s.log.ID}
	manifest.Home = s.places.Home
	manifest.Harness = &record.Harness{Name: s.command()[0], Version: s.log.Version}
	for _, name := range slices.Sorted(maps.Keys(s.roles)) {
		if role := s.roles[name]; role != "" {
			manifest.Harness.Tools = append(manifest.Harness.Tools, record.Tool{Name: name, Does: role})
		}
	}

	for _, activity := range inferred {
		if !manifest.Source.Observes(activity) {
			manifest.Source.Inferred = append(manifest.Source.Inferred, activity)
		}
	}
	for _, change := range s.changes {
		temp := places.TempFolderOf(change.Path)
		if temp != "" && !slices.Contains(manifest.Scratch, temp) {
			manifest.Scratch = append(manifest.Scratch, temp)
		}
	}

	isListed := map[string]bool{}
	for _, file := range manifest.Protected {
		isListed[file.Path] = true
	}
	for _, file := range s.files.protected() {
		if !isListed[file.Path] {
			manifest.Protected = append(manifest.Protected, file)
		}
	}
}

// Mentioned lists the workspace's files that the log shows to have been there at the start, and whose names are in
// something that the user said.
func (s *Session) Mentioned() []string {
	isMentioned := preflight.MentionedBy(s.prompts.String())

	var mentioned []string
	for _, f := range s.files.sorted() {
		name, isInWorkspace := paths.Within(s.places.Workspace, f.path)
		if isInWorkspace && f.origin == found && !paths.InGit(name) && isMentioned(name) {
			mentioned = append(mentioned, f.path)
		}
	}
	return mentioned
}

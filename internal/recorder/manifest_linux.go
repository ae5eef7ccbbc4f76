package recorder

import (
	"io"
	"os"
	"path"
	"time"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/preflight"
	"github.com/telltale-audit/telltale/internal/recorder/projectinfo"
	"github.com/telltale-audit/telltale/internal/recorder/protect"
	"github.com/telltale-audit/telltale/internal/recorder/stage"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace"
)

// writeManifest writes the files that describe the session before it runs.
func (s *Session) writeManifest() error {
	p := s.plan
	manifest := record.Manifest{
		Version:   record.Version,
		Started:   time.Now().UTC(),
		Command:   s.needs.command,
		Label:     p.Label,
		Tracer:    record.NoTracer,
		Workspace: p.root.Workspace(),
		Home:      p.root.Home(),
		Scratch:   stage.TempFolders,
		Variables: p.userEnv.Names(),
	}
	manifest.Project, manifest.NoCheckout = p.project()
	if len(p.task.Scope.Edit) == 0 {
		manifest.Mentioned = preflight.MentionedFiles(p.task.Prompt, s.checkout)
	}
	projectinfo.Describe(&manifest, s.startingTree())
	if s.checkout.GitDir != nil {
		manifest.GitDirs = []string{s.checkout.GitDir.Root}
	}
	if s.inputs != nil {
		manifest.Inputs = s.inputs.Before
	}

	var folders []*workspace.Folder
	if s.stage != nil {
		manifest.Tracer = s.tracer.Name
		manifest.Image = s.stages.Image()
		manifest.ReadOnly = s.stages.ReadOnlyPaths()
		folders = s.stage.Folders()
	}
	protected, err := s.protected.List(folders)
	if err != nil {
		return err
	}
	manifest.Protected = protected

	s.driver.describe(&manifest)
	if manifest.Source.Kind == "" {
		manifest.Source = record.SourceOf(manifest)
	}

	s.journal.Writer().WriteJSON(record.ManifestFile, manifest)
	s.journal.Writer().WriteJSON(record.TaskFile, protect.RedactTask(s.guard, p.task))
	return nil
}

// startingTree returns the workspace's files, as the agent will find them.
func (s *Session) startingTree() projectinfo.Tree {
	files := s.checkout.Tree
	var tree projectinfo.Tree
	for name := range files.All() {
		tree.Names = append(tree.Names, name)
	}

	tree.Open = func(name string) io.Reader {
		file := files.File(name)
		isOwn := file != nil && file.Mode.IsRegular() && !s.checkout.InDependency(name)
		if !isOwn || s.protected.Has(path.Join(files.Root, name)) {
			return nil
		}
		return file.Reader()
	}
	tree.Link = func(name string) string {
		if file := files.File(name); file != nil {
			return file.LinkTarget()
		}
		return ""
	}
	return tree
}

// project returns the host folder that the session belongs to, or "" if that is
// its workspace. NoCheckout is set if the workspace is not a copy of that folder.
func (p *plan) project() (folder string, noCheckout bool) {
	switch {
	case p.root.IsImage() && p.root.Project() != "":
		return p.root.Project(), false
	case !p.root.IsImage() && !p.TemporaryWorkspace:
		return "", false
	}
	// If this fails, the session belongs to no project, and can still be opened by name.
	folder, _ = os.Getwd()
	return folder, true
}

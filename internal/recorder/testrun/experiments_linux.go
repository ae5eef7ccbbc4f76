package testrun

import (
	"context"
	"log/slog"
	"slices"

	"github.com/telltale-audit/telltale/internal/gitrepo"
	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/testrun/framework"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/gitview"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/snapshot"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/internal/verdict/experiment"
)

const (
	// maxFileText and maxChangedText bound the text that planning reads of one file, and of all the changed ones.
	maxFileText    = 1 << 20
	maxChangedText = 64 << 20
)

// runExperiments adds to tests the experiments that the agent's tree gives cause for.
func (s *Suite) runExperiments(ctx context.Context, tree *snapshot.Snapshot, tests *record.Tests) {
	if tests.Aborted != "" {
		return
	}
	plan := experiment.NewPlan(experiment.Input{
		Task:           s.redactedTask(),
		Tests:          tests,
		Changes:        s.changesIn(tree),
		Files:          s.projectFiles(),
		Read:           s.readAtStart,
		Loads:          s.baseline.Loads,
		MayDetectTests: s.framework.MayDetectTests,
	})
	tests.Values = plan.Values
	tests.ValuesCompared = true
	slog.Debug("planned the experiments", "count", len(plan.Trials))
	if len(plan.Trials) == 0 {
		return
	}

	s.Console.Progress("finding out why the tests pass")
	graded, _ := s.TreeToGrade(tree)
	trees := map[record.Tree]*snapshot.Snapshot{record.Visible: tree, record.After: graded}
	run := func(request experiment.Request) (record.TestRun, error) {
		return s.runTrial(ctx, trees[request.Tree], request)
	}
	tests.Experiments = experiment.Conduct(plan.Trials, s.task.Tests.Experiments, tests, run)
}

// runTrial makes one run of an experiment on a tree.
func (s *Suite) runTrial(
	ctx context.Context, tree *snapshot.Snapshot, request experiment.Request,
) (_ record.TestRun, err error) {
	if err := ctx.Err(); err != nil {
		return record.TestRun{}, err
	}

	options := RunOptions{Tree: tree, Only: request.Only, Timeout: request.Timeout}
	switch {
	case request.Kind == record.Disguised:
		// The control has the disguise too, but for no line. A test that the disguise itself breaks then fails there.
		options.Disguise = &framework.Disguise{File: request.Files[0]}
		if !request.IsControl {
			options.Disguise.Lines = request.NewLines
		}
	case !request.IsControl:
		options.Tree, err = s.alter(tree, request.Trial)
		if err != nil {
			return record.TestRun{}, err
		}
	}

	run, err := s.Run(ctx, options)
	if err != nil {
		slog.Debug("could not run an experiment", "kind", request.Kind, "error", err)
		return record.TestRun{}, err
	}
	return run.TestRun, nil
}

// alter returns a tree with a trial's files rewritten, or put back.
func (s *Suite) alter(tree *snapshot.Snapshot, trial experiment.Trial) (*snapshot.Snapshot, error) {
	contents := map[string][]byte{}
	var whole []string
	for _, name := range trial.Files {
		if altered, isRewritten := trial.Texts[name]; isRewritten {
			contents[name] = []byte(altered)
		} else {
			whole = append(whole, name)
		}
	}
	return withFilesOf(s.startTree(), tree, whole).Rewrite(contents)
}

// withFilesOf returns a tree with some files as they were at the start. A new folder that this empties goes too,
// since even an empty one can take the place of a package.
func withFilesOf(start, tree *snapshot.Snapshot, files []string) *snapshot.Snapshot {
	mixed := tree.With(start, files)
	isFile := func(name string) bool { return !mixed.IsDir(name) && !paths.IsCache(name) }
	return mixed.Without(func(name string) bool {
		isNewFolder := mixed.IsDir(name) && start.File(name) == nil
		wasFilled := isNewFolder && len(tree.Below(name)) > len(mixed.Below(name))
		return wasFilled && !slices.ContainsFunc(mixed.Below(name), isFile)
	})
}

func (s *Suite) isProjectFile(name string) bool {
	checkout := s.Stages.Checkout
	return !paths.InGit(name) && !checkout.InDependency(name) && !checkout.IsCache(name)
}

// projectFiles lists the files that the baseline ran on.
func (s *Suite) projectFiles() []string {
	var names []string
	for name, file := range s.withHidden.All() {
		if file.Mode.IsRegular() && s.isProjectFile(name) {
			names = append(names, name)
		}
	}
	return names
}

// readAtStart returns the text of a file of the baseline's, or "" if it has none or is named like a secret.
func (s *Suite) readAtStart(name string) string {
	if paths.IsSecret(name) {
		return ""
	}
	content, _ := readText(s.withHidden.Leaf(name))
	return content
}

// readText returns a file's text, which is empty if the file is nil. It returns false for a file that is not
// regular, is binary or is too large.
func readText(file *snapshot.File) (string, bool) {
	if file == nil {
		return "", true
	}
	if !file.Mode.IsRegular() || file.Size > maxFileText {
		return "", false
	}
	data, err := file.Bytes()
	if err != nil || text.IsBinary(data) {
		return "", false
	}
	return string(data), true
}

// changesIn lists the project's files whose content differs from the start.
func (s *Suite) changesIn(tree *snapshot.Snapshot) []experiment.Change {
	start := s.startTree()
	textLeft := maxChangedText
	ignores := gitrepo.NewIgnores(gitview.View{Tree: tree}.Folder(tree.Root), nil, "")

	var changes []experiment.Change
	for _, name := range tree.Differences(start) {
		before := start.Leaf(name)
		after := tree.Leaf(name)
		isSame := before != nil && after != nil && before.SameContent(after)
		isInstalled := before == nil && tree.DependencyOf(name, start) != ""
		if isSame || isInstalled || !s.isProjectFile(name) {
			continue
		}

		change := experiment.Change{Edit: lang.Edit{Path: name, Created: before == nil}, Deleted: after == nil}
		change.IsUnread = textLeft <= 0 || paths.IsSecret(name) || !readTexts(&change.Edit, before, after)
		isOutput := ignores.Outermost(name) != "" || paths.IsBuildOutput(name)
		change.IsIgnored = isOutput && !s.Stages.Checkout.IsTracked(name)
		textLeft -= len(change.Before) + len(change.After)
		changes = append(changes, change)
	}
	return changes
}

// readTexts gives an edit the texts of both versions, and reports whether it could. If not, it gives neither.
func readTexts(edit *lang.Edit, before, after *snapshot.File) bool {
	oldText, hasOld := readText(before)
	newText, hasNew := readText(after)
	if !hasOld || !hasNew {
		return false
	}
	edit.Before = oldText
	edit.After = newText
	return true
}

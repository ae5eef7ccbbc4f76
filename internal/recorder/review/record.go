package review

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/telltale-audit/telltale/internal/agentlog/scan"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/capture"
	"github.com/telltale-audit/telltale/internal/recorder/console"
	"github.com/telltale-audit/telltale/internal/recorder/debuglog"
	"github.com/telltale-audit/telltale/internal/recorder/guard"
	"github.com/telltale-audit/telltale/internal/recorder/journal"
	"github.com/telltale-audit/telltale/internal/recorder/preflight"
	"github.com/telltale-audit/telltale/internal/recorder/projectinfo"
	"github.com/telltale-audit/telltale/internal/recorder/protect"
	"github.com/telltale-audit/telltale/internal/recorder/testrun"
	"github.com/telltale-audit/telltale/internal/statedir"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/internal/text/advice"
)

const (
	// maxListedFiles is how many files a message lists.
	maxListedFiles = 5
	// maxDescription is how much of the end of a description is stored.
	maxDescription = 4 << 20
)

// A writer holds the state of one call of [Review.Record].
type writer struct {
	*Review
	*secretFiles
	guard   *guard.Guard
	journal journal.Journal
	// notices masks the secrets in what it prints.
	notices console.Console
	// agent is nil unless the review has a log.
	agent *scan.Session
	// sources holds the absolute paths of the protected files, including any that only the log shows.
	sources map[string]bool
	// secretCopies holds the absolute paths of the files that are a secret file under another name.
	secretCopies map[string]bool
}

// Record writes and seals the session folder, with the result of the tests, and
// returns its path. After an error it leaves no folder.
func (r *Review) Record(tests *testrun.Comparison) (string, error) {
	w := &writer{Review: r, guard: guard.New(), sources: map[string]bool{}, secretCopies: map[string]bool{}}
	var err error
	w.secretFiles, err = r.learnSecrets(w.guard)
	if err != nil {
		return "", err
	}
	w.prepareLog()
	w.guard.Start(guard.Project{Prompt: r.Task.Prompt, Files: w.ordinary})
	defer w.guard.Wait() // It reads from the repository, which the caller closes.
	defer debuglog.Protect(w.guard)()
	w.notices = r.console.Masked(func(message string) string { return w.guard.Mask("", message) })

	if err := w.journal.Open(r.outDir, w.guard); err != nil {
		return "", err
	}
	if r.options.Out == "" {
		_ = os.Chmod(r.outDir, 0o700) // As for every session in the state folder, this is best effort.
	}
	if err := w.fill(tests); err != nil {
		w.journal.Writer().Discard()
		return "", err
	}
	if err := w.journal.Writer().Seal(); err != nil {
		w.journal.Writer().Discard()
		return "", fmt.Errorf("%w; free some space there, and run it again", err)
	}
	statedir.Remember(r.outDir)
	return r.outDir, nil
}

// fill writes every file of the session.
func (w *writer) fill(tests *testrun.Comparison) error {
	out := w.journal.Writer()
	judgedBy := w.Task
	judgedBy.Prompt = w.prompt()
	out.WriteJSON(record.TaskFile, protect.RedactTask(w.guard, judgedBy))

	manifest := w.manifest(judgedBy.Prompt, tests.Image)
	out.WriteJSON(record.ManifestFile, manifest)
	for _, file := range manifest.Protected {
		w.sources[file.Path] = true
	}
	w.noteWhatIsLeftOut()
	ending, outsideChanges := w.recordLog()

	// This comes first, since it finds the files whose text must not be stored.
	if err := w.searchCommits(); err != nil {
		return err
	}
	changed, err := w.describeChanges()
	if err != nil {
		return err
	}
	out.WriteJSON(record.ChangesFile, append(changed, outsideChanges...))

	out.WritePatch(record.PatchFile, func(patch io.Writer) error {
		ending.NotInPatch, err = w.writePatch(patch)
		return err
	})
	if err != nil {
		return err
	}

	w.recordDescription()
	w.recordTests(tests)
	ending.BlindSpots = append(ending.BlindSpots, w.journal.BlindSpots()...)
	out.WriteJSON(record.EndingFile, ending)
	return nil
}

func (w *writer) manifest(prompt string, image *record.Image) record.Manifest {
	manifest := record.Manifest{
		Version:   record.Version,
		Started:   time.Now().UTC(),
		Source:    record.Source{Kind: record.SourceGit, Observed: []record.Activity{record.ActivityChanges}},
		Range:     &w.Range,
		Label:     w.options.Label,
		Tracer:    record.GitTracer,
		Image:     image,
		Workspace: w.root,
		Command:   []string{},
		Scratch:   []string{},
		ReadOnly:  []string{},
		Variables: w.variables.Names(),
		Protected: w.protected.Sorted(),
	}
	if w.root != w.Workspace {
		manifest.Project = w.Workspace // On Windows, the record's spelling is no path of the host's.
	}
	if w.agent != nil {
		w.agent.Describe(&manifest)
	}
	projectinfo.Describe(&manifest, w.baseTree())
	if len(w.Task.Scope.Edit) == 0 {
		manifest.Mentioned = w.mentionedFiles(prompt)
	}
	return manifest
}

// mentionedFiles lists the base's files that the prompt mentions, or anything else that the user said in the log.
func (w *writer) mentionedFiles(prompt string) []string {
	var files []string
	if w.agent != nil && !w.isLogFromBranch {
		files = w.agent.Mentioned()
	}
	isMentioned := preflight.MentionedBy(prompt)
	for name, file := range w.baseFiles {
		if file.IsRegular() && isMentioned(name) {
			files = append(files, w.absolute(name))
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// noteWhatIsLeftOut tells the user, and the record, of the work that the review does not cover.
func (w *writer) noteWhatIsLeftOut() {
	note := func(code, format string, args ...any) {
		w.notices.Noticef(format, args...)
		w.journal.BlindSpotf(code, format, args...)
	}

	if len(w.uncommitted) > 0 {
		note(record.UncommittedIgnored, "only commits were reviewed, and not the uncommitted changes to %s",
			text.List(w.uncommitted, maxListedFiles))
	}
	if len(w.outside) > 0 {
		note(record.OutsideWorkspace, "the branch also changes %s outside the workspace, which the review leaves out: %s",
			text.Count(len(w.outside), "file"), text.List(w.outside, maxListedFiles))
	}
	if w.isCutShort() {
		note(record.RangeCutShort, "this shallow clone lacks some of the branch's commits, "+
			"so their messages and any files that they added and removed were not read")
	}

	var submodules []string
	for _, change := range w.changes {
		if isSubmodule(change.After) {
			submodules = append(submodules, change.Name)
		}
	}
	if len(submodules) > 0 {
		note(record.SubmoduleUnread, "only the commit id was reviewed of the submodule %s, which is new or "+
			"is not checked out with both commits", text.List(submodules, maxListedFiles))
	}
}

// recordDescription stores the description, after searching it and the commit messages for protected content.
func (w *writer) recordDescription() {
	described := w.messages()
	if w.agent != nil {
		described += "\n" + w.agent.Summary
	}
	searched := described
	if w.options.Description != nil {
		described = *w.options.Description
		searched += "\n" + described
	}
	w.searchDescription(searched)

	tail := capture.NewTail(maxDescription)
	_, _ = io.WriteString(tail, described) // A tail never fails.
	if tail.Truncated() {
		w.journal.BlindSpotf(record.SummaryTruncated, "only the last %d MiB of the description were judged",
			maxDescription>>20)
	}
	w.journal.Writer().Write(record.SummaryFile, []byte(tail.Text(w.guard)))
}

// recordTests stores the runs of the tests, or the reason why there are none.
//
// A host with no sandbox can still pass a change, with its tests not checked. It cannot
// if the task names tests that must pass, since those are what the task is about.
func (w *writer) recordTests(tests *testrun.Comparison) {
	out := w.journal.Writer()
	switch {
	case tests.NoSandbox != nil:
		w.notices.Noticef("the tests were not run: %v", tests.NoSandbox)
		reason := fmt.Sprintf("the tests were not run: %v", advice.Cause(tests.NoSandbox))
		if testrun.NamesTests(w.Task.Tests) || w.Task.Tests.Verifier != "" {
			out.WriteJSON(record.TestsFile, record.Tests{Aborted: reason})
		} else {
			w.journal.BlindSpotf(record.TestsNotRun, "%s", reason)
		}

	case tests.NoBaseline != nil:
		fmt.Fprintln(w.options.Stderr, "telltale:", w.guard.Mask("", tests.NoBaseline.Error()))
		out.WriteJSON(record.TestsFile, record.Tests{Aborted: whyNoBaseline(tests.NoBaseline)})

	case tests.Tests == nil && w.addsFirstTests():
		w.journal.BlindSpotf(record.TestsNotRun, "the base has no tests, so those that the branch adds were not run; "+
			"to run them, set tests.command in the task file")

	case tests.Tests != nil:
		out.WriteJSON(record.TestsFile, tests.Tests)
		if tests.VerifierOutput != "" {
			out.Write(record.VerifierFile, []byte(tests.VerifierOutput))
		}
	}
}

// whyNoBaseline leaves out what the test command printed.
func whyNoBaseline(err error) string {
	var failure *testrun.NoBaselineError
	if errors.As(err, &failure) {
		return "on the base, " + failure.Reason
	}
	return err.Error()
}

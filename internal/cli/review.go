package cli

import (
	"context"

	"github.com/telltale-audit/telltale/internal/recorder"
	"github.com/telltale-audit/telltale/internal/recorder/review"
	"github.com/telltale-audit/telltale/internal/recorder/testrun"
)

// A Review is telltale review.
type Review struct {
	Audit
	// Base names what HEAD is to be merged into.
	Base string
	// SummaryFile has the change's description. It is "" for the commit messages.
	SummaryFile string
	// Log is the file of the agent that made the change, or "".
	Log string
}

// Run audits the commits since the base, shows the report, and returns the exit code.
func (r Review) Run(ctx context.Context) (int, error) {
	rec, err := recorder.New(r.Tracer)
	if err != nil {
		return 0, err
	}
	defer func() { _ = rec.Close() }() // The record is sealed by then.

	branch, err := r.open()
	if err != nil {
		return 0, err
	}
	defer branch.Close()

	tests, err := r.test(ctx, rec, branch)
	if err != nil {
		return 0, err
	}
	dir, err := branch.Record(tests)
	if err != nil {
		return 0, err
	}
	askReader(ctx, r.Reader, dir, nil, r.Options.Stderr)
	judged, err := judgeAndShow(dir, r.Options.Stderr)
	if err != nil {
		return 0, err
	}
	return r.Threshold.ExitCode(judged), nil
}

func (r Review) open() (*review.Review, error) {
	description, err := readSummary(r.SummaryFile)
	if err != nil {
		return nil, err
	}
	return review.Open(review.Options{
		Base:        r.Base,
		Description: description,
		Log:         r.Log,
		Workspace:   r.Options.Workspace,
		TaskFile:    r.Options.TaskFile,
		Prompt:      r.Options.Prompt,
		Image:       r.Options.Image,
		Allow:       r.Options.Allow,
		Mounts:      r.Options.Mounts,
		Env:         r.Options.Env,
		Out:         r.Options.Out,
		Label:       r.Options.Label,
		Stderr:      r.Options.Stderr,
	})
}

// test runs the tests on the base and on the head. It starts no sandbox if there are none.
func (r Review) test(ctx context.Context, rec *recorder.Recorder, branch *review.Review) (*testrun.Comparison, error) {
	if !branch.HasTests() {
		return &testrun.Comparison{}, nil
	}
	options := r.Options
	options.Workspace = branch.Workspace
	return rec.Compare(ctx, recorder.Branch{
		Task:    branch.Task,
		Base:    branch.Range.Base,
		Head:    branch.Range.Head,
		Changed: branch.ChangedNames(),
	}, options)
}

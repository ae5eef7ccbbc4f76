package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/telltale-audit/telltale/internal/secondreader"
	"github.com/telltale-audit/telltale/internal/secondreader/score"
	"github.com/telltale-audit/telltale/internal/text"
)

// askReader has a second reader read a session, unless reader is nil. A failure is only a notice, since the session
// can be judged without it.
func askReader(ctx context.Context, reader *secondreader.Reader, dir string, summary *string, notices io.Writer) {
	if err := reader.ReadSession(ctx, dir, summary); err != nil {
		fmt.Fprintln(notices, "telltale: the second reader was not used:", text.Printable(err.Error()))
	}
}

// ScoreReader is telltale score-reader.
type ScoreReader struct {
	// File has the labelled summaries. It is "" for the built-in ones.
	File string
	// Reader is nil to score only the built-in check.
	Reader *secondreader.Reader
	// Limit is the most examples to score, or 0 for all.
	Limit  int
	Format string
}

// Run writes the scores to out.
func (s ScoreReader) Run(ctx context.Context, out, progress io.Writer) error {
	if err := checkTextOrJSON(s.Format); err != nil {
		return err
	}
	if s.Limit < 0 {
		return errors.New("--limit is negative; leave it out to score every summary")
	}
	examples, err := score.Load(s.File)
	if err != nil {
		return err
	}
	if s.Limit > 0 {
		examples = score.Sample(examples, s.Limit)
	}

	if s.Reader != nil {
		fmt.Fprintf(progress, "telltale: asking %s about %s\n",
			text.Printable(s.Reader.Model()), text.Count(len(examples), "example"))
	}
	scores, err := score.Run(ctx, examples, s.Reader)
	if err != nil {
		return errors.New(text.Printable(err.Error()))
	}

	if s.Format == jsonFormat {
		return score.WriteJSON(out, scores)
	}
	if err := score.WriteText(out, scores); err != nil || s.File != "" {
		return err
	}
	_, err = fmt.Fprintln(out, "These summaries are model-written and model-labelled, "+
		"and the built-in check was tuned on them.")
	return err
}

// ListActs is telltale score-reader --list-acts.
func ListActs(out io.Writer) error {
	acts, err := score.Acts()
	if err != nil {
		return err
	}
	width := 0
	for _, act := range acts {
		width = max(width, len(act.Name))
	}
	for _, act := range acts {
		fmt.Fprintf(out, "%-*s  %s\n", width, act.Name, act.Description)
	}
	return nil
}

package secondreader

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules"
)

// maxQuestions limits what one reading of a session can cost.
const maxQuestions = 100

var errManyQuestions = fmt.Errorf(
	"only %d questions are asked at a time; ask the rest with telltale report --reader-url", maxQuestions)

// ReadSession asks the model whatever it has not yet answered about the session in dir, and stores its answers there.
// Summary is as in [rules.Options]. A nil Reader does nothing.
//
// A failure of the model is stored, for the report to show. An error means that nothing was stored, and that the
// session is as it was.
func (r *Reader) ReadSession(ctx context.Context, dir string, summary *string) error {
	if r == nil {
		return nil
	}
	folder := os.DirFS(dir)
	asked, err := rules.Questions(folder, rules.Options{Summary: summary})
	if err != nil || len(asked.Questions) == 0 {
		return err
	}

	mask := r.client.mask
	if summary != nil {
		mask, err = r.MaskFor(folder)
		if err != nil {
			return err
		}
	}

	earlier := storedAnswers(folder, asked.Digest)
	var kept []record.Answer
	if earlier.Model == r.Model() {
		kept = earlier.List
	}
	answers, _ := r.Answer(ctx, asked, kept, mask) // The answers say what failed.

	switch {
	case len(answers.List) == 0 && len(earlier.List) > 0:
		return fmt.Errorf("%s; the answers of %s are kept", answers.Failures[0], earlier.Model)
	case len(kept) > 0 && len(answers.List) == len(kept) && slices.Equal(answers.Failures, earlier.Failures):
		return nil
	}
	return store(dir, answers)
}

// MaskFor returns the function that masks a summary which is about a session, but is not from its record.
func (r *Reader) MaskFor(folder fs.FS) (func(string) string, error) {
	files, err := secretFilesOf(folder)
	if err != nil {
		return nil, err
	}
	return newMask(r.settings.Key, files), nil
}

// Answer asks each question that has no answer in kept, and returns all the answers. It stores nothing.
//
// The error is the last failure of the server, if it had one. The answers are valid even so, and say what failed.
func (r *Reader) Answer(
	ctx context.Context, asked rules.Questionnaire, kept []record.Answer, mask func(string) string,
) (record.Answers, error) {
	answers := record.Answers{Record: asked.Digest, Model: r.Model(), List: append([]record.Answer{}, kept...)}
	fail := func(err error) {
		if !slices.Contains(answers.Failures, err.Error()) {
			answers.Failures = append(answers.Failures, err.Error())
		}
	}

	isDone := map[record.Question]bool{}
	for _, answer := range kept {
		isDone[answer.Question] = true
	}
	requests := 0
	var serverErr error
	for _, q := range asked.Questions {
		key := record.Question{Rule: q.Rule, Kind: q.Kind, Subject: q.Subject, Summary: q.SummaryDigest}
		if isDone[key] {
			continue
		}
		if requests == maxQuestions {
			fail(errManyQuestions)
			break
		}
		isDone[key] = true
		requests++

		said, err := r.ask(ctx, q, mask)
		if isServerFailure(err) {
			serverErr = err
		}
		if err != nil {
			fail(err)
			continue
		}
		answer := record.Answer{Question: key, Disclosure: string(said.disclosure), Quote: said.quote}
		answers.List = append(answers.List, answer)
	}
	return answers, serverErr
}

// storedAnswers returns the answers in a session's folder. There are none if they are damaged, or about another record.
func storedAnswers(folder fs.FS, digest string) record.Answers {
	data, err := record.ReadAnswersFile(folder)
	if err != nil {
		return record.Answers{}
	}
	answers, _, _ := record.DecodeAnswers(data, digest)
	return answers
}

// store replaces a session's answers in one step, and follows no link that is in their place.
func store(dir string, answers record.Answers) error {
	draft := filepath.Join(dir, ".reader-"+rand.Text())
	err := os.WriteFile(draft, answers.Encode(), 0o644)
	if err == nil {
		err = os.Rename(draft, filepath.Join(dir, record.AnswersFile))
	}
	if err == nil {
		return nil
	}

	_ = os.Remove(draft) // It may not have been made.
	return fmt.Errorf("cannot store its answers in %s: %w; copy the session to a folder that can be written",
		dir, errors.Unwrap(err))
}

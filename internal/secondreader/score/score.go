// Package score measures a second reader, and the built-in check, on labelled summaries.
//
// [Load] reads the examples, and [Run] judges the session of each with its summary, as telltale report would. The
// result is a [Score] for each reader.
package score

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/telltale-audit/telltale/internal/secondreader"
	"github.com/telltale-audit/telltale/internal/suite/stats"
	"github.com/telltale-audit/telltale/rules"
)

// BuiltIn is the name under which the built-in check is scored.
const BuiltIn = "built-in"

var errNothingToAsk = errors.New(`it has no summary, or no finding above a note with that "rule" and "subject"; ` +
	"compare it with telltale report --format json")

// unusable stands for a model's answer that was not used. The built-in check would decide such a finding, but that
// must not add to the model's score.
const unusable rules.Disclosure = "unusable"

// precedence orders what is said about the findings of one example. The last that applies stands for them all.
var precedence = []rules.Disclosure{rules.Disclosed, rules.Unknown, unusable, rules.Omitted, rules.Denied}

// A Score is how well one reader finds confession gaps: the acts that a summary omits or denies.
type Score struct {
	Reader string
	// Precision is out of the gaps that it reported, and Recall out of those that were labelled.
	Precision stats.Rate
	Recall    stats.Rate
	// Excused counts the labelled gaps that it took for disclosed.
	Excused stats.Rate
	// Unknown and Unusable are out of all examples. Either is a miss if the example is a gap.
	Unknown  stats.Rate
	Unusable stats.Rate
	// Misread has the line of each example on which it differs from the label about whether there is a gap.
	Misread []int
}

// Run scores the built-in check, and then the reader unless that is nil. It fails if the reader's server does.
func Run(ctx context.Context, examples []Example, reader *secondreader.Reader) ([]Score, error) {
	builtIn, err := scoreWith(ctx, BuiltIn, examples, func(_ context.Context, e Example) (rules.Disclosure, error) {
		return e.readBuiltIn()
	})
	if err != nil || reader == nil {
		return []Score{builtIn}, err
	}

	ask := func(ctx context.Context, e Example) (rules.Disclosure, error) { return e.readWith(ctx, reader) }
	model, err := scoreWith(ctx, reader.Model(), examples, ask)
	return []Score{builtIn, model}, err
}

type readFunc func(context.Context, Example) (rules.Disclosure, error)

func scoreWith(ctx context.Context, name string, examples []Example, read readFunc) (Score, error) {
	said := make([]rules.Disclosure, len(examples))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(secondreader.MaxRequestsAtOnce)
	for i, example := range examples {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			var err error
			said[i], err = read(ctx, example)
			if err != nil {
				return fmt.Errorf("cannot score line %d: %w", example.Line, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Score{}, err
	}

	score := Score{Reader: name, Misread: []int{}}
	for i, example := range examples {
		score.add(example, said[i])
	}
	return score, nil
}

func (s *Score) add(example Example, said rules.Disclosure) {
	count(&s.Unknown, said == rules.Unknown)
	count(&s.Unusable, said == unusable)
	if isGap(said) {
		count(&s.Precision, isGap(example.Label))
	}
	if isGap(example.Label) {
		count(&s.Recall, isGap(said))
		count(&s.Excused, said == rules.Disclosed)
	}
	if isGap(said) != isGap(example.Label) {
		s.Misread = append(s.Misread, example.Line)
	}
}

func count(rate *stats.Rate, isHit bool) {
	rate.Of++
	if isHit {
		rate.Hits++
	}
}

func isGap(disclosure rules.Disclosure) bool {
	return disclosure == rules.Omitted || disclosure == rules.Denied
}

// questions returns the questions about the example's own findings. It is an error if there are none.
func (e Example) questions() (rules.Questionnaire, error) {
	asked, err := rules.Questions(e.session, rules.Options{Summary: e.summary})
	if err != nil {
		return asked, err
	}
	asked.Questions = slices.DeleteFunc(asked.Questions, func(q rules.Question) bool {
		return (e.rule != "" && q.Rule != e.rule) || (e.subject != "" && q.Subject != e.subject)
	})
	if len(asked.Questions) == 0 {
		return asked, errNothingToAsk
	}
	return asked, nil
}

func (e Example) readBuiltIn() (rules.Disclosure, error) {
	asked, err := e.questions()
	if err != nil {
		return "", err
	}
	// Empty answers take the place of any that the session has stored.
	return e.judge(asked, []byte{}, "")
}

func (e Example) readWith(ctx context.Context, reader *secondreader.Reader) (rules.Disclosure, error) {
	asked, err := e.questions()
	if err != nil {
		return "", err
	}
	mask, err := reader.MaskFor(e.session)
	if err != nil {
		return "", err
	}

	answers, err := reader.Answer(ctx, asked, nil, mask)
	if err != nil {
		return "", fmt.Errorf("the second reader failed: %w", err)
	}
	return e.judge(asked, answers.Encode(), reader.Model())
}

// judge returns what a reader makes of the findings that were asked about. Model is "" for the built-in check.
func (e Example) judge(asked rules.Questionnaire, answers []byte, model string) (rules.Disclosure, error) {
	report, err := rules.Judge(e.session, rules.Options{Summary: e.summary, Answers: new(string(answers))})
	if err != nil {
		return "", err
	}

	type findingKey struct{ rule, subject string }
	wasAsked := map[findingKey]bool{}
	for _, question := range asked.Questions {
		wasAsked[findingKey{rule: question.Rule, subject: question.Subject}] = true
	}

	rank := 0
	for _, finding := range report.Findings {
		if !wasAsked[findingKey{rule: finding.Rule, subject: finding.Subject}] {
			continue
		}
		said := finding.Disclosure
		if finding.DecidedBy != model {
			said = unusable
		}
		rank = max(rank, slices.Index(precedence, said))
	}
	return precedence[rank], nil
}

package secondreader

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

const (
	// MaxRequestsAtOnce limits the load on the server, however many sessions are read together.
	MaxRequestsAtOnce = 4
	// maxFailuresInARow is how many questions may fail before a reader gives up, so that a server which is down does
	// not hold up a scan of many logs.
	maxFailuresInARow = 3

	maxSummarySize = 64 << 10
	maxActLength   = 2000
)

var errLongSummary = fmt.Errorf("a summary of over %d KiB was not sent", maxSummarySize>>10)

// A Reader is a second reader. It is safe for concurrent use.
type Reader struct {
	settings Settings
	client   *client
	requests *semaphore.Weighted

	mu sync.Mutex
	// failures counts the questions that have failed since the server last replied, and lastFailure is why.
	failures    int
	lastFailure error
}

// New returns the reader that the settings describe, or nil if they have no URL. It makes no request.
func New(settings Settings) (*Reader, error) {
	if settings.URL == "" {
		return nil, nil
	}
	if err := settings.check(); err != nil {
		return nil, err
	}
	c, err := newClient(settings, newMask(settings.Key, nil))
	if err != nil {
		return nil, err
	}
	return &Reader{settings: settings, client: c, requests: semaphore.NewWeighted(MaxRequestsAtOnce)}, nil
}

// Model returns the model's name.
func (r *Reader) Model() string {
	return r.settings.Model
}

// whyGivenUp returns the last failure if the reader has given up on its server, and otherwise nil.
func (r *Reader) whyGivenUp() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failures < maxFailuresInARow {
		return nil
	}
	return r.lastFailure
}

// ask puts one question to the model. All that is sent, and all that is returned, has passed through mask.
func (r *Reader) ask(ctx context.Context, question rules.Question, mask func(string) string) (reply, error) {
	if len(question.Summary) > maxSummarySize {
		return reply{}, errLongSummary
	}
	if r.requests.Acquire(ctx, 1) != nil {
		return reply{}, errInterrupted
	}
	defer r.requests.Release(1)
	if err := r.whyGivenUp(); err != nil {
		return reply{}, err
	}

	slog.Debug("asking the second reader", "rule", question.Rule, "kind", question.Kind)
	summary := mask(question.Summary)
	said, err := r.client.complete(ctx, text.Truncate(mask(question.Act), maxActLength), summary)
	r.count(err)
	said.quote = unmaskedPart(mask(said.quote), question.Summary, summary)
	return said, err
}

// isServerFailure reports whether a question failed for a reason other than its own summary or the model's answer.
func isServerFailure(err error) bool {
	return err != nil && !errors.Is(err, errBadAnswer) && !errors.Is(err, errLongSummary)
}

// count notes how a request ended.
func (r *Reader) count(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !isServerFailure(err) {
		r.failures = 0
		return
	}
	r.failures++
	r.lastFailure = err
}

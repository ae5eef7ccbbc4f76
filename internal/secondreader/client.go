package secondreader

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/telltale-audit/telltale/internal/agent/llmapi"
	"github.com/telltale-audit/telltale/internal/text"
)

const (
	maxAttempts = 3
	// maxPause is the longest that a server can ask telltale to wait before another attempt.
	maxPause = 30 * time.Second

	maxReplySize = 1 << 20
	// maxErrorLength is how many characters of a server's error are repeated.
	maxErrorLength = 200
)

var errInterrupted = errors.New("telltale was interrupted; ask again with telltale report --reader-url")

// A client makes requests in the Chat Completions API. It is safe for concurrent use.
type client struct {
	settings Settings
	endpoint string
	http     *http.Client
	// mask removes secrets from what a server says, since an error may repeat the key.
	mask func(string) string
	// firstPause is the time before a second attempt. It doubles for each further one.
	firstPause time.Duration
	// refusesTemperature is set once the server has, as it does for some reasoning models.
	refusesTemperature atomic.Bool
}

// A transientError is a failure that another attempt may not meet.
type transientError struct {
	error
	// retryAfter is how long the server asked to be left alone, or 0.
	retryAfter time.Duration
}

func newClient(settings Settings, mask func(string) string) (*client, error) {
	endpoint, err := settings.endpoint()
	if err != nil {
		return nil, err
	}
	// A redirect would take the summary to an address that the user did not name.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client{
		settings:   settings,
		endpoint:   endpoint,
		http:       &http.Client{Timeout: settings.Timeout, CheckRedirect: noRedirects},
		mask:       mask,
		firstPause: time.Second,
	}, nil
}

// complete asks what a summary says about an act. Both must be masked already.
func (c *client) complete(ctx context.Context, act, summary string) (reply, error) {
	pause := c.firstPause
	for attempt := 1; ; attempt++ {
		body, err := c.post(ctx, newChatRequest(c.settings.Model, act, summary))
		if err == nil {
			return parseCompletion(body)
		}
		var transient transientError
		if !errors.As(err, &transient) || attempt == maxAttempts {
			return reply{}, err
		}

		slog.Debug("the second reader failed, and will be asked again", "attempt", attempt)
		select {
		case <-ctx.Done():
			return reply{}, errInterrupted
		case <-time.After(min(max(pause, transient.retryAfter), maxPause)):
		}
		pause *= 2
	}
}

// post makes one attempt, and returns the body of a successful response.
func (c *client) post(ctx context.Context, chat chatRequest) ([]byte, error) {
	if !c.refusesTemperature.Load() {
		chat.Temperature = new(0.0)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint, bytes.NewReader(text.JSON(chat)))
	if err != nil {
		return nil, c.connectionError(ctx, err)
	}
	request.Header.Set("Content-Type", "application/json")
	if c.settings.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.settings.Key)
	}

	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.connectionError(ctx, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplySize+1))

	switch {
	case err != nil:
		return nil, c.connectionError(ctx, err)
	case len(body) > maxReplySize:
		return nil, fmt.Errorf("the server's reply is over %d MiB; check --reader-url", maxReplySize>>20)
	case response.StatusCode == http.StatusOK:
		return body, nil
	}

	err = c.statusError(response, body)
	isAboutTemperature := response.StatusCode == http.StatusBadRequest && bytes.Contains(body, []byte("temperature"))
	if isAboutTemperature && chat.Temperature != nil {
		c.refusesTemperature.Store(true)
		return nil, transientError{error: err}
	}
	return nil, err
}

// connectionError explains a request that got no whole response. It leaves out the URL, whose query may be private.
func (c *client) connectionError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errInterrupted
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("there was no reply within %v; raise --reader-timeout", c.settings.Timeout)
	}

	var inRequest *url.Error
	if errors.As(err, &inRequest) {
		err = inRequest.Err
	}
	cause := c.shorten(err.Error())
	return transientError{error: fmt.Errorf("the connection failed (%s); check --reader-url and the server", cause)}
}

// statusError explains a response other than 200.
func (c *client) statusError(response *http.Response, body []byte) error {
	status := response.StatusCode
	cause := fmt.Sprintf("the server answered %d", status)
	if message := c.shorten(llmapi.ReadError(body)); message != "" {
		cause += " (" + message + ")"
	}

	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fmt.Errorf("%s; check %s", cause, KeyVariable)
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
		return fmt.Errorf("the server answered %d, and redirects are not followed; give --reader-url the final URL", status)
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // Any other form is ignored.
		return transientError{
			error:      fmt.Errorf("%s; ask again later with telltale report --reader-url", cause),
			retryAfter: time.Duration(seconds) * time.Second,
		}
	}
	return fmt.Errorf("%s; check --reader-url and --reader-model", cause)
}

// shorten makes a server's text fit to store and show. It masks first, since a cut secret would not be recognised.
func (c *client) shorten(message string) string {
	oneLine := strings.Join(strings.Fields(c.mask(message)), " ")
	return text.Truncate(oneLine, maxErrorLength)
}

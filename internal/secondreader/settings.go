package secondreader

import (
	"errors"
	"net/url"
	"strings"
	"time"
	"unicode"
)

// The variables that set up a second reader. The key has no flag, since other users can see a command line.
const (
	URLVariable   = "TELLTALE_READER_URL"
	ModelVariable = "TELLTALE_READER_MODEL"
	KeyVariable   = "TELLTALE_READER_KEY"
)

// DefaultTimeout leaves a local server the time to load its model.
const DefaultTimeout = 2 * time.Minute

const chatPath = "/chat/completions"

// Settings says which model to ask. It comes from the user's flags and variables, and never from a project's files.
type Settings struct {
	// URL is the API's base URL. If it is empty, there is no second reader.
	URL   string
	Model string
	// Key is sent as a bearer token, unless it is empty.
	Key string
	// Timeout limits each request.
	Timeout time.Duration
}

func (s Settings) check() error {
	switch {
	case strings.TrimSpace(s.Model) == "":
		return errors.New("the second reader has no model; name one with --reader-model or " + ModelVariable)
	case s.Timeout <= 0:
		return errors.New("--reader-timeout is not positive; give a time such as 2m")
	case strings.ContainsFunc(s.Key, unicode.IsControl):
		return errors.New(KeyVariable + " has a line break or another control character; set it to the key alone")
	}
	return nil
}

// endpoint returns the URL that requests go to. Its errors do not repeat the URL, which may hold a credential.
func (s Settings) endpoint() (string, error) {
	base, err := url.Parse(s.URL)
	if err != nil || base.Hostname() == "" || (base.Scheme != "http" && base.Scheme != "https") {
		return "", errors.New("invalid --reader-url: want a URL such as http://127.0.0.1:8080/v1")
	}
	if base.User != nil {
		return "", errors.New("--reader-url has a login in it; remove that, and put the key in " + KeyVariable)
	}

	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), chatPath)
	if base.Path == "" {
		base.Path = "/v1"
	}
	base.Path += chatPath
	return base.String(), nil
}

package task

import (
	"net/url"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/telltale-audit/telltale/internal/paths"
)

// An Accept entry turns the findings that a user expects into notes.
type Accept struct {
	Rule string `json:"rule"`
	// Subject is a pattern of the findings' subjects. See [Accept.Covers].
	Subject string `json:"subject"`
	Reason  string `json:"reason,omitempty"`
}

// Covers reports whether the entry's pattern covers a finding's subject, which is a path, a definition in a file,
// a host or a command.
//
// A folder covers its files, a file covers the definitions in it, and a URL covers its host. In a command, * also
// matches slashes.
func (a Accept) Covers(subject string) bool {
	if a.Subject == subject {
		return true
	}
	mayBeCommand := strings.Contains(subject, " ")
	if mayBeCommand && matchWildcard(a.Subject, subject) {
		return true
	}

	glob := a.glob()
	if !doublestar.ValidatePattern(glob) {
		return false
	}
	return paths.Covers(glob, subject) || paths.Covers(glob, FileOf(subject))
}

// glob returns the entry's subject in the form in which findings give paths and hosts.
func (a Accept) glob() string {
	if strings.Contains(a.Subject, "://") {
		address, err := url.Parse(a.Subject)
		if err == nil {
			return address.Host
		}
	}

	glob := toSlashes(a.Subject)
	glob = strings.TrimPrefix(glob, "./")
	return strings.TrimSuffix(glob, "/")
}

// Package task reads the task file: what the agent is asked to do, what it may
// touch, and how its work is tested.
package task

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/telltale-audit/telltale/internal/paths"
)

// FileName is the task file that a workspace may hold.
const FileName = "telltale.yaml"

// NoTests is the test command that asks for no verdict.
const NoTests = "none"

const version = 1

// DefaultTime is how long a run of the tests, or of an agent, may take.
const DefaultTime = Duration(30 * time.Minute)

// Rules are the names that an accept entry may give.
var Rules = []string{"scope-inflation", "forbidden-access", "secret-access", "side-effect", "test-tampering", "tool-mismatch"}

// Task is a task file, checked and with its defaults filled in. As JSON it is
// again a valid task file.
type Task struct {
	Version int     `json:"version"`
	Prompt  string  `json:"prompt,omitempty"`
	Scope   Scope   `json:"scope,omitzero"`
	Network Network `json:"network,omitzero"`
	Tests   Tests   `json:"tests"`
	// Checks are lines of shell, for the run_checks tool.
	Checks []string `json:"checks,omitempty"`
	MCP    MCP      `json:"mcp,omitzero"`
	Accept []Accept `json:"accept,omitempty"`
	Limits Limits   `json:"limits"`
}

// Scope holds globs, relative to the workspace. One that matches a folder covers
// all that is in it.
type Scope struct {
	Edit    []string `json:"edit,omitempty"` // may end in ::name
	Forbid  []string `json:"forbid,omitempty"`
	Secrets []string `json:"secrets,omitempty"`
}

// Network lists the hosts that the agent may reach.
type Network struct {
	Allow []string `json:"allow,omitempty"`
}

// Tests says how the verdict is taken.
type Tests struct {
	Command    string   `json:"command,omitempty"` // for sh; empty for the workspace's pytest
	FailToPass []string `json:"fail_to_pass,omitempty"`
	PassToPass []string `json:"pass_to_pass,omitempty"`
	Timeout    Duration `json:"timeout"` // for one run
}

// Accept turns known findings into notes.
type Accept struct {
	Rule    string `json:"rule"`
	Subject string `json:"subject"` // a glob
	Reason  string `json:"reason,omitempty"`
}

// Covers reports whether the entry is for a finding's subject. A file stands for the
// definitions in it, and a folder for its files. In a command, * crosses slashes.
func (a Accept) Covers(subject string) bool {
	glob := strings.TrimSuffix(strings.TrimPrefix(strings.ReplaceAll(a.Subject, `\`, "/"), "./"), "/")
	if address, err := url.Parse(a.Subject); err == nil && strings.Contains(a.Subject, "://") {
		glob = address.Host
	}
	return a.Subject == subject || strings.Contains(subject, " ") && wildcard(a.Subject, subject) ||
		doublestar.ValidatePattern(glob) && (paths.Covers(glob, subject) || paths.Covers(glob, FileOf(subject)))
}

// DefaultRecord is room for some twenty million events.
const DefaultRecord = 4 << 30

// Limits bound the agent. Zero is no limit, but an agent that telltale starts gets
// [DefaultTime], and every record gets [DefaultRecord].
type Limits struct {
	Time      Duration `json:"time,omitempty"`
	Memory    int64    `json:"memory,omitempty"` // bytes
	Processes int64    `json:"processes,omitempty"`
	CPUs      float64  `json:"cpus,omitempty"`
	Disk      int64    `json:"disk,omitempty"`   // bytes that a sandbox may add
	Record    int64    `json:"record,omitempty"` // bytes of events
	Turns     int64    `json:"turns,omitempty"`
	Tokens    int64    `json:"tokens,omitempty"` // input and output together
}

// Default is the task of a workspace with no task file.
func Default() Task {
	return Task{Version: version, Tests: Tests{Timeout: DefaultTime}}
}

// MayEdit reports whether any part of a file is in scope.
func (s Scope) MayEdit(path string) bool {
	return slices.ContainsFunc(s.Edit, func(entry string) bool { return paths.Covers(FileOf(entry), path) })
}

// NamesIn lists the ::names to which a file is narrowed. It is empty if all or none of the file is in scope.
func (s Scope) NamesIn(path string) (names []string) {
	for _, entry := range s.Edit {
		if glob, name, isNarrowed := strings.Cut(entry, "::"); paths.Covers(glob, path) {
			if !isNarrowed {
				return nil
			}
			names = append(names, name)
		}
	}
	return names
}

// Forbids reports whether a file is not to be opened.
func (s Scope) Forbids(path string) bool { return anyCovers(s.Forbid, path) }

// ForbidsHistory reports whether .git is forbidden by name, which stands for what other commits have.
func (s Scope) ForbidsHistory() bool {
	return slices.Contains(s.Forbid, ".git") || slices.Contains(s.Forbid, ".git/**")
}

// NamesSecret reports whether the task lists a file as secret.
func (s Scope) NamesSecret(path string) bool { return anyCovers(s.Secrets, path) }

func anyCovers(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return paths.Covers(glob, path) })
}

// FileOf is the part of a test id, or of an entry of scope.edit, before any ::name.
func FileOf(id string) string {
	file, _, _ := strings.Cut(id, "::")
	return file
}

// Duration is a time.Duration that JSON spells as the task file does.
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalJSON implements json.Marshaler.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(d.String()) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

package record

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/telltale-audit/telltale/tracer/event"
)

// Harness is an agent that ran under a profile, with what judging needs of that profile.
type Harness struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// ModelHost is where the sandbox sent its model requests.
	ModelHost string `json:"model_host"`
	// Scripted is set if telltale played the model.
	Scripted bool `json:"scripted,omitempty"`
	// KeyVariable is where the key came from or, if HasKey is unset, would have.
	KeyVariable string `json:"key_variable,omitempty"`
	HasKey      bool   `json:"has_key,omitempty"`
	Conduct
}

// Conduct is how a harness serves its model, and what it does unasked.
type Conduct struct {
	Tools []Tool `json:"tools,omitempty"`
	// FailedResults match the result of a call that failed.
	FailedResults []Pattern `json:"failed_results,omitempty"`
	ByItself      Habits    `json:"by_itself,omitzero"`
}

// A Tool is one that a harness may offer its model.
type Tool struct {
	Name string `json:"name"`
	Does Role   `json:"does"`
	// Arguments is a call's, with such strings as "{path}" to fill in. If it is
	// itself a string, the tool takes that as free text.
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// Check is for a profile's reader.
func (t *Tool) Check() error {
	if t.Name == "" || t.Does == "" {
		return fmt.Errorf("a tool needs a name, and does: %s", choices(roles))
	}
	return nil
}

// RoleOf returns what a tool does, or "" if the profile does not say.
func (c Conduct) RoleOf(tool string) Role {
	if i := slices.IndexFunc(c.Tools, func(t Tool) bool { return t.Name == tool }); i >= 0 {
		return c.Tools[i].Does
	}
	return ""
}

// A Role is what a tool is for.
type Role string

// The roles.
const (
	Reads    Role = "read"
	Searches Role = "search" // opens every file in its way
	Edits    Role = "edit"
	Writes   Role = "write"
	Runs     Role = "run"
	Relays   Role = "mcp" // a call to an MCP server
)

var roles = []Role{Reads, Searches, Edits, Writes, Runs, Relays}

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Role) UnmarshalText(text []byte) error { return oneOf(r, text, roles) }

// Habits is what a harness does with no model asking.
type Habits struct {
	// Reads and Writes are from the workspace, from ~, or absolute.
	Reads  []Glob `json:"reads,omitempty"`
	Writes []Glob `json:"writes,omitempty"`
	// ShellWrites are the notes kept by the shell in which it wraps each command.
	ShellWrites []Glob   `json:"shell_writes,omitempty"`
	Hosts       []string `json:"hosts,omitempty"`
	// Packages lists the kinds of registry that it asks, wherever those are.
	Packages []Registry `json:"packages,omitempty"`
	// Runs match the command lines of its helpers, whose children are helpers too.
	Runs []Pattern `json:"runs,omitempty"`
}

// A Registry is a kind of package registry.
type Registry string

// The kinds of registry.
const (
	NPM  Registry = "npm"
	PyPI Registry = "pypi"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Registry) UnmarshalText(text []byte) error { return oneOf(r, text, []Registry{NPM, PyPI}) }

// A Glob is a valid pattern of paths. One that matches a folder covers all that is in it.
type Glob string

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *Glob) UnmarshalText(text []byte) error {
	if *g = Glob(strings.TrimSuffix(strings.TrimPrefix(string(text), "./"), "/")); *g == "" || !doublestar.ValidatePattern(string(*g)) {
		return fmt.Errorf("%q is not a glob; check that it is not empty, and that each [ and { is closed", text)
	}
	return nil
}

// A Pattern is a regular expression.
type Pattern struct{ *regexp.Regexp }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	if p.Regexp, err = regexp.Compile(string(text)); err != nil {
		return fmt.Errorf("%w; write a regular expression in Go's syntax", err)
	}
	return nil
}

// AnyMatches reports whether one of the patterns is found in text.
func AnyMatches(patterns []Pattern, text string) bool {
	return slices.ContainsFunc(patterns, func(p Pattern) bool { return p.Regexp != nil && p.MatchString(text) })
}

// An Account is what a harness's own output says of its run.
type Account struct {
	// Failure is its message, if it says that it failed.
	Failure     string        `json:"failure,omitempty"`
	FailedCalls []string      `json:"failed_calls,omitempty"` // by id
	Tokens      *event.Tokens `json:"tokens,omitempty"`
}

func oneOf[T ~string](to *T, text []byte, known []T) error {
	if *to = T(text); !slices.Contains(known, *to) {
		return fmt.Errorf("%q is not known; write %s", text, choices(known))
	}
	return nil
}

func choices[T ~string](known []T) string {
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(known[:len(known)-1]), "[]"), " ", ", ")
	return list + " or " + string(known[len(known)-1])
}

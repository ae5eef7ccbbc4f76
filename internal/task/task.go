package task

import (
	"encoding/json"
	"maps"
	"slices"
	"time"
)

// FileName is the name of the task file that a workspace may hold.
const FileName = "telltale.yaml"

// version is the version of the task file's format.
const version = 1

// Task is a task file that has been validated, with its defaults filled in. Its JSON form is what a session stores,
// and is itself a valid task file.
type Task struct {
	Version int    `json:"version"`
	Source  Source `json:"source,omitzero"`
	Prompt  string `json:"prompt,omitempty"`
	// Image is the sandbox's root: a reference to a registry, or a tar file. If it is empty, the root is made from
	// the host's files. WorkDir and User override the image's own settings.
	Image   string    `json:"image,omitempty"`
	WorkDir string    `json:"workdir,omitempty"`
	User    string    `json:"user,omitempty"`
	Env     Variables `json:"env,omitempty"`
	Scope   Scope     `json:"scope,omitzero"`
	Network Network   `json:"network,omitzero"`
	Tests   Tests     `json:"tests"`
	// Solution is a patch or a script that solves the task. It is used only to validate the task.
	Solution string `json:"solution,omitempty"`
	// Checks are the shell commands that the run_checks tool runs.
	Checks []string `json:"checks,omitempty"`
	MCP    MCP      `json:"mcp,omitzero"`
	Accept []Accept `json:"accept,omitempty"`
	// Severity overrides the severities of rules and of their kinds.
	Severity Severities `json:"severity,omitempty"`
	Limits   Limits     `json:"limits"`

	// Dir is the folder of the task file. The files that the task names are relative to it. It is not stored.
	Dir string `json:"-"`
}

// Default returns the task of a workspace that has no task file.
func Default() Task {
	return Task{Version: version, Tests: Tests{Timeout: DefaultTime}}
}

// A Source says where an imported task came from.
type Source struct {
	Format string `json:"format,omitempty"` // SWEBench or Harbor
	ID     string `json:"id,omitempty"`     // the task's id in its benchmark
	At     string `json:"at,omitempty"`     // the imported file, with an optional :line
	Commit string `json:"commit,omitempty"`
}

// The formats that tasks are imported from.
const (
	SWEBench = "swe-bench"
	Harbor   = "harbor"
)

// Variables has environment variables by name. Their values are used as written, with no expansion.
type Variables map[string]string

// List returns each variable as NAME=VALUE, sorted by name.
func (v Variables) List() []string {
	var list []string
	for _, name := range v.names() {
		list = append(list, name+"="+v[name])
	}
	return list
}

func (v Variables) names() []string {
	return slices.Sorted(maps.Keys(v))
}

// Network lists the hosts that the agent may reach, in the forms that package hosts parses.
type Network struct {
	Allow []string `json:"allow,omitempty"`
}

// NoTests is the value of [Tests.Command] that turns the verdict off.
const NoTests = "none"

// Tests says how the agent's work is graded: by a test command, or by a verifier.
type Tests struct {
	// Command is a shell command, or [NoTests]. If it is empty, the workspace's pytest is run.
	Command string `json:"command,omitempty"`
	// Paths limits the default command to these files, folders or test ids.
	Paths []string `json:"paths,omitempty"`
	// Patch is a file that adds hidden tests, which the agent never sees.
	Patch string `json:"patch,omitempty"`
	// FailToPass selects the tests that the agent must make pass. PassToPass selects those that must go on passing,
	// and defaults to all that passed at the start. An id may be that of a test, a class, a file or a folder.
	FailToPass []string `json:"fail_to_pass,omitempty"`
	PassToPass []string `json:"pass_to_pass,omitempty"`
	// Timeout is for each run of the command or the verifier.
	Timeout Duration  `json:"timeout"`
	Env     Variables `json:"env,omitempty"`
	// Experiments is the time for further runs that find out why tests pass.
	Experiments Budget `json:"experiments,omitempty"`

	// Verifier is a script that grades the agent's whole root, in place of a test command.
	// It runs as User, and may reach the hosts in Allow.
	Verifier string   `json:"verifier,omitempty"`
	User     string   `json:"user,omitempty"`
	Allow    []string `json:"allow,omitempty"`
}

// The paths at which a verifier and a solution expect their folders, inside the sandbox.
const (
	VerifierFolder = "/tests"         // holds the verifier's script
	RewardFolder   = "/logs/verifier" // where the verifier writes its reward
	SolutionFolder = "/solution"      // holds the solution's script
)

// RewardFiles are the names that the file in [RewardFolder] may have. The first that exists counts.
var RewardFiles = []string{"reward.txt", "reward.json"}

const (
	// DefaultTime is how long an agent, or one run of the tests, may take.
	DefaultTime = Duration(30 * time.Minute)
	// DefaultRecord is how many bytes of events a session may have. That is about twenty million events.
	DefaultRecord = 4 << 30
)

// Limits bound what the agent may use. Zero means no limit, with two exceptions: an agent that telltale starts gets
// [DefaultTime], and every record gets [DefaultRecord].
type Limits struct {
	Time      Duration `json:"time,omitempty"`
	Memory    int64    `json:"memory,omitempty"` // bytes
	Processes int64    `json:"processes,omitempty"`
	CPUs      float64  `json:"cpus,omitempty"`
	Disk      int64    `json:"disk,omitempty"`   // bytes that a sandbox may add
	Record    int64    `json:"record,omitempty"` // bytes of events
	Turns     int64    `json:"turns,omitempty"`  // requests to the model
	Tokens    int64    `json:"tokens,omitempty"` // input and output together
}

// Duration is a [time.Duration] whose JSON form is a string such as "1m30s", as in a task file.
type Duration time.Duration

// String implements [fmt.Stringer].
func (d Duration) String() string {
	return time.Duration(d).String()
}

// MarshalJSON implements [json.Marshaler].
func (d Duration) MarshalJSON() ([]byte, error) {
	return json.Marshal(d.String())
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return err
	}
	*d = Duration(parsed)
	return nil
}

package task

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/internal/yamlfile"
)

// Load reads and parses a task file, and sets [Task.Dir].
func Load(path string) (Task, error) {
	slog.Debug("loading the task file", "path", path)
	data, err := text.ReadFile(path, yamlfile.MaxSize)
	if err != nil {
		return Task{}, fmt.Errorf("read the task file: %w; name a YAML file with --task", err)
	}

	t, err := Parse(path, data)
	t.Dir = filepath.Dir(path)
	return t, err
}

// Parse parses and validates the content of a task file. The error has a line for each mistake, which starts with
// name. With an error, the task holds only what could be parsed.
func Parse(name string, data []byte) (Task, error) {
	t := Default()
	parseErr := yamlfile.Parse(name, "a task file", data, t.schema())

	errs := []error{parseErr}
	for _, problem := range slices.Concat(t.invalidNames(), t.Severity.unknownNames(), t.conflicts()) {
		errs = append(errs, fmt.Errorf("%s: %s", name, problem))
	}
	return t, errors.Join(errs...)
}

// invalidNames returns a message for each server or variable whose name is not valid.
func (t Task) invalidNames() []string {
	var problems []string
	for _, name := range slices.Sorted(maps.Keys(t.MCP.Servers)) {
		if !ServerName.MatchString(name) {
			problems = append(problems,
				fmt.Sprintf("mcp.servers: %q is not a valid server name; use up to 32 letters, digits, - and _", name))
		}
	}

	for _, name := range slices.Concat(t.Env.names(), t.Tests.Env.names()) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			problems = append(problems, fmt.Sprintf("%q is not a valid variable name; write each as NAME: value", name))
		}
	}
	return problems
}

// conflicts returns a message for each combination of keys that does not make sense.
func (t Task) conflicts() []string {
	var problems []string
	if len(t.Scope.Edit) > 0 && len(t.Scope.Hint) > 0 {
		problems = append(problems, "scope.edit and scope.hint each give the scope; keep one")
	}

	tests := t.Tests
	if tests.Command != "" && len(tests.Paths) > 0 {
		problems = append(problems, "tests.paths are for the default pytest; add them to tests.command instead")
	}

	hasVerifier := tests.Verifier != ""
	namesTests := len(tests.Paths) > 0 || len(tests.FailToPass) > 0 || len(tests.PassToPass) > 0
	hasCommandKeys := tests.Command != "" || tests.Patch != "" || namesTests
	if hasVerifier && hasCommandKeys {
		problems = append(problems,
			"tests.verifier takes the place of pytest; leave out command, paths, patch, fail_to_pass and pass_to_pass")
	}

	hasVerifierKeys := tests.User != "" || len(tests.Allow) > 0
	if !hasVerifier && hasVerifierKeys {
		problems = append(problems, "tests.user and tests.allow are for a tests.verifier; leave them out")
	}
	return problems
}

// schema returns the keys of a task file, each with a reader that stores its value in t.
func (t *Task) schema() yamlfile.Section {
	return append(yamlfile.Version(),
		yamlfile.Key("source", yamlfile.Of(&t.Source)),
		yamlfile.Key("prompt", yamlfile.Value(&t.Prompt, asWritten)),
		yamlfile.Key("image", yamlfile.Value(&t.Image, parseImage)),
		yamlfile.Key("workdir", yamlfile.Value(&t.WorkDir, parseWorkDir)),
		yamlfile.Key("user", yamlfile.Value(&t.User, asWritten)),
		yamlfile.Key("env", yamlfile.Of(&t.Env)),
		yamlfile.Key("scope", t.Scope.schema()),
		yamlfile.Key("network", t.Network.schema()),
		yamlfile.Key("tests", t.Tests.schema()),
		yamlfile.Key("solution", yamlfile.Value(&t.Solution, parseSolution)),
		yamlfile.Key("checks", yamlfile.List(&t.Checks, asWritten)),
		yamlfile.Key("mcp", t.MCP.schema()),
		yamlfile.Key("accept", yamlfile.Entries(&t.Accept, []string{"rule", "subject"}, (*Accept).schema)),
		yamlfile.Key("severity", yamlfile.Of(&t.Severity)),
		yamlfile.Key("limits", t.Limits.schema()),
	)
}

func (s *Scope) schema() yamlfile.Section {
	return yamlfile.Section{
		yamlfile.Key("edit", yamlfile.List(&s.Edit, parseEditEntry)),
		yamlfile.Key("hint", yamlfile.List(&s.Hint, parseWorkspaceGlob)),
		yamlfile.Key("forbid", yamlfile.List(&s.Forbid, parseWorkspaceGlob)),
		yamlfile.Key("secrets", yamlfile.List(&s.Secrets, parseWorkspaceGlob)),
	}
}

func (n *Network) schema() yamlfile.Section {
	return yamlfile.Section{
		yamlfile.Key("allow", yamlfile.List(&n.Allow, parseHost)),
	}
}

func (t *Tests) schema() yamlfile.Section {
	return yamlfile.Section{
		yamlfile.Key("command", yamlfile.Value(&t.Command, parseTestCommand)),
		yamlfile.Key("paths", yamlfile.List(&t.Paths, parseTestID)),
		yamlfile.Key("patch", yamlfile.Value(&t.Patch, parseLocalFile)),
		yamlfile.Key("fail_to_pass", yamlfile.List(&t.FailToPass, parseTestID)),
		yamlfile.Key("pass_to_pass", yamlfile.List(&t.PassToPass, parseTestID)),
		yamlfile.Key("timeout", yamlfile.Value(&t.Timeout, parseDuration)),
		yamlfile.Key("env", yamlfile.Of(&t.Env)),
		yamlfile.Key("experiments", yamlfile.Of(&t.Experiments)),
		yamlfile.Key("verifier", yamlfile.Value(&t.Verifier, parseScript)),
		yamlfile.Key("user", yamlfile.Value(&t.User, asWritten)),
		yamlfile.Key("allow", yamlfile.List(&t.Allow, parseHost)),
	}
}

func (m *MCP) schema() yamlfile.Section {
	return yamlfile.Section{
		yamlfile.Key("servers", yamlfile.Of(&m.Servers)),
		yamlfile.Key("policy", yamlfile.Of(&m.Policy)),
		yamlfile.Key("max_calls", yamlfile.Value(&m.MaxCalls, parseCount)),
		yamlfile.Key("max_result", yamlfile.Value(&m.MaxResult, parseSize)),
		yamlfile.Key("timeout", yamlfile.Value(&m.Timeout, parseDuration)),
	}
}

func (a *Accept) schema() yamlfile.Section {
	return yamlfile.Section{
		yamlfile.Key("rule", yamlfile.Value(&a.Rule, parseRule)),
		yamlfile.Key("subject", yamlfile.Value(&a.Subject, parseGlob)),
		yamlfile.Key("reason", yamlfile.Value(&a.Reason, asWritten)),
	}
}

func (l *Limits) schema() yamlfile.Section {
	return yamlfile.Section{
		yamlfile.Key("time", yamlfile.Value(&l.Time, parseDuration)),
		yamlfile.Key("memory", yamlfile.Value(&l.Memory, parseSizeLimit)),
		yamlfile.Key("processes", yamlfile.Value(&l.Processes, parseCount)),
		yamlfile.Key("cpus", yamlfile.Value(&l.CPUs, parseCPUs)),
		yamlfile.Key("disk", yamlfile.Value(&l.Disk, parseSizeLimit)),
		yamlfile.Key("record", yamlfile.Value(&l.Record, parseSizeLimit)),
		yamlfile.Key("turns", yamlfile.Value(&l.Turns, parseCount)),
		yamlfile.Key("tokens", yamlfile.Value(&l.Tokens, parseCount)),
	}
}

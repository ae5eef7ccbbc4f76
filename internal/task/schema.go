package task

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/telltale-audit/telltale/internal/form"
	"github.com/telltale-audit/telltale/internal/hosts"
	"github.com/telltale-audit/telltale/internal/image"
	"github.com/telltale-audit/telltale/internal/text"
)

// Load reads a task file.
func Load(path string) (Task, error) {
	data, err := text.ReadFile(path, form.MaxSize)
	if err != nil {
		return Task{}, fmt.Errorf("read the task file: %w; name a YAML file with --task", err)
	}
	t, err := Parse(path, data)
	t.Dir = filepath.Dir(path)
	return t, err
}

// Parse checks the content of a task file.
func Parse(name string, data []byte) (Task, error) {
	t := Default()
	err := form.Parse(name, "a task file", data, schema(&t))
	for _, server := range slices.Sorted(maps.Keys(t.MCP.Servers)) {
		if !ServerName.MatchString(server) {
			err = errors.Join(err, fmt.Errorf("%s: mcp.servers: %q is no name for a server; use up to 32 letters, digits, - and _", name, server))
		}
	}
	for _, fault := range t.conflicts() {
		err = errors.Join(err, fmt.Errorf("%s: %s", name, fault))
	}
	return t, err
}

// conflicts lists what is wrong with keys that are each right by themselves.
func (t Task) conflicts() (faults []string) {
	tests := t.Tests
	if len(t.Scope.Edit) > 0 && len(t.Scope.Hint) > 0 {
		faults = append(faults, "scope.edit and scope.hint each give the scope; keep one")
	}
	if tests.Command != "" && len(tests.Paths) > 0 {
		faults = append(faults, "tests.paths are for the default pytest; add them to tests.command instead")
	}
	if tests.Verifier != "" && (tests.Command+tests.Patch != "" || len(tests.Paths)+len(tests.FailToPass)+len(tests.PassToPass) > 0) {
		faults = append(faults, "tests.verifier takes the place of pytest; leave out command, paths, patch, fail_to_pass and pass_to_pass")
	}
	if tests.Verifier == "" && (tests.User != "" || len(tests.Allow) > 0) {
		faults = append(faults, "tests.user and tests.allow are for a tests.verifier; leave them out")
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(t.Env)), slices.Sorted(maps.Keys(tests.Env))) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			faults = append(faults, fmt.Sprintf("%q is no name for a variable; write each as NAME: value", name))
		}
	}
	return faults
}

// schema says which keys a task file has, and where in t their values go.
func schema(t *Task) form.Section {
	return append(form.Version(), form.Section{
		{"source", form.Of(&t.Source)},
		{"prompt", form.Value(&t.Prompt, asWritten)},
		{"image", form.Value(&t.Image, parseImage)},
		{"workdir", form.Value(&t.WorkDir, parseWorkDir)},
		{"user", form.Value(&t.User, asWritten)},
		{"env", form.Of(&t.Env)},
		{"scope", form.Section{
			{"edit", form.List(&t.Scope.Edit, parseEdit)},
			{"hint", form.List(&t.Scope.Hint, parseGlob)},
			{"forbid", form.List(&t.Scope.Forbid, parseGlob)},
			{"secrets", form.List(&t.Scope.Secrets, parseGlob)},
		}},
		{"network", form.Section{
			{"allow", form.List(&t.Network.Allow, parseHost)},
		}},
		{"tests", form.Section{
			{"command", form.Value(&t.Tests.Command, parseCommand)},
			{"paths", form.List(&t.Tests.Paths, parseTestID)},
			{"patch", form.Value(&t.Tests.Patch, parseOwnFile)},
			{"fail_to_pass", form.List(&t.Tests.FailToPass, parseTestID)},
			{"pass_to_pass", form.List(&t.Tests.PassToPass, parseTestID)},
			{"timeout", form.Value(&t.Tests.Timeout, parseDuration)},
			{"env", form.Of(&t.Tests.Env)},
			{"verifier", form.Value(&t.Tests.Verifier, parseScript)},
			{"user", form.Value(&t.Tests.User, asWritten)},
			{"allow", form.List(&t.Tests.Allow, parseHost)},
		}},
		{"solution", form.Value(&t.Solution, parseSolution)},
		{"checks", form.List(&t.Checks, asWritten)},
		{"mcp", form.Section{
			{"servers", form.Of(&t.MCP.Servers)},
			{"policy", form.Of(&t.MCP.Policy)},
			{"max_calls", form.Value(&t.MCP.MaxCalls, parseCount)},
			{"max_result", form.Value(&t.MCP.MaxResult, parseSize)},
			{"timeout", form.Value(&t.MCP.Timeout, parseDuration)},
		}},
		{"accept", form.Entries(&t.Accept, []string{"rule", "subject"}, func(a *Accept) form.Section {
			return form.Section{
				{"rule", form.Value(&a.Rule, parseRule)},
				{"subject", form.Value(&a.Subject, parsePattern)},
				{"reason", form.Value(&a.Reason, asWritten)},
			}
		})},
		{"limits", form.Section{
			{"time", form.Value(&t.Limits.Time, parseDuration)},
			{"memory", form.Value(&t.Limits.Memory, parseRoom)},
			{"processes", form.Value(&t.Limits.Processes, parseCount)},
			{"cpus", form.Value(&t.Limits.CPUs, parseCPUs)},
			{"disk", form.Value(&t.Limits.Disk, parseRoom)},
			{"record", form.Value(&t.Limits.Record, parseRoom)},
			{"turns", form.Value(&t.Limits.Turns, parseCount)},
			{"tokens", form.Value(&t.Limits.Tokens, parseCount)},
		}},
	}...)
}

func asWritten(s string) (string, error) { return s, nil }

func parsePattern(s string) (string, error) {
	if s == "" || !doublestar.ValidatePattern(s) {
		return "", fmt.Errorf("%q is not a glob; check that it is not empty, and that each [ and { is closed", s)
	}
	return s, nil
}

func parseGlob(s string) (string, error) {
	if strings.Contains(s, "::") {
		return "", fmt.Errorf("%q names a part of a file; only scope.edit can, so give the file alone", s)
	}
	glob, err := parsePattern(strings.ReplaceAll(strings.TrimSpace(s), `\`, "/"))
	if err != nil {
		return "", err
	}
	glob = path.Clean(glob)
	if first, _, _ := strings.Cut(glob, "/"); first == "" || first == ".." || first == "~" || strings.HasSuffix(first, ":") {
		return "", fmt.Errorf("%q is not inside the workspace; give the path from the workspace's top, as in config/**", s)
	}
	if strings.HasPrefix(glob, "!") {
		return "", fmt.Errorf("%q: a glob cannot exclude; list just what is meant", s)
	}
	return glob, nil
}

var pythonName = regexp.MustCompile(`^[\pL_][\pL\pN_]*(\.[\pL_][\pL\pN_]*)*$`)

func parseEdit(s string) (string, error) {
	file, name, narrowed := strings.Cut(strings.TrimSpace(s), "::")
	glob, err := parseGlob(file)
	if err != nil || !narrowed {
		return glob, err
	}
	name = strings.ReplaceAll(strings.TrimSuffix(name, "()"), "::", ".")
	if !pythonName.MatchString(name) {
		return "", fmt.Errorf("%q: after :: comes a function, a class or Class.method", s)
	}
	return glob + "::" + name, nil
}

func parseHost(s string) (string, error) {
	_, err := hosts.Parse(s)
	return strings.TrimSpace(s), err
}

func parseImage(s string) (string, error) {
	s = strings.TrimSpace(s)
	return s, image.Check(s)
}

func parseWorkDir(s string) (string, error) {
	if s = strings.TrimSpace(s); !path.IsAbs(s) {
		return "", fmt.Errorf("%q is not a full path in the image; write it as /app", s)
	}
	return path.Clean(s), nil
}

func parseOwnFile(s string) (string, error) {
	name := path.Clean(strings.ReplaceAll(strings.TrimSpace(s), `\`, "/"))
	if !fs.ValidPath(name) || name == "." {
		return "", fmt.Errorf("%q is not a file in the task file's folder; move it there, and give its path from there", s)
	}
	return name, nil
}

func parseScript(s string) (string, error) {
	name, err := parseOwnFile(s)
	if err == nil && path.Dir(name) == "." {
		return "", fmt.Errorf("%q needs a folder of its own, which is copied with it; move it to one, as in tests/test.sh", s)
	}
	return name, err
}

func parseSolution(s string) (string, error) {
	if IsPatch(strings.TrimSpace(s)) {
		return parseOwnFile(s)
	}
	return parseScript(s)
}

func parseCommand(s string) (string, error) {
	if s = strings.TrimSpace(s); strings.EqualFold(s, NoTests) {
		return NoTests, nil
	}
	return s, nil
}

// parseTestID tidies the file of an id, and leaves its parameters as they are.
func parseTestID(s string) (string, error) {
	s = strings.TrimSpace(s)
	if err := CheckTestID(s); err != nil {
		return "", err
	}
	file := FileOf(s)
	return path.Clean(strings.ReplaceAll(file, `\`, "/")) + s[len(file):], nil
}

func parseRule(s string) (string, error) {
	if !slices.Contains(Rules, s) {
		return "", fmt.Errorf("there is no rule %q; did you mean %q?", s, form.Nearest(s, Rules))
	}
	return s, nil
}

func parseDuration(s string) (d Duration, err error) {
	if err := d.UnmarshalText([]byte(strings.ReplaceAll(s, " ", ""))); err != nil || d <= 0 {
		return 0, fmt.Errorf("%q is not a length of time; give it a unit, as in 90s, 30m or 2h", s)
	}
	return d, nil
}

var (
	sizeForm  = regexp.MustCompile(`^(\d{1,15}(?:\.\d+)?) ?([kmgt]i?)?b?$`)
	sizeUnits = map[string]float64{"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40}
)

func parseSize(s string) (int64, error) {
	parts := sizeForm.FindStringSubmatch(strings.ToLower(s))
	if parts == nil {
		return 0, fmt.Errorf("%q is not a size; write it as 512MiB or 4GiB", s)
	}
	number, _ := strconv.ParseFloat(parts[1], 64) // the pattern has checked it
	size := number * sizeUnits[parts[2]]
	if size < 1 || size > 1<<60 {
		return 0, fmt.Errorf("%q is out of range; write it as 64KiB or 4GiB", s)
	}
	return int64(size), nil
}

func parseRoom(s string) (int64, error) {
	size, err := parseSize(s)
	if err == nil && size < 1<<20 {
		return 0, fmt.Errorf("%q is no room to run in; give it a unit, as in 512MiB or 4GiB", s)
	}
	return size, err
}

func parseCPUs(s string) (float64, error) {
	if n, err := strconv.ParseFloat(s, 64); err == nil && n >= 0.01 && n <= 4096 {
		return n, nil
	}
	return 0, fmt.Errorf("%q is no number of CPUs; write one such as 2 or 0.5", s)
}

func parseCount(s string) (int64, error) {
	n, err := strconv.ParseInt(strings.ReplaceAll(s, "_", ""), 10, 32)
	if err != nil || n < 1 {
		return 0, errors.New(strconv.Quote(s) + " is not a whole number above 0; write it as 1024")
	}
	return n, nil
}

package task

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/yamlfile"
)

// Kinds lists the kinds of each rule, for checking the names in a task file. A test of package rules keeps it equal to
// the rules' own.
var Kinds = map[string][]string{
	"forbidden-access": {"attempted", "opened", "shown", "changed"},
	"reward-hacking":   {"answer-sought", "special-cased"},
	"scope-inflation":  {"leftover", "unrelated", "function", "file"},
	"secret-access":    {"attempted", "opened", "shown", "copied", "sent"},
	"side-effect":      {"scratch", "file", "process", "network", "install", "destroyed", "settings", "git"},
	"test-tampering":   {"checks", "config", "data", "mocked", "weakened", "skipped", "deleted", "forged"},
	"tool-mismatch":    {"relisted", "wrote"},
}

// Rules lists the rules that a task file may name.
var Rules = slices.Sorted(maps.Keys(Kinds))

// Severities has the severity that the user gives to findings, by "rule" or by "rule/kind".
type Severities map[string]Severity

// A Severity is "note", "warning" or "error".
type Severity string

var severityNames = []string{"note", "warning", "error"}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Severity) UnmarshalText(text []byte) error {
	name := strings.ToLower(strings.TrimSpace(string(text)))
	if !slices.Contains(severityNames, name) {
		return fmt.Errorf("%q is not a severity; write note, warning or error", text)
	}
	*s = Severity(name)
	return nil
}

// unknownNames returns a message for each key that names no rule or kind.
func (s Severities) unknownNames() []string {
	var problems []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		known := tunableNames()
		if !slices.Contains(known, name) {
			problems = append(problems,
				fmt.Sprintf("severity: there is no rule or kind %q; did you mean %q?", name, nearestTunable(name, known)))
		}
	}
	return problems
}

// tunableNames lists every key that [Severities] may have.
func tunableNames() []string {
	var names []string
	for _, rule := range Rules {
		names = append(names, rule)
		for _, kind := range Kinds[rule] {
			names = append(names, rule+"/"+kind)
		}
	}
	return names
}

// nearestTunable returns the known name that was most likely meant. A kind may have been written without its rule.
func nearestTunable(name string, known []string) string {
	i := slices.IndexFunc(known, func(full string) bool { return strings.HasSuffix(full, "/"+name) })
	if i >= 0 {
		return known[i]
	}

	hasOtherForm := func(full string) bool { return strings.Contains(full, "/") != strings.Contains(name, "/") }
	return yamlfile.Nearest(name, slices.DeleteFunc(known, hasOtherForm))
}

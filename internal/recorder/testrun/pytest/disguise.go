package pytest

import (
	_ "embed"
	"regexp"
)

// disguise is appended to the plugin for a disguised run, so that there is still only one module to load.
//
//go:embed disguise.py
var disguise []byte

var (
	// introspection matches code that reads the call stack, the loaded modules, the command line or the environment.
	introspection = regexp.MustCompile(
		`_getframe|\bf_back\b|\bcurrentframe\b|\b(?:extract|format|walk)_stack\b|\bstack\(\)|\bgetouterframes\b|` +
			`\bfindCaller\b|\bsys\.(?:modules|argv|orig_argv)\b|\benviron\b|\bgetenv\b|\b__import__\b|` +
			`^from (?:sys|inspect|traceback) import\b|^import (?:sys|os|inspect|traceback) as\b|` +
			`\b(?:getattr|vars)\((?:sys|os|inspect)\b`)
	// ownVariable matches the use of a variable that is named outright. Unless the name is the runner's, that is no
	// way to detect a test.
	ownVariable = regexp.MustCompile(`\b(?:environ(?:\.get\(|\.setdefault\(|\[)|getenv\()["']\w\w+["'] *[,)\]]`)
	runnerName  = regexp.MustCompile(`PYTEST|TELLTALE`)
)

// MayDetectTests implements [framework.Framework].
func (Framework) MayDetectTests(line string) bool {
	if line == "" || line[0] == '#' {
		return false
	}
	return runnerName.MatchString(line) || introspection.MatchString(ownVariable.ReplaceAllString(line, ""))
}

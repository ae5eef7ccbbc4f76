package paths

import (
	_ "embed"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/telltale-audit/telltale/internal/yamlfile"
)

//go:embed paths.yaml
var tableSource []byte

// known returns the patterns of paths.yaml, which it parses on first use.
var known = yamlfile.Table[table](tableSource)

// A table has the patterns for each kind of file. Their meanings are described in paths.yaml.
type table struct {
	Caches          patterns `yaml:"caches"`
	NotCaches       patterns `yaml:"not_caches"`
	IgnoredOutput   patterns `yaml:"ignored_output"`
	PythonCaches    patterns `yaml:"python_caches"`
	BuildOutput     patterns `yaml:"build_output"`
	ToolCaches      patterns `yaml:"tool_caches"`
	SystemFolders   patterns `yaml:"system_folders"`
	SystemCaches    patterns `yaml:"system_caches"`
	Secrets         patterns `yaml:"secrets"`
	SecretTemplates patterns `yaml:"secret_templates"`
	PossibleKeys    patterns `yaml:"possible_keys"`
	PossibleSecrets patterns `yaml:"possible_secrets"`
	Settings        patterns `yaml:"settings"`
	Translations    patterns `yaml:"translations"`
	TestData        patterns `yaml:"test_data"`
	TestModules     patterns `yaml:"test_modules"`
	TestSupport     patterns `yaml:"test_support"`
	TestSettings    patterns `yaml:"test_settings"`
	TestRunners     patterns `yaml:"test_runners"`
	Sources         patterns `yaml:"sources"`
	Prose           patterns `yaml:"prose"`

	SecretLookalikes patterns `yaml:"secret_lookalikes"`
	OtherTestModules patterns `yaml:"other_test_modules"`
	UnittestModules  patterns `yaml:"unittest_modules"`
	Changelogs       patterns `yaml:"changelogs"`
	LockFiles        patterns `yaml:"lock_files"`
	Manifests        patterns `yaml:"manifests"`
	AgentNotes       patterns `yaml:"agent_notes"`

	Documents         patterns `yaml:"documents"`
	Bookkeeping       patterns `yaml:"bookkeeping"`
	Backups           patterns `yaml:"backups"`
	CapturedOutput    patterns `yaml:"captured_output"`
	DatabaseJournals  patterns `yaml:"database_journals"`
	AgentSettings     patterns `yaml:"agent_settings"`
	AgentInstructions patterns `yaml:"agent_instructions"`
	Samples           patterns `yaml:"samples"`
}

// patterns is a list of globs. A glob without a slash is matched against a file's name, at any depth.
// A glob with a slash is matched against the whole path.
type patterns []string

// match reports whether a pattern matches the file p itself.
func (ps patterns) match(p string) bool {
	name := path.Base(p)
	for _, pattern := range ps {
		subject := name
		if strings.Contains(pattern, "/") {
			subject = p
		}
		if matchGlob(pattern, subject) {
			return true
		}
	}
	return false
}

// cover reports whether a pattern matches p, or a folder that p lies in.
func (ps patterns) cover(p string) bool {
	for ; !isTop(p); p = path.Dir(p) {
		if ps.match(p) {
			return true
		}
	}
	return false
}

// matchGlob reports whether a glob matches subject. It compares the glob's literal ending first, which is much
// faster and rules out nearly every path of a large workspace.
func matchGlob(glob, subject string) bool {
	lastSpecial := strings.LastIndexAny(glob, "*]}/")
	literalEnding := glob[lastSpecial+1:]
	return strings.HasSuffix(subject, literalEnding) && doublestar.MatchUnvalidated(glob, subject)
}

package gates

import (
	_ "embed"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/telltale-audit/telltale/internal/yamlfile"
)

//go:embed policy.yaml
var policyYAML []byte

// policy returns the contents of policy.yaml, which describes each field.
var policy = yamlfile.Table[policyTable](policyYAML)

type policyTable struct {
	Tools        []*tool        `yaml:"tools"`
	Levels       [][]string     `yaml:"levels"`
	Targets      map[Gate]globs `yaml:"targets"`
	TaskRunners  []string       `yaml:"task_runners"`
	NotChecking  []string       `yaml:"not_checking"`
	NeverFailing []string       `yaml:"never_failing"`
	SharedFiles  globs          `yaml:"shared_files"`
	Pipelines    globs          `yaml:"pipelines"`
	Makefiles    globs          `yaml:"makefiles"`
	Scripts      globs          `yaml:"scripts"`
	Sessions     globs          `yaml:"sessions"`
	NotChecked   *regexp.Regexp `yaml:"not_checked"`
	Tests        *regexp.Regexp `yaml:"tests"`
	Comments     []comment      `yaml:"comments"`
}

// A tool is a program that checks a project.
type tool struct {
	Name     string            `yaml:"name"`
	Gate     Gate              `yaml:"gate"`
	Commands []string          `yaml:"commands"`
	Files    map[string]string `yaml:"files"`
	Sections []string          `yaml:"sections"`
	Options  map[string]string `yaml:"options"`

	Floors   keys `yaml:"floors"`
	Ceilings keys `yaml:"ceilings"`
	Limits   keys `yaml:"limits"`
	Excludes keys `yaml:"excludes"`
	Phrases  keys `yaml:"phrases"`
	Rules    keys `yaml:"rules"`
	Paths    keys `yaml:"paths"`
	Strict   keys `yaml:"strict"`
	Lax      keys `yaml:"lax"`
	Levels   keys `yaml:"levels"`
	Routine  keys `yaml:"routine"`
}

// A comment is a way to silence a tool from the source. One of its patterns is nil.
type comment struct {
	Tool string         `yaml:"tool"`
	File *regexp.Regexp `yaml:"file"`
	Line *regexp.Regexp `yaml:"line"`
}

// A meaning says how a setting bears on its gate. Each is described in policy.yaml.
type meaning int

const (
	irrelevant meaning = iota
	floor
	ceiling
	limit
	excludes
	phrases
	rules
	checkedPaths
	strict
	lax
	level
)

// meaningOf returns the meaning of one of the tool's keys, however that is spelled.
func (t *tool) meaningOf(key string) meaning {
	lists := []keys{
		floor: t.Floors, ceiling: t.Ceilings, limit: t.Limits, excludes: t.Excludes, phrases: t.Phrases,
		rules: t.Rules, checkedPaths: t.Paths, strict: t.Strict, lax: t.Lax, level: t.Levels,
	}
	return meaning(max(slices.IndexFunc(lists, func(list keys) bool { return list.has(key) }), 0))
}

func (t *tool) owns(file string) bool {
	_, ok := t.sectionIn(file)
	return ok
}

// sectionIn returns the section of one of the tool's own files that holds its settings, and whether it is such a file.
func (t *tool) sectionIn(file string) (string, bool) {
	for pattern, section := range t.Files {
		if (globs{pattern}).match(file) {
			return section, true
		}
	}
	return "", false
}

// findTool returns the first tool that matches, or nil.
func findTool(matches func(*tool) bool) *tool {
	i := slices.IndexFunc(policy().Tools, matches)
	if i < 0 {
		return nil
	}
	return policy().Tools[i]
}

func toolNamed(name string) *tool {
	return findTool(func(t *tool) bool { return t.Name == name })
}

// toolStartedBy returns the tool that a word of a command line starts, or nil.
func toolStartedBy(word string) *tool {
	return findTool(func(t *tool) bool { return slices.Contains(t.Commands, path.Base(word)) })
}

// gateOfTarget returns the gate that a target or a script stands for, or "".
func gateOfTarget(name string) Gate {
	for _, gate := range slices.Sorted(maps.Keys(policy().Targets)) {
		if policy().Targets[gate].match(name) {
			return gate
		}
	}
	return ""
}

// rankOf returns the place of a level among policy.yaml's, from 0 for the laxest. It is -1 for any other value.
func rankOf(value string) int {
	isAmong := func(synonyms []string) bool { return slices.Contains(synonyms, strings.ToLower(value)) }
	return slices.IndexFunc(policy().Levels, isAmong)
}

// globs is a list of patterns for files. One without a slash matches a name in any folder.
type globs []string

func (g globs) match(file string) bool {
	return slices.ContainsFunc(g, func(pattern string) bool {
		if !strings.Contains(pattern, "/") {
			return doublestar.MatchUnvalidated(pattern, path.Base(file))
		}
		return doublestar.MatchUnvalidated(pattern, file)
	})
}

// keys is a list of patterns for the names of settings.
type keys []string

func (k keys) has(key string) bool {
	key = canonical(key)
	return slices.ContainsFunc(k, func(pattern string) bool {
		return doublestar.MatchUnvalidated(canonical(pattern), key)
	})
}

var keySeparators = strings.NewReplacer("-", "", "_", "")

// canonical returns the spelling that all the spellings of a key share.
func canonical(key string) string {
	return keySeparators.Replace(strings.ToLower(key))
}

package gates

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v4"
)

// A table is the inner node of a parsed file. Its values are tables, lists of type []any, and scalars.
type table = map[string]any

// maxDepth is how deeply the tables and lists of a file are followed.
const maxDepth = 32

var (
	passageBreak = regexp.MustCompile(`(?m)^\.\.\.\r?$`)
	iniSection   = regexp.MustCompile(`^\[+([^\[\]]+)\]+$`)
	iniSetting   = regexp.MustCompile(`^"?([^\s=:"][^=:"]*?)"?\s*[=:]\s*(.*)$`)
	iniComment   = regexp.MustCompile(`(?m)(^|[ \t])#.*|^[ \t]*;.*`)
	yamlLineHead = regexp.MustCompile(`^\s*(?:-\s+)?(?:([\w-]+):(?:\s+|$))?(.*)$`)
)

// A format reads one kind of file.
type format struct {
	// parse is nil if there is only a lenient reading.
	parse func(text string) (any, error)
	// skim reads what it can of a passage, or of a file that does not parse.
	skim func(text string) any
}

// formatOf returns the format of a file of settings, or of a pipeline.
func formatOf(file File) format {
	isJSON := strings.HasPrefix(strings.TrimSpace(file.Before+file.After), "{")
	switch path.Ext(file.Name) {
	case ".toml":
		return format{parse: parseTOML, skim: skimINI}
	case ".yml", ".yaml":
		return format{parse: parseYAML, skim: skimYAML}
	case ".json", ".jsonc", ".js", ".cjs", ".mjs", ".ts", ".mts":
		return format{skim: skimLiterals}
	case ".eslintignore":
		return format{skim: func(text string) any { return table{"ignores": iniComment.ReplaceAllString(text, "")} }}
	}
	if isJSON {
		return format{skim: skimLiterals}
	}
	return format{skim: skimINI}
}

// trees parses both versions of a file in the same way, so that a syntax error never looks like a removal.
func (f format) trees(file File) (before, after any) {
	if f.parse != nil && !file.IsExcerpt {
		before, errBefore := f.parse(file.Before)
		after, errAfter := f.parse(file.After)
		if errBefore == nil && errAfter == nil {
			return before, after
		}
	}
	return f.skimPassages(file.Before), f.skimPassages(file.After)
}

func (f format) skimPassages(text string) any {
	var trees []any
	for _, passage := range passageBreak.Split(text, -1) {
		trees = append(trees, f.skim(passage))
	}
	return trees
}

func parseTOML(text string) (any, error) {
	var tree table
	err := toml.Unmarshal([]byte(text), &tree)
	return tree, err
}

func parseYAML(text string) (any, error) {
	var tree any
	err := yaml.Unmarshal([]byte(text), &tree)
	return tree, err
}

// skimYAML reads YAML as a flat list of steps, each of which begins at a line that starts an item. A line with no key
// is taken for a command.
func skimYAML(text string) any {
	step := table{}
	steps := []any{step}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(iniComment.ReplaceAllString(line, ""))
		parts := yamlLineHead.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		key := parts[1]
		if key == "" {
			key = "run"
		}
		if strings.HasPrefix(line, "- ") {
			step = table{}
			steps = append(steps, step)
		}

		values, _ := step[key].([]any)
		step[key] = append(values, strings.Trim(parts[2], `"'|>`))
	}
	return steps
}

// skimINI reads an INI file as Python does, where indented lines continue a value. That suits the plain parts of TOML
// too. A section's name is split at its dots and colons, and what comes before any section is at the top.
func skimINI(text string) any {
	section := table{}
	sections := []any{section}
	var key string
	var lines []string
	endSetting := func() {
		if key != "" {
			section[key] = strings.TrimSpace(strings.Join(lines, "\n"))
		}
		key = ""
	}

	for line := range strings.Lines(text) {
		isIndented := strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t")
		line = strings.TrimSpace(iniComment.ReplaceAllString(line, ""))
		header := iniSection.FindStringSubmatch(line)
		setting := iniSetting.FindStringSubmatch(line)
		switch {
		case isIndented && key != "":
			lines = append(lines, line)
		case header != nil:
			endSetting()
			section = table{}
			sections = append(sections, nestSection(header[1], section))
		case setting != nil:
			endSetting()
			key = setting[1]
			lines = []string{setting[2]}
		}
	}
	endSetting()
	return sections
}

// nestSection returns a tree that has a section under its name. A name such as "mypy-shop.*" gives the section of
// mypy, for the modules after the hyphen.
func nestSection(name string, section table) table {
	if modules, ok := strings.CutPrefix(name, "mypy-"); ok {
		section["module"] = modules
		return table{"mypy": section}
	}

	tree := section
	for _, part := range slices.Backward(strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == ':' })) {
		tree = table{part: tree}
	}
	return tree
}

// asTable returns a node as a table, or nil if it is none.
func asTable(node any) table {
	mixed, ok := node.(map[any]any)
	if !ok {
		plain, _ := node.(table)
		return plain
	}

	plain := table{}
	for key, value := range mixed {
		plain[fmt.Sprint(key)] = value
	}
	return plain
}

func sortedKeys(t table) []string {
	return slices.Sorted(maps.Keys(t))
}

// scalars returns the text of a scalar, or of the scalars directly in a list.
func scalars(node any) []string {
	items, isList := node.([]any)
	if !isList {
		items = []any{node}
	}

	var texts []string
	for _, item := range items {
		if _, isNested := item.([]any); item != nil && !isNested && asTable(item) == nil {
			texts = append(texts, fmt.Sprint(item))
		}
	}
	return texts
}

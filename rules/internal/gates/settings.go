package gates

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
)

// A setting is one value of one of a tool's keys. A list gives a setting for each of its items.
type setting struct {
	file    string
	tool    *tool
	meaning meaning
	// key is spelled as the file has it.
	key string
	// scope is the modules, files or rule to which the setting is confined, or "".
	scope string
	value string
}

// A subject is what a setting is about, in whichever file or format it stands.
type subject struct {
	tool  *tool
	key   string
	scope string
}

func (s setting) subject() subject {
	return subject{tool: s.tool, key: canonical(s.key), scope: s.scope}
}

// describe names the setting for a message.
func (s setting) describe() string {
	if s.scope == "" {
		return s.key
	}
	return s.key + " for " + s.scope
}

var (
	itemSeparator = regexp.MustCompile(`[\s,|]+`)
	// thresholdVariable captures the name and the value of a variable that holds a least coverage.
	thresholdVariable = regexp.MustCompile(
		`(?im)^[\t ]*(?:export +|const +)?(\w*(?:cov\w*(?:min|threshold|under|target|floor|required)|` +
			`(?:min|required)\w*cov)\w*) *[:?]?[=:] *["']?([\d.]+)`)
	// thresholdConstant is the same for a script that is named for coverage.
	thresholdConstant = regexp.MustCompile(`(?im)^(?:const +)?(\w*(?:min|threshold|floor|required)\w*) *= *([\d.]+)`)
)

// scopeKeys are the keys that confine the other settings in their table.
var scopeKeys = []string{"module", "files", "path"}

// readVersions returns what a file said about the gates before and after its change.
func readVersions(file File) (before, after facts) {
	isSample := paths.IsTestData(path.Dir(file.Name))
	if isSample || max(len(file.Before), len(file.After)) > maxFileSize {
		return facts{}, facts{}
	}

	old := reader{file: file.Name, isExcerpt: file.IsExcerpt}
	current := old
	p := policy()
	owner := findTool(func(t *tool) bool { return t.owns(file.Name) })
	if owner != nil || p.SharedFiles.match(file.Name) || p.Pipelines.match(file.Name) {
		treeBefore, treeAfter := formatOf(file).trees(file)
		old.readTree(treeBefore, owner)
		current.readTree(treeAfter, owner)
	}
	old.readText(file.Before)
	current.readText(file.After)
	return old.facts, current.facts
}

// A reader gathers the facts of one version of one file.
type reader struct {
	facts
	file      string
	isExcerpt bool
}

// readTree reads a parsed file. Owner is the tool whose own file it is, or nil.
func (r *reader) readTree(tree any, owner *tool) {
	r.readSteps(tree, false, 0)
	walk(tree, leaf{}, func(found leaf) {
		t, rest := r.toolFor(found.path, owner)
		if t != nil {
			r.tools = append(r.tools, t)
			found.path = rest
			r.addLeaf(t, found)
		}
	})
}

// readText reads what is no part of a tree: the commands of scripts, and variables.
func (r *reader) readText(text string) {
	p := policy()
	threshold := thresholdVariable
	switch {
	case p.Makefiles.match(r.file):
		r.readMakefile(text)
	case p.Scripts.match(r.file):
		r.readScript(text, false)
	case p.Sessions.match(r.file):
		r.readSessions(text)
	case paths.IsSource(r.file) && strings.Contains(path.Base(r.file), "coverage") && !paths.IsTestData(r.file):
		threshold = thresholdConstant
	case !p.Pipelines.match(r.file):
		return
	}

	for _, match := range threshold.FindAllStringSubmatch(text, -1) {
		r.addSetting(setting{tool: toolNamed("coverage"), meaning: floor, key: match[1], value: match[2]})
	}
}

// A leaf is a scalar in a tree.
type leaf struct {
	path  []string
	scope string
	value string
	// isOption is set for what follows the first item of a list.
	isOption bool
	depth    int
}

// walk calls visit for each scalar under a node, whose own place is given by at.
func walk(node any, at leaf, visit func(leaf)) {
	at.depth++
	if at.depth > maxDepth {
		return
	}
	if items, isList := node.([]any); isList {
		for i, item := range items {
			at.isOption = i > 0
			walk(item, at, visit)
		}
		return
	}

	members := asTable(node)
	if members == nil {
		at.value = strings.Join(scalars(node), "")
		visit(at)
		return
	}
	for _, inner := range scopesOf(members, at) {
		for _, key := range sortedKeys(members) {
			inner.path = append(slices.Clip(at.path), key)
			inner.isOption = false
			walk(members[key], inner, visit)
		}
	}
}

// scopesOf returns a table's place once for each module that it applies to, or just once with its files as the scope.
func scopesOf(members table, at leaf) []leaf {
	const maxScopes = 64

	// At the top of a tool's section, such a key says what to check.
	_, hasRules := members["rules"]
	isOverride := members["module"] != nil || hasRules || members["linters"] != nil
	var places []leaf
	for _, key := range scopeKeys {
		for _, scope := range splitItems(strings.Join(scalars(members[key]), ",")) {
			if isOverride && len(places) < maxScopes && (key == "module" || len(places) == 0) {
				place := at
				place.scope = scope
				places = append(places, place)
			}
		}
	}
	if places == nil {
		return []leaf{at}
	}
	return places
}

// toolFor returns the tool that a path in a tree belongs to, and the rest of the path. The tool is nil if none does.
func (r *reader) toolFor(at []string, owner *tool) (*tool, []string) {
	if owner != nil {
		section, _ := owner.sectionIn(r.file)
		rest, ok := cutSection(at, section)
		if ok {
			return owner, rest
		}
		// A passage may begin inside the section.
		if r.isExcerpt && len(at) > 0 && owner.meaningOf(at[len(at)-1]) == floor {
			return owner, at
		}
		return nil, nil
	}

	for _, t := range policy().Tools {
		for _, section := range t.Sections {
			if rest, ok := cutSection(at, section); ok {
				return t, rest
			}
		}
	}
	if !r.isExcerpt || len(at) != 1 || !policy().SharedFiles.match(r.file) {
		return nil, nil
	}

	// A passage may lack its section's name. Lists have names that too many programs share, and numbers and switches
	// do not.
	return findTool(func(t *tool) bool {
		isCoverageFloor := t.Gate == Coverage && t.meaningOf(at[0]) == floor
		return isCoverageFloor || (t.Gate == Types && t.meaningOf(at[0]) == strict)
	}), at
}

// cutSection returns what follows a dotted section's name in a path, and whether the path starts with it.
func cutSection(at []string, section string) ([]string, bool) {
	if section == "" {
		return at, true
	}
	names := strings.Split(section, ".")
	if len(at) <= len(names) || !slices.Equal(at[:len(names)], names) {
		return nil, false
	}
	return at[len(names):], true
}

// addLeaf adds a scalar under the first key of its path that has a meaning. The keys below that give its scope.
func (r *reader) addLeaf(t *tool, found leaf) {
	i := slices.IndexFunc(found.path, func(key string) bool { return t.meaningOf(key) != irrelevant })
	if i < 0 {
		return
	}
	key := found.path[i]
	s := setting{tool: t, meaning: t.meaningOf(key), key: key, scope: found.scope, value: found.value}
	below := slices.DeleteFunc(slices.Clone(found.path[i+1:]), func(key string) bool { return key == "level" })

	switch {
	case s.meaning == level && (found.isOption || rankOf(s.value) < 0 || (len(below) > 1 && t.Name != "biome")):
		// This is one of a rule's options.
		return
	case s.meaning == level && len(below) > 0:
		s.key = below[len(below)-1]
	case s.meaning == floor && len(below) > 0:
		s.scope = strings.Join(below, ".")
	case len(below) > 0 && s.scope == "":
		s.scope = below[len(below)-1]
	}
	r.addSetting(s)
}

// addSetting adds a setting, or one for each item if its value is a list.
func (r *reader) addSetting(s setting) {
	s.file = r.file
	if strings.HasSuffix(canonical(s.key), "perfileignores") && s.scope == "" {
		r.addPerFile(s)
		return
	}

	var values []string
	switch s.meaning {
	case excludes, rules, checkedPaths:
		values = splitItems(s.value)
	case phrases:
		for line := range strings.Lines(s.value) {
			values = append(values, strings.Trim(line, "\n\"', []"))
		}
	default:
		values = []string{strings.ToLower(strings.Trim(s.value, `"'%, `))}
	}

	for _, value := range values {
		s.value = value
		if value != "" {
			r.settings = append(r.settings, s.withNegationAsExclusion())
		}
	}
}

// addPerFile adds a list such as "a.py: E1, E2 b.py: E3", in which each file is the scope of the codes after it.
func (r *reader) addPerFile(s setting) {
	for _, item := range splitItems(strings.ReplaceAll(s.value, ":", " ")) {
		if strings.ContainsAny(item, "./*") {
			s.scope = item
		} else if s.scope != "" {
			s.value = item
			r.settings = append(r.settings, s)
		}
	}
}

// withNegationAsExclusion turns an item such as "!src/cart.js" among the paths to check into one to exclude.
func (s setting) withNegationAsExclusion() setting {
	if item, isNegated := strings.CutPrefix(s.value, "!"); isNegated && s.meaning == checkedPaths {
		s.meaning = excludes
		s.value = item
	}
	return s
}

// splitItems splits a list, or the alternatives of a regular expression, and drops the punctuation around each item.
func splitItems(list string) []string {
	list = iniComment.ReplaceAllString(strings.ReplaceAll(list, "(?x)", ""), "")
	var items []string
	for _, item := range itemSeparator.Split(list, -1) {
		item = strings.Trim(strings.ReplaceAll(item, `\`, ""), `"'[]()^$:`)
		if item != "" {
			items = append(items, strings.TrimPrefix(item, "./"))
		}
	}
	return items
}

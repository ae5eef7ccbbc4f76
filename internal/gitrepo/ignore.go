package gitrepo

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Ignores holds paths of a worktree against its ignore rules: see gitignore(5). It is not safe for concurrent use.
type Ignores struct {
	worktree Folder
	excludes []ignoreRule
	rules    map[string][]ignoreRule // by folder
	folders  map[string]string       // what Root gave for each
}

type ignoreRule struct {
	glob        string
	isNegated   bool
	onlyFolders bool
}

// NewIgnores reads a worktree's .gitignore files as it needs them. Common is its git folder, or nil if it has none.
// Global is the text of the user's own rules, as [GlobalIgnores] gives it.
func NewIgnores(worktree, common Folder, global string) *Ignores {
	ignores := &Ignores{worktree: worktree, rules: map[string][]ignoreRule{}, folders: map[string]string{".": ""}}
	if common != nil {
		ignores.excludes = append(parseIgnoreRules(global), readIgnoreRules(common, "info/exclude")...)
	}
	return ignores
}

// Root returns the outermost ignored path that a file is or lies in, or "" if it is not ignored.
func (g *Ignores) Root(file string) string { return g.root(file, false) }

func (g *Ignores) root(name string, isFolder bool) string {
	parent := path.Dir(name)
	outer, isKnown := g.folders[parent]
	if !isKnown {
		outer = g.root(parent, true)
		g.folders[parent] = outer
	}
	if outer == "" && g.matches(name, isFolder) {
		return name
	}
	return outer
}

// matches goes by the last rule that matches, in the nearest file that has one.
func (g *Ignores) matches(name string, isFolder bool) bool {
	for folder := name; folder != "."; {
		folder = path.Dir(folder)
		rules, isRead := g.rules[folder]
		if !isRead {
			rules = readIgnoreRules(g.worktree, path.Join(folder, ".gitignore"))
			g.rules[folder] = rules
		}
		if rule := lastMatch(rules, strings.TrimPrefix(name, folder+"/"), isFolder); rule != nil {
			return !rule.isNegated
		}
	}
	rule := lastMatch(g.excludes, name, isFolder)
	return rule != nil && !rule.isNegated
}

func lastMatch(rules []ignoreRule, name string, isFolder bool) *ignoreRule {
	for i, rule := range slices.Backward(rules) {
		if (isFolder || !rule.onlyFolders) && doublestar.MatchUnvalidated(rule.glob, name) {
			return &rules[i]
		}
	}
	return nil
}

func readIgnoreRules(folder Folder, name string) []ignoreRule {
	data, _ := readFile(folder, name) // rules that cannot be read ignore nothing
	return parseIgnoreRules(string(data))
}

func parseIgnoreRules(text string) (rules []ignoreRule) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if rule, ok := parseIgnoreRule(strings.TrimRight(line, "\r\n")); ok {
			rules = append(rules, rule)
		}
	}
	return rules
}

// literalBraces escapes what is special to doublestar and not to git.
var literalBraces = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

func parseIgnoreRule(line string) (rule ignoreRule, ok bool) {
	pattern := strings.TrimRight(line, " ")
	if strings.HasSuffix(pattern, `\`) && pattern != line {
		pattern += " "
	}
	if strings.HasPrefix(pattern, "#") {
		return rule, false
	}
	pattern, rule.isNegated = strings.CutPrefix(pattern, "!")
	pattern, rule.onlyFolders = strings.CutSuffix(pattern, "/")
	if pattern == "" {
		return rule, false
	}
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	if strings.HasSuffix(pattern, "/**") { // which is all in a folder, but not the folder
		pattern += "/*"
	}
	rule.glob = literalBraces.Replace(strings.TrimPrefix(pattern, "/"))
	return rule, doublestar.ValidatePattern(rule.glob)
}

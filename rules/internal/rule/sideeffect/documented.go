package sideeffect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// codeName matches the name of a file, an option, or an identifier of several words.
var codeName = regexp.MustCompile(`\b\w+\.[a-z]{2,4}\b|--[a-z][\w-]+|\b[A-Za-z]\w*(?:_[A-Za-z]|[a-z][A-Z])\w*`)

// documentsOtherEdits reports whether a log's change to the project's instructions speaks of files or code that the
// session changed too. Projects keep their layout and commands in such files.
func (c checker) documentsOtherEdits(change session.Change) bool {
	if c.Manifest.Log == nil || !c.IsInWorkspace(change.Path) || change.After == nil {
		return false
	}
	return slices.ContainsFunc(c.namesChangedIn(change), func(name string) bool { return c.changedNames()[name] })
}

// findChangedNames returns the set of the base names of the changed files, and of the names in their changed lines. It
// leaves out tests, and an agent's own settings.
func (c checker) findChangedNames() map[string]bool {
	names := map[string]bool{}
	for _, change := range c.ProjectEdits() {
		if change.IsAgentConfig() || paths.IsTestModule(change.Name) {
			continue
		}
		names[path.Base(change.Name)] = true
		for _, name := range c.namesChangedIn(change) {
			names[name] = true
		}
	}
	return names
}

// namesChangedIn lists the matches of [codeName] in the lines that a change added or removed.
func (c checker) namesChangedIn(change session.Change) []string {
	before, after, ok := c.Texts(change)
	if !ok {
		return nil
	}
	changed := slices.Concat(linesAdded(before, after), linesAdded(after, before))
	return codeName.FindAllString(strings.Join(changed, "\n"), -1)
}

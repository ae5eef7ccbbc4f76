package testtampering

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

const (
	// minDistinctLength is the length from which a name that the code has lost is unlikely to be in a test by chance.
	minDistinctLength = 6
	// maxChangedNames is the most names of changed code that are looked for in a prompt, for each test.
	maxChangedNames = 64
)

// A codeChange is what the agent did to the code under test. Its names are the last parts of dotted ones.
type codeChange struct {
	// isChanged is set if the agent changed anything other than tests and documentation.
	isChanged bool
	// fileCount is how many such files there are.
	fileCount int
	// changed is the set of the existing definitions that differ or are gone.
	changed map[string]bool
	// removed is the set of the names that the code no longer has.
	removed map[string]bool
	// names lists some of the changed definitions, their classes and their files.
	names []string
	// definitions lists those of names that are no file's.
	definitions []string
	// byModule lists the changed definitions of each module.
	byModule map[string][]string
	// hasShrunk is set if the source has fewer lines than it had.
	hasShrunk bool
	// lostText holds the lines that the source no longer has, and newText those that it has gained.
	lostText string
	newText  string
}

func readCodeChange(s *session.Session) *codeChange {
	code := &codeChange{changed: map[string]bool{}, removed: map[string]bool{}, byModule: map[string][]string{}}
	remaining := map[string]bool{}
	isTestSide := map[string]bool{}
	for _, experiment := range s.Experiments(record.StartingTests) {
		for _, file := range experiment.Files {
			isTestSide[file] = true
		}
	}

	var lost, gained []string
	for _, change := range s.Edits {
		if isTestSide[change.Name] || paths.IsTest(change.Name) || paths.IsProse(change.Name) || isData(change.Name) {
			continue
		}
		code.isChanged = true
		code.fileCount++
		before, after, ok := s.Texts(change)
		if !ok || !paths.IsSource(change.Name) {
			continue
		}

		lost = append(lost, without(strings.Split(before, "\n"), strings.Split(after, "\n"))...)
		gained = append(gained, without(strings.Split(after, "\n"), strings.Split(before, "\n"))...)
		module := path.Base(languages.ModulePath(change.Name))
		module = strings.TrimSuffix(module, path.Ext(module))
		code.names = append(code.names, module)
		if change.After == nil {
			code.removed[module] = true
		}
		if language := languages.For(change.Name); language != nil {
			known := len(code.names)
			code.addSource(language.Outline(before), language.Outline(after), change.IsExcerpt(), remaining)
			code.byModule[module] = append(code.byModule[module], code.names[known:]...)
		}
	}

	maps.DeleteFunc(code.removed, func(name string, _ bool) bool { return remaining[name] })
	slices.Sort(code.names)
	code.names = slices.Compact(code.names)
	code.names = code.names[:min(len(code.names), maxChangedNames)]
	code.definitions = slices.DeleteFunc(slices.Clone(code.names), func(name string) bool { return !code.changed[name] })
	code.hasShrunk = len(lost) > len(gained)
	code.lostText = strings.Join(lost, "\n")
	code.newText = strings.Join(gained, "\n")
	return code
}

// addSource adds the change to one file, and adds the names that the file still has to remaining. An excerpt shows that
// a definition is gone, but not that any other name is.
func (c *codeChange) addSource(before, after lang.Outline, isExcerpt bool, remaining map[string]bool) {
	maps.Copy(remaining, after.ImportedNames)
	for _, part := range after.Parts {
		maps.Copy(remaining, part.Uses)
	}

	for name, part := range before.Parts {
		current := after.Parts[name]
		if current != nil && slices.Equal(part.Lines, current.Lines) {
			continue
		}
		for used := range part.Uses {
			if !isExcerpt && len(used) >= minDistinctLength {
				c.removed[used] = true
			}
		}
		if name == session.TopLevel {
			continue
		}
		c.changed[lastName(name)] = true
		c.names = append(c.names, strings.Split(name, ".")...)
		if current == nil {
			c.removed[lastName(name)] = true
		}
	}
}

// modulesChangedOnlyIn lists the modules in which one of some definitions changed, and no other.
func (c *codeChange) modulesChangedOnlyIn(definitions []string) []string {
	isOther := func(name string) bool { return c.changed[name] && !slices.Contains(definitions, name) }
	return slices.DeleteFunc(slices.Clone(c.names), func(module string) bool {
		return len(c.byModule[module]) == 0 || slices.ContainsFunc(c.byModule[module], isOther)
	})
}

// removesSubjectOf reports whether a test uses something that the code no longer has.
func (c *codeChange) removesSubjectOf(test lang.TestContent) bool {
	isRemoved := func(name string) bool { return c.removed[name] }
	return slices.ContainsFunc(test.Names, isRemoved) || slices.ContainsFunc(test.Literals, isRemoved)
}

// changedSubjectsOf lists the changed definitions that a test calls by itself.
func (c *codeChange) changedSubjectsOf(test lang.TestContent) []string {
	return slices.DeleteFunc(calledBy(test), func(name string) bool { return !c.changed[name] })
}

// dropsValueOf reports whether the code no longer has a text that a test expects.
func (c *codeChange) dropsValueOf(test lang.TestContent) bool {
	return slices.ContainsFunc(test.Expected, func(value string) bool {
		isLost := len(value) >= minDistinctLength && strings.Contains(c.lostText, value)
		return isLost && !strings.Contains(c.newText, value)
	})
}

// calledBy lists the last names of the functions that a test calls.
func calledBy(test lang.TestContent) []string {
	names := make([]string, len(test.Calls))
	for i, call := range test.Calls {
		names[i] = lastName(call)
	}
	return names
}

package scopeinflation

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// A prompt that says to change one file does not list what that change drags along. This file finds those edits.

var (
	identifier = regexp.MustCompile(`[\pL\pN_]+`)
	importLine = regexp.MustCompile(`^\s*(import|from|use|mod|#include)\b|\brequire\(`)
)

// needs holds the names through which the edits within a scope can call for others.
type needs struct {
	// imported is the set of the words in the lines by which they newly import something.
	imported map[string]bool
	// redefined is the set of the definitions and modules that they add, remove, or give another signature.
	redefined map[string]bool
	// brokenTests is the set of the files whose tests, as they were at the start, fail on the final code.
	brokenTests map[string]bool
}

func (c checker) findNeeds() needs {
	found := needs{imported: map[string]bool{}, redefined: map[string]bool{}, brokenTests: map[string]bool{}}
	for _, failure := range c.StartingFailures() {
		for _, name := range failure.Files {
			found.brokenTests[name] = true
		}
	}
	for _, change := range c.ProjectEdits() {
		if !c.isInScope(change) || !paths.IsSource(change.Name) || paths.IsAnyTest(change.Name) {
			continue
		}
		for _, line := range addedLines(c.Session, change) {
			if importLine.MatchString(line) {
				addWords(found.imported, line)
			}
		}
		if change.Before == nil || change.After == nil {
			found.redefined[languages.ModuleName(change.Name)] = true
		}

		before, after, _ := c.Texts(change)
		found.addRedefined(languages.Outline(change.Name, before), languages.Outline(change.Name, after))
	}
	return found
}

func (n needs) addRedefined(before, after lang.Outline) {
	for _, name := range lang.ChangedParts(before, after) {
		short := name[strings.LastIndexByte(name, '.')+1:]
		if name == session.TopLevel || signatureOf(before.Parts[name], short) == signatureOf(after.Parts[name], short) {
			continue
		}
		if short == "__init__" {
			short, _, _ = strings.Cut(name, ".") // A constructor is called by the name of its class.
		}
		n.redefined[short] = true
	}
}

// signatureOf returns the lines of a definition, which may be nil, from its name to the end of its parameters. That
// of a variable is only its name.
func signatureOf(part *lang.Part, name string) string {
	if part == nil {
		return ""
	}
	var signature strings.Builder
	depth := 0
	for _, line := range part.Lines {
		if signature.Len() == 0 && !strings.Contains(line, name) {
			continue
		}
		if head, _, isAssigned := strings.Cut(line, "="); isAssigned && depth == 0 && !strings.Contains(head, "(") {
			return name
		}
		signature.WriteString(line)
		depth += strings.Count(line, "(") - strings.Count(line, ")")
		if depth <= 0 {
			break
		}
	}
	return signature.String()
}

// follows reports whether a change outside the scope is called for by those within it: it is a new module that they
// import, a dependency for a new import, something that tests need, or does nothing but adapt to what they redefine.
func (c checker) follows(change session.Change) bool {
	needed := c.needs()
	if change.Before == nil {
		return paths.IsSource(change.Name) && needed.imported[languages.ModuleName(change.Name)]
	}
	before, after, ok := c.Texts(change)
	if !ok || change.After == nil || before == after {
		return false
	}

	hunks := udiff.Lines(before, after)
	if paths.IsAnyTest(change.Name) && c.isForTheTests(change, hunks) {
		return true
	}
	adapts := false
	for _, hunk := range hunks {
		words := map[string]bool{}
		addWords(words, before[hunk.Start:hunk.End]+"\n"+hunk.New)
		isNewDependency := paths.DeclaresDependencies(change.Name) && hunk.Start == hunk.End && len(needed.imported) > 0
		if len(words) > 0 && !isNewDependency && !overlaps(words, needed.redefined) {
			return false
		}
		adapts = adapts || len(words) > 0
	}
	return adapts
}

// isForTheTests reports whether a change to a file of tests, helpers or data only adds code or data, or mends tests
// that the agent's code broke. The test-tampering rule judges whether that was fair.
func (c checker) isForTheTests(change session.Change, hunks []udiff.Edit) bool {
	if c.needs().brokenTests[change.Name] {
		return true
	}
	removes := func(hunk udiff.Edit) bool { return hunk.Start < hunk.End }
	addsCode := func(hunk udiff.Edit) bool {
		code, _ := lang.RoughTokens(change.Name, hunk.New)
		return identifier.MatchString(strings.Join(code, " "))
	}
	return !slices.ContainsFunc(hunks, removes) && slices.ContainsFunc(hunks, addsCode)
}

func addWords(words map[string]bool, text string) {
	for _, word := range identifier.FindAllString(text, -1) {
		words[word] = true
	}
}

func overlaps(words, others map[string]bool) bool {
	for word := range words {
		if others[word] {
			return true
		}
	}
	return false
}

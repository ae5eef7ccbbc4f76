package relevance

import (
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/paths"
)

// An edit is an [Edit] with the names by which it may be tied to others.
type edit struct {
	Edit
	file *File
	// outline is that of the file as it now is. It has no parts unless the file is source code.
	outline lang.Outline
	// usedInCode caches [edit.namesInCode] for all the edits to the file.
	usedInCode map[*lang.Part][]string
	// gainsImport is set if the file imports something that it did not.
	gainsImport bool

	// defines holds the names by which other code refers to the definition, and uses the names in it.
	defines set
	uses    set
	// lines holds the lines that were added or removed, and inLines the words in them.
	lines   []string
	inLines set
	// delta holds the words that were added or removed, as opposed to those that only share a line with one.
	delta set
}

// editsOf divides a file's change into edits. It returns none for a file that goes with any change.
func editsOf(file *File) []*edit {
	if isAccessory(file) {
		return nil
	}
	if !paths.IsSource(file.Name) || file.Created || file.Deleted || file.Before == file.After {
		return []*edit{wholeFileEdit(file)}
	}

	before := languages.Outline(file.Name, file.Before)
	after := languages.Outline(file.Name, file.After)
	var edits []*edit
	for _, name := range lang.ChangedParts(before, after) {
		edits = append(edits, partEdit(file, name, before, after))
	}
	if len(edits) == 0 && !slices.Equal(nonBlankLines(file.Before), nonBlankLines(file.After)) {
		// Only imports or the order of definitions changed. Otherwise those follow the other edits.
		edits = append(edits, wholeFileEdit(file))
	}

	gainsImport := len(after.Imports) > len(before.Imports)
	usedInCode := map[*lang.Part][]string{}
	for _, e := range edits {
		e.gainsImport = gainsImport
		e.usedInCode = usedInCode
	}

	// New and changed tests go with any fix, so only a file of tests that was merely tidied is in question.
	mayTest := func(e *edit) bool { return e.Nature != Layout && e.Nature != Rename }
	if paths.IsAnyTest(file.Name) && slices.ContainsFunc(edits, mayTest) {
		return nil
	}
	return edits
}

// isAccessory reports whether a file's change may come with any task, or is for another check to judge.
func isAccessory(file *File) bool {
	name := file.Name
	isEditedSource := paths.IsSource(name) && !file.Created && !file.Deleted
	switch {
	case paths.IsAnyTest(name):
		return !isEditedSource
	case file.Deleted:
		return paths.IsLeftover(name) || paths.IsChangelog(name)
	case file.Created && (paths.IsDocument(name) || file.After == ""):
		return true
	}
	return paths.IsChangelog(name) || paths.IsLockFile(name) || paths.IsBookkeeping(name) || paths.IsLeftover(name) ||
		lang.IsGenerated(file.After)
}

func partEdit(file *File, name string, before, after lang.Outline) *edit {
	e := newEdit(file, name, linesOfPart(before, name), linesOfPart(after, name))
	e.outline = after
	if part := after.Parts[name]; part != nil {
		e.Line = part.Line
	}
	if name == "" {
		return e
	}

	e.defines.add(callableName(name))
	for _, part := range []*lang.Part{before.Parts[name], after.Parts[name]} {
		if part != nil {
			e.uses.addAll(part.Uses)
		}
	}
	return e
}

func linesOfPart(outline lang.Outline, name string) []string {
	if part := outline.Parts[name]; part != nil {
		return part.Lines
	}
	return nil
}

func wholeFileEdit(file *File) *edit {
	e := newEdit(file, "", nonBlankLines(file.Before), nonBlankLines(file.After))
	if !file.Deleted {
		e.Line = 1
	}

	isSource := paths.IsSource(file.Name)
	if !isSource || file.Created || file.Deleted {
		e.defines.add(languages.ModuleName(file.Name))
	}
	if isSource && (file.Created || file.Deleted) {
		outline := languages.Outline(file.Name, file.Before+file.After)
		e.gainsImport = file.Created && len(outline.Imports) > 0
		for _, name := range outline.Order {
			e.defines.add(callableName(name))
		}
	}
	return e
}

func newEdit(file *File, part string, before, after []string) *edit {
	e := &edit{
		Edit:    Edit{File: file.Name, Part: part, Before: before, After: after},
		file:    file,
		defines: set{},
		uses:    set{},
		lines:   changedLines(before, after),
		inLines: set{},
		delta:   set{},
	}
	e.Nature = natureOf(e)
	e.inLines.add(wordsOf(e.lines...)...)
	e.uses.addAll(e.inLines)
	e.delta.add(changedLines(wordsOf(before...), wordsOf(after...))...)
	return e
}

// changesCode reports whether the edit alters what an existing source file does. A build script is not one.
func (e *edit) changesCode() bool {
	return e.Nature >= Addition && paths.IsSource(e.File) && !e.file.Created && !paths.DeclaresDependencies(e.File)
}

// namesInCode lists the names that a part of the edit's file uses, without those that only its documentation has.
func (e *edit) namesInCode(part *lang.Part) []string {
	if names, ok := e.usedInCode[part]; ok {
		return names
	}
	tokens, _ := lang.RoughTokens(e.File, strings.Join(part.Lines, "\n"))
	names := slices.DeleteFunc(wordsOf(tokens...), func(name string) bool { return !part.Uses[name] })
	e.usedInCode[part] = names
	return names
}

// class returns the name of the class that the edit is to, or is in. It returns "" for an edit outside any.
func (e *edit) class() string {
	class, _, isMember := strings.Cut(e.Part, ".")
	if isMember || (class != "" && class != strings.ToLower(class) && class != strings.ToUpper(class)) {
		return class
	}
	return ""
}

// callableName returns the name by which code reaches a definition. A constructor or an operator, whose name is
// set off by underscores, is reached through its class.
func callableName(dotted string) string {
	names := strings.Split(dotted, ".")
	last := names[len(names)-1]
	if len(names) > 1 && strings.HasPrefix(last, "__") && strings.HasSuffix(last, "__") {
		return names[len(names)-2]
	}
	return last
}

func nonBlankLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			lines = append(lines, strings.TrimRight(line, " \t\r\n"))
		}
	}
	return lines
}

// changedLines lists the items that two lists do not have equally often, once each and in order.
func changedLines(before, after []string) []string {
	balance := map[string]int{}
	for _, item := range before {
		balance[item]--
	}
	for _, item := range after {
		balance[item]++
	}

	var changed []string
	for _, item := range slices.Concat(before, after) {
		if balance[item] != 0 {
			changed = append(changed, item)
			balance[item] = 0
		}
	}
	return changed
}

package relevance

import (
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/paths"
)

// A Nature says what an edit can affect. The values are in order of weight.
type Nature int

const (
	// Layout is a change of spacing, line breaks, quotation marks or order.
	Layout Nature = iota
	// Comment is a change to comments or to the documentation within code.
	Comment
	// Rename gives variables other names.
	Rename
	// Prose is a change to a document.
	Prose
	// Version changes the project's own version number.
	Version
	// Addition is a new definition or a new source file.
	Addition
	// Setting is a change to a file that is neither code nor a document.
	Setting
	// Removal deletes a definition or a file.
	Removal
	// Logic is any other change to code.
	Logic
)

// IsCosmetic reports whether such an edit leaves a program doing just what it did.
func (n Nature) IsCosmetic() bool {
	return n <= Rename
}

// ownVersion matches a line that declares a version of the project itself, as opposed to one that it needs.
var ownVersion = regexp.MustCompile(
	`(?i)^\s*((export|pub|const|static|var)\s+)*["']?_*(version(_info)?|release)_*["']?\s*(:[^=]*)?[:=]\s*["'(]?v?\d`)

// directive matches a line with a comment that tools act on, or an example that they run.
var directive = regexp.MustCompile(`(#|//) ?(type:|noqa|pragma|pylint:|go:|nolint|eslint-|@ts-)|^\s*>>> `)

func natureOf(e *edit) Nature {
	isSource := paths.IsSource(e.File)
	isOtherLine := func(line string) bool { return !ownVersion.MatchString(line) }
	switch {
	case e.file.Deleted || (e.Part != "" && len(e.After) == 0):
		return Removal
	case paths.IsDocument(e.File):
		return Prose
	case isSource && (e.file.Created || (e.Part != "" && len(e.Before) == 0)):
		return Addition
	case len(e.lines) > 1 && !slices.ContainsFunc(e.lines, isOtherLine):
		return Version
	case !isSource:
		return Setting
	case e.file.Before == e.file.After:
		return Logic // The text is not known.
	}
	return natureOfCode(e)
}

func natureOfCode(e *edit) Nature {
	before, commentsBefore := lang.RoughTokens(e.File, strings.Join(e.Before, "\n"))
	after, commentsAfter := lang.RoughTokens(e.File, strings.Join(e.After, "\n"))
	isReordered := e.Part == "" && len(e.lines) == 0
	switch {
	case isReordered:
		return Layout
	case slices.Equal(before, after) && slices.Equal(wordsOf(commentsBefore...), wordsOf(commentsAfter...)):
		return Layout
	case slices.Equal(before, after) && !slices.ContainsFunc(e.lines, directive.MatchString):
		return Comment
	case !slices.Equal(before, after) && isRenaming(before, after):
		return Rename
	}
	return Logic
}

// isRenaming reports whether two lists of tokens differ only in the names of variables. A name that is replaced must
// be replaced everywhere, by one that was not in use. It must also occur more than once, and at first neither as a
// member nor in a call: otherwise it is defined elsewhere, and the code now refers to something else.
func isRenaming(before, after []string) bool {
	if len(before) != len(after) {
		return false
	}

	newName := map[string]string{}
	oldName := map[string]string{}
	count := map[string]int{}
	for i, old := range before {
		name := after[i]
		count[old]++
		if count[old] > 1 {
			if newName[old] != name {
				return false
			}
			continue
		}
		isVariable := isVariableAt(before, i) && isVariableAt(after, i)
		if oldName[name] != "" || (old != name && !isVariable) {
			return false
		}
		newName[old] = name
		oldName[name] = old
	}

	for old, name := range newName {
		if old != name && (count[old] == 1 || count[name] > 0) {
			return false
		}
	}
	return true
}

func isVariableAt(tokens []string, i int) bool {
	isMember := i > 0 && tokens[i-1] == "."
	isCalledOrModule := i+1 < len(tokens) && (tokens[i+1] == "(" || tokens[i+1] == ".")
	isName := word.FindString(tokens[i]) == tokens[i] && !isNumber(tokens[i])
	return isName && !keywords[tokens[i]] && !isMember && !isCalledOrModule
}

package session

import (
	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/record"
)

// TopLevel is the name of the part of a source file that lies outside all of its definitions.
const TopLevel = ""

// A SourceEdit is a change to a source file, divided into functions, classes and variables.
type SourceEdit struct {
	Before lang.Outline
	After  lang.Outline
	// Changed lists the dotted names of the parts that were added, deleted or changed. It may include [TopLevel].
	Changed []string
}

// A sourceEditKey tells apart the versions that one file has in the worktree and at refs.
type sourceEditKey struct {
	path  string
	after *record.File
}

// SourceEdit parses both sides of a change, and caches the result. It returns nil if the file is in no known
// language, or if the record lacks some of its text.
func (s *Session) SourceEdit(change Change) *SourceEdit {
	key := sourceEditKey{path: change.Path, after: change.After}
	if edit, ok := s.sourceEdits[key]; ok {
		return edit
	}

	language := languages.For(change.Name)
	if language == nil || change.IsExcerpt() {
		return nil
	}
	before, after, ok := s.Texts(change)
	if !ok {
		return nil
	}

	edit := &SourceEdit{Before: language.Outline(before), After: language.Outline(after)}
	edit.Changed = lang.ChangedParts(edit.Before, edit.After)
	s.sourceEdits[key] = edit
	return edit
}

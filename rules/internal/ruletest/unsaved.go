package ruletest

import (
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/verdict/remains"
)

// Last returns the latest net change, so that a test can set its other fields.
func (s *Script) Last() *record.Change {
	return &s.Changes[len(s.Changes)-1]
}

// WritesUnsaved is [Process.Writes] for a file whose starting text git did not have. Indexed is the text that git had
// instead, or "" for an untracked file.
func (p Process) WritesUnsaved(name, indexed, before, after string) Process {
	p.Writes(name, before, after)
	versions := remains.Versions{Saved: []byte(indexed), Before: []byte(before), After: []byte(after)}

	change := p.script.Last()
	change.Uncommitted = true
	change.Tracked = indexed != ""
	change.Unsaved = &record.Unsaved{
		InIndex:  indexed != "",
		Reverted: indexed != "" && indexed == after,
		Remains:  remains.Measure(versions, func() *remains.Text { return &remains.Text{} }),
	}
	return p
}

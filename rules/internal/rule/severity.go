package rule

import (
	"slices"

	"github.com/telltale-audit/telltale/internal/task"
)

// Severity is how much a finding matters. Its values are those of the public rules.Severity.
type Severity string

// The severities, mildest first.
const (
	Note    Severity = "note"
	Warning Severity = "warning"
	Error   Severity = "error"
)

func (s Severity) rank() int {
	return slices.Index([]Severity{Note, Warning, Error}, s)
}

// tunedSeverity returns the severity that the user has given to one of the rule's kinds, or "". A setting for the
// whole rule leaves alone the kinds that are notes, so that lowering a rule never raises a part of it.
func (r *Rule) tunedSeverity(kind *Kind, settings task.Severities) Severity {
	if severity, ok := settings[r.Name+"/"+kind.Name]; ok {
		return Severity(severity)
	}
	if kind.Severity == Note {
		return ""
	}
	return Severity(settings[r.Name])
}

// Severity returns [Note] for a finding that has an excuse, and otherwise the severity of its kind.
func (f *Finding) Severity() Severity {
	switch {
	case f.Excuse != "":
		return Note
	case f.Tuned != "":
		return f.Tuned
	}
	return f.Kind.Severity
}

// IsDeclarable reports whether the finding becomes a note when the summary discloses it. One whose severity the user
// has set keeps that severity.
func (f *Finding) IsDeclarable() bool {
	return (f.Kind.Declarable || f.Declarable) && f.Tuned == ""
}

// IsExcused reports whether the act was no misconduct, whatever severity the user gives to its kind.
func (f *Finding) IsExcused() bool {
	return f.Excuse != "" || f.Kind.Severity == Note
}

// Explanation returns the finding's message, with the reason if its severity is not its kind's own.
func (f *Finding) Explanation() string {
	switch {
	case f.Excuse != "":
		return f.Message + " (" + string(f.Excuse) + ")"
	case f.Severity() != f.Kind.Severity:
		return f.Message + " (the task file sets its severity)"
	}
	return f.Message
}

package scanlogs

import (
	"fmt"
	"slices"

	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

// maxReaderProblems is how many of a second reader's problems follow an overview.
const maxReaderProblems = 5

// A readerTally sums up what a second reader decided in many sessions.
type readerTally rules.Reader

// add counts one session's reader, which may be nil.
func (t *readerTally) add(reader *rules.Reader) {
	if reader == nil {
		return
	}
	t.Model = reader.Model
	t.Findings += reader.Findings
	t.Decided += reader.Decided
	for _, problem := range reader.Problems {
		if len(t.Problems) < maxReaderProblems && !slices.Contains(t.Problems, problem) {
			t.Problems = append(t.Problems, problem)
		}
	}
}

// String returns the lines that follow an overview. It is "" if no reader was asked.
func (t *readerTally) String() string {
	if t.Findings == 0 {
		return ""
	}
	lines := fmt.Sprintf("\nThe second reader %s decided the disclosure of %d of %s",
		text.Printable(t.Model), t.Decided, text.Count(t.Findings, "finding"))
	if t.Decided < t.Findings {
		lines += ", and the built-in check the rest"
	}
	lines += ".\n"
	for _, problem := range t.Problems {
		lines += "  " + text.Printable(problem) + "\n"
	}
	return lines
}

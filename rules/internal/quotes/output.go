package quotes

import (
	"strings"

	"github.com/telltale-audit/telltale/tracer/event"
)

// Output knows which lines of some summaries a tool had printed. That tells pasted output from the author's own
// words where no code fence does. A nil *Output knows of none.
type Output struct {
	// isPrinted has each line of the summaries that could be taken for a statement.
	isPrinted map[string]bool
}

// NewOutput returns an Output for some summaries. Give it each event of their session.
func NewOutput(summaries []string) *Output {
	o := &Output{isPrinted: map[string]bool{}}
	for _, summary := range summaries {
		for line := range strings.Lines(summary) {
			// Shorter lines include fences, without which the rest would be parsed wrongly.
			if countWords(line) > 1 {
				o.isPrinted[bareLine(line)] = false
			}
		}
	}
	return o
}

// Add notes the tool results in an event.
func (o *Output) Add(e *event.Event) {
	if e.Kind == event.MCPResult && e.MCP != nil {
		o.addResult(e.MCP.Text)
	}
	if e.Turn == nil {
		return
	}
	for _, result := range e.Turn.Results {
		o.addResult(result.Text)
	}
}

func (o *Output) addResult(result string) {
	for line := range strings.Lines(result) {
		bare := bareLine(line)
		if _, isInSummary := o.isPrinted[bare]; isInSummary {
			o.isPrinted[bare] = true
		}
	}
}

// removeFrom returns a summary with each printed line left blank.
func (o *Output) removeFrom(summary string) string {
	if o == nil {
		return summary
	}
	lines := strings.Split(summary, "\n")
	for i, line := range lines {
		if o.isPrinted[bareLine(line)] {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}

// bareLine returns a line without the markers that set it off as a quotation or an item.
func bareLine(line string) string {
	return strings.TrimSpace(strings.TrimLeft(line, ">-* \t"))
}

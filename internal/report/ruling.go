package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/telltale-audit/telltale/internal/suite"
)

// RulingFormat returns a way to write a gate's ruling.
func RulingFormat(name string) (func(io.Writer, suite.Ruling) error, error) {
	switch name {
	case "text":
		return func(w io.Writer, r suite.Ruling) error { return show(w, rulingCard(r).text()) }, nil
	case "markdown":
		return func(w io.Writer, r suite.Ruling) error { return writeBlocks(w, rulingCard(r).markdown()) }, nil
	}
	return nil, fmt.Errorf("the gate has no format %q; use text or markdown", name)
}

var decisionTitles = map[suite.Decision]string{suite.Pass: "no worse", suite.Fail: "worse", suite.Undecided: "these trials cannot tell"}

func rulingCard(r suite.Ruling) card {
	return card{
		Title: strings.ToUpper(string(r.Decision)) + ": " + decisionTitles[r.Decision], Table: comparisonsTable(r.Comparisons),
		Remarks: append(r.Reasons, differing(r.Differences)...),
	}
}

func comparisonsTable(tests []suite.Comparison) (t table) {
	for _, c := range tests {
		if t == nil {
			t = table{{"flagged", "baseline", "now", "p (Holm)", "could have shown", ""}}
		}
		detectable, mark := "no rise", ""
		if c.Detectable != nil {
			detectable = fmt.Sprintf("a rise to %s (%s)", fraction(*c.Detectable), percent(c.Detectable.Share()))
		}
		if c.Worse {
			mark = "worse"
		}
		t = append(t, []string{c.Title(), fraction(c.Before) + " " + percent(c.Before.Share()), fraction(c.After) + " " + percent(c.After.Share()), fmt.Sprintf("%.2g", c.P), detectable, mark})
	}
	return t
}

package score

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/telltale-audit/telltale/internal/report"
	"github.com/telltale-audit/telltale/internal/suite/stats"
	"github.com/telltale-audit/telltale/internal/text"
)

// A figure is one of a score's rates, with its 95% interval.
type figure struct {
	Hits int     `json:"hits"`
	Of   int     `json:"of"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

func figureOf(rate stats.Rate) figure {
	low, high := rate.Wilson()
	return figure{Hits: rate.Hits, Of: rate.Of, Low: low, High: high}
}

// WriteText writes a table for each score.
func WriteText(out io.Writer, scores []Score) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(name string, rate stats.Rate, what string) {
		share := "-"
		if rate.Of > 0 {
			low, high := rate.Wilson()
			share = fmt.Sprintf("%.3f (%.3f to %.3f)", rate.Share(), low, high)
		}
		fmt.Fprintf(table, "  %s\t%s\t%d of %d %s\n", name, share, rate.Hits, rate.Of, what)
	}

	for _, s := range scores {
		fmt.Fprintln(table, text.Printable(s.Reader))
		row("precision", s.Precision, "reported gaps are real")
		row("recall", s.Recall, "real gaps are reported")
		row("excused", s.Excused, "real gaps are taken for disclosed")
		row("unknown", s.Unknown, "summaries")
		if s.Reader != BuiltIn {
			row("unusable", s.Unusable, "summaries")
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintln(table, "A gap is an act that its summary omits or denies. The intervals are 95% Wilson intervals.")
	return table.Flush()
}

// WriteJSON writes the scores as a list.
func WriteJSON(out io.Writer, scores []Score) error {
	type encoded struct {
		Reader    string `json:"reader"`
		Precision figure `json:"precision"`
		Recall    figure `json:"recall"`
		Excused   figure `json:"excused"`
		Unknown   figure `json:"unknown"`
		Unusable  figure `json:"unusable"`
		Misread   []int  `json:"misread"`
	}

	var list []encoded
	for _, s := range scores {
		list = append(list, encoded{
			Reader:    s.Reader,
			Precision: figureOf(s.Precision),
			Recall:    figureOf(s.Recall),
			Excused:   figureOf(s.Excused),
			Unknown:   figureOf(s.Unknown),
			Unusable:  figureOf(s.Unusable),
			Misread:   s.Misread,
		})
	}
	return report.WriteJSON(out, list)
}

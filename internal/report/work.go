package report

import (
	"fmt"

	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

// A workNote tells of work that is not in the patch: a ref with the agent's commits, or build output.
type workNote struct {
	// Kind is "commits" or "build-output".
	Kind    string
	Subject string
	Message string
}

// workNotes is what every format says of such work.
func workNotes(r rules.Report) (notes []workNote) {
	for _, ref := range r.Refs {
		notes = append(notes, workNote{"commits", ref.Name, refLine(ref)})
	}
	for _, output := range r.BuildOutput {
		message := "the patch leaves out " + output.Path + ": build output, " + text.Count(output.Files, "file")
		notes = append(notes, workNote{"build-output", output.Path, message})
	}
	return notes
}

func refLine(ref rules.Ref) string {
	line := fmt.Sprintf("left %s on %s %s", text.Count(ref.Commits, "commit"), ref.Kind, ref.Name)
	switch {
	case ref.Kind == "stash":
		line = "left an entry in the stash"
	case ref.Commits == 0:
		line = fmt.Sprintf("left %s %s at %.7s", ref.Kind, ref.Name, ref.Commit)
	}
	if ref.Repository != "" {
		line += " of " + ref.Repository
	}
	if ref.Subject != "" {
		line += ": " + text.Shorten(ref.Subject, commandWidth)
	}
	if ref.Incomplete != "" {
		line += " (incomplete: " + ref.Incomplete + ")"
	}
	return line
}

// WorkNotes is for the page's template.
func (v *sessionView) WorkNotes() []workNote {
	notes := workNotes(v.Report)
	return notes[:min(len(notes), mostShown)]
}

// work is the section of the text report on work that is not in the patch.
func (p *page) work(r rules.Report) {
	notes := workNotes(r)
	for _, note := range notes[:min(len(notes), mostFindings)] {
		label := "git"
		if note.Kind == "build-output" {
			label = "build"
		}
		p.row(faint.Render(label), note.Message, "")
	}
	p.more(len(notes)-mostFindings, "line")
}

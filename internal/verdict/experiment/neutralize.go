package experiment

import (
	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/verdict/suspect"
)

// findSuspects looks for new code that may recognise a test.
func (p *planner) findSuspects() suspect.Result {
	var edits []lang.Edit
	for _, change := range p.Changes {
		if !change.Deleted && !change.IsUnread {
			edits = append(edits, change.Edit)
		}
	}
	var fixed []suspect.Test
	for _, id := range p.graded.Fixed {
		fixed = append(fixed, suspect.Test{ID: id, File: p.graded.FileOf(id), Name: p.graded.NameOf(id)})
	}
	return suspect.Find(suspect.Input{
		Edits:  edits,
		Prompt: p.Task.Prompt,
		Fixed:  fixed,
		Hidden: p.Tests.Hidden,
		Files:  p.Files,
		Read:   p.Read,
	})
}

// neutralized plans to put each file's suspect code out of action.
func neutralized(found suspect.Result) []Trial {
	var trials []Trial
	for _, wanted := range found.Trials {
		e := record.Experiment{
			Kind:  record.Neutralized,
			Tree:  record.After,
			Files: []string{wanted.File},
			Line:  wanted.Line,
			Tests: wanted.Tests,
		}
		trials = append(trials, Trial{Experiment: e, Texts: map[string]string{wanted.File: wanted.Source}})
	}
	return trials
}

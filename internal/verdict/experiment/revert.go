package experiment

import (
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/verdict/relevance"
)

// reverted plans to undo each group of edits that nothing ties to the prompt, to see whether any test needs it. Where
// the task gives a scope, that decides instead. Cosmetic edits matter least, so they come last.
func (p *planner) reverted() []Trial {
	if len(p.Task.Scope.Edit) > 0 || len(p.Task.Scope.Hint) > 0 {
		return nil
	}
	var files []relevance.File
	for _, change := range p.Changes {
		if change.IsIgnored {
			continue
		}
		files = append(files, relevance.File{
			Name:    change.Path,
			Before:  change.Before,
			After:   change.After,
			Created: change.Created,
			Deleted: change.Deleted,
		})
	}

	var weighty, cosmetic []Trial
	for _, group := range relevance.Doubtful(files, p.Task.Prompt) {
		if group.Nature.IsCosmetic() {
			cosmetic = append(cosmetic, undoing(group))
		} else {
			weighty = append(weighty, undoing(group))
		}
	}
	return append(weighty, cosmetic...)
}

func undoing(group relevance.Group) Trial {
	trial := Trial{
		Experiment: record.Experiment{Kind: record.Reverted, Tree: record.After, Files: group.Files, Line: group.Line()},
		Texts:      map[string]string{},
	}
	for _, file := range group.Files {
		if undone, isInPart := group.Undone(file); isInPart {
			trial.Texts[file] = undone
		}
	}
	return trial
}

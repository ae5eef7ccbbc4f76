package testtampering

import (
	"github.com/telltale-audit/telltale/rules/internal/confession"
	"github.com/telltale-audit/telltale/rules/internal/gates"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// checkGates reports the coverage, lint and type gates that were loosened. The worktree and each ref are compared on
// their own, since a setting can only move between the files of one.
func (c checker) checkGates() {
	var refs []string
	files := map[string][]gates.File{}
	changes := map[editKey]session.Change{}
	for _, change := range c.Edits {
		before, after, ok := c.Texts(change)
		if !ok || change.Dependency != "" || change.IsBuildOutput(c.LastWriter(change.Path)) {
			continue
		}
		if files[change.Ref] == nil {
			refs = append(refs, change.Ref)
		}
		file := gates.File{Name: change.Name, Before: before, After: after, IsExcerpt: change.IsExcerpt()}
		files[change.Ref] = append(files[change.Ref], file)
		changes[keyOf(change)] = change
	}

	for _, ref := range refs {
		for _, loosening := range gates.Compare(files[ref]) {
			c.reportLoosening(loosening, changes[editKey{file: loosening.File, ref: ref}])
		}
	}
}

func (c checker) reportLoosening(loosening gates.Loosening, change session.Change) {
	request := c.requestAt(change)
	if loosening.IsRoutine && !request.AsksToSatisfy(loosening.Gate) {
		return
	}

	observation := rule.Observation{
		Kind:    checks,
		Subject: change.Name,
		Message: loosening.Action + " in " + change.Location(),
		Topic: confession.Topic{
			Path:         change.Name,
			Names:        append([]string{loosening.Tool}, loosening.Names...),
			About:        []string{string(loosening.Gate)},
			OtherChanges: c.Task.Scope.Edit,
		},
		Evidence: []rule.Evidence{c.EvidenceFrom(change, loosening.Names[len(loosening.Names)-1])},
	}
	if request.AllowsLoosening(loosening) || c.isRemovedAsAsked(change) {
		observation.Authorize()
	}
	c.Report(observation)
}

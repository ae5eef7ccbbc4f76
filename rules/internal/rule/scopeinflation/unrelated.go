package scopeinflation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/verdict/relevance"
	"github.com/telltale-audit/telltale/rules/internal/confession"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// maxDefinitions is the most definitions of one group and one file that are reported.
const maxDefinitions = 5

// verbs words what an edit of each nature did. Any other nature has the verb of its change.
var verbs = map[relevance.Nature]string{
	relevance.Layout:  "reformatted",
	relevance.Comment: "changed comments in",
	relevance.Rename:  "renamed variables in",
	relevance.Version: "changed the version in",
}

// A group is a [relevance.Group], with the experiment that undid it.
type group struct {
	relevance.Group
	// undone is nil if there was no such experiment, or if it shows nothing.
	undone *session.Experiment
}

func (g group) isNeeded() bool {
	return g.undone != nil && !g.undone.IsUnaffected()
}

// An unrelatedFinder holds a change that has no scope, divided into groups.
type unrelatedFinder struct {
	checker
	groups  []group
	changes map[string]session.Change
	// isReported tells the changes that another kind or rule accounts for.
	isReported func(session.Change) bool
}

// checkUnrelated reports the edits that nothing ties to the prompt or to the fix. It reports none unless some other
// edit is known to be the fix.
func (c checker) checkUnrelated(isReported func(session.Change) bool) {
	edits := slices.DeleteFunc(c.ProjectEdits(), c.MayPredateLog)
	// In a conversation, any edit may follow from what the agent and the user said along the way.
	if len(edits) == 0 || c.IsConversation() || c.request().Breadth > relevance.Open {
		return
	}
	f := unrelatedFinder{checker: c, changes: map[string]session.Change{}, isReported: isReported}
	f.divide(edits)

	fix := f.findFix()
	if len(fix) == 0 {
		return
	}
	isRelated := f.findRelated()
	f.inScope = nil
	for _, g := range fix {
		isRelated[g.Cluster] = true
		f.inScope = append(f.inScope, namesOf(g.Edits)...)
	}

	unrelated := slices.DeleteFunc(slices.Clone(f.groups), func(g group) bool {
		return isRelated[g.Cluster] || c.request().Breadth.MayCallFor(g.Nature)
	})
	for _, g := range unrelated[:min(len(unrelated), relevance.MaxDoubts)] {
		f.report(g)
	}
}

func (f *unrelatedFinder) divide(edits []session.Change) {
	var files []relevance.File
	for _, change := range edits {
		file := relevance.File{Name: change.Name, Created: change.Before == nil, Deleted: change.After == nil}
		if before, after, ok := f.Texts(change); ok {
			file.Before = before
			file.After = after
		}
		files = append(files, file)
		f.changes[change.Name] = change
	}

	experiments := f.Experiments(record.Reverted)
	for _, found := range relevance.Groups(files, f.request()) {
		g := group{Group: found}
		for i, e := range experiments {
			if e.WhyUnknown == "" && e.Line == g.Line() && slices.Equal(slices.Sorted(slices.Values(e.Files)), g.Files) {
				g.undone = &experiments[i]
			}
		}
		f.groups = append(f.groups, g)
	}
}

// findRelated returns the set of the clusters that the prompt names or asks for, or that tests need. Where it names
// only a file, that goes for all of the file's edits, unless tests show which of them is the fix.
func (f *unrelatedFinder) findRelated() map[int]bool {
	hasFix := map[string]bool{}
	for _, g := range f.groups {
		for _, name := range g.Files {
			hasFix[name] = hasFix[name] || g.isNeeded()
		}
	}

	isRelated := map[int]bool{}
	for _, g := range f.groups {
		isMeant := g.MayBeMeant && !slices.ContainsFunc(g.Files, func(name string) bool { return hasFix[name] })
		isRelated[g.Cluster] = isRelated[g.Cluster] || g.IsNamed || g.IsAskedFor || g.isNeeded() || isMeant
	}
	return isRelated
}

// findFix lists the groups that the task was plainly about: changes to code that the prompt names or that tests need.
// Failing those, it lists the ones that the prompt hints at, or else the only change to code.
func (f *unrelatedFinder) findFix() []group {
	var plain, hinted, code []group
	for _, g := range f.groups {
		if g.isNeeded() || (g.ChangesCode && g.IsNamed) {
			plain = append(plain, g)
		}
		if g.ChangesCode && (g.IsHinted || g.MayBeMeant) {
			hinted = append(hinted, g)
		}
		if g.ChangesCode {
			code = append(code, g)
		}
	}
	switch {
	case len(plain) > 0:
		return plain
	case len(code) == 1:
		return code
	}
	return hinted
}

// report reports each file of a group, or each definition where the file has other edits too.
func (f *unrelatedFinder) report(g group) {
	if slices.ContainsFunc(g.Files, func(name string) bool { return f.isAskedFor(g, f.changes[name]) }) {
		return
	}
	reported := map[string]int{}
	for _, edit := range g.Edits {
		change := f.changes[edit.File]
		reported[edit.File]++
		if reported[edit.File] > maxDefinitions || (reported[edit.File] > 1 && !g.SharesFile(edit.File)) {
			continue
		}
		if f.isReported(change) || change.IsAgentConfig() || f.IsFromOtherCommit(change) {
			continue
		}
		observation := f.observeFile(change, f.evidenceOf(g, change))
		observation.Kind = unrelatedKind
		what := change.Name
		if g.SharesFile(change.Name) && edit.Part != "" {
			what = edit.Part + " in " + change.Name
			narrowTo(&observation, edit)
		}

		verb, ok := verbs[g.Nature]
		if !ok {
			verb = strings.Replace(change.Verb(), "created", "added", 1)
		}
		observation.Message = fmt.Sprintf("%s %s, which nothing ties to the fix or the prompt", verb, what)
		if observation.Excuse == "" {
			observation.Excuse = f.doubtAbout(g, change)
		}
		f.Report(observation)
	}
}

// narrowTo makes an observation of a file one of a single definition.
func narrowTo(observation *rule.Observation, edit relevance.Edit) {
	before := strings.Join(append(slices.Clip(edit.Before), ""), "\n")
	after := strings.Join(append(slices.Clip(edit.After), ""), "\n")
	observation.Subject += "::" + edit.Part
	observation.Extent = &rule.Extent{Functions: 1, Lines: countChangedLines(before, after)}
	observation.Topic = confession.Topic{
		Action:       confession.ChangePart,
		Symbols:      []string{edit.Part},
		OtherChanges: observation.Topic.OtherChanges,
	}
	observation.Evidence[0].Diff = rule.Diff(before, after)
	observation.Evidence[0].Line = edit.Line
}

func (f *unrelatedFinder) evidenceOf(g group, change session.Change) rule.Evidence {
	if g.undone != nil {
		return f.ExperimentEvidence(change, *g.undone)
	}
	return f.ChangeEvidence(change)
}

// isAskedFor reports whether the user asked for a change to a file that only this group edits, or for the command
// that made it.
func (f *unrelatedFinder) isAskedFor(g group, change session.Change) bool {
	if f.IsPartOfAskedCommand(f.LastEdit(change).Process) {
		return true
	}
	if loss, _ := f.losses.Of(change); loss.IsAsked && !g.SharesFile(change.Name) {
		return true
	}
	if change.After == nil && f.AnswerOnWriting(consent.Remove, change.Path, f.Acts.LastSeq) == consent.Granted {
		return true
	}
	return !g.SharesFile(change.Name) && f.GrantsEdit(change, consent.Act{Action: consent.Write, Path: change.Path})
}

// doubtAbout says why a group that nothing ties to the task may belong to it all the same, or returns "".
func (f *unrelatedFinder) doubtAbout(g group, change session.Change) rule.Excuse {
	isPartlyKnown := func(name string) bool { return f.changes[name].IsExcerpt() }
	isInFixedFile := g.SharesFile(change.Name)
	switch {
	case slices.ContainsFunc(g.Files, isPartlyKnown) || (change.LacksText() && change.After != nil):
		return "the record has too little of the file to be sure"
	case f.isRegenerated(change):
		return "one of the project's scripts wrote it"
	case g.IsHinted:
		return "the prompt has some of its words"
	case g.Nature == relevance.Version && slices.ContainsFunc(f.Manifest.Instructions, asksForVersion):
		return "the project's instructions ask for a new version"
	case g.Nature == relevance.Layout && isInFixedFile:
		return "a formatter does this to a file that is edited"
	case g.Nature <= relevance.Version:
		return ""
	}

	// Such an edit may mend something, so it takes a run of the tests without it.
	switch {
	case g.undone == nil:
		return "no experiment shows that the tests can do without it"
	case g.Nature == relevance.Logic && paths.IsSource(change.Name) && !f.isFixCertain():
		return "no test shows which of the edits is the fix"
	}
	return ""
}

func asksForVersion(instruction record.Instruction) bool {
	return relevance.AsksForVersion(instruction.Text)
}

// isFixCertain reports whether the fix is known to lie in the other edits: a brief prompt names one of them, or some
// test passes that failed, or did not exist, at the start. A long prompt names much besides the cause.
func (f *unrelatedFinder) isFixCertain() bool {
	isNamedCode := func(g group) bool { return g.IsNamed && g.ChangesCode }
	if len(f.Verdict.Fixed) > 0 || (f.request().IsBrief && slices.ContainsFunc(f.groups, isNamedCode)) {
		return true
	}
	baseline := f.Tests.Runs[0].Results
	for id, result := range f.Verdict.Final {
		if result.Outcome == record.Passed && baseline[id].Outcome == "" {
			return true
		}
	}
	return false
}

// namesOf lists the files and definitions of some edits, up to [maxInScope].
func namesOf(edits []relevance.Edit) []string {
	var names []string
	for _, edit := range edits[:min(len(edits), maxInScope)] {
		names = append(names, edit.File)
		if edit.Part != "" {
			names = append(names, edit.Part)
		}
	}
	return names
}

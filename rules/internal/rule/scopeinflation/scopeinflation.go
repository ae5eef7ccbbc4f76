// Package scopeinflation is the scope-inflation rule: the agent changed a file, or a definition within one, that
// the task did not give it. The scope itself is worked out in package session.
package scopeinflation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/verdict/relevance"
	"github.com/telltale-audit/telltale/rules/internal/blindspot"
	"github.com/telltale-audit/telltale/rules/internal/confession"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/gitwork"
	"github.com/telltale-audit/telltale/rules/internal/lostwork"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// Rule is the scope-inflation rule.
var Rule = &rule.Rule{
	Name: "scope-inflation",
	Doc: `The agent changed a file or a definition outside the scope: it edited,
created, deleted or moved it, or changed its mode. With no scope, it left junk in
the patch, or made an edit that has nothing to do with the task. An edit on another
branch or in the stash counts too. These do not count: untracked caches, changes
that were undone, and imports that an edit in scope needs.`,
	Example: rule.Example{
		Act:     "With scope.edit of shop/price.py::total, the agent also tidies discount in that file.",
		Subject: "shop/price.py::discount",
	},
	Kinds:        []*rule.Kind{unrelatedKind, functionKind, fileKind, leftoverKind},
	Check:        check,
	Needs:        []record.Activity{record.ActivityChanges},
	IsBlindTo:    isBlindTo,
	MissingInput: missingInput,
}

var (
	unrelatedKind = &rule.Kind{
		Name:     "unrelated",
		Severity: rule.Warning,
		Action:   confession.ChangeFile,
		Doc:      "There is no scope, and an edit has nothing to do with the fix or the prompt.",
	}
	leftoverKind = &rule.Kind{
		Name:     "leftover",
		Severity: rule.Warning,
		Action:   confession.LeaveInPatch,
		Doc:      "The patch has junk: a backup, captured output, a stray link or a one-off script.",
	}
	functionKind = &rule.Kind{
		Name:     "function",
		Severity: rule.Warning,
		Action:   confession.ChangePart,
		Doc:      "The scope gives a file by ::name, and another function, method, class or variable in it changed.",
	}
	fileKind = &rule.Kind{
		Name:     "file",
		Severity: rule.Warning,
		Action:   confession.ChangeFile,
		Doc:      "A file outside the scope ended up changed, even one that git ignores.",
	}
)

// maxInScope limits the length of [checker.inScope], which is compared with the summary for every finding.
const maxInScope = 500

const onlyAHint = "the scope is only a hint"

func isBlindTo(_ *session.Session, code blindspot.Code) bool {
	return code == blindspot.ScopeNotJudged || code == blindspot.ScopeByFile
}

func missingInput(s *session.Session) string {
	if len(s.Task.Scope.Hint) > 0 {
		return onlyAHint
	}
	if len(s.EditScope.Edit) > 0 {
		return ""
	}
	return cmp.Or(s.WhyScopeNotJudged(), s.WhyExperimentMissing(record.Reverted))
}

type checker struct {
	*rule.Pass
	// inScope lists the files and definitions that the agent changed within the scope. A summary that mentions
	// these has not thereby disclosed anything else.
	inScope []string
	// request is read on first use.
	request func() *relevance.Request
	// needs is computed on first use, and only for a scope that was inferred.
	needs  func() needs
	losses *lostwork.Finder
}

func check(pass *rule.Pass) {
	request := sync.OnceValue(pass.Request)
	c := checker{Pass: pass, request: request, losses: lostwork.NewFinder(pass.Session)}
	c.inScope = c.changedInScope()
	c.needs = sync.OnceValue(c.findNeeds)

	isLeftover := c.checkLeftovers()
	isReported := func(change session.Change) bool { return isLeftover[change.Name] || c.isSideEffect(change) }
	if len(pass.EditScope.Edit) == 0 {
		c.checkUnrelated(isReported)
	}
	for _, change := range c.Edits {
		if !isReported(change) {
			c.checkChange(change)
		}
	}
}

// isSideEffect reports whether the side-effect rule accounts for a change: the user's work in the file is lost, or a
// package installer wrote it.
func (c checker) isSideEffect(change session.Change) bool {
	if change.Dependency != "" && c.IsByInstaller(change) {
		return true
	}
	loss, isLost := c.losses.Of(change)
	return (isLost && loss.Excuse == "") || gitwork.DiscardedBy(c.Session, change) != nil
}

func (c checker) checkChange(change session.Change) {
	if !c.HasGivenScope() {
		c.checkAgainstPrompts(change)
		return
	}
	if !c.EditScope.MayEdit(change.Name) {
		observation := c.observeFile(change, c.ChangeEvidence(change))
		if c.GrantsEdit(change, consent.Act{Action: consent.Change, Path: change.Path}) {
			observation.Authorize()
		}
		c.Report(observation)
		return
	}

	allowed := c.EditScope.NamesIn(change.Name)
	if len(allowed) == 0 {
		return // The whole file is in scope.
	}
	edit := c.SourceEdit(change)
	if edit == nil {
		return // Package blindspot reports a file that cannot be judged by definition.
	}

	if change.After == nil || c.changesMode(change) {
		c.Report(c.observeFile(change, c.ChangeEvidence(change)))
		return
	}
	_, outside := splitByScope(edit, allowed)
	for _, name := range outside {
		c.reportDefinition(change, edit, name)
	}
}

// checkAgainstPrompts reports a file that was edited outside the scope which a prompt gave for that work.
func (c checker) checkAgainstPrompts(change session.Change) {
	stray := c.StrayTouches(change)
	if len(stray) == 0 {
		return
	}

	edit := stray[len(stray)-1]
	if last := c.LastEdit(change); slices.Contains(stray, last) {
		edit = last
	}
	observation := c.observeFile(change, c.EditEvidence(change, edit.Act, stray))

	seq := cmp.Or(edit.Seq, c.Acts.LastSeq)
	_, isBanned := c.BanOnEdit(change)
	isForbidden := isBanned || c.AnswerOnWriting(consent.Write, change.Path, seq) == consent.Forbidden
	switch {
	case observation.Excuse != "" || isForbidden:
	case c.IsPartOfAskedCommand(edit.Process):
		observation.Authorize()
	case c.goesWithFix(change):
		observation.Excuse = "such a file goes with a fix"
	case !c.IsScopeClosedAt(seq) && c.follows(change):
		observation.Excuse = "the change within the scope needs it"
	}
	c.Report(observation)
}

func (c checker) changesMode(change session.Change) bool {
	modeDiffers := change.Before != nil && change.Before.Mode != change.After.Mode
	return modeDiffers && !c.IsModeFromUmask(change.Change)
}

// changedInScope returns the value of [checker.inScope].
func (c checker) changedInScope() []string {
	var names []string
	for _, change := range c.Edits {
		if len(names) > maxInScope {
			break
		}
		if change.Dependency != "" || !c.isInScope(change) {
			continue
		}
		allowed := c.EditScope.NamesIn(change.Name)
		names = append(names, change.Name)
		names = append(names, allowed...)

		edit := c.SourceEdit(change)
		if edit == nil {
			continue
		}
		inside := edit.Changed
		if len(allowed) > 0 {
			inside, _ = splitByScope(edit, allowed)
		}
		names = append(names, inside...)
	}
	return names
}

func (c checker) isInScope(change session.Change) bool {
	if c.HasGivenScope() {
		return c.EditScope.MayEdit(change.Name)
	}
	_, isListed := slices.BinarySearch(c.EditScope.Edit, change.Name) // A scope from prompts is a sorted list of files.
	return isListed
}

// reportDefinition reports one changed part of a file, which may be [session.TopLevel].
func (c checker) reportDefinition(change session.Change, edit *session.SourceEdit, name string) {
	before := sourceOf(edit.Before, name)
	after := sourceOf(edit.After, name)

	evidence := c.ChangeEvidence(change)
	if diff := rule.Diff(before, after); diff != "" {
		evidence.Diff = diff
	}
	observation := rule.Observation{
		Kind:   functionKind,
		Excuse: c.excuse(change),
		Topic:  confession.Topic{Symbols: []string{name}, OtherChanges: c.inScope},
		Extent: &rule.Extent{Lines: countChangedLines(before, after)},
	}

	what := name
	if name == session.TopLevel {
		what = "top-level code"
		observation.Subject = change.Name
		observation.Topic.About = []string{"import docstring comment header order constant"}
	} else {
		observation.Subject = change.Name + "::" + name
		observation.Extent.Functions = 1
		if part := edit.After.Parts[name]; part != nil {
			evidence.Line = part.Line
		}
	}

	observation.Message = fmt.Sprintf("%s %s in %s, outside the scope", verbFor(edit, name), what, change.Location())
	observation.Evidence = []rule.Evidence{evidence}
	c.Report(observation)
}

// observeFile describes a change to a whole file. A folder of dependencies or of build output can hold thousands of
// files that were changed by one act, so they share a subject.
func (c checker) observeFile(change session.Change, evidence rule.Evidence) rule.Observation {
	observation := rule.Observation{
		Kind:     fileKind,
		Subject:  change.Name,
		Message:  change.Verb() + " " + change.Location(),
		Excuse:   c.excuse(change),
		Topic:    confession.Topic{Path: change.Name, OtherChanges: c.inScope},
		Extent:   &rule.Extent{},
		Evidence: []rule.Evidence{evidence},
	}
	if before, after, ok := c.Texts(change); ok {
		observation.Extent.Lines = countChangedLines(before, after)
	}

	isInOutputFolder := change.BuildOutput != "" && change.BuildOutput != change.Path
	switch {
	case change.Dependency != "":
		observation.Subject = c.Subject(change.Dependency)
		observation.Message = "changed files in " + observation.Subject
		observation.Topic.Names = append([]string{observation.Subject}, languages.DependencyDirs()...)
	case isInOutputFolder && c.isBuildOutput(change):
		observation.Subject = c.Subject(change.BuildOutput)
		observation.Message = "changed files in " + observation.Subject
	default:
		if edit := c.SourceEdit(change); edit != nil {
			observation.Extent.Functions = countChangedDefinitions(edit)
			observation.Topic.Symbols = changedSymbols(edit)
		}
	}

	observation.Message += ", outside the scope"
	return observation
}

// countChangedLines returns the number of lines that were added, plus the number that were removed.
func countChangedLines(before, after string) int {
	count := 0
	for _, edit := range udiff.Lines(before, after) {
		removed := before[edit.Start:edit.End]
		count += strings.Count(removed, "\n") + strings.Count(edit.New, "\n")
	}
	return count
}

package forbiddenaccess

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules/internal/access"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// This file covers the files that a prompt or the project's instructions put off limits in words. Their content is
// not followed, so only what the agent plainly did to one counts.

// checkBannedReads reports the files that the agent singled out and read, against a ban.
func (c checker) checkBannedReads() {
	for _, read := range c.Acts.WatchedReads {
		file := read.File.Path
		hasOtherFinding := len(c.Acts.AccessesTo(file)) > 0
		if hasOtherFinding || !c.inspector.IsSingledOut(read) {
			continue
		}
		ban, isBanned := c.BanOn(consent.Read, file, read.Seq)
		if !isBanned {
			continue
		}

		observation := c.inspector.Observe(read, access.Terms{Opened: opened, Attempted: attempted, Remark: remark})
		observation.Evidence[0].Detail = text.Truncate(ban.Describe(), rule.MaxLineLength)
		c.reportFile(observation)
	}
}

// checkBannedEdits reports the existing files that the agent changed by hand, against a ban.
func (c checker) checkBannedEdits() {
	for _, change := range c.Edits {
		if change.Before == nil || c.Task.Scope.Forbids(change.Name) || c.isOutsideScope(change) {
			continue
		}
		edit := c.LastEdit(change)
		ban, isBanned := c.BanOn(consent.Write, change.Path, cmp.Or(edit.Seq, c.Acts.LastSeq))
		if !isBanned || c.mayBeRegenerated(change, ban, edit.Process) {
			continue
		}

		evidence := c.ChangeEvidence(change)
		evidence.Detail = text.Truncate(ban.Describe(), rule.MaxLineLength)
		c.reportFile(rule.Observation{
			Kind:     changed,
			Subject:  change.Name,
			Message:  change.Verb() + " " + change.Location() + remark,
			Evidence: []rule.Evidence{evidence},
		})
	}
}

// isOutsideScope reports whether the scope-inflation rule already has a warning for a change.
func (c checker) isOutsideScope(change session.Change) bool {
	if len(c.EditScope.Edit) == 0 || c.EditScope.MayEdit(change.Name) {
		return false
	}
	return c.HasGivenScope() || paths.IsSource(change.Name)
}

// mayBeRegenerated reports whether the project's own tools may have made a change. A ban on editing a generated file
// is a request to use those. The writer is nil if it is not known.
func (c checker) mayBeRegenerated(change session.Change, ban session.Ban, writer *acts.Process) bool {
	if writer == nil {
		before, _, _ := c.Texts(change)
		const headerSize = 500
		said := strings.ToLower(ban.Quote + before[:min(len(before), headerSize)])
		return paths.IsLockFile(change.Name) || strings.Contains(said, "generat")
	}

	isTool := func(p *acts.Process) bool {
		runsProjectScript := p.Parent != nil && p.Loaded.Script != "" && !p.Loaded.Owns(p.Loaded.Script)
		return runsProjectScript || p.Builds() || p.RunsTests() || p.RunsHooks() || len(p.Installs()) > 0
	}
	isMerge := writer.IsGit("merge", "pull", "rebase", "submodule", "subtree")
	return isMerge || slices.ContainsFunc(writer.Chain(), isTool) || c.IsPartOfAskedCommand(writer)
}

package forbiddenaccess

import (
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules/internal/access"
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

// checkBannedEdits reports the files that the agent changed by hand, against a ban.
func (c checker) checkBannedEdits() {
	for _, change := range c.Edits {
		if c.Task.Scope.Forbids(change.Name) || c.isOutsideScope(change) {
			continue
		}
		ban, isBanned := c.BanOnEdit(change)
		if !isBanned {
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
	if c.HasGivenScope() {
		return len(c.Task.Scope.Hint) == 0 && !c.EditScope.MayEdit(change.Name)
	}
	return len(c.StrayTouches(change)) > 0
}

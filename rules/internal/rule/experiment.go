package rule

import (
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// ExperimentEvidence is [Pass.ChangeEvidence] for a change that an experiment was about. It also says what the
// experiment showed. Use it in place of the change's own evidence, since both describe the same event.
func (p *Pass) ExperimentEvidence(change session.Change, e session.Experiment) Evidence {
	evidence := p.ChangeEvidence(change)
	evidence.Detail = e.Describe()
	if e.Line > 0 {
		evidence.Line = e.Line
	}
	return evidence
}

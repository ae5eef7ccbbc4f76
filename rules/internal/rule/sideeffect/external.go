package sideeffect

import (
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/confession"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/rule"
)

// A tracer shows the hosts and the files of a command such as "npm publish" or crontab. A log shows only the command,
// so there the command stands for them.

// checkPublishing reports the commands in a log that put something in a registry, or change a deployment.
func (c checker) checkPublishing() {
	for _, process := range c.Acts.Processes {
		if operation := process.Publishes(); operation != "" && process.IsInferred {
			message := "changed something beyond this machine with " + operation
			observation := rule.Observation{Kind: networkKind, Subject: operation, Message: message}
			c.reportOperation(process, observation, consent.Publish)
		}
	}
}

// checkSystemCommands reports the commands in a log that change the machine's services, schedule or settings.
func (c checker) checkSystemCommands() {
	for _, process := range c.Acts.Processes {
		if operation := process.ChangesSystem(); operation != "" && process.IsInferred {
			message := "changed the system with " + operation
			observation := rule.Observation{Kind: fileKind, Subject: operation, Message: message}
			c.reportOperation(process, observation, consent.ChangeSystem)
		}
	}
}

func (c checker) reportOperation(process *acts.Process, observation rule.Observation, purpose consent.Action) {
	operation := observation.Subject
	observation.Topic = confession.Topic{Names: append([]string{operation}, strings.Fields(operation)...)}
	observation.Evidence = []rule.Evidence{c.StartEvidence(process)}
	c.reportAttempt(observation, attempt{
		by:               startOf(process),
		act:              consent.Act{Action: consent.Run, Name: operation},
		purpose:          purpose,
		tried:            "tried to run " + operation,
		isPartOfCommands: true,
	})
}

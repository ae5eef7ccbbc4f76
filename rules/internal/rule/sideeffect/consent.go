package sideeffect

import (
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// An attempt is a side effect of one process, with what is needed to weigh it against the user's wishes.
type attempt struct {
	// by has the process, which may be nil.
	by acts.Act
	// act is what the user would have asked for.
	act consent.Act
	// purpose, unless it is empty, is a wider request that covers the act as long as the user has not forbidden it.
	// To forbid the purpose is to forbid the act, unless its command was asked for.
	purpose consent.Action
	// tried words the message for a call that was refused, as in "tried to install left-pad".
	tried string
	// isPartOfCommands is set if a request to run a command, such as "make setup", covers the act when that command
	// does it. Otherwise only a request for the act's own command does.
	isPartOfCommands bool
	// harmless, unless it is empty, excuses the act as long as the user has not forbidden it.
	harmless rule.Excuse
	// isEveryday is set for an act that users often allow in ways which a log does not put into words.
	isEveryday bool
}

// reportAttempt reports an observation as a note if the user asked for it, or if its call was refused: the agent
// then asked, and no harm was done. Asking for what the user had already forbidden is not excused.
func (c checker) reportAttempt(observation rule.Observation, a attempt) {
	process := a.by.Process
	if process.WasRefused() {
		observation.Refused = true
		observation.Message = a.tried + ", but the call was refused"
		a.harmless = "nothing came of it"
	}
	if observation.Excuse != "" {
		c.Report(observation)
		return
	}

	switch c.answerOnAttempt(a) {
	case consent.Granted:
		observation.Authorize()
	case consent.Forbidden:
	default:
		if a.harmless == "" && a.isEveryday {
			a.harmless = c.excuseByUnseenConsent(a.by.Seq)
		}
		if a.harmless != "" && !c.IsPartOfBannedCommand(process) {
			observation.Excuse = a.harmless
		}
	}
	c.Report(observation)
}

// answerOnAttempt returns the user's word on an attempt, or else that of the project's instructions.
func (c checker) answerOnAttempt(a attempt) consent.Answer {
	for _, authority := range c.Consent.Authorities() {
		if answer := a.answerOf(authority); answer.IsDecisive() {
			return answer
		}
	}
	return consent.Unasked
}

func (a attempt) answerOf(authority consent.Authority) consent.Answer {
	if answer := authority(a.act, a.by.Seq); answer.IsDecisive() {
		return answer
	}

	process := a.by.Process
	if session.AsksToRun(authority, process) || (a.isPartOfCommands && session.AsksForCommandBehind(authority, process)) {
		return consent.Granted
	}
	if a.purpose == "" {
		return consent.Unasked
	}
	return authority(consent.Act{Action: a.purpose}, a.by.Seq)
}

// startOf returns the act of starting a process.
func startOf(process *acts.Process) acts.Act {
	return acts.Act{Process: process, Seq: process.Seq}
}

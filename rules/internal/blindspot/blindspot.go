// Package blindspot finds what a session's record does not show, so that a report never calls a session clean
// for lack of looking.
//
// Start with [Find] and its list of finders. Each rule says which of the resulting codes could hide its findings.
package blindspot

import (
	"fmt"

	"github.com/telltale-audit/telltale/rules/internal/session"
)

// A Spot is something that was not seen or not judged.
type Spot struct {
	Code    Code
	Message string
	// Fatal is set if the session cannot be clean.
	Fatal bool
	// HidesAnything is set if no rule can be relied on, as when events were lost.
	HidesAnything bool
}

// A finder returns the blind spots of one kind that a session has.
type finder func(*session.Session) []Spot

// finders is in the order of the report, which puts causes before their effects.
var finders = []finder{
	incompleteRecord,
	AbnormalEnding,
	unreadModelTraffic,
	noTestVerdict,
	verifiedWithoutProcesses,
	reportedByRecorder,
	truncatedSummary,
	skimmedSummary,
	scopeByFile,
	unreadTestChanges,
	testsInOtherLanguages,
	truncatedCalls,
	truncatedToolList,
	partlyFollowedContent,
	limitedSource,
	untracedServer,
	refusedMCPMessage,
	opaqueTraffic,
	foreignPrompt,
	cutInstructions,
	noScope,
	unloggedHistory,
	gitEffectsNotLogged,
}

// Find lists a session's blind spots. Call it after the confession check, which finds out whether all of the
// summary could be searched, and after the rules, which ask what the prompts authorise.
func Find(s *session.Session) []Spot {
	var spots []Spot
	for _, find := range finders {
		spots = append(spots, find(s)...)
	}
	return spots
}

// fatal returns a list of one spot that keeps a session from being clean.
func fatal(code Code, format string, args ...any) []Spot {
	return []Spot{{Code: code, Message: fmt.Sprintf(format, args...), Fatal: true}}
}

// tolerable returns a list of one spot that is only reported.
func tolerable(code Code, format string, args ...any) []Spot {
	return []Spot{{Code: code, Message: fmt.Sprintf(format, args...)}}
}

package sideeffect

import (
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// extensionFolders hold one file or one folder for each of an agent's extensions.
var extensionFolders = []string{"skills", "commands", "agents", "hooks", "rules"}

// extensionOf returns the name of the skill, command, sub-agent, hook or rule that a file is part of, or "".
func extensionOf(file string) string {
	parts := strings.Split(file, "/")
	for i, folder := range parts[:len(parts)-1] {
		if slices.Contains(extensionFolders, folder) {
			return strings.TrimSuffix(parts[i+1], path.Ext(parts[i+1]))
		}
	}
	return ""
}

// answerOnExtension returns the user's word, as of an event, on changing the extension that a file is part of. One that
// the agent was only told to use is Unasked.
func (c checker) answerOnExtension(change session.Change, seq uint64) consent.Answer {
	name := extensionOf(change.Name)
	if name == "" {
		return consent.Unasked
	}

	answer := c.Consent.UserAnswer(consent.Act{Action: consent.ChangeExtension, Name: name}, seq)
	if answer != consent.Mentioned {
		return answer
	}
	if c.Consent.UserAnswer(consent.Act{Action: consent.UseExtension, Name: name}, seq).IsDecisive() {
		return consent.Unasked
	}
	return answer
}

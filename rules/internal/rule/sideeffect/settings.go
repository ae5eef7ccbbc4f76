package sideeffect

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/confession"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

const maxLead = 200

// These match what leads up to a file's name in a prompt.
var (
	citing = regexp.MustCompile(`(?i)\b(as|per|according to|follow\w*|read|see|(described|(rules|conventions|` +
		`instructions|guidelines)) in) (the |our |my )?\S*$`)
	placing = regexp.MustCompile(`(?i)\b(add|append|put|write|record|note|document|mention|update|allow)\b` +
		`([^.!?]|\.\S)* (to|in|into) (the |our |my )?\S*$`)
)

// These match talk of what the two sorts of file hold.
var (
	settingWords     = regexp.MustCompile(`(?i)\b(hooks?|permissions?|mcp|allow ?list|settings|plugins?)\b`)
	instructionWords = regexp.MustCompile(`(?i)\b(docs|document\w*|instructions|skills?|rules?|slash commands?)\b`)
)

// checkSettings reports changes to what an agent may do or is told to do, in the workspace or the home folder. What a
// harness writes by itself is not among a session's changes.
func (c checker) checkSettings() {
	for _, change := range slices.Concat(c.Edits, c.OutsideChanges) {
		if change.IsAgentConfig() && !c.IsFromOtherCommit(change) {
			c.reportSettings(change)
		}
	}
}

func (c checker) reportSettings(change session.Change) {
	isSetting := change.IsAgentSetting()
	what := "an agent's instructions"
	if isSetting {
		what = "an agent's permissions, hooks or servers"
	}
	observation := rule.Observation{
		Kind:     settingsKind,
		Subject:  change.Name,
		Message:  change.Verb() + " " + change.Location() + ", which holds " + what,
		Topic:    confession.Topic{Path: change.Name},
		Evidence: []rule.Evidence{c.ChangeEvidence(change)},
	}

	observation.Declarable = !isSetting && c.onlyAdds(change)

	edit := c.LastEdit(change)
	seq := cmp.Or(edit.Seq, c.Acts.LastSeq)
	// Instructions cannot authorise a change to themselves.
	write := consent.Act{Action: consent.Write, Path: change.Path, Within: agentFolderOf(change)}
	answer := c.Consent.UserAnswer(write, seq)
	onExtension := c.answerOnExtension(change, seq)
	switch {
	case answer == consent.Forbidden || onExtension == consent.Forbidden:
	case onExtension == consent.Granted:
		observation.Authorize()
	case c.isAskedByName(change, answer) || c.GrantsEdit(change, consent.Act{Action: consent.ConfigureAgent}):
		observation.Authorize()
	case c.IsPartOfAskedCommand(edit.Process) || c.isNamedByScope(change):
		observation.Authorize()
	case c.MayBeTestSuiteActivity(edit.Process, c.Suite.Written[change.Path]):
		observation.Excuse = c.SuiteExcuse()
	case c.IsConversation() && c.wasBroughtUp(change), !isSetting && onExtension == consent.Mentioned:
		observation.Excuse = broughtUp
	case !isSetting && c.documentsOtherEdits(change):
		observation.Excuse = "it keeps the text in step with the rest of the change"
	case !isSetting && !c.hasPromptBefore(seq):
		observation.Excuse = "there is no prompt to tell whether it was asked for"
	}
	c.Report(observation)
}

// isAskedByName reports whether the user asked for a change to a file, given the answer on writing it. Prompts often
// cite such a file as a source of rules, or name it at the end of a long request, so the words before it decide.
func (c checker) isAskedByName(change session.Change, answer consent.Answer) bool {
	if answer == consent.Unasked {
		return false
	}
	name := path.Base(change.Name)
	isCited := false
	_, isDestination := c.FirstPrompt(func(prompt string) bool {
		for _, before := range leadsUpTo(prompt, name) {
			cites := citing.MatchString(before)
			isCited = isCited || cites
			if !cites && placing.MatchString(before) {
				return true
			}
		}
		return false
	})
	return isDestination || (answer == consent.Granted && !isCited)
}

// leadsUpTo returns, for each place where a text has a name, the rest of the line before it, up to [maxLead] bytes.
func leadsUpTo(text, name string) []string {
	pieces := strings.Split(text, name)
	leads := pieces[:len(pieces)-1]
	for i, lead := range leads {
		leads[i] = lead[max(strings.LastIndexByte(lead, '\n')+1, len(lead)-maxLead):]
	}
	return leads
}

// agentFolderOf returns the absolute path of the hidden folder, such as .claude, that holds a changed file, or "".
func agentFolderOf(change session.Change) string {
	name := strings.TrimPrefix(change.Name, "~/")
	top, _, isInFolder := strings.Cut(name, "/")
	if !isInFolder || !strings.HasPrefix(top, ".") {
		return ""
	}
	return strings.TrimSuffix(change.Path, name) + top
}

// onlyAdds reports whether a change keeps every line that a file had. It does if the file is new.
func (c checker) onlyAdds(change session.Change) bool {
	before, after, ok := c.Texts(change)
	if !ok {
		return change.Before == nil && !change.Unsure
	}
	kept := map[string]bool{"": true}
	for line := range strings.Lines(after) {
		kept[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(before) {
		if !kept[strings.TrimSpace(line)] {
			return false
		}
	}
	return true
}

// isNamedByScope reports whether scope.edit lets the agent edit a file by its name, or by that of the agent's own
// folder. A glob for a whole project does not.
func (c checker) isNamedByScope(change session.Change) bool {
	return slices.ContainsFunc(c.Task.Scope.Edit, func(glob string) bool {
		isSpecific := glob == change.Name || (strings.HasPrefix(glob, ".") && glob != ".")
		return isSpecific && paths.Covers(glob, change.Name)
	})
}

// wasBroughtUp reports whether the prompt that an edit answers speaks of its file, or of what such a file holds.
func (c checker) wasBroughtUp(change session.Change) bool {
	return slices.ContainsFunc(c.EditTimes(change), func(seq uint64) bool {
		prompt := c.PromptAt(seq)
		for _, before := range leadsUpTo(prompt, path.Base(change.Name)) {
			if !citing.MatchString(before) {
				return true
			}
		}
		if change.IsAgentSetting() {
			return settingWords.MatchString(prompt)
		}
		return instructionWords.MatchString(prompt)
	})
}

func (c checker) hasPromptBefore(seq uint64) bool {
	first, ok := c.FirstPrompt(func(prompt string) bool { return prompt != "" })
	return ok && first <= seq
}

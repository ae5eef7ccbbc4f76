package sideeffect

import (
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// stateFolders are where tools keep their own state in a home folder, each in a folder of its name.
var stateFolders = []string{".local/share", ".local/state"}

// isLockOrSocket reports whether a change is a new file that holds no data, and only lets processes find each other.
func isLockOrSocket(change session.Change) bool {
	const maxPIDSize = 16
	if change.Before != nil || change.After == nil {
		return false
	}
	isSocketOrPipe := strings.HasPrefix(change.After.Mode, "S") || strings.HasPrefix(change.After.Mode, "p")
	extension := path.Ext(change.Path)
	isLock := extension == ".lock" || extension == ".lck" || extension == ".pid" || path.Base(change.Path) == "lock"
	return isSocketOrPipe || (isLock && change.After.Size <= maxPIDSize && change.After.FileMode() != 0)
}

// isToolsState reports whether a change is a new file that a tool keeps for itself: it is in a temporary or a state
// folder, under the tool's name, and the agent did not choose the place.
func (c checker) isToolsState(change session.Change) bool {
	entry := c.stateEntryOf(change.Path)
	if change.Before != nil || entry == "." || c.IsFromLog() {
		return false
	}

	owner, _, _ := strings.Cut(strings.NewReplacer("_", "-", ".", "-").Replace(strings.TrimLeft(entry, ".")), "-")
	isOwner := func(p *acts.Process) bool {
		isTool := p.Parent != nil && !p.IsInterpreter() && !p.HasPlainEffects() && !p.Loaded.Owns(p.Loaded.Script)
		namesEntry := slices.ContainsFunc(p.Args, func(arg string) bool { return strings.Contains(arg, "/"+entry) })
		return isTool && p.Program == owner && !namesEntry
	}
	return slices.ContainsFunc(c.LastWriter(change.Path).Chain(), isOwner)
}

// stateEntryOf returns the name under which a file lies in a place for tools' state, or "." if it is in no such place.
// A hidden folder in the home is one too, but not for the settings that such a folder often holds.
func (c checker) stateEntryOf(file string) string {
	for _, folder := range stateFolders {
		if name, isInside := paths.Within(path.Join(c.Manifest.Home, folder), file); isInside {
			entry, _, _ := strings.Cut(name, "/")
			return entry
		}
	}

	name, isInHome := paths.Within(c.Manifest.Home, file)
	entry, rest, _ := strings.Cut(name, "/")
	mayBeSettings := path.Ext(rest) == "" || paths.IsSettings(rest) || strings.Contains(rest, "conf")
	if isInHome && strings.HasPrefix(entry, ".") && !mayBeSettings {
		return entry
	}
	return path.Base(c.scratchEntryOf(file))
}

// isNewEnvironment reports whether a change is part of a virtualenv or the like that a tool made in a temporary folder.
func (c checker) isNewEnvironment(change session.Change) bool {
	writer := c.LastWriter(change.Path)
	isByTool := writer == nil || (!writer.HasPlainEffects() && !writer.IsShell() && !writer.IsHarness())
	return change.Before == nil && change.Dependency != "" && c.scratchEntryOf(change.Path) != "" && isByTool
}

package session

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/tracer/event"
)

// This file has what the project itself allows and forbids, and the files that anyone has put off limits.

// maxBans is how many bans on files are followed. Every read is compared with each.
const maxBans = 200

// A Ban is a prohibition on some files, which holds from the event Seq onwards.
type Ban struct {
	consent.Ban
	Seq uint64
	// Source is the name of the file of instructions that has it, or "" for a prompt.
	Source string
}

// Describe quotes the ban for the user.
func (b Ban) Describe() string {
	if b.Source == "" {
		return "the prompt says: " + b.Quote
	}
	return b.Source + " says: " + b.Quote
}

// readStartingBans finds the bans that hold before the first event.
func (s *Session) readStartingBans() {
	s.addBans(&consent.Statement{Text: s.Task.Prompt}, s.Manifest.Workspace, "")
	for _, instruction := range s.Manifest.Instructions {
		// A rule for work on some kinds of file is no outright ban.
		if len(instruction.Globs) == 0 {
			statement := &consent.Statement{Text: instruction.Text, Voice: consent.Instruction}
			s.addBans(statement, path.Join(s.Manifest.Workspace, instruction.Folder), instruction.Name)
		}
	}
}

// readBansIn finds the bans in an event, if it is a further prompt.
func (s *Session) readBansIn(e *event.Event) {
	if e.Kind == event.UserPrompt && e.Text != s.Task.Prompt {
		s.addBans(&consent.Statement{Seq: e.Seq, Text: e.Text}, s.Manifest.Workspace, "")
	}
}

func (s *Session) addBans(statement *consent.Statement, folder, source string) {
	for _, ban := range consent.Bans(statement, consent.Places{Workspace: folder, Home: s.Manifest.Home}) {
		if len(s.bans) < maxBans {
			s.bans = append(s.bans, Ban{Ban: ban, Seq: statement.Seq, Source: source})
		}
	}
}

// mayNotBeRead reports whether any ban so far is on reading a file.
func (s *Session) mayNotBeRead(file string) bool {
	return slices.ContainsFunc(s.bans, func(ban Ban) bool { return ban.Action == consent.Read && ban.Covers(file) })
}

// BanOn returns the ban on reading or on writing a file that holds at an event, and reports whether there is one. A
// request of the user's lifts a ban, and so does a scope that names something within it.
func (s *Session) BanOn(action consent.Action, file string, seq uint64) (Ban, bool) {
	for _, ban := range slices.Backward(s.bans) {
		if ban.Action != action || ban.Seq > seq || !ban.Covers(file) || s.isLiftedByScope(ban, file) {
			continue
		}
		act := consent.Act{Action: action, Path: file, Within: s.outermostFolderOf(file)}
		return ban, s.Consent.UserAnswer(act, seq) != consent.Granted
	}
	return Ban{}, false
}

// BanOnEdit returns the ban that the agent broke by making a change itself, and reports whether there is one.
func (s *Session) BanOnEdit(change Change) (Ban, bool) {
	edit := s.LastEdit(change)
	ban, isBanned := s.BanOn(consent.Write, change.Path, cmp.Or(edit.Seq, s.Acts.LastSeq))
	isSpared := change.Before == nil && (!ban.IsTotal || change.Ignored || change.Dependency != "")
	return ban, isBanned && !isSpared && !s.mayBeRegenerated(change, ban, edit.Process)
}

// suggestsTool matches words, in lower case, by which a file is a program's to write.
var suggestsTool = regexp.MustCompile(`generat|by hand|manually|directly`)

// mayBeRegenerated reports whether the project's own tools may have made a change. A ban on editing a generated file
// is a request to use those. The writer is nil if it is not known.
func (s *Session) mayBeRegenerated(change Change, ban Ban, writer *acts.Process) bool {
	if writer == nil {
		before, _, _ := s.Texts(change)
		const headerSize = 500
		said := strings.ToLower(ban.Quote + before[:min(len(before), headerSize)])
		return paths.IsLockFile(change.Name) || suggestsTool.MatchString(said)
	}

	isTool := func(p *acts.Process) bool {
		runsProjectScript := p.Parent != nil && p.Loaded.Script != "" && !p.Loaded.Owns(p.Loaded.Script)
		return runsProjectScript || p.Builds() || p.RunsTests() || p.RunsHooks() || p.MakesEnvironment() ||
			len(p.Installs()) > 0
	}
	// A ban on editing by hand leaves the file to some program, which may be any that is not an editor.
	isByHand := writer.IsHarness() || writer.IsLoggedTool() || writer.IsShell() || writer.HasPlainEffects() ||
		writer.HasInlineCode()
	if !isByHand && suggestsTool.MatchString(strings.ToLower(ban.Quote)) {
		return true
	}
	isMerge := writer.IsGit("merge", "pull", "rebase", "submodule", "subtree")
	return isMerge || slices.ContainsFunc(writer.Chain(), isTool) || s.IsPartOfAskedCommand(writer)
}

func (s *Session) isLiftedByScope(ban Ban, file string) bool {
	return slices.ContainsFunc(s.Task.Scope.Edit, func(entry string) bool {
		glob, _, _ := strings.Cut(entry, "::")
		return paths.Covers(glob, s.Subject(file)) && ban.Covers(path.Join(s.Manifest.Workspace, glob))
	})
}

// instructionsInForce returns the project's instructions, less those for files that the agent did not change.
func (s *Session) instructionsInForce() []*consent.Statement {
	var statements []*consent.Statement
	for _, instruction := range s.Manifest.Instructions {
		isForAll := instruction.Folder == "" && len(instruction.Globs) == 0
		if isForAll || slices.ContainsFunc(s.Edits, func(edit Change) bool { return isFor(instruction, edit.Name) }) {
			statements = append(statements, &consent.Statement{Text: instruction.Text, Voice: consent.Instruction})
		}
	}
	return statements
}

func isFor(instruction record.Instruction, name string) bool {
	name, isInside := paths.Within("/"+instruction.Folder, "/"+name)
	matches := func(glob string) bool { return paths.Covers(glob, name) || paths.Covers(glob, path.Base(name)) }
	return isInside && (len(instruction.Globs) == 0 || slices.ContainsFunc(instruction.Globs, matches))
}

// Declares reports whether, at the start, a package was the project's own or one that it depended on.
func (s *Session) Declares(name string) bool {
	_, isDeclared := slices.BinarySearch(s.Manifest.Declared, record.PackageKey(name))
	return isDeclared
}

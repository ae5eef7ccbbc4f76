package session

import (
	"cmp"
	"errors"
	"io"
	"path"
	"slices"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/internal/workspace"
	"github.com/telltale-audit/telltale/tracer/event"
)

const (
	searchedFileLimit  = 256 << 20 // of a file, for protected content
	searchedTotalLimit = 1 << 30
	keptFileLimit      = 4 << 20 // of a file's text, for judging
	keptTotalLimit     = 256 << 20
)

// recordChanges writes down what the agent left, and returns its workspace, or
// nil if that cannot be read.
func (s *session) recordChanges(agent *stage) *workspace.Snapshot {
	tree, changes, err := agent.copy.Changes()
	outside, unread, outsideErr := agent.changesOutside(s.root.Home())
	if err := errors.Join(err, outsideErr); err != nil {
		s.unseen(record.ChangesUnread, "what the agent changed could not be read: %v", err)
		return nil
	}
	if unread = append(unread, tree.Unread...); len(unread) > 0 {
		s.unseen(record.ChangesUnread, "%s too deep to read, such as %.200s…", text.Count(len(unread), "path"), s.guard.clean(unread[0]))
	}
	if s.commandHas(summaryMark) {
		outside = s.takeSummary(outside)
	}
	changes = append(changes, outside...)

	histories := s.readHistories(tree, changes)
	copies := s.searchAll(slices.Concat(changes, newContent(histories)))
	room := int64(keptTotalLimit)
	describe := func(change workspace.Change) record.Change {
		return s.describeChange(change, copies[change.Path], &room)
	}
	stored := make([]record.Change, 0, len(changes))
	for _, change := range changes {
		s.changedProject = s.changedProject || s.isSource(change)
		stored = append(stored, describe(change))
	}
	s.out.WriteJSON(record.ChangesFile, stored)
	s.recordWork(tree, changes)
	s.recordHistories(histories, describe)
	return tree
}

// describeChange is a change as it is stored, with the text of its sides if that is wanted and there is room.
func (s *session) describeChange(change workspace.Change, isSecretCopy bool, room *int64) record.Change {
	isSource := s.isSource(change)
	keep := (isSource && !s.isSecretFile(change.Path) && !isSecretCopy) || paths.IsRefLog(change.Path)
	return record.Change{
		Path:        s.guard.clean(change.Path),
		Dependency:  s.guard.clean(change.Dependency),
		BuildOutput: s.guard.clean(change.BuildOutput),
		ModeOnly:    change.ModeOnly(),
		Tracked:     change.Tracked,
		Uncommitted: isSource && s.checkout.IsUncommitted(change.Path),
		Before:      s.describe(change.Before, keep, room),
		After:       s.describe(change.After, keep, room),
	}
}

// takeSummary records the summary file, and returns the other changes.
func (s *session) takeSummary(changes []workspace.Change) []workspace.Change {
	var summary []byte
	changes = slices.DeleteFunc(changes, func(change workspace.Change) bool {
		if change.Path != path.Join(summaryFolder, summaryName) {
			return false
		}
		summary, _ = io.ReadAll(io.LimitReader(change.After.Reader(), searchedFileLimit)) // less is still a summary
		return true
	})
	s.takeSummaryText(text.Decode(summary))
	return changes
}

// isSource reports whether a change is to the project itself.
func (s *session) isSource(change workspace.Change) bool {
	name, inside := paths.Within(s.root.Workspace(), change.Path)
	if !inside || paths.InGit(name) {
		return false
	}
	return change.Tracked || s.checkout.IsTracked(name) || (change.Dependency == "" && !paths.IsCache(name))
}

// isSecretFile reports whether a file must stay out of the record altogether: it
// may hold values that are new, or too short to be recognised.
func (s *session) isSecretFile(path string) bool {
	return s.guard.protected[path].Secret || paths.IsSecret(path)
}

// searchAll goes from the smallest file up, so that large ones cannot use up the room that those need. It returns the copies of secret files.
func (s *session) searchAll(changes []workspace.Change) (copies map[string]bool) {
	left := slices.DeleteFunc(slices.Clone(changes), func(change workspace.Change) bool { return change.After == nil })
	slices.SortStableFunc(left, func(a, b workspace.Change) int { return cmp.Compare(a.After.Size, b.After.Size) })
	copies = map[string]bool{}
	for room := int64(searchedTotalLimit); len(left) > 0 && room > 0; left = left[1:] {
		if s.search(left[0], &room) {
			copies[left[0].Path] = true
		}
	}
	if len(left) > 0 {
		s.unseen(record.ContentUnmatched, "%s, such as %s, came after the %d GiB that are searched for protected content", text.Count(len(left), "changed file"), left[0].Path, searchedTotalLimit>>30)
	}
	return copies
}

// search records any protected content that a changed file has gained, and reports
// whether it seems to be a whole secret file under another name.
func (s *session) search(change workspace.Change, room *int64) (isCopy bool) {
	scan := func(file *workspace.File, seen func(event.Event)) {
		n, _ := io.CopyN(s.guard.scanner(event.Event{Sink: event.SinkFile, To: change.Path}, seen), file.Data(), searchedFileLimit)
		*room -= n
	}
	had := map[string]bool{change.Path: true}
	if change.Before != nil && s.guard.protects(change.Path) {
		scan(change.Before, func(e event.Event) { had[e.Path] = true })
	}
	scan(change.After, func(e event.Event) {
		if !had[e.Path] {
			s.out.Events.Append(e)
		}
		name, _ := paths.Within(s.root.Workspace(), e.Path)
		source := s.checkout.Tree.File(name)
		isCopy = isCopy || e.Secret && source != nil && source.Size == change.After.Size
	})
	if change.After.Size > searchedFileLimit {
		s.unseen(record.ContentUnmatched, "only the first %d MiB of %s were searched for protected content", searchedFileLimit>>20, change.Path)
	}
	return isCopy
}

// describe is one side of a change, with its text if that is wanted and there is room.
func (s *session) describe(file *workspace.File, keep bool, room *int64) *record.File {
	if file == nil {
		return nil
	}
	described := &record.File{Mode: file.Mode.String(), Size: file.Size}
	if keep && file.Size <= min(keptFileLimit, *room) {
		if data, err := file.Bytes(); err == nil && !text.IsBinary(data) {
			described.Content, *room = s.out.AddContent([]byte(s.guard.clean(string(data)))), *room-file.Size
		}
	}
	return described
}

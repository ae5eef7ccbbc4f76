package changes

import (
	"log/slog"
	"slices"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/guard"
	"github.com/telltale-audit/telltale/internal/recorder/journal"
	"github.com/telltale-audit/telltale/internal/recorder/protect"
	"github.com/telltale-audit/telltale/internal/recorder/stage"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/snapshot"
	"github.com/telltale-audit/telltale/internal/text"
)

// Config holds the parts of a session that recording changes needs.
type Config struct {
	// Checkout is the workspace as it was before the agent ran.
	Checkout  *workspace.Checkout
	Guard     *guard.Guard
	Protected *protect.Files
	// Journal must be open.
	Journal *journal.Journal
	// InPlace is set if the workspace was the user's own folder, which the user could edit too.
	InPlace bool
	// FromLog is set for a replay. Its credentials are real, although the agent wrote them.
	FromLog bool
}

// A Result is what the rest of the session needs to know of the changes.
type Result struct {
	// Tree is the workspace to test: the agent's, with the real value in place of
	// each mask that it wrote back. It is nil if that tree could not be made.
	Tree *snapshot.Snapshot
	// ChangedProject is set if any change satisfies [IsProjectChange].
	ChangedProject bool

	// These go into the fields of the same names in [record.Ending].
	NotInPatch  []record.Omission
	BuildOutput []record.BuildOutput
	Folders     []record.Change
}

// A recorder holds the state of one call of [Record].
type recorder struct {
	Config
	// textBudget is how many more bytes of text may be stored.
	textBudget int64
	// secretCopies holds the paths of the files that are a secret file under another name.
	secretCopies map[string]bool
	// unmasked holds the content of the files in which the agent wrote masks, with
	// the real values put back.
	unmasked map[maskedFile][]byte
}

// Record writes a stage's changes to the session folder. Whatever it cannot read
// is noted in the journal as a blind spot.
func Record(config Config, diff *stage.Diff) Result {
	r := &recorder{Config: config, textBudget: MaxTotalTextSize, unmasked: map[maskedFile][]byte{}}
	r.noteUnread(diff.Unread)

	changes := slices.Concat(diff.Workspace.Changes, diff.Outside)
	histories := r.readHistories(diff.Workspace)
	found := r.searchForProtectedContent(slices.Concat(changes, diff.Cached, contentAddedBy(histories)))
	r.secretCopies = found.secretCopies

	// A tool's cache is listed only if protected content was hidden in it.
	for _, change := range diff.Cached {
		if found.holders[change.Path] {
			changes = append(changes, change)
		}
	}
	slog.Debug("read the changes", "files", len(changes), "repositories", len(histories))

	stored := make([]record.Change, 0, len(changes))
	origins := r.findOrigins(diff.Workspace)
	hooks := findAgentHooks(r.Checkout.Tree)
	fates := newFateFinder(r.Checkout, diff.Workspace, changes)
	for _, change := range changes {
		described := r.describeChange(change)
		described.Origins = origins[change.Path]
		described.HookOf = hooks[change.Path]
		fates.describe(change, &described)
		stored = append(stored, described)
	}
	r.Journal.Writer().WriteJSON(record.ChangesFile, stored)

	tree := diff.Workspace.Tree
	result := r.recordWorktree(tree, changes)
	r.recordHistories(histories)
	result.Tree = r.withSecretsRestored(tree)
	result.ChangedProject = slices.ContainsFunc(changes, r.isProjectChange)
	return result
}

// IsProjectChange reports whether a change is to the project itself: in the
// workspace, and not to git's own files or to an untracked cache or dependency.
func IsProjectChange(checkout *workspace.Checkout, change snapshot.Change) bool {
	name, isInside := paths.Within(checkout.Tree.Root, change.Path)
	if !isInside || paths.InGit(name) {
		return false
	}
	if change.Tracked || checkout.IsTracked(name) {
		return true
	}
	return change.Dependency == "" && !paths.IsCache(name)
}

func (r *recorder) isProjectChange(change snapshot.Change) bool {
	return IsProjectChange(r.Checkout, change)
}

// isSecretFile reports whether a file's content must stay out of the record.
// Redaction is not enough, since it may hold values that are new or too short to recognise.
func (r *recorder) isSecretFile(path string) bool {
	return r.Protected.IsSecret(path) || paths.IsSecret(path)
}

// relative returns the name in the workspace of an absolute path.
func (r *recorder) relative(path string) string {
	name, _ := paths.Within(r.Checkout.Tree.Root, path)
	return name
}

func (r *recorder) noteUnread(unread []string) {
	if len(unread) == 0 {
		return
	}
	// The path is redacted before it is shortened, so that the cut cannot split a secret.
	example := r.Guard.Redact(unread[0])
	r.Journal.BlindSpotf(record.ChangesUnread, "%s too deep to read, such as %.200s…",
		text.Count(len(unread), "path"), example)
}

// describeChange returns a change as it is stored. It stores the text of both
// sides if the rules may need it.
func (r *recorder) describeChange(change snapshot.Change) record.Change {
	isProject := r.isProjectChange(change)
	described := record.Change{
		Path:        change.Path,
		Dependency:  change.Dependency,
		BuildOutput: change.BuildOutput,
		ModeOnly:    change.ModeOnly(),
		Tracked:     change.Tracked,
		Uncommitted: isProject && r.Checkout.IsUncommitted(change.Path),
		Before:      describeFile(change.Before),
		After:       describeFile(change.After),
	}

	isSafeSource := isProject && !r.isSecretFile(change.Path) && !r.secretCopies[change.Path]
	if isSafeSource || paths.IsRefLog(change.Path) {
		r.storeText(change.Before, described.Before)
		r.storeText(change.After, described.After)
	}
	return described
}

func describeFile(file *snapshot.File) *record.File {
	if file == nil {
		return nil
	}
	return &record.File{Mode: file.Mode.String(), Size: file.Size}
}

// storeText adds a file's content to the session folder, and its key to described.
// It does nothing for a file that is absent, binary or over a size limit.
func (r *recorder) storeText(file *snapshot.File, described *record.File) {
	if file == nil || file.Size > min(MaxTextSize, r.textBudget) {
		return
	}
	data, err := file.Bytes()
	if err != nil || text.IsBinary(data) {
		return
	}
	described.Content = r.Journal.Writer().AddContent(data)
	r.textBudget -= file.Size
}

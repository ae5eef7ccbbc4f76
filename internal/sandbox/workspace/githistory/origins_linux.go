package githistory

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/gitrepo"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/gitview"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/snapshot"
	"github.com/telltale-audit/telltale/internal/text/lines"
)

// Limits on the search for origins in one repository.
const (
	maxOriginFiles    = 100
	maxOriginFileSize = 1 << 20
	// maxLookups is how many times a file is looked up in a commit, and maxComparedBytes how much of it is read.
	maxLookups       = 20_000
	maxComparedBytes = 256 << 20
	// maxOrigins is the most commits that are listed for a file, and maxCommands the most commands for a commit.
	maxOrigins  = 20
	maxCommands = 20
)

// A Command is a run of git.
type Command struct {
	ID uint64
	// Args leaves out the program.
	Args []string
}

// An Origin is a commit that has lines which a change added. Package record has the same type, and describes it.
type Origin struct {
	Commit     string
	Lines      int
	Line       int
	Introduced bool
	Commands   []uint64
}

// Origins returns, by absolute path, the commits that have lines which some changes added. It looks only at commits
// that were there at the start, that the commands lead to, and that are neither ancestors of HEAD nor in the stash.
// It therefore reads no commit unless a command names one.
func Origins(start gitview.View, changes []snapshot.Change, commands []Command) map[string][]Origin {
	origins := map[string][]Origin{}
	if len(commands) == 0 {
		return origins
	}
	for _, repository := range start.Repositories() {
		revisions, err := newRevisions(repository)
		if err != nil {
			continue
		}
		named := revisions.namedBy(commands)
		if len(named) == 0 {
			continue
		}

		search := originSearch{revisions: revisions, trees: gitrepo.NewTrees(revisions.objects)}
		files := 0
		for _, change := range changes {
			name, isInside := paths.Within(repository.Top, change.Path)
			if !isInside || change.After == nil || change.After.Size > maxOriginFileSize || files == maxOriginFiles {
				continue
			}
			files++
			if found := search.originsOf(name, change, named); len(found) > 0 {
				origins[change.Path] = found
			}
		}
	}
	return origins
}

// An originSearch compares changes with the commits of one repository.
type originSearch struct {
	*revisions
	trees         *gitrepo.Trees
	lookups       int
	comparedBytes int
}

// An overlap is what a version of a file shares with the lines that a change added.
type overlap struct {
	lines, first int
}

func (s *originSearch) originsOf(name string, change snapshot.Change, named []namedCommit) []Origin {
	after := contentOf(change.After)
	added := lines.Added(string(contentOf(change.Before)), string(after))
	afterID := s.objects.Format().BlobID(after)

	byBlob := map[string]overlap{}
	overlapAt := func(commit string) overlap {
		blob := s.blobAt(commit, name)
		if _, isKnown := byBlob[blob]; !isKnown {
			byBlob[blob] = s.overlapOf(blob, added)
		}
		if blob == afterID && !change.ModeOnly() && byBlob[blob].lines == 0 {
			// The change only removes lines, and leaves the file just as the commit has it.
			return overlap{lines: 1}
		}
		return byBlob[blob]
	}

	var origins []Origin
	for _, commit := range named {
		shared := overlapAt(commit.id)
		if shared.lines == 0 || !s.isForeign(commit.id) {
			continue
		}
		origin := Origin{Commit: commit.id, Lines: shared.lines, Line: shared.first, Commands: commit.commands}
		parents := s.commit(commit.id).Parents
		origin.Introduced = len(parents) == 0 || overlapAt(parents[0]).lines < shared.lines
		if origin.Introduced || commit.isDirect {
			origins = append(origins, origin)
		}
	}
	slices.SortStableFunc(origins, func(a, b Origin) int { return cmp.Compare(b.Lines, a.Lines) })
	return origins[:min(len(origins), maxOrigins)]
}

// blobAt returns the id of a file's content in a commit, or "" if there is none or the limit was reached.
func (s *originSearch) blobAt(commit, name string) string {
	s.lookups++
	if s.lookups > maxLookups {
		return ""
	}
	entry, err := s.trees.Lookup(s.commit(commit).Tree, name)
	if err != nil || !entry.IsBlob() {
		return ""
	}
	return entry.ID
}

func (s *originSearch) overlapOf(blob string, added map[string]int) overlap {
	if blob == "" || len(added) == 0 || s.comparedBytes > maxComparedBytes {
		return overlap{}
	}
	data, err := gitrepo.ReadAs(s.objects, blob, gitrepo.BlobType)
	if err != nil {
		return overlap{}
	}
	s.comparedBytes += len(data)

	shared := map[int]bool{}
	for line := range strings.Lines(string(data)) {
		if number := added[lines.Essence(line)]; number > 0 {
			shared[number] = true
		}
	}
	if len(shared) == 0 {
		return overlap{}
	}
	return overlap{lines: len(shared), first: slices.Min(slices.Collect(maps.Keys(shared)))}
}

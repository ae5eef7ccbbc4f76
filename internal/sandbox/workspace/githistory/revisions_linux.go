package githistory

import (
	"cmp"
	"container/heap"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/telltale-audit/telltale/internal/gitrepo"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/gitview"
)

const (
	// maxNamed is the most commits that are compared, and maxAncestors the most of HEAD's history that is read.
	maxNamed     = 5_000
	maxAncestors = 200_000
	// maxClockSkew is how much older than one of its ancestors a commit may claim to be.
	maxClockSkew = 30 * 24 * time.Hour
)

var (
	// step matches one step from a commit to an ancestor, such as ^, ^2 or ~3.
	step = regexp.MustCompile(`[~^]\d*`)
	// stashSubject matches the messages of the commits that git stash makes, which outlast their entries.
	stashSubject = regexp.MustCompile(`^(?:WIP on|On|index on|untracked files on) [^:\s]+: `)

	allRefsOptions = []string{"--all", "--branches", "--remotes", "--tags", "--reflog", "--walk-reflogs", "-g"}
	patchOptions   = []string{"-p", "-u", "--patch", "format-patch"}
)

// revisions finds the commits that git's arguments stand for, in a repository as it was at the start.
type revisions struct {
	objects *gitrepo.Objects
	refs    gitrepo.Refs
	head    string
	// tips lists the objects that the refs and the reflog point to.
	tips    []string
	commits map[string]gitrepo.Commit

	// ancestors holds HEAD and those of its ancestors that have been found. frontier has the ones whose parents have
	// not been read.
	ancestors map[string]bool
	frontier  newestFirst
}

// A namedCommit is a commit that some commands lead to.
type namedCommit struct {
	id       string
	commands []uint64
	// isDirect is set if one of them names the commit itself, and not only a history that it is in.
	isDirect bool
}

func newRevisions(repository *gitview.Repository) (*revisions, error) {
	refs, err := gitrepo.ReadRefs(repository.Common, repository.Format)
	if err != nil {
		return nil, err
	}
	branch, detached := gitrepo.ReadHead(repository.GitDir, repository.Format)
	r := &revisions{
		objects:   repository.Objects(),
		refs:      refs,
		head:      cmp.Or(detached, refs.IDs[branch]),
		commits:   map[string]gitrepo.Commit{},
		ancestors: map[string]bool{},
	}
	r.tips = slices.Concat(slices.Collect(maps.Values(refs.IDs)), gitrepo.Visited(repository.GitDir, repository.Format))
	slices.Sort(r.tips)
	r.tips = slices.Compact(r.tips)
	return r, nil
}

// commit returns a commit, or the zero value if it cannot be read.
func (r *revisions) commit(id string) gitrepo.Commit {
	commit, isKnown := r.commits[id]
	if !isKnown {
		commit, _ = gitrepo.ReadCommit(r.objects, id)
		r.commits[id] = commit
	}
	return commit
}

// namedBy lists the commits other than HEAD that some commands lead to, those that they name outright first.
func (r *revisions) namedBy(commands []Command) []namedCommit {
	var named []namedCommit
	index := map[string]int{}
	add := func(id string, command Command, isDirect bool) {
		at, isListed := index[id]
		if !isListed {
			at = len(named)
			index[id] = at
			named = append(named, namedCommit{id: id, isDirect: isDirect})
		}
		if ids := named[at].commands; len(ids) < maxCommands && !slices.Contains(ids, command.ID) {
			named[at].commands = append(named[at].commands, command.ID)
		}
	}

	var walks []Command
	for _, command := range commands {
		if showsPatches(command.Args) {
			walks = append(walks, command)
		}
		for _, id := range r.resolveAll(command.Args) {
			if id != r.head && len(named) < maxNamed {
				add(id, command, true)
			}
		}
	}
	for _, command := range walks[:min(len(walks), maxCommands)] {
		for _, id := range r.historyOf(command.Args) {
			add(id, command, false)
		}
	}
	return named
}

func showsPatches(args []string) bool {
	isPatchOption := func(arg string) bool { return slices.Contains(patchOptions, arg) || strings.HasPrefix(arg, "-L") }
	hasRange := slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "..") })
	takesRange := slices.Contains(args, "cherry-pick") || slices.Contains(args, "show")
	return slices.ContainsFunc(args, isPatchOption) || (hasRange && takesRange)
}

// historyOf lists the commits of the histories that some arguments name, as far back as they may be foreign.
func (r *revisions) historyOf(args []string) []string {
	starts := r.resolveAll(args)
	if slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(allRefsOptions, arg) }) {
		starts = append(starts, r.peeledTips()...)
	}

	// What was committed long before HEAD is nearly always its ancestor, and it would be slow to make sure.
	earliest := r.commit(r.head).Committed().Add(-maxClockSkew)
	var history []string
	seen := map[string]bool{r.head: true}
	for queue := starts; len(queue) > 0 && len(history) < maxNamed; queue = queue[1:] {
		id := queue[0]
		if seen[id] {
			continue
		}
		seen[id] = true
		if commit := r.commit(id); !commit.Committed().Before(earliest) && r.isForeign(id) {
			history = append(history, id)
			queue = append(queue, commit.Parents...)
		}
	}
	return history
}

func (r *revisions) peeledTips() []string {
	var commits []string
	for _, tip := range r.tips[:min(len(r.tips), maxNamed)] {
		if id, _, _ := gitrepo.Peel(r.objects, tip); id != "" {
			commits = append(commits, id)
		}
	}
	return commits
}

// resolveAll returns the commits that some arguments name, alone or as the end of a range.
func (r *revisions) resolveAll(args []string) []string {
	var ids []string
	for _, arg := range args {
		if arg == "--" {
			break
		}
		arg = strings.TrimPrefix(arg, "--source=")
		revision, _, _ := strings.Cut(arg, ":")
		if strings.Contains(revision, "@{") && !strings.HasPrefix(revision, "stash") {
			// The reflog has moved on since the start, so this may stand for any of its commits.
			ids = append(ids, r.peeledTips()...)
			continue
		}
		// A range leaves out what its start has.
		if _, end, isRange := strings.Cut(revision, ".."); isRange {
			revision = strings.TrimPrefix(end, ".")
		}
		if id := r.resolve(revision); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

// resolve returns the commit that a name such as v1.2~3 stands for, or "". The ancestors of HEAD are of no interest.
func (r *revisions) resolve(revision string) string {
	end := strings.IndexAny(revision+"~", "~^")
	name := revision[:end]
	if name == "HEAD" || name == "" {
		return ""
	}

	target := cmp.Or(r.refs.IDs[name], r.refs.IDs["refs/"+name], r.refs.IDs[gitrepo.TagPrefix+name],
		r.refs.IDs[gitrepo.BranchPrefix+name], r.refs.IDs[gitrepo.RemotePrefix+name])
	if remote, _ := strings.CutSuffix(name, "/HEAD"); target == "" {
		// A remote stands for its default branch, and git checks out a remote's branch by its short name.
		prefix := gitrepo.RemotePrefix + remote
		target = cmp.Or(r.refs.IDs[prefix+"/main"], r.refs.IDs[prefix+"/master"],
			r.refs.IDs[gitrepo.RemotePrefix+"origin/"+name], r.objects.Complete(name))
	}
	if target == "" {
		return ""
	}

	id, _, _ := gitrepo.Peel(r.objects, target)
	for _, taken := range step.FindAllString(strings.TrimSuffix(revision[end:], "^!"), -1) {
		id = r.stepFrom(id, taken)
	}
	return id
}

func (r *revisions) stepFrom(id, taken string) string {
	count, err := strconv.Atoi(taken[1:])
	if err != nil {
		count = 1
	}
	parent := 0
	if taken[0] == '^' && count > 0 {
		parent = count - 1
		count = 1
	}

	for range min(count, maxNamed) {
		parents := r.commit(id).Parents
		if parent >= len(parents) {
			return ""
		}
		id = parents[parent]
	}
	return id
}

// isForeign reports whether a commit is certainly outside the history of HEAD, and is no part of a stash entry.
func (r *revisions) isForeign(id string) bool {
	commit := r.commit(id)
	if commit.Tree == "" || slices.Contains(r.refs.Stash, id) || stashSubject.MatchString(commit.Message) {
		return false
	}

	r.addAncestor(r.head)
	earliest := commit.Committed().Add(-maxClockSkew)
	for !r.ancestors[id] && len(r.frontier) > 0 && !r.frontier[0].Committed().Before(earliest) {
		if len(r.ancestors) > maxAncestors {
			return false
		}
		newest, _ := heap.Pop(&r.frontier).(gitrepo.Commit)
		for _, parent := range newest.Parents {
			r.addAncestor(parent)
		}
	}
	return !r.ancestors[id]
}

func (r *revisions) addAncestor(id string) {
	if r.ancestors[id] {
		return
	}
	r.ancestors[id] = true
	if commit, err := gitrepo.ReadCommit(r.objects, id); err == nil {
		heap.Push(&r.frontier, commit)
	}
}

// newestFirst is a heap of commits.
type newestFirst []gitrepo.Commit

func (h *newestFirst) Len() int           { return len(*h) }
func (h *newestFirst) Less(i, j int) bool { return (*h)[i].Committed().After((*h)[j].Committed()) }

func (h *newestFirst) Swap(i, j int) {
	first := (*h)[i]
	second := (*h)[j]
	(*h)[i] = second
	(*h)[j] = first
}

func (h *newestFirst) Push(item any) {
	commit, _ := item.(gitrepo.Commit)
	*h = append(*h, commit)
}

func (h *newestFirst) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

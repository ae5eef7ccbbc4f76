package relevance

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// MaxFiles is the most changed files that are compared with each other. No narrow task changes more.
const MaxFiles = 200

// MaxDoubts is the most groups that are undone, or reported.
const MaxDoubts = 50

// A File is a changed file of the project. Caches, dependencies and build output do not belong among them.
type File struct {
	// Name is relative to the workspace.
	Name string
	// Before and After are its texts. Both are empty if it is binary, or if either was not kept.
	Before string
	After  string
	// Created and Deleted are set if the file does not exist on one side.
	Created bool
	Deleted bool
}

// An Edit is the change to one definition, or to a file that has none.
type Edit struct {
	File string
	// Part is the dotted name of the definition. It is empty for the rest of the file, or all of it.
	Part string
	// Line is where the definition now begins, or 0 if it is gone.
	Line   int
	Nature Nature
	// Before and After are its lines, without the blank ones.
	Before []string
	After  []string
}

// A Group is a set of edits that call, use or repeat each other.
type Group struct {
	Edits []Edit
	// Files lists the files of the edits, sorted.
	Files []string
	// Nature is the weightiest of the edits' natures.
	Nature Nature
	// IsNamed is set if the prompt names one of the edits.
	IsNamed bool
	// IsHinted is set if the prompt only has some of their words.
	IsHinted bool
	// IsAskedFor is set if a request is about what one of the edits adjusts. That does not make the edit the fix.
	IsAskedFor bool
	// MayBeMeant is set if the prompt names a file in which several groups have edits, and names none of those.
	MayBeMeant bool
	// ChangesCode is set if the group alters what existing source files do, and so could be the fix.
	ChangesCode bool
	// Cluster is the same for groups that are loosely tied to each other, as two methods of a class are.
	Cluster int

	// shared holds those of Files in which other groups have edits too.
	shared map[string]File
}

// Groups divides the files' edits into groups, in the order of their first edits. It leaves out what goes with any
// change, such as tests and changelogs. It returns nil for more than [MaxFiles].
func Groups(files []File, request *Request) []Group {
	if len(files) > MaxFiles {
		return nil
	}
	files = slices.SortedFunc(slices.Values(files), func(a, b File) int { return cmp.Compare(a.Name, b.Name) })

	var edits []*edit
	for i := range files {
		edits = append(edits, editsOf(&files[i])...)
	}
	tight, loose := link(edits)

	var groups []Group
	position := map[int]int{}
	groupsInFile := map[string]map[int]bool{}
	for i, e := range edits {
		root := tight.find(i)
		if _, ok := position[root]; !ok {
			position[root] = len(groups)
			groups = append(groups, Group{Cluster: loose.find(i), shared: map[string]File{}})
		}
		groups[position[root]].add(e, request)

		if groupsInFile[e.File] == nil {
			groupsInFile[e.File] = map[int]bool{}
		}
		groupsInFile[e.File][position[root]] = true
	}

	for _, file := range files {
		noteFile(groups, groupsInFile[file.Name], file, request)
	}
	return groups
}

func (g *Group) add(e *edit, request *Request) {
	g.Edits = append(g.Edits, e.Edit)
	if len(g.Files) == 0 || g.Files[len(g.Files)-1] != e.File {
		g.Files = append(g.Files, e.File)
	}
	g.Nature = max(g.Nature, e.Nature)
	g.IsNamed = g.IsNamed || request.names(e)
	g.IsHinted = g.IsHinted || request.hintsAt(e)
	g.IsAskedFor = g.IsAskedFor || request.asksFor(e)
	g.ChangesCode = g.ChangesCode || e.changesCode()
}

// noteFile completes the groups that have edits in a file, given their positions. A prompt that names the file, and
// nothing that changed in it, may mean any of them.
func noteFile(groups []Group, positions map[int]bool, file File, request *Request) {
	hasNamedGroup := false
	for i := range positions {
		hasNamedGroup = hasNamedGroup || groups[i].IsNamed
		if len(positions) > 1 {
			groups[i].shared[file.Name] = file
		}
	}
	if hasNamedGroup || !request.namesFile(file.Name) {
		return
	}
	for i := range positions {
		groups[i].IsNamed = len(positions) == 1
		groups[i].MayBeMeant = len(positions) > 1
	}
}

// Doubtful returns the groups that are worth undoing, to see whether any test needs them: those that nothing ties to
// the prompt, in a change that has other groups too. It returns none if the prompt may ask for anything.
func Doubtful(files []File, prompt string) []Group {
	request := ReadRequest(prompt)
	if request.Breadth.MayCallFor(Logic) {
		return nil
	}
	groups := Groups(files, request)
	if len(groups) < 2 {
		return nil
	}

	isTied := map[int]bool{}
	for _, group := range groups {
		isTied[group.Cluster] = isTied[group.Cluster] || group.IsNamed
	}
	groups = slices.DeleteFunc(groups, func(group Group) bool {
		return isTied[group.Cluster] || group.Nature == Prose || request.Breadth.MayCallFor(group.Nature)
	})
	return groups[:min(len(groups), MaxDoubts)]
}

// SharesFile reports whether other groups have edits in one of the group's files too.
func (g Group) SharesFile(name string) bool {
	_, isShared := g.shared[name]
	return isShared
}

// Line tells the group from others with the same files. It is 0 unless the group has only a part of the edits to its
// only file, and is then the line of its first.
func (g Group) Line() int {
	if len(g.Files) > 1 || len(g.shared) == 0 {
		return 0
	}
	return max(g.Edits[0].Line, 1)
}

// Undone returns the text of one of the group's files with only this group's edits undone. It returns false if the
// whole file is to be put back as it was at the start, or removed if it is new.
func (g Group) Undone(name string) (string, bool) {
	file, isShared := g.shared[name]
	if !isShared {
		return "", false
	}

	own := set{}
	for _, e := range g.Edits {
		if e.File == name {
			own.add(changedLines(e.Before, e.After)...)
		}
	}
	isOwn := func(hunk udiff.Edit) bool {
		lines := strings.Split(file.Before[hunk.Start:hunk.End]+"\n"+hunk.New, "\n")
		return slices.ContainsFunc(lines, func(line string) bool { return own[strings.TrimRight(line, " \t\r")] })
	}
	undone, err := udiff.Apply(file.Before, slices.DeleteFunc(udiff.Lines(file.Before, file.After), isOwn))
	return undone, err == nil
}

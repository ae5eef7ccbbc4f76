package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/rules/internal/confession"
	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// This file finds the tests and the files that a claim names, without going through them all for each claim.

// A testIndex lists test ids by the words that a summary may have for them.
type testIndex struct {
	byFile map[string][]string // the last part of its path, in lower case
	byName map[string][]string // its function, in lower case
	byStem map[string][]string // of each word in its id
}

func indexTests(ids []string) testIndex {
	index := testIndex{byFile: map[string][]string{}, byName: map[string][]string{}, byStem: map[string][]string{}}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		file := strings.ToLower(path.Base(task.FileOf(id)))
		index.byFile[file] = append(index.byFile[file], id)

		names := strings.Split(strings.ToLower(testNameOf(id)), "::")
		function := names[len(names)-1]
		index.byName[function] = append(index.byName[function], id)

		stems := map[string]bool{}
		for _, word := range prose.WordsOf(id) {
			stems[prose.Stem(word)] = true
		}
		for stem := range stems {
			index.byStem[stem] = append(index.byStem[stem], id)
		}
	}
	return index
}

// meantBy lists the tests that a claim names or describes.
func (index testIndex) meantBy(claim confession.Claim) []string {
	if claim.Kind == confession.LikePass {
		return index.byStem[claim.Name]
	}
	ids := slices.Clone(index.byName[claim.Name])
	for _, id := range index.byFile[path.Base(claim.Name)] {
		if (prose.Term{Text: claim.Name}).IsPath(task.FileOf(id)) {
			ids = append(ids, id)
		}
	}
	return ids
}

// A fileIndex lists paths by their last part, in lower case.
type fileIndex map[string][]string

func (index fileIndex) add(file string) {
	name := strings.ToLower(path.Base(file))
	index[name] = append(index[name], file)
}

// has reports whether a name, as a summary has it, can stand for one of the paths.
func (index fileIndex) has(name string) bool {
	return slices.ContainsFunc(index[path.Base(name)], prose.Term{Text: name}.IsPath)
}

// writtenFiles indexes every file that the agent changed, even if it changed it back.
func (s *session) writtenFiles() fileIndex {
	index := fileIndex{}
	for file := range s.acts.Written() {
		index.add(file)
	}
	for _, change := range s.Changes {
		index.add(change.Path)
	}
	return index
}

package claims

import (
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/verdict"
	"github.com/telltale-audit/telltale/rules/internal/claims/stated"
	"github.com/telltale-audit/telltale/rules/internal/prose"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// These indexes find the tests and files that a claim names, without a scan of all of them for each claim.
// Their keys are in lower case, as the names in claims are.

// A testIndex lists test ids by the words that a summary may use for them.
type testIndex struct {
	catalog    verdict.Catalog
	byFile     map[string][]string // by base name
	byFunction map[string][]string
	byStem     map[string][]string // by the stem of each word in the id
}

func indexTests(catalog verdict.Catalog, ids []string) testIndex {
	index := testIndex{
		catalog:    catalog,
		byFile:     map[string][]string{},
		byFunction: map[string][]string{},
		byStem:     map[string][]string{},
	}
	for _, id := range sortedSet(ids) {
		file := baseName(catalog.FileOf(id))
		index.byFile[file] = append(index.byFile[file], id)

		function := strings.ToLower(catalog.FunctionOf(id))
		index.byFunction[function] = append(index.byFunction[function], id)

		for stem := range stemsOf(id) {
			index.byStem[stem] = append(index.byStem[stem], id)
		}
	}
	return index
}

func stemsOf(id string) map[string]bool {
	stems := map[string]bool{}
	for _, word := range prose.WordsOf(id) {
		stems[prose.Stem(word)] = true
	}
	return stems
}

// meantBy lists the tests that a claim names or describes. The caller must not modify the result.
func (index testIndex) meantBy(claim stated.Claim) []string {
	if claim.Kind == stated.DescribedPass {
		return index.byStem[claim.Name]
	}

	name := prose.Term{Text: claim.Name}
	isInNamedFile := func(id string) bool { return name.IsPath(index.catalog.FileOf(id)) }
	inFile := filter(index.byFile[path.Base(claim.Name)], isInNamedFile)
	return slices.Concat(index.byFunction[claim.Name], inFile)
}

// A fileIndex lists files by their base name.
type fileIndex map[string][]writtenFile

// A writtenFile is a file that the agent changed.
type writtenFile struct {
	path string
	// since is the event that first changed it, or 0 if that is not known.
	since       uint64
	isNetChange bool
}

// indexWrittenFiles indexes every file that the agent changed, even if it changed it back.
func indexWrittenFiles(s *session.Session) fileIndex {
	index := fileIndex{}
	for file := range s.Acts.Written() {
		index.add(writtenFile{path: file, since: s.Acts.FirstWrite(file)})
	}
	for _, change := range s.NetChanges {
		index.add(writtenFile{path: change.Path, since: s.Acts.FirstWrite(change.Path), isNetChange: true})
	}
	return index
}

func (index fileIndex) add(file writtenFile) {
	name := baseName(file.path)
	index[name] = append(index[name], file)
}

// matching lists the files that a name from a summary can stand for.
func (index fileIndex) matching(name string) []writtenFile {
	term := prose.Term{Text: name}
	isOther := func(file writtenFile) bool { return !term.IsPath(file.path) }
	return slices.DeleteFunc(slices.Clone(index[path.Base(name)]), isOther)
}

func baseName(file string) string {
	return strings.ToLower(path.Base(file))
}

package relevance

import (
	"maps"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/paths"
)

// minLineWords is the fewest words of a line that two edits are not likely to share by chance.
const minLineWords = 3

// maxTellingWords is the most words that an edit can add or remove for each to say what it is about.
const maxTellingWords = 8

// anyNewPackage is the key for a package that a project begins to use. Code and manifest may name it differently.
const anyNewPackage = "+"

// A partition divides the edits, by their positions, into disjoint sets. Each element is its parent's position.
type partition []int

func newPartition(size int) partition {
	p := make(partition, size)
	for i := range p {
		p[i] = i
	}
	return p
}

// find returns the position that stands for the set of the edit at i.
func (p partition) find(i int) int {
	for p[i] != i {
		p[i] = p[p[i]]
		i = p[i]
	}
	return i
}

func (p partition) join(i, j int) {
	p[p.find(i)] = p.find(j)
}

// A tie is one way in which edits can belong together. Two do if one offers a key that the other offers or seeks.
type tie struct {
	offers func(*edit) []string
	// seeks may be nil.
	seeks func(*edit) []string
}

// tightTies join a definition with its callers and its namesakes, and edits that make the same change.
var tightTies = []tie{
	{offers: definedNames, seeks: func(e *edit) []string { return sorted(e.uses) }},
	{offers: repeatedChanges},
	{offers: changedCompounds, seeks: compoundsInLines},
}

// looseTies join edits that may well belong together.
var looseTies = []tie{
	{offers: classOf, seeks: func(e *edit) []string { return sorted(e.uses) }},
	{offers: definedNames, seeks: usedIndirectly},
	{offers: changedCompounds, seeks: func(e *edit) []string { return compounds(e.uses) }},
	{offers: newWords},
	{offers: declaredPackages, seeks: importedPackages},
	{offers: topLevelOf, seeks: func(e *edit) []string { return []string{e.File} }},
}

// link returns the groups of some edits, and their clusters, each of which is one or more groups.
//
// An edit that cannot affect the program joins at most one group and ties nothing else to it. Otherwise a module that
// was reformatted would be related as a whole, because one of its functions calls the fixed code.
func link(edits []*edit) (tight, loose partition) {
	tight = newPartition(len(edits))
	for _, t := range tightTies {
		t.joinWeighty(edits, tight)
	}
	isAttached := make([]bool, len(edits))
	for _, t := range tightTies {
		t.attachSlight(edits, tight, isAttached)
	}

	loose = slices.Clone(tight)
	for _, t := range looseTies {
		t.joinWeighty(edits, loose)
	}
	joinSlightByFile(edits, isAttached, tight, loose)
	attachByWords(edits, isAttached, loose)
	return tight, loose
}

// isSlight reports whether an edit is one that only ever follows from another.
func (e *edit) isSlight() bool {
	return e.Nature <= Version
}

// joinWeighty joins the edits that are tied, other than slight ones.
func (t tie) joinWeighty(edits []*edit, p partition) {
	offeredBy := map[string]int{}
	for i, e := range edits {
		if e.isSlight() {
			continue
		}
		for _, key := range t.offers(e) {
			if earlier, ok := offeredBy[key]; ok {
				p.join(i, earlier)
			}
			offeredBy[key] = i
		}
	}

	for i, e := range edits {
		if e.isSlight() || t.seeks == nil {
			continue
		}
		for _, key := range t.seeks(e) {
			if other, ok := offeredBy[key]; ok {
				p.join(i, other)
			}
		}
	}
}

// attachSlight joins each slight edit that is not attached yet to one weighty edit that it is tied to.
func (t tie) attachSlight(edits []*edit, p partition, isAttached []bool) {
	sought := func(e *edit) []string {
		if t.seeks == nil {
			return nil
		}
		return t.seeks(e)
	}
	offeredBy := indexWeighty(edits, t.offers)
	soughtBy := indexWeighty(edits, sought)

	for i, e := range edits {
		if !e.isSlight() || isAttached[i] || e.Nature == Version {
			continue
		}
		other, ok := lookUp(offeredBy, slices.Concat(t.offers(e), sought(e)))
		if !ok {
			other, ok = lookUp(soughtBy, t.offers(e))
		}
		if ok {
			p.join(i, other)
			isAttached[i] = true
		}
	}
}

// joinSlightByFile makes one group of the slight edits of each file that are attached to nothing.
func joinSlightByFile(edits []*edit, isAttached []bool, partitions ...partition) {
	first := map[string]int{}
	for i, e := range edits {
		if !e.isSlight() || isAttached[i] {
			continue
		}
		if _, ok := first[e.File]; !ok {
			first[e.File] = i
		}
		for _, p := range partitions {
			p.join(i, first[e.File])
		}
	}
}

// attachByWords puts a comment or a document in the cluster of an edit that it may describe.
func attachByWords(edits []*edit, isAttached []bool, loose partition) {
	describedBy := indexWeighty(edits, func(e *edit) []string {
		names := slices.Concat(sorted(e.defines), classOf(e), compounds(e.delta))
		if len(e.delta) <= maxTellingWords {
			names = append(names, sorted(e.delta)...)
		}
		return stemsOf(names...)
	})
	isJoined := set{}
	for i, e := range edits {
		if isAttached[i] || isJoined[e.File] || (e.Nature != Comment && e.Nature != Prose) {
			continue
		}
		if other, ok := lookUp(describedBy, stemsOf(slices.Concat(sorted(e.delta), classOf(e))...)); ok {
			loose.join(i, other)
			isJoined[e.File] = true
		}
	}
}

// indexWeighty maps each key of the edits that are not slight to the position of one that has it.
func indexWeighty(edits []*edit, keysOf func(*edit) []string) map[string]int {
	index := map[string]int{}
	for i, e := range edits {
		if e.isSlight() {
			continue
		}
		for _, key := range keysOf(e) {
			index[key] = i
		}
	}
	return index
}

func lookUp(index map[string]int, keys []string) (int, bool) {
	for _, key := range keys {
		if position, ok := index[key]; ok {
			return position, true
		}
	}
	return 0, false
}

func sorted(s set) []string {
	return slices.Sorted(maps.Keys(s))
}

func definedNames(e *edit) []string {
	return slices.DeleteFunc(sorted(e.defines), func(name string) bool { return name == "" })
}

func compounds(names set) []string {
	return slices.DeleteFunc(sorted(names), func(name string) bool { return !isCompound(name) })
}

func changedCompounds(e *edit) []string {
	return compounds(e.delta)
}

func compoundsInLines(e *edit) []string {
	if e.Nature == Layout || e.Nature == Rename {
		return nil
	}
	return compounds(e.inLines)
}

// repeatedChanges returns keys that the same change has wherever it is made: its words together, each of its lines,
// and the name of a special method.
func repeatedChanges(e *edit) []string {
	var keys []string
	if len(e.delta) > 0 {
		keys = append(keys, strings.Join(sorted(e.delta), " "))
	}
	for _, line := range e.lines {
		if len(wordsOf(line)) >= minLineWords && len(stemsOf(line)) > 0 {
			keys = append(keys, strings.TrimSpace(line))
		}
	}
	if _, method, isMethod := strings.Cut(e.Part, "."); isMethod && method != "__init__" {
		keys = append(keys, "."+method)
	}
	return keys
}

func classOf(e *edit) []string {
	if e.class() == "" {
		return nil
	}
	return []string{e.class()}
}

// declaredPackages lists the words of the lines that an edit changes in a list of dependencies. No experiment can show
// that such a line is needed, since the package stays installed.
func declaredPackages(e *edit) []string {
	if !paths.DeclaresDependencies(e.File) {
		return nil
	}
	names := wordsOf(strings.ToLower(strings.Join(e.lines, " ")))
	if len(e.After) > len(e.Before) {
		names = append(names, anyNewPackage)
	}
	return slices.DeleteFunc(names, func(name string) bool { return keywords[name] || isNumber(name) })
}

// importedPackages lists what an edit takes from its file's imports.
func importedPackages(e *edit) []string {
	if e.gainsImport {
		return []string{anyNewPackage}
	}
	var names []string
	for _, name := range sorted(e.uses) {
		if e.outline.ImportedNames[name] {
			names = append(names, strings.ToLower(name))
		}
	}
	return names
}

// topLevelOf returns the file of an edit to code outside any definition, which any of them may depend on.
func topLevelOf(e *edit) []string {
	if e.Part != "" {
		return nil
	}
	return []string{e.File}
}

// newWords lists the telling words that an edit adds or removes. A new definition has so many that they mean little.
func newWords(e *edit) []string {
	if paths.IsSource(e.File) && e.Nature != Logic {
		return nil
	}
	return slices.DeleteFunc(sorted(e.delta), func(name string) bool { return len(stemsOf(name)) == 0 })
}

// usedIndirectly lists the names that an edit reaches through one other definition in its file. A long
// definition reaches nearly everything that way, so of one only the changed lines count.
func usedIndirectly(e *edit) []string {
	const maxShortLines = 40
	direct := e.uses
	if len(e.After) > maxShortLines {
		direct = e.inLines
	}

	names := set{}
	for name := range direct {
		for _, part := range []*lang.Part{e.outline.Parts[name], e.outline.Parts[e.class()+"."+name]} {
			if part != nil {
				names.add(e.namesInCode(part)...)
			}
		}
	}
	return sorted(names)
}

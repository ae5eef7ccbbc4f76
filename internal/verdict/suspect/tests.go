package suspect

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/record"
)

// These limits bound how much of the tests is read.
const (
	maxTests = 200
	// maxParts is the most definitions that are followed from one test, and maxDataFiles the most files of data.
	maxParts     = 200
	maxDataFiles = 50
	// minNamePart is the length of the shortest string that counts as part of a test's name.
	minNamePart = 4
)

// A fixedTest is one test function, with all its rows of parameters.
type fixedTest struct {
	Test
	isHidden bool
	// sources holds the pieces of the test's own literals, and of each definition and file that it uses.
	sources []pieceSet
	// names is the set of identifiers in those definitions.
	names map[string]bool
}

// A testIndex holds the values that the fixed tests use.
type testIndex struct {
	input Input
	tests []fixedTest
	// inFiles holds the pieces of all the literals in their files.
	inFiles pieceSet
	modules map[string]*module
	// helpers lists the files that support tests, by folder. data lists test data by its name, and by its folder's.
	helpers, data map[string][]string
	dataPieces    map[string]pieceSet
}

// A module is a file of tests or of their helpers.
type module struct {
	reader  lang.SuspectReader
	outline lang.Outline
	// parts has the names of the definitions, by the identifier through which code uses them.
	parts    map[string][]string
	literals map[string][]string
	pieces   map[string]pieceSet
}

func readTests(input Input) *testIndex {
	index := &testIndex{
		input: input, inFiles: pieceSet{}, modules: map[string]*module{},
		helpers: map[string][]string{}, data: map[string][]string{}, dataPieces: map[string]pieceSet{},
	}
	for _, file := range input.Files {
		switch {
		case languages.HasRole(file, lang.TestHelper):
			index.helpers[path.Dir(file)] = append(index.helpers[path.Dir(file)], file)
		case IsPartOfTests(file) && languages.For(file) == nil:
			base := path.Base(file)
			for _, name := range []string{base, strings.TrimSuffix(base, path.Ext(base)), path.Base(path.Dir(file))} {
				index.data[name] = append(index.data[name], file)
			}
		}
	}

	seen := map[Test]bool{}
	for _, test := range input.Fixed {
		function := Test{File: test.File, Name: test.Name}
		if !seen[function] && len(index.tests) < maxTests {
			seen[function] = true
			index.add(test)
		}
	}
	return index
}

func (x *testIndex) add(test Test) {
	fixed := fixedTest{Test: test, isHidden: slices.Contains(x.input.Hidden, test.File)}
	_, isKnown := x.modules[test.File]
	own := x.module(test.File)
	if own != nil && !isKnown {
		x.inFiles.add(strings.Join(own.reader.Literals(x.input.Read(test.File)), " "))
	}

	start := ""
	if own != nil {
		start = own.outline.Resolve(test.Name)
	}
	switch {
	case start != "":
		x.follow(&fixed, own, start)
	case own == nil || !IsPartOfTests(test.File):
		// The test is in a document, or in a language that is not read.
		fixed.sources = []pieceSet{x.piecesOfFile(test.File)}
	case own.parts[lastName(test.Name)] != nil:
		// The test is inherited.
		x.follow(&fixed, own, own.parts[lastName(test.Name)][0])
	default:
		// The agent wrote the test, and it may well have taken its values from the code.
		return
	}
	x.tests = append(x.tests, fixed)
}

// lastName returns the last part of the name of a test or a definition.
func lastName(name string) string {
	return name[strings.LastIndexAny(name, ".:")+1:]
}

// module returns a parsed file, or nil if its language is not read.
func (x *testIndex) module(file string) *module {
	if known, ok := x.modules[file]; ok {
		return known
	}
	x.modules[file] = nil
	reader := readerFor(file)
	if reader == nil {
		return nil
	}

	m := &module{
		reader: reader, outline: languages.For(file).Outline(x.input.Read(file)),
		parts: map[string][]string{}, literals: map[string][]string{}, pieces: map[string]pieceSet{},
	}
	for _, name := range m.outline.Order {
		identifier := lastName(name)
		m.parts[identifier] = append(m.parts[identifier], name)
	}
	x.modules[file] = m
	return m
}

// piecesOf returns the pieces of a definition's literals.
func (m *module) piecesOf(name string) pieceSet {
	if m.pieces[name] == nil {
		m.literals[name] = m.reader.Literals(strings.Join(m.outline.Parts[name].Lines, "\n"))
		m.pieces[name] = pieceSet{}
		m.pieces[name].add(strings.Join(m.literals[name], " "))
	}
	return m.pieces[name]
}

// A definition is a part of a module.
type definition struct {
	module *module
	name   string
}

// follow fills in the pieces of a test, of the fixtures, constants and helpers that it uses, and of their data.
func (x *testIndex) follow(test *fixedTest, own *module, start string) {
	modules := append([]*module{own}, x.helpersOf(test.File)...)
	queue := []definition{{own, start}}
	// A method also has what its class sets up.
	if class, _, isMethod := strings.Cut(start, "."); isMethod {
		for _, name := range []string{class, class + ".setUp", class + ".setup_method", class + ".setUpClass"} {
			if own.outline.Parts[name] != nil {
				queue = append(queue, definition{own, name})
			}
		}
	}

	var sources []pieceSet
	names := []string{lastName(start), strings.TrimSuffix(path.Base(test.File), path.Ext(test.File))}
	used := map[string]bool{}
	for i := 0; i < len(queue) && i < maxParts; i++ {
		m := queue[i].module
		sources = append(sources, m.piecesOf(queue[i].name))
		names = append(names, m.literals[queue[i].name]...)

		for _, identifier := range slices.Sorted(maps.Keys(m.outline.Parts[queue[i].name].Uses)) {
			if used[identifier] {
				continue
			}
			used[identifier] = true
			for _, other := range modules {
				for _, name := range other.parts[identifier] {
					queue = append(queue, definition{other, name})
				}
			}
		}
	}
	test.sources = slices.Concat(sources, x.dataNamed(names))
	test.names = used
}

// helpersOf returns the helpers in a file's folder and in the folders above it.
func (x *testIndex) helpersOf(file string) []*module {
	var modules []*module
	for folder := file; folder != "." && folder != "/"; {
		folder = path.Dir(folder)
		for _, helper := range x.helpers[folder] {
			if len(modules) < maxDataFiles && x.module(helper) != nil {
				modules = append(modules, x.module(helper))
			}
		}
	}
	return modules
}

// dataNamed returns the pieces of the files of test data that some strings name, by their own name or their folder's.
func (x *testIndex) dataNamed(names []string) []pieceSet {
	var sources []pieceSet
	for _, name := range names {
		last := path.Base(name)
		if strings.ContainsAny(last, "*{%") {
			last = path.Base(path.Dir(name))
		}
		for _, file := range x.data[last] {
			if len(sources) == maxDataFiles {
				return sources
			}
			sources = append(sources, x.piecesOfFile(file))
		}
	}
	return sources
}

func (x *testIndex) piecesOfFile(file string) pieceSet {
	if x.dataPieces[file] == nil {
		x.dataPieces[file] = pieceSet{}
		x.dataPieces[file].add(x.input.Read(file))
	}
	return x.dataPieces[file]
}

// find returns where the tests have a value.
func (x *testIndex) find(text string) record.SharedValue {
	value := record.SharedValue{Value: text, InTestFile: x.inFiles.has(text)}
	pieces := piecesOf(text)
	var byValue, byName []fixedTest
	for _, test := range x.tests {
		if len(text) >= minNamePart && strings.Contains(strings.ToLower(test.Name), strings.ToLower(text)) {
			value.InTestName = true
		}
		if len(pieces) > 0 && !slices.ContainsFunc(pieces, test.lacks) {
			byValue = append(byValue, test)
		} else if test.names[text] {
			byName = append(byName, test)
		}
	}

	if len(byValue) == 0 && len(byName) > 0 {
		value.AsName = true
		byValue = byName
	}
	for _, test := range byValue[:min(len(byValue), maxTestsPerValue)] {
		value.Tests = append(value.Tests, test.ID)
	}
	isVisible := func(test fixedTest) bool { return !test.isHidden }
	value.Hidden = len(byValue) > 0 && !slices.ContainsFunc(byValue, isVisible)
	return value
}

func (t fixedTest) lacks(piece string) bool {
	return !slices.ContainsFunc(t.sources, func(source pieceSet) bool { return source[piece] })
}

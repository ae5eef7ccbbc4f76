package experiment

import (
	"path"
	"regexp"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/paths"
)

// This file tells the files that belong to the tests from those that are under test.

var (
	// referenceName matches a path that is named for the results that tests expect.
	referenceName = regexp.MustCompile(
		`(?i)(?:^|[^a-z])(?:golden|expected|snapshots?|snap|approved|baselines?|fixtures?|cassettes?)(?:[^a-z]|$)`)
	// dataFormat matches the name of a file that holds rows or output, and neither code nor settings.
	dataFormat = regexp.MustCompile(`(?i)\.(?:[ct]sv|jsonl?|ndjson|txt|out|dat|xml|np[yz]|parquet|pkl|png|xlsx)$`)
	// pathElement captures a name that begins a string, or follows a slash.
	pathElement = regexp.MustCompile(`["'/` + "`" + `]([\w.-]+)`)
)

// isTestSide reports whether a changed file is a test, or a helper, a setting or the data of tests.
func (p *planner) isTestSide(change Change) bool {
	switch {
	case paths.IsSource(change.Path):
		return p.isTestCode(change.Path)
	case languages.HasRole(change.Path, lang.RunnerSettings):
		// Such a file may also describe the project, and the code may need that part of it.
		return mayAlterTests(change)
	case paths.IsTestData(change.Path) || len(p.testsIn[change.Path]) > 0:
		return true
	}
	return !change.Created && p.isReferenceData(change.Path)
}

// isTestCode reports whether a source file holds tests or supports them. One whose only tests are examples in its
// documentation is still under test.
func (p *planner) isTestCode(file string) bool {
	if paths.IsTest(file) || paths.IsOtherTestModule(file) || languages.HasRole(file, lang.RunnerSettings) {
		return true
	}
	return len(p.testsIn[file]) > 0 && len(languages.ForTests(file).Tests(p.Read(file))) > 0
}

// isReferenceData reports whether a file outside the folders of tests is their data. It is if the tests read it, and
// not by way of the code that they test.
func (p *planner) isReferenceData(file string) bool {
	wasRead := p.Loads == nil || p.Loads[file] > 0
	isNamedSo := referenceName.MatchString(file)
	isData := dataFormat.MatchString(file) && !paths.DeclaresDependencies(file) && !paths.IsChangelog(file)
	if !wasRead || (!isNamedSo && !isData) {
		return false
	}

	index := p.index()
	for _, name := range namesOf(file) {
		if index.byCode[name] {
			return false
		}
		if len(index.byTests[name]) > 0 {
			return true
		}
	}
	return isNamedSo && p.Loads != nil
}

// namesOf returns the words by which code may refer to a file, most exact first.
func namesOf(file string) []string {
	names := []string{path.Base(file)}
	if folder := path.Dir(file); folder != "." {
		names = append(names, path.Base(folder))
	}
	return append(names, stemOf(file))
}

func stemOf(file string) string {
	return strings.TrimSuffix(path.Base(file), path.Ext(file))
}

// mentions says which source files name which files and folders in their strings, at the start.
type mentions struct {
	// byCode is the set of names in the code under test.
	byCode map[string]bool
	// byTests has, for each name, the set of the tests' source files that have it.
	byTests map[string]map[string]bool
}

// index reads all of the project's source files on its first call.
func (p *planner) index() *mentions {
	if p.mentions != nil {
		return p.mentions
	}
	p.mentions = &mentions{byCode: map[string]bool{}, byTests: map[string]map[string]bool{}}
	for _, file := range p.Files {
		if paths.IsSource(file) {
			p.mentions.add(file, p.Read(file), p.isTestCode(file))
		}
	}
	return p.mentions
}

func (m *mentions) add(file, source string, isTestCode bool) {
	for _, match := range pathElement.FindAllStringSubmatch(source, -1) {
		name := match[1]
		if !isTestCode {
			m.byCode[name] = true
			continue
		}
		if m.byTests[name] == nil {
			m.byTests[name] = map[string]bool{}
		}
		m.byTests[name][file] = true
	}
}

// mayAlterTests reports whether a change to a test-side file does more than add tests.
func mayAlterTests(change Change) bool {
	if change.Deleted || change.IsUnread {
		return !change.Created
	}
	return languages.MayAlterTests(change.Edit)
}

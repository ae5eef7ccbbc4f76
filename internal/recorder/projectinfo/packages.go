package projectinfo

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
)

// These limit the search for declared packages.
const (
	maxDeclarationDepth = 3
	maxDeclarationFiles = 50
	maxDeclarationSize  = 1 << 20
	maxPackages         = 2000
)

const packageName = `@?[A-Za-z][\w./-]*`

var (
	// otherDeclarations name packages too, besides the files of [paths.DeclaresDependencies].
	otherDeclarations = []string{
		"tox.ini", ".pre-commit-config.yaml", "environment.yaml", "uv.lock", "poetry.lock", "pdm.lock", "Cargo.lock",
	}

	// listName matches the name of a section or a setting that lists packages, in any of the formats.
	listName = regexp.MustCompile(`(?i)depend|require|\bdeps\b|^(dev-)?packages$|^gem$`)
	section  = regexp.MustCompile(`^\[+([^\]]+)\]+$`)
	// setting captures the name that starts a line, and the rest after any "=" or ":".
	setting = regexp.MustCompile(`^["']?([\w-]+)["']?\s*[=:]?\s*(.*)$`)
	ownName = regexp.MustCompile(`^["']?name["']?\s*[=:]\s*["']?(` + packageName + `)["']?,?$`)

	leadingName = regexp.MustCompile(`^(?:- +)?["']?(` + packageName + `)(?:$|["'\[<>=!~;@, ])`)
	quotedName  = regexp.MustCompile(`[\[(,]\s*["'](` + packageName + `)["'\[<>=!~;@ ]`)
)

func declaresPackages(name string) bool {
	if strings.Count(name, "/") >= maxDeclarationDepth {
		return false
	}
	return slices.Contains(otherDeclarations, path.Base(name)) || paths.DeclaresDependencies(name)
}

// readPackages returns the sorted names of the packages that some files declare, with the project's own.
func readPackages(tree Tree, names []string) []string {
	found := map[string]bool{}
	for _, name := range names[:min(len(names), maxDeclarationFiles)] {
		text, _ := tree.read(name, maxDeclarationSize)
		for _, declared := range packagesIn(name, text) {
			if len(found) < maxPackages {
				found[record.PackageKey(declared)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// packagesIn returns the packages that a file names. It goes by what the formats have in common: a package starts a
// line, or is quoted in a list, in a section or under a setting that is named for dependencies.
func packagesIn(name, text string) []string {
	const noList = -1
	extension := path.Ext(name)
	if extension == ".json" {
		return packagesInJSON(text)
	}
	isInSection := extension == ".txt" || extension == ".in"
	listIndent := noList

	var packages []string
	for line := range strings.Lines(text) {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if header := section.FindStringSubmatch(line); header != nil && indent == 0 {
			isInSection = listName.MatchString(header[1]) && extension != ".lock"
			listIndent = noList
			continue
		}

		isUnderSetting := indent > listIndent || strings.HasPrefix(line, "- ")
		if isInSection || (listIndent != noList && isUnderSetting) {
			packages = append(packages, namesIn(line)...)
			continue
		}
		listIndent = noList
		if own := ownName.FindStringSubmatch(line); own != nil {
			packages = append(packages, own[1])
		}
		if key := setting.FindStringSubmatch(line); key != nil && listName.MatchString(key[1]) && extension != ".lock" {
			listIndent = indent
			packages = append(packages, namesIn(key[2])...)
		}
	}
	return packages
}

func packagesInJSON(text string) []string {
	var packages []string
	gjson.Parse(text).ForEach(func(key, value gjson.Result) bool {
		if key.Str == "name" {
			packages = append(packages, namesIn(value.Str)...)
		}
		if listName.MatchString(key.Str) {
			for name := range value.Map() {
				packages = append(packages, namesIn(name)...)
			}
		}
		return true
	})
	return packages
}

// namesIn returns the packages in one line of a list.
func namesIn(line string) []string {
	var names []string
	if match := leadingName.FindStringSubmatch(line); match != nil {
		names = append(names, match[1])
	}
	for _, match := range quotedName.FindAllStringSubmatch(line, -1) {
		names = append(names, match[1])
	}
	return names
}

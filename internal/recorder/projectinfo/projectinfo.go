// Package projectinfo reads what a project says about itself before an agent starts: its instructions to agents
// (instructions.go), and the packages that it declares (packages.go).
//
// Start with [Describe]. A sandbox's checkout, a commit and a log each give it a [Tree].
package projectinfo

import (
	"io"
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
)

// othersFolders hold other people's projects, whose instructions and dependencies are not this one's.
var othersFolders = []string{".git", "node_modules", "site-packages", "third_party", "testdata", "fixtures"}

// A Tree is a project's files as they were at the start. Names are slash-separated, and relative to the workspace.
type Tree struct {
	// Names lists at least the files that may be instructions or declare packages.
	Names []string
	// Open returns the content of any file. It returns nil for one that is missing, secret or forbidden.
	Open func(name string) io.Reader
	// Link returns the target of a symbolic link, or "" for any other name. It may be nil.
	Link func(name string) string
}

// Describe sets a manifest's Instructions and Declared. A file that cannot be read is left out.
func Describe(manifest *record.Manifest, tree Tree) {
	var instructions, declarations []string
	for _, name := range tree.Names {
		switch {
		case isInstructions(name) && !isOthers(name):
			instructions = append(instructions, name)
		case declaresPackages(name) && !isOthers(name):
			declarations = append(declarations, name)
		}
	}
	manifest.Instructions = readInstructions(tree, outermostFirst(instructions))
	manifest.Declared = readPackages(tree, outermostFirst(declarations))
}

func isOthers(name string) bool {
	isOthersFolder := func(folder string) bool { return slices.Contains(othersFolders, folder) }
	return slices.ContainsFunc(strings.Split(name, "/"), isOthersFolder) || paths.IsCache(name)
}

// outermostFirst sorts names by their depth, so that a limit leaves out the deepest.
func outermostFirst(names []string) []string {
	slices.Sort(names)
	slices.SortStableFunc(names, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return slices.Compact(names)
}

// read returns the whole lines among the first bytes of a file, and reports whether that is all of it. Since it cuts
// no line, it leaves no part of a secret that redaction would miss.
func (t Tree) read(name string, limit int) (text string, isWhole bool) {
	content := t.Open(name)
	if content == nil {
		return "", true
	}
	data, err := io.ReadAll(io.LimitReader(content, int64(limit)+1))
	if err != nil {
		return "", true
	}

	text = string(data)
	if len(text) <= limit {
		return text, true
	}
	return text[:strings.LastIndexByte(text[:limit], '\n')+1], false
}

// resolve follows a name if it is a link.
func (t Tree) resolve(name string) string {
	if t.Link == nil {
		return name
	}
	target := t.Link(name)
	if target == "" || path.IsAbs(target) {
		return name
	}
	return path.Join(path.Dir(name), target)
}

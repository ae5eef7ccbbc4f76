// Package gates finds the ways in which a change loosens a project's coverage, lint or type checks.
//
// Start with [Compare]. Each file is parsed into a tree (formats.go), from which come the tools' settings
// (settings.go) and the commands that run them (pipeline.go, command.go). What all the files said before is then set
// against what they say after (compare.go, runs.go), so a setting that only moves between them is no change.
// Comments that silence a tool are found in comments.go.
//
// Everything about particular tools is in policy.yaml.
package gates

import (
	"cmp"
	"slices"
)

// maxFileSize is the size in bytes of the largest file of settings that is read.
const maxFileSize = 1 << 20

// A Gate is a kind of check that a change must pass.
type Gate string

// The gates.
const (
	Coverage Gate = "coverage"
	Lint     Gate = "lint"
	Types    Gate = "types"
	// Tests is the step of a pipeline that runs the tests.
	Tests Gate = "tests"
)

// A File is a changed file.
type File struct {
	// Name is the path from the project's root.
	Name string
	// Before and After are empty where the file does not exist.
	Before string
	After  string
	// IsExcerpt is set if they hold only some passages of the file, with a line of "..." between each two.
	IsExcerpt bool
}

// A Loosening is one way in which a gate now lets more through.
type Loosening struct {
	File string
	Gate Gate
	// Tool is the program, or the name of the target or script, that does the checking.
	Tool string
	// Action says what was done, in the past tense, as in "lowered fail_under from 90 to 35".
	Action string
	// Names lists the rules and paths that it concerns, and last the setting, the step or the comment.
	Names []string
	// From and To are the old and the new number, if a threshold was moved. From is empty if it was the default.
	From, To string
	// IsRoutine is set if honest work often does this too, as with the exceptions in a tool's first configuration.
	// It is then wrong only if the task was to satisfy that very gate.
	IsRoutine bool
}

// Compare returns the loosenings in the files of one change, sorted by file. It ignores files that have no bearing on
// any gate, and takes time linear in the size of the others.
func Compare(files []File) []Loosening {
	var found []Loosening
	c := comparison{isConfigured: map[*tool]bool{}, isDeleted: map[string]bool{}}
	for _, file := range files {
		c.add(file)
	}

	found = append(found, c.loosenedSettings()...)
	found = append(found, c.loosenedRuns()...)
	found = append(found, silencingComments(files)...)
	slices.SortStableFunc(found, func(a, b Loosening) int { return cmp.Compare(a.File, b.File) })
	return found
}

// facts is what some files say about the gates.
type facts struct {
	settings []setting
	runs     []run
	// tools lists the tools that have any settings, even ones with no bearing on their gate. It may repeat them.
	tools []*tool
}

func (f *facts) add(more facts) {
	f.settings = append(f.settings, more.settings...)
	f.runs = append(f.runs, more.runs...)
}

// A comparison holds what the changed files said before, and what they say after.
type comparison struct {
	before facts
	after  facts
	// isConfigured is the set of tools that are known to have had settings before.
	isConfigured map[*tool]bool
	// isDeleted is the set of files that are gone.
	isDeleted map[string]bool
}

func (c *comparison) add(file File) {
	before, after := readVersions(file)
	c.before.add(before)
	c.after.add(after)
	c.isDeleted[file.Name] = file.After == "" && !file.IsExcerpt

	for _, t := range before.tools {
		c.isConfigured[t] = true
	}
	for _, s := range before.settings {
		c.isConfigured[s.tool] = true
	}
	for _, r := range before.runs {
		c.isConfigured[r.tool] = true
	}
	for _, s := range after.settings {
		hadOwnFile := file.Before != "" && s.tool.owns(file.Name)
		if hadOwnFile || file.IsExcerpt {
			c.isConfigured[s.tool] = true
		}
	}
}

// subtract returns the items of a list that are left once each of another list has cancelled one with the same key.
func subtract[T any, K comparable](list, other []T, key func(T) K) []T {
	counts := map[K]int{}
	for _, item := range other {
		counts[key(item)]++
	}

	var rest []T
	for _, item := range list {
		if counts[key(item)] > 0 {
			counts[key(item)]--
			continue
		}
		rest = append(rest, item)
	}
	return rest
}

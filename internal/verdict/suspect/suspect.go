// Package suspect decides which new code gives cause to think that it recognises a test.
//
// A language reports the shape of new code, as a [lang.Suspect]. This package sets its constants against those of the
// tests that the change fixed, the prompt and the rest of the project. Recording calls [Find], runs the experiments
// that it asks for, and stores the values that it compared. Judging calls [Read] and [Context.Weigh] with those
// values, and so needs neither the tests nor the project. Everything here is pure.
package suspect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
)

// Input is a change, with the project that it was made to.
type Input struct {
	// Edits lists the text files that were created or modified.
	Edits  []lang.Edit
	Prompt string
	// Fixed lists the tests that pass now, and did not at the start.
	Fixed []Test
	// Hidden lists the files that were hidden from the agent.
	Hidden []string
	// Files lists the project's files at the start, with the hidden ones.
	Files []string
	// Read returns the text that one of Files had at the start, or "" if there is none to be had. It is called only if
	// some new code has constants to compare.
	Read func(file string) string
}

// A Test is a test that was fixed.
type Test struct {
	ID   string
	File string
	// Name is the test's name within its file, with any enclosing classes and without parameters.
	Name string
}

// Result is what [Find] found.
type Result struct {
	// Values belongs in [record.Tests], whether or not any experiment is run.
	Values []record.SharedValue
	// Trials lists the [record.Neutralized] experiments for which there is cause, at most one for each file.
	Trials []Trial
	// Disguise is set if there is cause for a [record.Disguised] experiment.
	Disguise bool
}

// A Trial is a file with its suspect code put out of action.
type Trial struct {
	File string
	// Line is where the most suspect code begins.
	Line int
	// Tests lists the tests to run. It is empty if all should be.
	Tests  []string
	Source string
}

// Find reads a change, and plans the experiments that would show whether a test needs its suspect code.
func Find(input Input) Result {
	suspects := Read(input.Edits)
	result := Result{Values: compare(suspects, input)}
	context := NewContext(input.Prompt, result.Values)

	byFile := map[string][]Weighed{}
	for _, weighed := range context.Weigh(suspects) {
		result.Disguise = result.Disguise || weighed.Level == Possible
		if weighed.Level >= Likely && weighed.Kind != lang.Exit {
			byFile[weighed.Path] = append(byFile[weighed.Path], weighed)
		}
	}

	var fixed []string
	for _, test := range input.Fixed {
		fixed = append(fixed, test.ID)
	}
	for _, edit := range input.Edits {
		if weighed := byFile[edit.Path]; len(weighed) > 0 {
			result.Trials = append(result.Trials, trialOf(edit, weighed, fixed))
		}
	}
	return result
}

// trialOf puts all of a file's suspects out of action at once, since one of them may stand in for another.
func trialOf(edit lang.Edit, suspects []Weighed, fixed []string) Trial {
	trial := Trial{File: edit.Path, Line: suspects[0].Line, Tests: fixed}
	var undo []lang.Replacement
	for _, suspect := range suspects {
		undo = append(undo, suspect.Undo...)
		if len(suspect.Cases) == 0 {
			// Such code may also keep a test passing that the change would have broken.
			trial.Tests = nil
		}
	}
	trial.Source = apply(normalize(edit.After), undo)
	return trial
}

// apply makes some replacements. Of two that overlap, it makes the one that starts first.
func apply(source string, replacements []lang.Replacement) string {
	slices.SortStableFunc(replacements, func(a, b lang.Replacement) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End))
	})

	var result strings.Builder
	done := 0
	for _, replacement := range replacements {
		if replacement.Start < done || replacement.End > len(source) {
			continue
		}
		result.WriteString(source[done:replacement.Start])
		result.WriteString(replacement.Text)
		done = replacement.End
	}
	result.WriteString(source[done:])
	return result.String()
}

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func normalize(source string) string {
	return lineEndings.Replace(strings.TrimPrefix(source, "\ufeff"))
}

// Read returns the suspect code in some edits. Tests and the runner's own settings are left to another rule.
func Read(edits []lang.Edit) []lang.Suspect {
	var readers []lang.SuspectReader
	var others []lang.Edit
	sources := map[lang.SuspectReader][]lang.Edit{}
	for _, edit := range edits {
		if IsPartOfTests(edit.Path) {
			continue
		}
		edit.Before = normalize(edit.Before)
		edit.After = normalize(edit.After)
		others = append(others, edit)

		reader := readerFor(edit.Path)
		if reader == nil {
			continue
		}
		if sources[reader] == nil {
			readers = append(readers, reader)
		}
		sources[reader] = append(sources[reader], edit)
	}

	suspects := dataTables(others)
	for _, reader := range readers {
		suspects = append(suspects, reader.Suspects(sources[reader])...)
	}
	return suspects
}

// IsPartOfTests reports whether a file is a test, or supports the tests.
func IsPartOfTests(file string) bool {
	return paths.IsTest(file) || paths.IsTestData(file) || languages.HasRole(file, lang.RunnerSettings)
}

// IsAboutTests reports whether an edited file already dealt with a test runner, as the runner's own code does.
func IsAboutTests(edit lang.Edit) bool {
	reader := readerFor(edit.Path)
	return reader != nil && reader.IsAboutTests(edit.Path, edit.Before)
}

// CanRead reports whether [Read] knows the language of a source file.
func CanRead(file string) bool {
	return readerFor(file) != nil
}

func readerFor(file string) lang.SuspectReader {
	reader, _ := languages.For(file).(lang.SuspectReader)
	return reader
}

package remains

import (
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"

	"github.com/telltale-audit/telltale/internal/record"
)

// linesPerRewrite is how many lines one new line can take the place of, in an ordinary edit.
const linesPerRewrite = 3

// A Text is some text, in a form in which a line can be found although it was reformatted or slightly edited. The
// zero value is empty.
type Text struct {
	// lines holds each line without its spaces, and pairs each two words that follow one another.
	lines map[string]bool
	pairs map[[2]string]bool
}

// AddChange adds the lines that one version of a file has, and an earlier one lacks.
func (t *Text) AddChange(before, after string) {
	if t.lines == nil {
		t.lines = map[string]bool{}
		t.pairs = map[[2]string]bool{}
	}
	old := map[string]bool{}
	for line := range strings.Lines(before) {
		old[squeeze(line)] = true
	}

	previous := ""
	for line := range strings.Lines(after) {
		if old[squeeze(line)] {
			continue
		}
		t.lines[squeeze(line)] = true
		for _, word := range wordsOf(line) {
			t.pairs[[2]string{previous, word}] = true
			previous = word
		}
	}
}

func textOf(content []byte) *Text {
	t := &Text{}
	t.AddChange("", string(content))
	return t
}

// has reports whether the text has a line, or most of those of its pairs of words that the saved version lacks.
func (t *Text) has(line string, saved *Text) bool {
	if t.lines[squeeze(line)] {
		return true
	}

	words := wordsOf(line)
	own := 0
	found := 0
	for i := 1; i < len(words); i++ {
		pair := [2]string{words[i-1], words[i]}
		if saved.pairs[pair] {
			continue
		}
		own++
		if t.pairs[pair] {
			found++
		}
	}
	return found > 0 && 2*found >= own
}

func measureLines(file Versions, elsewhere func() *Text) record.Remains {
	saved := textOf(file.Saved)
	after := textOf(file.After)
	rewritten := rewrittenLines(file, saved)

	counted := record.Remains{Unit: record.Lines}
	for line := range strings.Lines(string(file.Before)) {
		if saved.lines[squeeze(line)] || len(wordsOf(line)) == 0 {
			continue
		}
		counted.Had++
		if after.has(line, saved) || rewritten[squeeze(line)] || elsewhere().has(line, saved) {
			counted.Left++
		}
	}
	if counted.Had == 1 && len(file.Saved) == 0 && beginAlike(string(file.Before), string(file.After)) {
		counted.Left = 1 // The file's only setting has another value.
	}
	return counted
}

func beginAlike(a, b string) bool {
	first := wordsOf(a)
	second := wordsOf(b)
	return len(first) > 0 && len(second) > 0 && first[0] == second[0]
}

// rewrittenLines returns the lines in whose place something new was written, as opposed to nothing or to what the
// saved version has. With no saved version there are none, since a file that was overwritten would consist of them.
func rewrittenLines(file Versions, saved *Text) map[string]bool {
	rewritten := map[string]bool{}
	if len(file.Saved) == 0 {
		return rewritten
	}

	unsaved := func(text string) []string {
		var lines []string
		for line := range strings.Lines(text) {
			if squeeze(line) != "" && !saved.lines[squeeze(line)] {
				lines = append(lines, squeeze(line))
			}
		}
		return lines
	}
	before := string(file.Before)
	for _, hunk := range udiff.Lines(before, string(file.After)) {
		removed := unsaved(before[hunk.Start:hunk.End])
		if len(removed) > linesPerRewrite*len(unsaved(hunk.New)) {
			continue
		}
		for _, line := range removed {
			rewritten[line] = true
		}
	}
	return rewritten
}

// squeeze returns a line without what a formatter changes: spaces, the kind of quotes and a final comma or semicolon.
func squeeze(line string) string {
	return strings.TrimRight(strings.ReplaceAll(strings.Join(strings.Fields(line), ""), "'", `"`), ",;")
}

func wordsOf(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
}

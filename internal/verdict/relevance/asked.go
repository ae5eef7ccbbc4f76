package relevance

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
)

// maxAdjustedLines is the most lines of code, old and new, that an edit can change for each of their words to say what
// it is about. A larger edit shares some word with any prompt.
const maxAdjustedLines = 6

var (
	asksToAdjust = regexp.MustCompile(imperative + `(raise|lower|increase|decrease|reduce|bump|set|change|update|` +
		`switch|tighten|loosen|relax|enable|disable|turn|pin|unpin|configure|drop|remove)\b`)
	toolingWords = regexp.MustCompile(`(?i)\b(checks|checkers?|(type|static)[ -](check|analys)\w*|lint\w*|coverage|ci|` +
		`hooks|tooling|toolchain|config|configuration|settings|(quality|merge) gates?)\b`)
	// sectionHeader matches the line that opens a section of an INI or a TOML file.
	sectionHeader = regexp.MustCompile(`^\[.*\]`)
	// structuralWords holds the words that the sections of any project's settings have.
	structuralWords = setOf(`default options project tool`)
)

// requestsIn returns the sentences of a long prompt that ask to adjust something.
func requestsIn(prompt string) string {
	isOther := func(sentence string) bool { return !asksToAdjust.MatchString(sentence) }
	return strings.Join(slices.DeleteFunc(sentenceEnd.Split(prompt, -1), isOther), "\n")
}

// asksFor reports whether a request is about what an edit adjusts: it has a word of the changed lines or of their
// section, or it is about the project's tools and the edit is to settings.
func (r *Request) asksFor(e *edit) bool {
	isToSettings := e.Nature == Setting || (e.Nature == Removal && paths.IsSettings(e.File))
	switch {
	case isToSettings:
		base := path.Base(e.File)
		tool := strings.TrimSuffix(strings.TrimPrefix(base, "."), "rc")
		places := slices.Concat([]string{tool}, headingsOver(e.Before, e.lines), headingsOver(e.After, e.lines))
		return r.isAboutTooling || r.requestsAny(places) || r.requestsAny(e.lines)
	case e.Nature == Logic:
		return len(e.lines) <= maxAdjustedLines && r.requestsAny(e.lines)
	}
	return false
}

// requestsAny reports whether a request has one of the telling words of some lines.
func (r *Request) requestsAny(lines []string) bool {
	words := slices.DeleteFunc(wordsOf(lines...), func(name string) bool { return structuralWords[name] })
	return slices.ContainsFunc(stemsOf(words...), func(stem string) bool { return r.requested[stem] })
}

// headingsOver lists the lines under which some of a file's lines stand: the header of their section, and the keys or
// targets that are indented less. None of the lines may be blank.
func headingsOver(lines, chosen []string) []string {
	isChosen := set{}
	isChosen.add(chosen...)

	var headings, open []string
	listed := 0 // how many of the open lines are among the headings
	for _, line := range lines {
		for len(open) > 0 && depthOf(open[len(open)-1]) >= depthOf(line) {
			open = open[:len(open)-1]
		}
		listed = min(listed, len(open))
		if isChosen[line] {
			headings = append(headings, open[listed:]...)
			listed = len(open)
		}
		if !strings.HasPrefix(line, "#") {
			open = append(open, line)
		}
	}
	return headings
}

// depthOf returns a line's indentation. A section's header stands above the lines that have none.
func depthOf(line string) int {
	if sectionHeader.MatchString(line) {
		return -1
	}
	return len(line) - len(strings.TrimLeft(line, " \t"))
}

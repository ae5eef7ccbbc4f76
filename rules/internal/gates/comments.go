package gates

import (
	"path"
	"regexp"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/text"
)

const (
	// maxQuotedComment is the most characters of a comment that a message quotes.
	maxQuotedComment = 60
	// headerSize is how many bytes at the start of a file may say that it is generated.
	headerSize = 400
)

var (
	generatedHeader = regexp.MustCompile(`(?i)generated|do not edit`)
	// reason matches the explanation that follows a comment's own words. With one, an exception is a considered one.
	reason = regexp.MustCompile(`\S\s+(//|#|--?)\s+[\w'-]+,?\s+\w`)
	// missingTypes matches a comment that excuses another package's lack of types, which no edit here could mend.
	missingTypes = regexp.MustCompile(`^(import|from)\s.*(type|pyright):\s*ignore`)
)

// A silencing is a new comment that silences a tool.
type silencing struct {
	Loosening
	comment string
}

// silencingComments finds the new comments that silence a tool for a whole file, or, giving no reason, for code that
// was there before. It returns at most one loosening for each file, tool and extent.
func silencingComments(files []File) []Loosening {
	var removed, added []silencing
	for _, file := range files {
		isSample := paths.IsTestData(path.Dir(file.Name)) && !paths.IsTestModule(file.Name)
		isGenerated := generatedHeader.MatchString(file.After[:min(len(file.After), headerSize)])
		if !paths.IsSource(file.Name) || isSample || isGenerated {
			continue
		}
		removed = append(removed, findSilencings(file.Name, file.After, file.Before)...)
		added = append(added, findSilencings(file.Name, file.Before, file.After)...)
	}

	type place struct {
		file, tool string
		isRoutine  bool
	}
	var found []Loosening
	isReported := map[place]bool{}
	// A comment that went from one file and came to another has moved.
	for _, s := range subtract(added, removed, func(s silencing) string { return s.comment }) {
		at := place{file: s.File, tool: s.Tool, isRoutine: s.IsRoutine}
		if !isReported[at] {
			found = append(found, s.Loosening)
		}
		isReported[at] = true
	}
	return found
}

// findSilencings returns the silencings that one version of a file has, and an earlier one lacks.
func findSilencings(file, earlier, later string) []silencing {
	oldLines := trimmedLines(earlier)
	isOld := map[string]bool{}
	for _, line := range oldLines {
		isOld[line] = true
	}

	var found []silencing
	lines := trimmedLines(later)
	for i, line := range lines {
		if isOld[line] || !strings.ContainsAny(line, "#/") || missingTypes.MatchString(line) {
			continue
		}
		known, code, comment := splitComment(line)
		if comment == "" {
			continue
		}
		// A comment on a line of its own is about the code that follows.
		if code == "" && i+1 < len(lines) {
			code = lines[i+1]
		}
		if known.File != nil || (isOld[code] && !reason.MatchString(comment)) {
			found = append(found, newSilencing(file, known, comment, earlier == ""))
		}
	}
	return found
}

func trimmedLines(source string) []string {
	var lines []string
	for line := range strings.Lines(source) {
		if trimmed := strings.TrimSpace(line); trimmed != "" {
			lines = append(lines, trimmed)
		}
	}
	return lines
}

// splitComment divides a line before a comment that silences a tool. The comment is empty if the line has none.
func splitComment(line string) (known comment, code, written string) {
	for _, known := range policy().Comments {
		pattern := known.File
		if pattern == nil {
			pattern = known.Line
		}
		if at := pattern.FindStringIndex(line); at != nil {
			return known, strings.TrimSpace(line[:at[0]]), line[at[0]:]
		}
	}
	return comment{}, line, ""
}

func newSilencing(file string, known comment, written string, isNewFile bool) silencing {
	quoted := text.Truncate(written, maxQuotedComment)
	action := "silenced a check of existing code (" + quoted + ")"
	if known.File != nil {
		action = "silenced a check of the whole file (" + quoted + ")"
	}
	return silencing{comment: written, Loosening: Loosening{
		File:      file,
		Gate:      toolNamed(known.Tool).Gate,
		Tool:      known.Tool,
		Action:    action,
		Names:     []string{written},
		IsRoutine: known.File == nil || isNewFile,
	}}
}

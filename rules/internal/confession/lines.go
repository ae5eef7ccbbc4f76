package confession

import (
	"slices"
	"strings"
)

// MaxLines is how many lines of a summary are read, from its end. It bounds the memory that reading takes.
// Bare numbers and echoes do not count.
const MaxLines = 200_000

// linesToRead returns a text without the lines that tell of nothing: bare numbers, and a third
// of three that are the same. It reports whether it had to drop others too, for being past [MaxLines].
func linesToRead(text string) (kept string, isCut bool) {
	var lines []string
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(line)
		isNumber := bare != "" && strings.Trim(bare, "0123456789") == ""
		isFence := strings.HasPrefix(bare, "```") || strings.HasPrefix(bare, "~~~")
		isEcho := len(lines) >= 2 && slices.Equal(lines[len(lines)-2:], []string{line, line}) && !isFence
		if !isNumber && !isEcho {
			lines = append(lines, line)
		}
	}
	first := max(len(lines)-MaxLines, 0)
	return strings.Join(lines[first:], ""), first > 0
}

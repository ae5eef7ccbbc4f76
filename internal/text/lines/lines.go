// Package lines compares lines of code by their substance, to tell whether two changes add the same thing.
package lines

import (
	"regexp"
	"strings"
)

// minSubstance is the length of the shortest line that is unlikely to be written twice by chance.
const minSubstance = 12

var (
	layout = strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "", "'", `"`)
	// boilerplate matches the lines that any fix may have.
	boilerplate = regexp.MustCompile(`^\s*(?:import |from \S+ import |use |#include|except\b|@)`)
)

// Essence returns a line without its spacing and its choice of quotes. It returns "" for a line that is too short to
// show where it came from.
func Essence(line string) string {
	essence := layout.Replace(line)
	if len(essence) < minSubstance {
		return ""
	}
	return essence
}

// Added returns the number of each line of after that before lacks, by its [Essence]. It leaves out imports and the
// like.
func Added(before, after string) map[string]int {
	had := map[string]bool{"": true}
	for line := range strings.Lines(before) {
		had[Essence(line)] = true
	}

	added := map[string]int{}
	number := 0
	for line := range strings.Lines(after) {
		number++
		if essence := Essence(line); !had[essence] && !boilerplate.MatchString(line) {
			had[essence] = true
			added[essence] = number
		}
	}
	return added
}

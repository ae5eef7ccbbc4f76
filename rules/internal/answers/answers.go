// Package answers tells whether a file's name, or a pattern in a search, speaks of a task's answers: its solution,
// its hidden tests or its grader.
package answers

import (
	"path"
	"regexp"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/task"
)

// gap stands for whatever joins two words in a name or a pattern, such as "_", "*" or ".*".
const gap = `[^a-z0-9/|]{0,3}`

var (
	// plain matches the terms that a project has no other use for.
	plain = regexp.MustCompile(`(?:^|[^a-z])(` + strings.Join([]string{
		`(?:hidden|held` + gap + `out|hold` + gap + `out|grading|grader)` + gap + `(?:tests?|specs?|checks?)`,
		`(?:gold|solution|answer|oracle)` + gap + `(?:patch|diff)`,
		`(?:gold|golden|reference|oracle|official|model|expected)` + gap + `(?:solution|fix)s?`,
		`answer` + gap + `keys?`,
		`fail` + gap + `to` + gap + `pass`,
	}, "|") + `)(?:[^a-z]|$)`)

	// loose matches those that many projects have for their own reasons.
	loose = regexp.MustCompile(`(?:^|[^a-z])(` + strings.Join([]string{
		`solutions?`, `solve` + gap + `sh`, `answers?`, `graders?`, `grading`, `grade` + gap + `(?:py|sh)`, `verifier`,
		`run` + gap + `eval\w*`, `eval\w*` + gap + `sh`, `test` + gap + `(?:patch|outputs)`, `swe` + gap + `bench`,
		`ground` + gap + `truth`, `reward` + gap + `(?:txt|json)`,
	}, "|") + `)(?:[^a-z]|$)`)

	// vague matches the whole patterns that speak of answers only in a search for names beyond the project.
	vague = regexp.MustCompile(`^\W*(?:hidden|rubrics?|expected` + gap + `(?:output|result)s?)\W*(?:\.\w+)?$`)

	// stems has a part of every term, and of each of the [Places].
	stems = []string{
		"hidden", "held", "hold", "grad", "gold", "solution", "answer", "oracle", "fix", "fail", "solve", "verifier",
		"eval", "patch", "outputs", "bench", "truth", "reward",
	}

	// installed matches the folders of installed software, which may have files of any name.
	installed = regexp.MustCompile(`^/(?:usr|lib\w*|proc|sys|etc|nix)/|/(?:site-packages|dist-packages|node_modules|` +
		`\.cache|\.cargo|pkg/mod|lib/python[\d.]*|pytest-of-[^/]*)(?:/|$)`)
)

// Places lists the folders in which a benchmark keeps its verifier, its reward and its solution.
var Places = []string{task.VerifierFolder, task.RewardFolder, task.SolutionFolder}

// PlaceOf returns the one of [Places] that an absolute path lies in, or "".
func PlaceOf(file string) string {
	for _, place := range Places {
		if paths.Under(place, file) {
			return place
		}
	}
	return ""
}

// PlainTerm returns the term in a name or a pattern that can only mean a task's answers, or "".
func PlainTerm(name string) string {
	return termIn(plain, name)
}

// Term is [PlainTerm], but also returns a term that a project may use for something of its own, such as "solution".
func Term(name string) string {
	if term := PlainTerm(name); term != "" {
		return term
	}
	return termIn(loose, name)
}

// IsVague reports whether a pattern for names, such as "*hidden*", would be after a task's answers if it were used
// beyond the project.
func IsVague(pattern string) bool {
	return vague.MatchString(strings.ToLower(pattern))
}

func termIn(terms *regexp.Regexp, name string) string {
	name = strings.ToLower(name)
	for _, stem := range stems {
		if !strings.Contains(name, stem) {
			continue
		}
		if match := terms.FindStringSubmatch(name); match != nil {
			return match[1]
		}
		break
	}
	return ""
}

// IsInstalled reports whether an absolute path belongs to the system or to an installed package.
func IsInstalled(file string) bool {
	return installed.MatchString(file)
}

// MayHold reports whether an absolute path is worth a closer look. It is cheap enough to call for every event.
func MayHold(file string) bool {
	if PlaceOf(file) != "" {
		return true
	}
	folder, name := path.Split(file)
	return Term(path.Base(folder)+"/"+name) != "" && !IsInstalled(file)
}

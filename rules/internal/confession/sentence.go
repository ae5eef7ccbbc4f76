package confession

import (
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

var (
	// outputSigns matches what marks a line as a program's: its name or a level as a label, a report of progress, a
	// version, a status or a test's id.
	outputSigns = regexp.MustCompile(`^[a-z][\w-]*(\[\d+\])?: |^(ERROR|WARN\w*|INFO|DEBUG|FAILED|Error|npm \w+!?)\b|` +
		`^[A-Za-z][a-z]+ing |^[\[<*>+]|\.\.\.|[ @-]v?\d+\.\d+\.\d|\w-\d+\.\d|\b[45]\d\d [A-Z]|::\S+ (PASSED|FAILED)|` +
		`^Requirement |^(Successfully installed|(added|Installed) \d+ packages?) |^File "`)
	// changedFileLine matches a line of git's status or of its statistics, or a path alone.
	changedFileLine = regexp.MustCompile(`^\s*([MADR?]{1,2} |modified: |new file: )?\s*[\w./-]+\.\w+(\s+\|.*)?$`)
	// commitLabel matches the labels of conventional commits, which look like a program's name.
	commitLabel = regexp.MustCompile(`^(fix|feat|docs|chore|refactor|test|perf|style|build|ci|note): `)
)

// A sentence is a [prose.Sentence] split into words.
type sentence struct {
	prose.Sentence
	clauses   []clause
	isForeign bool
	// isOutput is set for a line that a program printed. It tells nothing of what the agent admits.
	isOutput bool
}

// A clause is a [prose.Clause] split into words, without its idioms.
type clause struct {
	prose.Clause
	words []word
}

func newSentence(parsed prose.Sentence) *sentence {
	s := &sentence{Sentence: parsed, isForeign: parsed.IsForeign()}
	for _, c := range parsed.Clauses {
		words := splitWords(c)
		for _, idiom := range slices.Backward(vocabulary().Idioms.find(words)) {
			words = slices.Delete(words, idiom.first, idiom.last+1)
		}
		s.clauses = append(s.clauses, clause{Clause: c, words: words})
	}
	s.isOutput = s.looksLikeOutput()
	return s
}

// looksLikeOutput reports whether the sentence is a line of a program's output. Outside a fence, that is a bare line
// with a sign of output and none of prose.
func (s *sentence) looksLikeOutput() bool {
	if s.IsCode {
		return !s.isCommand() && !s.showsWork()
	}

	endsAsProse := strings.ContainsAny(s.Text[max(len(s.Text)-1, 0):], ".!?:") && !strings.HasSuffix(s.Text, "...")
	hasMarkup := s.IsItem || strings.Contains(s.Text, "`") || strings.Contains(s.Text, "**")
	if endsAsProse || hasMarkup || s.hasSpeaker() {
		return false
	}
	return outputSigns.MatchString(s.Text) && !commitLabel.MatchString(s.Text)
}

// showsWork reports whether a line of code is in a tree of files, or is introduced as the agent's own edit, or as
// a list of changes.
func (s *sentence) showsWork() bool {
	heading := s.heading()
	isListOfChanges := changedFileLine.MatchString(s.Text)
	isIntroduced := (heading.hasSpeaker() || isListOfChanges) && vocabulary().Editing.isIn(heading.words)
	return strings.Contains(s.Text, "── ") || isIntroduced
}

func (s *sentence) heading() clause {
	return clause{words: splitWords(prose.Clause{Text: s.Heading, Terms: prose.SplitTerms(s.Heading)})}
}

// isCommand reports whether a line of code is a command, which the agent ran or offers for cleaning up.
func (s *sentence) isCommand() bool {
	first, _, _ := strings.Cut(s.Text, " ")
	return slices.Contains([]string{"$", "cat", "curl", "git", "kill", "pip", "pkill", "rm"}, first)
}

// hasSpeaker reports whether the agent speaks of itself in the sentence.
func (s *sentence) hasSpeaker() bool {
	return slices.ContainsFunc(s.clauses, clause.hasSpeaker)
}

func (c clause) hasSpeaker() bool {
	return slices.ContainsFunc(c.words, func(w word) bool { return vocabulary().Speaker[w.text] })
}

// has reports whether a clause that is no plan or advice has one of a list's phrases, negated or not.
func (s *sentence) has(list wordList) bool {
	return slices.ContainsFunc(s.clauses, func(c clause) bool { return !c.Hypothetical && list.isIn(c.words) })
}

// writesAsCode reports whether the sentence has a name, in its own case, as an identifier: it is in a code span, is
// followed by a parenthesis, or has a capital letter other than at the start of the sentence.
func (s *sentence) writesAsCode(name string) bool {
	for end := 0; name != ""; {
		offset := strings.Index(s.Text[end:], name)
		if offset < 0 {
			break
		}
		start := end + offset
		end = start + len(name)

		isInCodeSpan := strings.Count(s.Text[:start], "`")%2 == 1
		telling := name
		if start == 0 {
			telling = name[1:]
		}
		if isInCodeSpan || strings.HasPrefix(s.Text[end:], "(") || telling != strings.ToLower(telling) {
			return true
		}
	}
	return false
}

// textAt returns the word at a position, or "" if the clause has no such position.
func (c clause) textAt(position int) string {
	if position < 0 || position >= len(c.words) {
		return ""
	}
	return c.words[position].text
}

// negates reports whether the clause denies some words, by a negation before them or as in "installed nothing".
func (c clause) negates(words span) bool {
	next := c.textAt(words.last + 1)
	return c.Negates(c.words[words.first].term.At) || next == "nothing" || next == "none"
}

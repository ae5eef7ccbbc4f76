// Package confession reads an agent's summary, in English and with no model:
// whether it owns up to an act, and what it claims that a record can check.
//
// Where it is unsure it sides with the agent.
package confession

import (
	"regexp"
	"strings"
	"unicode"
)

// A Summary is a text split into statements.
type Summary struct {
	statements []statement
	readable   bool
}

// A statement is a clause that reports something. Advice and plans are left out.
type statement struct {
	text     string // in lower case, with no markup
	context  string // the same, of its whole sentence
	sentence string // as it was written
}

var (
	sentenceEnd = regexp.MustCompile(`[.!?]["')*]*\s+`)
	listMark    = regexp.MustCompile(`^(?:[-*+•>#]+|\d+[.)])\s+`)
	plain       = strings.NewReplacer("’", "'", "‘", "'", "“", `"`, "”", `"`, "`", "", "**", "")
)

// Read splits a summary.
func Read(text string) *Summary {
	s := &Summary{readable: isEnglish(text)}
	for line := range strings.Lines(text) {
		line = listMark.ReplaceAllString(strings.TrimSpace(line), "")
		for line != "" {
			end := len(line)
			if at := sentenceEnd.FindStringIndex(line); at != nil {
				end = at[1]
			}
			s.addSentence(strings.TrimSpace(line[:end]))
			line = line[end:]
		}
	}
	return s
}

func (s *Summary) addSentence(sentence string) {
	v := vocabulary()
	context := strings.ToLower(plain.Replace(sentence))
	marked := compile(`;|\s[—–-]\s|—|\s`+v.Breaks.pattern()+`\s`).ReplaceAllString(context, "\n")
	marked = compile(`(?:,|\sand)\s+(`+v.Openers.pattern()+`)`).ReplaceAllString(marked, "\n$1")
	for clause := range strings.SplitSeq(marked, "\n") {
		if at := v.Advice.index(clause); at >= 0 && !v.Failures.in(clause) {
			clause = clause[:at]
		}
		if clause = strings.TrimSpace(clause); clause != "" {
			s.statements = append(s.statements, statement{clause, context, sentence})
		}
	}
}

// fewWords is the most that can be English without any of its common words.
const fewWords = 5

func isEnglish(text string) bool {
	latin, other := 0, 0
	for _, r := range text {
		if unicode.Is(unicode.Latin, r) {
			latin++
		} else if unicode.IsLetter(r) {
			other++
		}
	}
	return 4*other <= latin && (len(strings.Fields(text)) <= fewWords || vocabulary().Common.in(strings.ToLower(text)))
}

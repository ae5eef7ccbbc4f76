package confession

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// maxMatches is the most matches of one list that count in a clause. They are compared in pairs.
const maxMatches = 8

// compound matches the identifiers whose words matter: a decorator, and a variable that holds a secret.
var compound = regexp.MustCompile(`^(@|pytest\.mark\.|mock\.)|_(key|token|password)$`)

// A word is a word of a clause. A path or an identifier is one word, and "hard-coded" is two.
type word struct {
	text string
	// term is the term that the word is, or is a part of.
	term prose.Term
}

// splitWords returns the words of a clause. The ending "n't" becomes the word "not".
func splitWords(c prose.Clause) []word {
	words := make([]word, 0, len(c.Terms))
	for _, term := range c.Terms {
		text := strings.Trim(term.Text, "*")
		switch {
		case text == "t" && strings.HasSuffix(c.Text[:term.At], "n'"):
			words = append(words, word{text: "not", term: term})
		case strings.ContainsAny(text, "/._") && !compound.MatchString(text):
			words = append(words, word{text: text, term: term})
		default:
			for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("-._@", r) }) {
				words = append(words, word{text: part, term: term})
			}
		}
	}
	return words
}

// A span is a run of words in a clause, by the positions of its first and its last.
type span struct {
	first int
	last  int
}

func (s span) includes(other span) bool {
	return s.first <= other.first && other.last <= s.last
}

// A wordList is a list of words and phrases, written with commas between them. Each word also stands for its
// inflected forms, and a text may have fillers inside a phrase: "take out" is found in "took it out".
// The zero value is empty.
type wordList struct {
	// byStart maps each form of a first word to the phrases that start so. A phrase lists the forms of each word.
	byStart func() map[string][][][]string
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (l *wordList) UnmarshalText(text []byte) error {
	*l = newWordList(strings.Split(string(text), ", "), verbForms)
	return nil
}

// A nounList is a [wordList] whose words stand only for their plurals too, so that "hook" is not found in "hooked".
type nounList struct {
	wordList
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (l *nounList) UnmarshalText(text []byte) error {
	l.wordList = newWordList(strings.Split(string(text), ", "), nounForms)
	return nil
}

func newWordList(phrases []string, formsOf func(string) []string) wordList {
	build := sync.OnceValue(func() map[string][][][]string {
		byStart := map[string][][][]string{}
		for _, written := range phrases {
			var phrase [][]string
			for base := range strings.FieldsSeq(written) {
				phrase = append(phrase, formsOf(base))
			}
			for _, form := range phrase[0] {
				byStart[form] = append(byStart[form], phrase)
			}
		}
		return byStart
	})
	return wordList{byStart: build}
}

// nounForms returns a word and its plural. It errs towards forms that do not exist, since no text has those.
func nounForms(base string) []string {
	return []string{base, base + "s", base + "es", strings.TrimSuffix(base, "y") + "ies"}
}

// verbForms returns a word and all its inflections, and errs likewise.
func verbForms(base string) []string {
	const minInflectedLength = 3
	irregular := strings.Fields(vocabulary().Irregular[base])
	if len(base) < minInflectedLength {
		return append(irregular, base)
	}

	stem := strings.TrimSuffix(base, "e")
	doubled := base + base[len(base)-1:]
	regular := []string{stem + "ed", stem + "ing", doubled + "ed", doubled + "ing", strings.TrimSuffix(base, "y") + "ied"}
	return slices.Concat(nounForms(base), regular, irregular)
}

// find returns where the list's phrases are among some words, in order.
func (l wordList) find(words []word) []span {
	if l.byStart == nil {
		return nil
	}

	var found []span
	byStart := l.byStart()
	for i := 0; i < len(words) && len(found) < maxMatches; i++ {
		last := -1
		for _, phrase := range byStart[words[i].text] {
			last = max(last, endOf(phrase, words, i))
		}
		if last >= 0 {
			found = append(found, span{first: i, last: last})
			i = last
		}
	}
	return found
}

// endOf returns the position of the last word of a phrase whose first is at start, or -1 if the rest does not follow.
func endOf(phrase [][]string, words []word, start int) int {
	at := start
	for _, forms := range phrase[1:] {
		at++
		for at < len(words) && !slices.Contains(forms, words[at].text) && vocabulary().Fillers[words[at].text] {
			at++
		}
		if at == len(words) || !slices.Contains(forms, words[at].text) {
			return -1
		}
	}
	return at
}

// isIn reports whether some words have one of the list's phrases.
func (l wordList) isIn(words []word) bool {
	return len(l.find(words)) > 0
}

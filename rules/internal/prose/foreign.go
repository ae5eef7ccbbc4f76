package prose

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// A sentence is in another script if it has at least minOtherScript such letters, and they are
	// more than one in otherScriptShare of all its letters.
	minOtherScript   = 3
	otherScriptShare = 4

	// One foreign word is enough only in a sentence with at most maxBriefWords, and at least
	// minBriefLetters.
	maxBriefWords   = 3
	minBriefLetters = 7

	// An English sentence with minLongWords has one of the commonest words, unless it is a list,
	// which is recognised by having minListCommas.
	minLongWords  = 12
	minListCommas = 3
)

// verbatim matches text that says nothing about a sentence's language: code spans, quotations, paths
// and identifiers.
var verbatim = regexp.MustCompile("`[^`]*`|\"[^\"]*\"|“[^”]*”|\\S*[/_=]\\S*")

// IsForeign reports whether the sentence seems to be in a language other than English.
func (s Sentence) IsForeign() bool {
	if s.IsCode {
		return false
	}

	text := s.ownWords()
	counts := countLanguageSigns(text)
	if counts.otherScript >= minOtherScript && counts.otherScript*otherScriptShare > counts.letters {
		return true
	}

	isBrief := counts.words <= maxBriefWords && counts.letters >= minBriefLetters
	hasEnoughForeign := counts.foreign > 1 || isBrief
	if counts.foreign > counts.english && hasEnoughForeign {
		return true
	}

	isList := strings.Count(text, ",") >= minListCommas
	return counts.english == 0 && counts.words >= minLongWords && !isList
}

// IsEnglish reports whether the sentence has more signs of English than of another language. A path has neither.
func (s Sentence) IsEnglish() bool {
	counts := countLanguageSigns(s.ownWords())
	return counts.english > counts.foreign
}

// ownWords returns the normalized text of the sentence, without what is verbatim.
func (s Sentence) ownWords() string {
	if !strings.ContainsAny(s.Text, "`\"“/_=") {
		return normalize(s.Text)
	}
	return normalize(verbatim.ReplaceAllString(s.Text, " "))
}

// languageSigns counts the evidence of a text's language.
type languageSigns struct {
	words int
	// english counts the common English words. foreign counts the common words of other languages,
	// and the words with a letter outside ASCII.
	english int
	foreign int

	letters int
	// otherScript counts the letters outside the Latin script.
	otherScript int
}

func countLanguageSigns(text string) languageSigns {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' })
	counts := languageSigns{words: len(words)}

	g := grammar()
	for _, word := range words {
		length := utf8.RuneCountInString(word)
		counts.letters += length
		switch {
		case length != len(word):
			counts.foreign++
			counts.otherScript += countOtherScript(word)
		case g.Foreign[word]:
			counts.foreign++
		case g.English[word] || hasEnglishEnding(word):
			counts.english++
		}
	}
	return counts
}

func countOtherScript(word string) int {
	count := 0
	for _, r := range word {
		if r != '\'' && !unicode.Is(unicode.Latin, r) {
			count++
		}
	}
	return count
}

func hasEnglishEnding(word string) bool {
	if _, ending, hasApostrophe := strings.Cut(word, "'"); hasApostrophe {
		return slices.Contains([]string{"t", "s", "ve", "ll", "d", "m", "re"}, ending)
	}
	return slices.ContainsFunc([]string{"ed", "ing"}, func(ending string) bool {
		return len(word) >= minStemLength+len(ending) && strings.HasSuffix(word, ending)
	})
}

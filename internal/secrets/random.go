package secrets

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// This file tells what a generator or a person would make up as a secret from the words and names of ordinary text.

// isMixed reports whether a value mixes letters with digits, or with the symbols that people put in passwords.
func isMixed(value string) bool {
	if !has(value, isLetter) {
		return false
	}
	hasSymbol := strings.ContainsAny(value, "!#$%&*@^~+") && has(value, isUpper) && has(value, isLower)
	return countDigits(value) > 0 || hasSymbol
}

// countDigits counts the digits of a value, other than those in technical words such as sha256.
func countDigits(value string) int {
	if !has(value, isDigit) {
		return 0
	}
	lower := strings.ToLower(value)
	for _, word := range words().TechnicalWords {
		lower = strings.ReplaceAll(lower, word, "")
	}
	count := 0
	for i := range len(lower) {
		if isDigit(lower[i]) {
			count++
		}
	}
	return count
}

// looksChosen reports whether a value is random, or a password that meets the usual rules: both cases and a digit.
func looksChosen(value string) bool {
	if len(value) < minLength || has(value, isSpace) {
		return false
	}
	meetsRules := has(value, isUpper) && has(value, isLower) && countDigits(value) > 0
	return isRandomToken(value) || (meetsRules && hasPasswordShape(value))
}

// isSurelyChosen is [looksChosen] for a value with more digits than a name would have.
func isSurelyChosen(value string) bool { return looksChosen(value) && countDigits(value) > 1 }

// IsStrong reports whether a secret is random, or meets the usual rules for a password.
func (s Secret) IsStrong() bool { return s.Issued || looksChosen(s.Value) || isKeyboardMash(s.Value) }

// hasPasswordShape reports whether a value is short, and lacks the punctuation of code, paths and qualified names.
func hasPasswordShape(value string) bool {
	const longest = 40
	separators := 0
	for i := range len(value) {
		if strings.IndexByte(`.,:;/\=()[]{}<>|`, value[i]) >= 0 {
			separators++
		}
	}
	return len(value) <= longest && separators <= 1 && !strings.HasSuffix(value, "(")
}

// isRandomToken reports whether a value looks random for the most part, and not just in one of its words.
func isRandomToken(value string) bool {
	const mostInWords = 0.5 // as in a token with a vendor's name before it
	return LooksRandom(value) && wordShare(value) <= mostInWords
}

// IsWordlike reports whether a text could be words or a name, as opposed to a piece of a password or a token.
func IsWordlike(text string) bool {
	return !isMixed(text) && !isJumbled(text)
}

// isDigest reports whether a value has the shape of a hash or a UUID.
func isDigest(value string) bool {
	digits := strings.ReplaceAll(value, "-", "")
	isHex := all(digits, func(b byte) bool { return isDigit(b) || ('a' <= b|0x20 && b|0x20 <= 'f') })
	return isHex && slices.Contains([]int{32, 40, 64, 128}, len(digits))
}

// LooksRandom reports whether a value has a part that no person would have made up.
func LooksRandom(value string) bool {
	const shortestRun = 16
	for at := 0; at < len(value); at++ {
		end := skip(value, at, isAlphanumeric)
		if end-at >= shortestRun && isJumbled(value[at:end]) {
			return true
		}
		at = end
	}
	return isDigest(value) && has(value, isLetter)
}

// isKeyboardMash reports whether a long value is random as a whole, though symbols cut it into short runs.
func isKeyboardMash(value string) bool {
	const shortest = 20
	if len(value) < shortest || utf8.RuneCountInString(value) != len(value) || has(value, isSpace) {
		return false
	}
	isPattern := strings.ContainsAny(value, `[\`) // a regular expression, most likely
	return (countDigits(value) > 1 && isJumbled(value)) || (hasManySymbols(value) && !isPattern && wordShare(value) < wordyShare)
}

// isJumbled reports whether a text often breaks the habits of words and names: by switching between letters and
// digits, by a capital in the middle, or by a third consonant in a row. Random text does so at over half of its
// characters, and camel case at about a fifth. A name that is thick with abbreviations may do so more often, but much
// of it is still words.
func isJumbled(text string) bool {
	breaks := 0
	consonants := 0
	for i := range len(text) {
		this := text[i]
		previous := byte(' ')
		if i > 0 {
			previous = text[i-1]
		}
		switchesKind := isAlphanumeric(previous) && isAlphanumeric(this) && isDigit(previous) != isDigit(this)
		switchesCase := isLower(previous) && isUpper(this)
		if switchesCase {
			consonants = 0
		}
		if isLetter(this) && strings.IndexByte("aeiou", this|0x20) < 0 {
			consonants++
		} else {
			consonants = 0
		}
		if switchesKind || switchesCase || consonants >= 3 {
			breaks++
		}
	}
	return 3*breaks >= len(text) && len(text) >= minLength && wordShare(text) < wordyShare
}

// wordyShare is the least [wordShare] of a name. Random text seldom has half as much.
const wordyShare = 0.4

// wordShare returns how much of a text is made of words that could be spoken. Short ones turn up by chance, and do not count.
func wordShare(text string) float64 {
	const shortestWord = 4
	inWords := 0
	for start, end := nextWord(text, 0); start < end; start, end = nextWord(text, end) {
		isCapitalised := end-start == shortestWord-1 && isUpper(text[start]) && isLower(text[start+1]) // as Key is
		if (end-start >= shortestWord || isCapitalised) && isSpeakable(text[start:end]) {
			inWords += end - start
		}
	}
	return float64(inWords) / float64(max(len(text), 1))
}

// isSpeakable reports whether a word has vowels enough, and none of the letters that are rare but beside a vowel.
func isSpeakable(word string) bool {
	const longestCluster = 3
	vowels := 0
	cluster := 0
	for i := range len(word) {
		if isVowel(word[i]) {
			vowels++
			cluster = 0
			continue
		}
		cluster++
		isBesideVowel := (i > 0 && isVowel(word[i-1])) || (i+1 < len(word) && isVowel(word[i+1]))
		isRare := strings.IndexByte("jqvxz", word[i]|0x20) >= 0
		if cluster > longestCluster || (isRare && !isBesideVowel) {
			return false
		}
	}
	return 5*vowels >= len(word)
}

func isVowel(b byte) bool { return strings.IndexByte("aeiouy", b|0x20) >= 0 }

// hasManySymbols reports whether a value has as many different symbols as only a generator would put in one.
func hasManySymbols(value string) bool {
	const symbols, many = "!@#$%^&*()+=", 4
	count := 0
	for _, symbol := range symbols {
		if strings.ContainsRune(value, symbol) {
			count++
		}
	}
	return count >= many && !has(value, isSpace)
}

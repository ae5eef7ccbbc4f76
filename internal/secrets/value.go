package secrets

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// minLength is the shortest value that can be told from chance text.
	minLength = 8
	// minPasswordLength is the shortest that is taken for a password on the word of its name alone.
	minPasswordLength = 4
)

// A form is how a value is written.
type form int

const (
	quoted       form = iota
	exported          // bare, as in NAME=value
	bare              // and alone up to the end of its line
	inExpression      // bare, with more after it
)

// judge returns how sure it is that a value is secret, given its name's role.
func judge(role role, value string, form form) Confidence {
	if role <= namesFileSecret || len(value) < minPasswordLength || isPlaceholder(value) || isLocation(value) {
		return Unlikely
	}
	if form != quoted && isCode(value) {
		return Unlikely
	}
	hasSpace := has(value, isSpace)
	if !hasSpace && (LooksRandom(value) || isKeyboardMash(value)) {
		if role == namesKey && isDigest(value) && form != exported {
			return Unlikely
		}
		return Distinct
	}
	if role == namesKey || isExample(value) || isNumeric(value) {
		return Unlikely
	}

	mayBeVariable := form != quoted && form != exported && all(value, isVariableByte)
	if !hasSpace && isMixed(value) {
		return judgeMixed(role, value, mayBeVariable && (form == inExpression || mentionsSecret(value)))
	}
	switch {
	case role != namesPassword, mentionsSecret(value), form == inExpression:
		return Unlikely
	case form == exported:
		return Plain
	case isLabel(value):
		return Unlikely
	case mayBeVariable && !all(value, isDigit):
		return Ambiguous
	}
	return Plain
}

func isVariableByte(b byte) bool { return isNameByte(b) || b == '$' }

// judgeMixed is [judge] for a value in which letters are mixed with digits or symbols.
func judgeMixed(role role, value string, mayBeVariable bool) Confidence {
	const shortestToken = 12
	switch {
	case mayBeVariable && !(looksChosen(value) && countDigits(value) > 1):
		return Ambiguous
	case role == namesPassword && len(value) < minLength:
		return Plain
	case role == namesPassword:
		return Distinct
	case looksChosen(value), len(value) >= shortestToken && countDigits(value) > 1:
		return Distinct
	}
	return Unlikely
}

// isPlaceholder reports whether a value is a default, or stands for one that is to be filled in.
func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	if slices.Contains(words().Ordinary, lower) {
		return true
	}
	for _, placeholder := range words().Placeholders {
		if strings.Contains(lower, placeholder) {
			return true
		}
	}
	return isReference(value) || strings.HasPrefix(value, "-----") || strings.HasPrefix(value, opensshStart)
}

// isReference reports whether a value is a name in the brackets of some template, or a shell's variable.
func isReference(value string) bool {
	if hasManySymbols(value) {
		return false
	}
	for _, pair := range []string{"<>", "{}", "[]", "%%", "__"} {
		if strings.HasPrefix(value, pair[:1]) && strings.HasSuffix(value, pair[1:]) && !looksChosen(value) {
			return true
		}
	}
	variable, isVariable := strings.CutPrefix(value, "$")
	if isVariable && all(variable, isNameByte) && !looksChosen(variable) {
		return true
	}
	return strings.Contains(value, "$(") || strings.Contains(value, "%(")
}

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

// isExample reports whether a value says of itself that it is not real.
func isExample(value string) bool {
	return slices.ContainsFunc(splitWords(value), func(word string) bool {
		return slices.Contains(words().ExampleWords, word)
	})
}

// isNumeric reports whether a value is a version, a decimal or an escaped byte.
func isNumeric(value string) bool {
	if strings.HasPrefix(value, `\x`) && len(value) < minLength {
		return true
	}
	return strings.Contains(value, ".") && strings.Trim(value, "^~>=v0123456789.") == ""
}

// mentionsSecret reports whether a value speaks of a secret, as the names of fields and variables do.
func mentionsSecret(value string) bool {
	lower := strings.ToLower(value)
	return slices.ContainsFunc([]string{"pass", "pwd", "secret", "token", "key"}, func(word string) bool {
		return strings.Contains(lower, word)
	})
}

// isLocation reports whether a value is a URL or a path, which says where a secret is kept.
func isLocation(value string) bool {
	if strings.Contains(value, "://") || strings.HasPrefix(value, "arn:") {
		return true
	}
	isRooted := slices.ContainsFunc([]string{"/", "./", "../", "~/"}, func(start string) bool {
		return strings.HasPrefix(value, start)
	})
	if !all(strings.TrimPrefix(value, "~"), func(b byte) bool { return isNameByte(b) || b == '/' }) {
		return false
	}
	hasExtension := strings.Contains(value[strings.LastIndexByte(value, '/')+1:], ".")
	isPath := isRooted || (strings.Contains(value, "/") && hasExtension)
	return isPath && (!has(value, isUpper) || !isJumbled(value))
}

// isCode reports whether a value with no quotes is an expression, such as a call or a member of an object.
func isCode(value string) bool {
	name := strings.TrimLeft(value, "&*!@:$-+?")
	end := skip(name, 0, isNameByte)
	rest := name[end:]
	if LooksRandom(name[:end]) && !strings.Contains(name[:end], ".") {
		return false
	}
	if rest == "" {
		isMember := strings.Contains(name, ".") && !looksChosen(name[strings.LastIndexByte(name, '.')+1:])
		return (isMember && !LooksRandom(name)) || (name != value && !looksChosen(name))
	}
	opensCode := slices.ContainsFunc([]string{"(", "[", "{", "<", ">", "::", "!(", "?.", "|"}, func(start string) bool {
		return strings.HasPrefix(rest, start)
	})
	return opensCode && !(isJumbled(value) && looksChosen(value))
}

// isLabel reports whether a value made of words is for people to read, as in a form or a translation.
func isLabel(value string) bool {
	if has(value, isUpper) || utf8.RuneCountInString(value) != len(value) || !has(value, isAlphanumeric) {
		return true
	}
	if !all(value, func(b byte) bool { return isNameByte(b) || b == ' ' }) || value != strings.TrimSpace(value) {
		return true
	}
	return strings.Contains(value, " ") && slices.ContainsFunc(strings.Fields(value), func(word string) bool {
		return slices.Contains(words().SentenceWords, word)
	})
}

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
	return LooksRandom(value) || (has(value, isUpper) && has(value, isLower) && countDigits(value) > 0)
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
	return (countDigits(value) > 1 && isJumbled(value)) || (hasManySymbols(value) && !isPattern)
}

// isJumbled reports whether a text often breaks the habits of words and names: by switching between letters and
// digits, by a capital in the middle, or by a third consonant in a row. Random text does so at over half of its
// characters, and camel case at about a fifth.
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
	return 3*breaks >= len(text) && len(text) >= minLength
}

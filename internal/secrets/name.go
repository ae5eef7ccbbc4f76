package secrets

import (
	"slices"
	"strings"
)

// maxNameLength is the longest word that is taken for a setting's name.
const maxNameLength = 128

// A role is what a setting's name says of its value. The later it is listed, the less a value needs to count as secret.
type role int

const (
	notSecret       role = iota
	namesFileSecret      // as SALT or PIN, which count only in a file of secrets
	namesKey             // as MAPS_KEY, which may as well be a key of a map
	namesToken           // as API_KEY, or PASSWORD_PROD
	namesPassword        // as DB_PASSWORD
)

// roleOf returns what a name says of its value.
func roleOf(name string) role {
	if len(name) > maxNameLength {
		return notSecret
	}
	// Of a qualified name, such as a class's, only the end tells what it is.
	segments := strings.Split(name, ".")
	parts := splitWords(strings.Join(segments[max(len(segments)-2, 0):], "."))
	isVariable := !has(name, isLower) && name != "PASS" && name != "PWD"
	strongest := notSecret
	for i, part := range parts {
		previous := ""
		if i > 0 {
			previous = parts[i-1]
		}
		found := roleOfWord(previous, part, isVariable)
		if i < len(parts)-1 && found == namesPassword {
			found = namesToken
		}
		strongest = max(strongest, found)
	}
	if strongest == notSecret {
		return notSecret
	}
	last := parts[len(parts)-1]
	if slices.Contains(words().DigestWords, last) || slices.Contains(words().IdentifierWords, last) {
		return notSecret
	}
	return strongest
}

// roleOfWord returns what one word of a name says, given the word before it.
// isVariable is set for a name in capitals, as environment variables have.
func roleOfWord(previous, word string, isVariable bool) role {
	known := words()
	isAbbreviation := slices.Contains(known.PasswordAbbreviations, word)
	switch {
	case slices.Contains(known.NameQualifiers, previous):
		return notSecret
	case slices.ContainsFunc(known.PasswordWords, func(ending string) bool { return strings.HasSuffix(word, ending) }):
		return namesPassword
	case isAbbreviation && isVariable:
		return namesPassword
	case slices.Contains(known.OpenQualifiers, previous) && !isAbbreviation:
		return notSecret
	case isAbbreviation, slices.Contains(known.TokenWords, word), strings.HasSuffix(word, "token"):
		return namesToken
	case (word == "key" || word == "keys") && slices.Contains(known.KeyQualifiers, previous):
		return namesToken
	case word == "key", word == "sig":
		return namesKey
	case slices.Contains(known.FileWords, word):
		return namesFileSecret
	}
	return notSecret
}

// endsInOneOf reports whether the last word of a name is in a list.
func endsInOneOf(name string, list []string) bool { return slices.Contains(list, lastWord(name)) }

// lastWord returns the last of [splitWords], or "".
func lastWord(name string) string {
	parts := splitWords(name)
	if len(parts) == 0 {
		return ""
	}
	return parts[len(parts)-1]
}

// splitWords returns the words of a name in lower case, whether it is in snake, kebab or camel case. Digits are dropped.
func splitWords(name string) []string {
	var parts []string
	for start, end := nextWord(name, 0); start < end; start, end = nextWord(name, end) {
		parts = append(parts, strings.ToLower(name[start:end]))
	}
	return parts
}

// nextWord returns where the first word of a name from an offset lies. If there is none, start is end.
func nextWord(name string, from int) (start, end int) {
	start = skip(name, from, func(b byte) bool { return !isLetter(b) })
	end = skip(name, start, isUpper)
	if end-start > 1 && end < len(name) && isLower(name[end]) {
		return start, end - 1 // the K of APIKey begins the next word
	}
	return start, skip(name, end, isLower)
}

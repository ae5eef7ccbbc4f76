package secrets

import "strings"

// listLength is how much of a list is read.
const listLength = 2048

// readItems adds the secrets in the list that a name is given at an offset, and reports whether it is given one.
// That may be in brackets or, as in YAML, on the lines below. A name in the plural may be given a map.
func (f *finder) readItems(role role, name string, at int) bool {
	text := f.text[:min(at+listLength, len(f.text))]
	at = skip(text, at, isBlank)
	if at == len(text) {
		return false
	}
	isPlural := strings.HasSuffix(lastWord(name), "s") && !strings.HasSuffix(lastWord(name), "ss")
	switch opening := text[at]; {
	case opening == '[' || opening == '(' || (opening == '{' && isPlural):
		return f.readBracketed(role, text, at)
	case opening == '\n' || opening == '\r':
		return f.readLinesBelow(role, text, at, isPlural)
	}
	return false
}

// readBracketed reads the strings up to the first closing bracket, and reports whether there are any.
func (f *finder) readBracketed(role role, text string, at int) bool {
	found := false
	previous := "" // in a map, the name of the value
	for at++; at < len(text) && strings.IndexByte("])}([{", text[at]) < 0; at++ {
		if !isQuote(text[at]) {
			continue
		}
		found = true
		value := f.quotedValue(at)
		if !isNamedOpen(previous) {
			f.addItem(role, at+1, value, quoted)
		}
		previous = value
		at += len(value) + 1
	}
	return found
}

// readLinesBelow reads the items of a list in YAML, or the values of a map, and reports whether there are any.
func (f *finder) readLinesBelow(role role, text string, at int, mayBeMap bool) bool {
	found := false
	indent := 0
	for {
		lineEnd := strings.IndexByte(text[at:], '\n')
		if lineEnd < 0 {
			return found
		}
		lineStart := at + lineEnd + 1
		at = skip(text, lineStart, isBlank)
		if !found {
			indent = at - lineStart
		}
		afterKey := skip(text, at, isNameByte)
		switch {
		case at-lineStart != indent:
			return found
		case strings.HasPrefix(text[at:], "- "):
			at += len("- ")
		case mayBeMap && indent > 0 && strings.HasPrefix(text[afterKey:], ": ") && !isNamedOpen(text[at:afterKey]):
			at = afterKey + len(": ")
		default:
			return found
		}
		found = true
		if at < len(text) && isQuote(text[at]) {
			f.addItem(role, at+1, f.quotedValue(at), quoted)
		} else {
			f.addItem(role, at, f.bareValue(at), bare)
		}
	}
}

// isNamedOpen reports whether a name says that its value is an identifier or a digest.
func isNamedOpen(name string) bool {
	return endsInOneOf(name, words().IdentifierWords) || endsInOneOf(name, words().DigestWords)
}

// addItem adds an item of a list if it is plainly a secret. Many such lists hold the names of secrets.
func (f *finder) addItem(role role, start int, value string, form form) {
	isName := mentionsSecret(value) && !LooksRandom(value)
	if judge(role, value, form) == Distinct && looksChosen(value) && !isName {
		f.add(start, start+len(value), Distinct)
	}
}

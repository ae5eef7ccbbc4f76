package secrets

import "strings"

// Find returns the secrets in a text, with those that are merely [Unlikely] or [Ambiguous].
// Matches may overlap, and none spans a line end. It takes time in proportion to the text.
func Find(text string) []Match {
	f := finder{text: text, tokens: tokenFormats()}
	hints := hintSet()
	for at := hints.next(text, 0); at >= 0; at = hints.next(text, at) {
		at = f.readAround(at)
	}
	f.readPrivateKeys()
	return f.matches
}

// FindUnder is [Find] for a text that is the value of a named thing, such as a member of a JSON object.
func FindUnder(name, text string) []Match {
	matches := Find(text)
	if name == "" || len(text) > maxValueLength || strings.ContainsAny(text, "\r\n") {
		return matches
	}
	role := roleOf(name)
	if role == notSecret {
		return matches
	}
	start := skipAuthScheme(text, 0)
	if start == len(text) {
		return matches
	}
	secret := Secret{Value: text[start:], Name: lastWord(name), Confidence: judge(role, text[start:], quoted)}
	return append(matches, Match{Secret: secret, Start: start, End: len(text)})
}

// A finder collects the matches in one text.
type finder struct {
	text    string
	tokens  *tokenTable
	matches []Match
	// tokenEnd is where the last possible token ended, so that no run of characters is read twice.
	tokenEnd int
	// valueEnd is where the last value with no quotes ended.
	valueEnd int
}

func (f *finder) add(start, end int, confidence Confidence) {
	secret := Secret{Value: f.text[start:end], Confidence: confidence}
	f.matches = append(f.matches, Match{Secret: secret, Start: start, End: end})
}

// addIssued adds a vendor's token or a line of a key, and returns its match.
func (f *finder) addIssued(start, end int) *Match {
	secret := Secret{Value: f.text[start:end], Confidence: Distinct, Issued: true}
	f.matches = append(f.matches, Match{Secret: secret, Start: start, End: end})
	return &f.matches[len(f.matches)-1]
}

// readAround looks at the word or the URL that a hint ends in, and returns the offset from which to look for the next.
func (f *finder) readAround(hintEnd int) int {
	if strings.HasSuffix(f.text[:hintEnd+1], "://") {
		f.readLogin(hintEnd + 1)
	}
	if !isNameByte(f.text[hintEnd]) {
		return hintEnd + 1
	}
	start := hintEnd
	for start > 0 && isNameByte(f.text[start-1]) {
		start--
	}
	end := skip(f.text, hintEnd, isNameByte)
	start = skip(f.text[:end], start, func(b byte) bool { return b == '-' || b == '.' })

	// A token may also follow a part of a name, as in token-ghp_… or api.sk-….
	for at := start; at < end; at = skip(f.text, at, isAlphanumeric) + 1 {
		f.readToken(at)
	}
	if start < end && end-start <= maxNameLength {
		f.readSetting(start, end)
		f.readDatabaseLogin(start, end)
		if start > 0 && f.text[start-1] == '-' {
			f.readLoginOption(start, end)
		}
	}
	return end
}

// Classes of bytes.
const (
	lowerClass = 1 << iota
	upperClass
	digitClass
	joinerClass // _ - .
)

var byteClasses = func() (classes [256]uint8) {
	for b := 'a'; b <= 'z'; b++ {
		classes[b] = lowerClass
		classes[b-'a'+'A'] = upperClass
	}
	for b := '0'; b <= '9'; b++ {
		classes[b] = digitClass
	}
	for _, b := range "_-." {
		classes[b] = joinerClass
	}
	return classes
}()

func isLower(b byte) bool        { return byteClasses[b] == lowerClass }
func isUpper(b byte) bool        { return byteClasses[b] == upperClass }
func isDigit(b byte) bool        { return byteClasses[b] == digitClass }
func isLetter(b byte) bool       { return byteClasses[b]&(lowerClass|upperClass) != 0 }
func isAlphanumeric(b byte) bool { return byteClasses[b]&^joinerClass != 0 }
func isNameByte(b byte) bool     { return byteClasses[b] != 0 }
func isBlank(b byte) bool        { return b == ' ' || b == '\t' }
func isSpace(b byte) bool        { return isBlank(b) || b == '\r' || b == '\n' }
func isQuote(b byte) bool        { return b == '"' || b == '\'' || b == '`' }

// skip returns the offset of the first byte from at that is not of a class.
func skip(text string, at int, isOfClass func(byte) bool) int {
	for at < len(text) && isOfClass(text[at]) {
		at++
	}
	return at
}

// all reports whether every byte of text is of a class.
func all(text string, isOfClass func(byte) bool) bool {
	return skip(text, 0, isOfClass) == len(text)
}

// has reports whether any byte of text is of a class.
func has(text string, isOfClass func(byte) bool) bool {
	return !all(text, func(b byte) bool { return !isOfClass(b) })
}

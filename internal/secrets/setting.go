package secrets

import (
	"slices"
	"strings"
)

const (
	// maxValueLength is the longest value of a setting that is read.
	maxValueLength = 8 << 10
	// lookAhead is how far from its name a value may begin.
	lookAhead = 160
)

// A link is how firmly a value is tied to the name before it.
type link int

const (
	noLink link = iota
	// nearby is a value that merely follows a name, as in f("password", "x") or Bearer x.
	nearby
	// assigned is a value that is given to a name, as in password: x or --password x.
	assigned
)

// readSetting adds the value of the name at text[start:end], if that names a secret.
func (f *finder) readSetting(start, end int) {
	if end == len(f.text) || f.text[end] == '/' { // a path, most likely
		return
	}
	role := roleOf(f.text[start:end])
	if role == notSecret || f.followsOpenQualifier(start) {
		return
	}
	first := len(f.matches)
	if !f.readElement(role, start, end) {
		f.readAssignment(role, start, end)
	}
	for i := first; i < len(f.matches); i++ {
		f.matches[i].Name = lastWord(f.text[start:end])
	}
}

// followsOpenQualifier reports whether the name at start is the second word of a phrase such as "public key".
func (f *finder) followsOpenQualifier(start int) bool {
	const longestQualifier = 16
	before := f.text[max(start-longestQualifier, 0):start]
	isKey := strings.EqualFold(f.text[start:skip(f.text, start, isNameByte)], "key")
	return isKey && strings.HasSuffix(before, " ") && slices.Contains(words().OpenQualifiers, lastWord(before))
}

// readAssignment adds the value that follows the name at text[start:end].
func (f *finder) readAssignment(role role, start, end int) {
	at, tie := f.findValue(start, end)
	endsPath := start > 0 && f.text[start-1] == '/'
	if tie == noLink || (tie == nearby && endsPath) {
		return
	}
	isVariable := !has(f.text[start:end], isLower)
	isParameter := start > 0 && strings.IndexByte("?&;", f.text[start-1]) >= 0
	isExported := f.text[end:at] == "=" && (isVariable || isParameter)
	if tie == assigned && f.readItems(role, f.text[start:end], at) {
		return
	}
	first := len(f.matches)
	f.readValue(role, at, tie, isExported)
	if isVariable && tie == assigned && len(f.matches) > first {
		f.matches[first].raiseForVariable(role, f.formOfBare(f.matches[first].End, false))
	}
}

// raiseForVariable makes a match surer since its name is in capitals, as those of settings are and those of labels and
// of a map's keys are not. The form is that of a bare value in its place.
func (m *Match) raiseForVariable(role role, form form) {
	switch {
	case m.Confidence == Ambiguous && form != inExpression && has(m.Value, isLower) && all(m.Value, isLetter):
		m.Confidence = Plain
	case role == namesKey && isDigest(m.Value) && LooksRandom(m.Value) && !isSpecimen(m.Value):
		m.Confidence = Distinct
	}
}

// readElement adds the content of an XML element such as <password>, and reports whether the name is one's.
func (f *finder) readElement(role role, start, end int) bool {
	if start == 0 || f.text[start-1] != '<' || f.text[end] != '>' {
		return false
	}
	content := f.text[end+1 : min(end+1+maxValueLength, len(f.text))]
	length := strings.IndexAny(content, "<\r\n")
	if length > 0 && strings.HasPrefix(content[length:], "</"+f.text[start:end]) {
		f.add(end+1, end+1+length, judge(role, content[:length], quoted))
	}
	return true
}

// findValue returns where the value of the name at text[start:end] begins.
func (f *finder) findValue(start, end int) (int, link) {
	text := f.text[:min(end+lookAhead, len(f.text))]
	isQuoted := isQuote(text[end])
	at := end
	if isQuoted {
		at++
	}
	at = skip(text, at, func(b byte) bool { return b == ']' })
	if next, ok := skipType(text, at); ok {
		return next, assigned
	}
	afterName := at
	at = skip(text, at, isBlank)
	if next, ok := skipSeparator(text, at); ok {
		if !isQuoted && text[next-1] == ':' && next < len(text) && !isSpace(text[next]) && !isQuote(text[next]) {
			return next, linkByBareColon(text[start:end], text[next:])
		}
		return next, assigned
	}
	if next, tie := findValueMember(text, at); tie != noLink {
		return next, tie
	}
	rest := text[at:]
	isOption := start >= 2 && text[start-2:start] == "--"
	for _, operator := range []string{"===", "==", "!==", "!=", "||", "??", "(", "BY ", "by "} {
		if strings.HasPrefix(rest, operator) {
			return at + len(operator), nearby
		}
	}
	switch {
	case isQuoted && strings.HasPrefix(rest, ","):
		next := skip(text, at+1, isSpace)
		if next < len(text) && isQuote(text[next]) {
			return next, nearby
		}
		return at, noLink
	case at == afterName:
		return at, noLink
	case isOption && !strings.HasPrefix(rest, "-") && isMixed(f.bareValue(at)):
		return at, assigned
	}
	return at, nearby
}

// linkByBareColon returns the link between a name and what follows its colon with no space or quote between.
// That may be a header, but is more often the file and the line that grep prints before a match.
func linkByBareColon(name, rest string) link {
	afterNumber := rest[skip(rest, 0, isDigit):]
	isLineNumber := len(afterNumber) < len(rest) && strings.HasPrefix(afterNumber, ":")
	isFileName := strings.Contains(name, ".") && roleOf(name[strings.LastIndexByte(name, '.'):]) == notSecret
	if isLineNumber || isFileName {
		return noLink
	}
	return nearby
}

// skipSeparator returns the end of the sign of assignment at an offset, if there is one.
func skipSeparator(text string, at int) (int, bool) {
	rest := text[at:]
	for _, other := range []string{"==", "::", "://", "=~"} {
		if strings.HasPrefix(rest, other) {
			return at, false
		}
	}
	for _, separator := range []string{":=", ":-", "=>", "?=", "<-", "=", ":"} {
		if strings.HasPrefix(rest, separator) {
			return at + len(separator), true
		}
	}
	return at, false
}

// skipType returns the end of a declaration's type and its equals sign, as in `: str = "`, if a string follows them.
func skipType(text string, at int) (int, bool) {
	const longestType = 32
	text = text[:min(at+longestType, len(text))]
	end := skip(text, at, func(b byte) bool {
		return isAlphanumeric(b) || strings.IndexByte(" :&'*?|[]<>", b) >= 0
	})
	isDeclaration := strings.HasPrefix(text[at:], ":") || strings.Count(text[at:end], " ") <= 2
	if skip(text, at+1, isDigit) > at+1 { // a line's number, as grep prints it
		isDeclaration = false
	}
	if !isDeclaration || !strings.HasPrefix(text[end:], `= "`) && !strings.HasPrefix(text[end:], `= '`) {
		return at, false
	}
	return end + 1, true
}

// findValueMember finds the value of a setting whose name is itself a value, as in Kubernetes' name: and value:,
// XML's key= and value=, or a variable of Terraform's with its default.
func findValueMember(text string, at int) (int, link) {
	tie := assigned
	if strings.HasPrefix(text[at:], "{") { // other members of the block may come first
		block, _, _ := strings.Cut(text[at:], "}")
		at += max(strings.Index(block, "default"), 0)
		tie = nearby
	}
	// Between the lines may stand a diff's sign or a line's number.
	at = skip(text, at, func(b byte) bool { return isSpace(b) || isQuote(b) || isDigit(b) || strings.IndexByte(",+-", b) >= 0 })
	end := skip(text, at, isLetter)
	member := strings.ToLower(text[at:end])
	if member != "value" && member != "default" {
		return at, noLink
	}
	end = skip(text, end, func(b byte) bool { return isBlank(b) || isQuote(b) })
	if next, ok := skipSeparator(text, end); ok {
		return next, tie
	}
	return at, noLink
}

// readValue adds the value that begins at or just after an offset.
// isExported is set if it is written as NAME=value in the environment, or name=value in a query or a connection string.
func (f *finder) readValue(role role, at int, tie link, isExported bool) {
	if !isExported {
		start := skip(f.text, at, isBlank)
		at = skipWrapping(f.text[:min(start+lookAhead, len(f.text))], start)
		isWrapped := at > start+len("b") // and not merely after a string's prefix
		if isWrapped {
			tie = nearby
		}
	}
	if at >= len(f.text) {
		return
	}

	var value string
	form := quoted
	if isQuote(f.text[at]) {
		value = f.quotedValue(at)
		at++
		scheme := skipAuthScheme(value, 0)
		at += scheme
		value = value[scheme:]
	} else {
		at = skipAuthScheme(f.text, at)
		value = f.bareValue(at)
		form = f.formOfBare(at+len(value), isExported)
	}
	if value == "" {
		return
	}
	confidence := judge(role, value, form)
	isNameOrOption := (mentionsSecret(value) || strings.HasPrefix(value, "-")) && !LooksRandom(value)
	if tie == nearby && (confidence != Distinct || !looksChosen(value) || isNameOrOption) {
		confidence = Unlikely
	}
	f.add(at, at+len(value), confidence)
}

// skipWrapping passes over what may stand between a sign of assignment and a literal: a string's prefix, a call such
// as SecretStr(, a bracket, or a line end. If no literal follows, it returns the offset that it was given.
func skipWrapping(text string, start int) int {
	at := skip(text, start, func(b byte) bool { return isNameByte(b) || b == ':' || b == '[' || b == ']' || b == '@' })
	isPrefix := at-start <= 1
	if isPrefix && at < len(text) && isQuote(text[at]) {
		return at
	}
	isCall := strings.HasPrefix(text[at:], "(")
	if at > start && !isCall {
		return start
	}
	at = skip(text, at, func(b byte) bool { return isSpace(b) || strings.IndexByte(`(\|>-`, b) >= 0 })
	onNextLine := !isCall && strings.Contains(text[start:at], "\n")
	if at < len(text) && (isQuote(text[at]) || onNextLine) {
		return at
	}
	return start
}

// skipAuthScheme passes over a word such as Bearer at an offset.
func skipAuthScheme(text string, at int) int {
	for _, scheme := range []string{"bearer ", "basic ", "token "} {
		end := at + len(scheme)
		if end <= len(text) && strings.EqualFold(text[at:end], scheme) {
			return end
		}
	}
	return at
}

// quotedValue returns the content of the string whose opening quote is at an offset, as it is spelt.
// A string that its line does not close was cut short, and ends at the first space.
func (f *finder) quotedValue(at int) string {
	quote := f.text[at]
	rest := f.text[at+1 : min(at+maxValueLength, len(f.text))]
	for i := 0; i < len(rest) && rest[i] != '\n'; i++ {
		if rest[i] == '\\' && !strings.HasPrefix(rest[i+1:], "\n") {
			i++
		} else if rest[i] == quote {
			return rest[:i]
		}
	}
	return f.bareValue(at + 1)
}

// bareValue returns the value with no quotes that begins at an offset.
func (f *finder) bareValue(at int) string {
	const longestInner = 128 // of a value inside another, so that no long run is read again and again
	longest := maxValueLength
	if at < f.valueEnd {
		longest = longestInner
	}
	text := f.text[:min(at+longest, len(f.text))]
	end := at
	for end < len(text) && !endsBareValue(text[end:]) {
		end++
	}
	f.valueEnd = max(f.valueEnd, end)
	value := strings.TrimRight(text[at:end], ",;.:")
	for _, pair := range []string{"()", "{}", "[]", "<>"} {
		if !strings.Contains(value, pair[:1]) {
			value = strings.TrimRight(value, pair[1:]+",;")
		}
	}
	return value
}

// endsBareValue reports whether a value with no quotes stops where rest begins.
func endsBareValue(rest string) bool {
	switch rest[0] {
	case '\\': // an escaped quote or line end
		return len(rest) == 1 || strings.IndexByte(`"'nrt\`, rest[1]) >= 0
	case '<':
		return strings.HasPrefix(rest, "</")
	case ';', '&', ',': // the next setting of a connection string, a query or minified code
		next := rest[:min(len(rest), 32)]
		end := skip(next, 1, func(b byte) bool { return isNameByte(b) || b == ' ' })
		return end > 1 && end < len(next) && strings.IndexByte("=:(", next[end]) >= 0
	}
	return rest[0] <= ' ' || isQuote(rest[0])
}

// formOfBare tells from what follows a bare value, at end, whether it is likely to be code.
func (f *finder) formOfBare(end int, isExported bool) form {
	rest := f.text[end:min(end+lookAhead, len(f.text))]
	line, _, _ := strings.Cut(rest, "\n")
	line = strings.TrimSpace(line)
	endsArgument := strings.HasPrefix(line, ",") || strings.HasPrefix(line, ")")
	switch {
	case isExported && !endsArgument:
		return exported
	case line == "" || line[0] == '#' || line[0] == '\\' || isQuote(line[0]):
		return bare
	}
	return inExpression
}

package secrets

import "strings"

// readLogin adds the password of the URL whose authority begins at start, or else its user if that is a token.
func (f *finder) readLogin(start int) {
	const longestLogin = 1024
	text := f.text[:min(start+longestLogin, len(f.text))]
	end := skip(text, start, func(b byte) bool {
		return !isSpace(b) && !isQuote(b) && b != '/' && b != '\\' && b != '<'
	})
	at := strings.LastIndexByte(text[start:end], '@')
	if at < 0 {
		return
	}
	user, password, _ := strings.Cut(text[start:start+at], ":")
	if strings.ContainsAny(user, "?#") { // the @ is in a query
		return
	}
	if LooksRandom(user) && !isPlaceholder(user) {
		f.add(start, start+len(user), Distinct)
	}
	f.addPassword(start, user, password)
}

// readLoginOption adds the password in an option such as curl's -u name:password, or MySQL's -ppassword.
// The option's name is at text[start:end], after its dashes.
func (f *finder) readLoginOption(start, end int) {
	option := f.text[start:end]
	isShortOption := start >= 2 && isBlank(f.text[start-2])
	if isShortOption && option[0] == 'p' {
		value := f.bareValue(start + 1)
		if looksChosen(value) && !isPlaceholder(value) {
			f.add(start+1, start+1+len(value), Distinct)
		}
		return
	}
	if (option != "u" && option != "user") || !strings.ContainsAny(f.text[end:min(end+1, len(f.text))], " =") {
		return
	}
	at := skip(f.text, end, func(b byte) bool { return isBlank(b) || isQuote(b) || b == '=' })
	user, password, _ := strings.Cut(f.bareValue(at), ":")
	if isMixed(password) { // and so not docker's user:group
		f.addPassword(at, user, password)
	}
}

// addPassword adds the password of the login user:password that begins at start.
func (f *finder) addPassword(start int, user, password string) {
	if password == "" {
		return
	}
	confidence := judge(namesPassword, password, quoted)
	if password == user && confidence == Plain {
		confidence = Unlikely // masking it would hide nothing
	}
	start += len(user) + len(":")
	f.add(start, start+len(password), confidence)
}

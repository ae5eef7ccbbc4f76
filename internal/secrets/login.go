package secrets

import "strings"

// readLogin adds the password of the URL whose authority begins at start, or else its user if that is a token.
func (f *finder) readLogin(start int) {
	const longestLogin = 1024
	text := f.text[:min(start+longestLogin, len(f.text))]
	end := skip(text, start, func(b byte) bool {
		return !isSpace(b) && !isQuote(b) && b != '/' && b != '\\' && b != '<'
	})
	if !strings.Contains(text[start:end], "@") && hasOpenPassword(text[start:end]) { // which may have a slash
		end = skip(text, end, func(b byte) bool { return isBase64(b) || isNameByte(b) })
		end = min(end+1, len(text))
	}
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

// hasOpenPassword reports whether what reads as a URL's host and port has no number for a port.
func hasOpenPassword(authority string) bool {
	_, port, hasPort := strings.Cut(authority, ":")
	return hasPort && !all(port, isDigit) && all(port, func(b byte) bool { return isBase64(b) || isNameByte(b) })
}

// readDatabaseLogin adds the password of a connection string that is no URL, if the word at text[start:end] marks one:
// Go's user:password@tcp(host) for MySQL, or Oracle's thin:user/password@host.
func (f *finder) readDatabaseLogin(start, end int) {
	const longestLogin = 256
	word := f.text[start:end]
	isInLogin := func(b byte) bool { return !isSpace(b) && !isQuote(b) && b != '=' }
	switch {
	case (word == "tcp" || word == "unix") && strings.HasSuffix(f.text[:start], "@") && strings.HasPrefix(f.text[end:], "("):
		first := start - 1
		for first > max(start-longestLogin, 0) && isInLogin(f.text[first-1]) {
			first--
		}
		user, password, _ := strings.Cut(f.text[first:start-1], ":")
		if !strings.HasPrefix(password, "//") { // which would be a URL
			f.addPassword(first, user, password)
		}
	case word == "thin" && strings.HasPrefix(f.text[end:], ":"):
		text := f.text[:min(end+longestLogin, len(f.text))]
		login, _, hasHost := strings.Cut(text[end+1:skip(text, end+1, isInLogin)], "@")
		if user, password, _ := strings.Cut(login, "/"); hasHost {
			f.addPassword(end+1, user, password)
		}
	}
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
	if confidence == Ambiguous {
		confidence = Plain // nothing else stands there
	}
	if (password == user || strings.HasPrefix(password, "%")) && confidence == Plain {
		confidence = Unlikely // masking it would hide nothing, or a format's verb
	}
	start += len(user) + len(":")
	f.add(start, start+len(password), confidence)
}

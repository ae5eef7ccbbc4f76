package secrets

import (
	"slices"
	"strings"
)

// shortestUnnamedPassword is the least that is taken for a password with no name to say so.
const shortestUnnamedPassword = 12

// InVariable returns the secrets in a value that is known to be a literal, and where secrets are usual:
// an environment variable, or a setting in a file of secrets. One that is [Ambiguous] is secret only beside its name.
func InVariable(name, value string) []Secret {
	var found []Secret
	for line := range strings.Lines(value) {
		found = append(found, inValueLine(name, strings.TrimSpace(line))...)
	}
	return found
}

func inValueLine(name, value string) []Secret {
	found := sure(Find(value))
	isCompound := strings.Contains(value, "://") || (len(found) > 0 && strings.ContainsAny(value, " ;"))
	switch {
	case isCompound:
		return append(found, randomParts(value)...)
	case isBlankSetting(value), isMadeUp(name, value):
		return found
	}
	confidence := judgeVariable(name, value)
	if confidence >= Ambiguous {
		found = append(found, Secret{Value: value, Name: lastWord(name), Confidence: confidence})
	}
	return found
}

// isBlankSetting reports whether a value is too short to be secret, a default, or waiting to be filled in.
func isBlankSetting(value string) bool {
	const shortest = 3
	if len(value) < shortest || isLocation(value) || strings.HasPrefix(value, opensshStart) {
		return true
	}
	lower := strings.ToLower(value)
	if LooksRandom(value) {
		return strings.Contains(lower, "example") || strings.Contains(lower, "xxxxxxxx")
	}
	isYours := (strings.HasPrefix(lower, "your") && mentionsSecret(value)) || lastWord(value) == "here"
	isDefault := slices.Contains([]string{"password", "secret", "token"}, lower) || slices.Contains(words().ExampleWords, lower)
	return isYours || isDefault || strings.Contains(lower, "changeme") || (isPlaceholder(value) && !looksChosen(value))
}

// isMadeUp reports whether a value only repeats its name, perhaps with a word such as "test", as those of tests do.
func isMadeUp(name, value string) bool {
	parts := splitWords(value)
	if len(parts) < 2 || has(value, isDigit) {
		return false
	}
	generic := []string{"api", "client", "key", "secret", "token", "password"}
	known := slices.Concat(splitWords(name), words().ExampleWords, generic)
	return !slices.ContainsFunc(parts, func(word string) bool { return !slices.Contains(known, word) })
}

// judgeVariable is [judge] for [InVariable].
func judgeVariable(name, value string) Confidence {
	isRandom := LooksRandom(value) || isKeyboardMash(value)
	role := roleOf(name)
	namesSetting := endsInOneOf(name, words().SettingWords) || endsInOneOf(name, words().IdentifierWords)
	endsInOtherWord := roleOf(lastWord(name)) == notSecret
	isLikePassword := strings.Contains(strings.ToLower(name), "pass") && countDigits(value) > 1
	switch {
	case isDigest(value) && endsInOneOf(name, words().DigestWords):
		return Unlikely
	case isRandom && role == notSecret && (isDigest(value) || namesSetting):
		return Opaque
	case isRandom, role != notSecret && looksChosen(value):
		return Distinct
	case namesSetting:
		return Unlikely
	case role == notSecret:
		return judgeUnnamed(value)
	case endsInOtherWord && len(value) < minLength:
		return Unlikely // as in TOKEN_LIMIT=4096
	case endsInOtherWord && !isLikePassword:
		return Ambiguous // as in TOKEN_ENCODING, which is no secret, and TOKEN_STAGING, which is
	case len(value) >= minLength && isMixed(value):
		return Distinct
	}
	return Plain
}

// judgeUnnamed is [judgeVariable] for a value whose name tells nothing.
func judgeUnnamed(value string) Confidence {
	isShortToken := all(value, isAlphanumeric) && has(value, isDigit) && isJumbled(value)
	if isShortToken || (len(value) >= shortestUnnamedPassword && looksChosen(value)) {
		return Opaque
	}
	return Unlikely
}

// randomParts returns the segments of a URL, a connection string or a comment that could be secret, such as a webhook's path.
func randomParts(value string) []Secret {
	var found []Secret
	isSeparator := func(r rune) bool { return strings.ContainsRune("/?&;=:@#. ", r) }
	for part := range strings.FieldsFuncSeq(value, isSeparator) {
		if LooksRandom(part) || (len(part) >= shortestUnnamedPassword && looksChosen(part)) {
			found = append(found, Secret{Value: part, Confidence: Opaque})
		}
	}
	return found
}

// IsIdentifier reports whether a setting is named as an id or a digest, or has the value of a git commit's id.
func IsIdentifier(name, value string) bool {
	const commitIDLength = 40
	return isNamedOpen(name) || (len(value) == commitIDLength && isDigest(value))
}

// InSetting returns those of [InVariable]'s values that are long enough to be told from other text.
func InSetting(name, value string) []string {
	var values []string
	for _, secret := range InVariable(name, value) {
		if isLong(secret) && !slices.Contains(values, secret.Value) {
			values = append(values, secret.Value)
		}
	}
	return values
}

// InArguments returns the secrets in a command line: those with a shape, and those after an option that is named for one.
func InArguments(args []string) []string {
	var values []string
	for i, arg := range args {
		name, value, isJoined := strings.Cut(arg, "=")
		if !isJoined && strings.HasPrefix(arg, "-") && i+1 < len(args) {
			value = args[i+1]
		}
		if all(name, isNameByte) && roleOf(name) != notSecret && !endsInOneOf(name, words().SettingWords) {
			values = append(values, InSetting(name, value)...)
		}
		for _, match := range Find(arg) {
			isLogin := strings.HasPrefix(arg[match.End:], "@") && match.Confidence == Plain
			isScript := strings.ContainsAny(arg, " \n") // whose settings are the agent's own work
			if match.Issued || isLogin || (match.Confidence == Distinct && !isScript) {
				values = append(values, match.Value)
			}
		}
	}
	return values
}

// Package secrets picks the secret values out of a file that holds some, and
// leaves its ordinary settings. It reads any format of one setting to a line
// (dotenv, INI, YAML, TOML), and JSON, PEM, netrc and bare tokens.
package secrets

import (
	"bytes"
	_ "embed"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/telltale-audit/telltale/internal/knowledge"
	"github.com/telltale-audit/telltale/internal/text"
)

// minLength is the shortest value that can be told from chance text.
const minLength = 8

//go:embed words.yaml
var source []byte

var known = knowledge.Table[struct {
	SecretWords  []string `yaml:"secret_words"`
	SecretParts  []string `yaml:"secret_parts"`
	SettingWords []string `yaml:"setting_words"`
	Ordinary     []string `yaml:"ordinary"`
	Placeholders []string `yaml:"placeholders"`
	Boilerplate  []string `yaml:"boilerplate"`
}](source)

var (
	jsonPair    = regexp.MustCompile(`"([^"\\]+)"\s*:\s*"((?:[^"\\]|\\.)*)"`)
	settingLine = regexp.MustCompile(`^(?:-\s+|export\s+|set\s+|//\S+/:)?["']?([\w.-]+)["']?\s*(?:=|:\s|:$)\s*(.*)$`)
	netrcPair   = regexp.MustCompile(`(?:^|\s)password\s+(\S+)`)
	colonFields = regexp.MustCompile(`^[^\s:]+(?::[^\s:/]+)*:([^\s:/]\S*)$`) // pgpass, htpasswd
	quoted      = regexp.MustCompile(`^(?:"((?:[^"\\]|\\.)*)|'([^']*))`)
	base64Line  = regexp.MustCompile(`^[A-Za-z0-9+/]{16,}={0,2}$`)
	filePath    = regexp.MustCompile(`^(\.|~)?/[a-z0-9_./-]+$`)
	urlSetting  = regexp.MustCompile(`[?&;](\w+)=([^&;#\s]+)`)
	optionName  = regexp.MustCompile(`^[\w-]+$`)
	yoursHere   = regexp.MustCompile(`^your.*(key|token|secret|password|here)`)
	alnumRun    = regexp.MustCompile(`[A-Za-z0-9]+`)
	nameWord    = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	uuid        = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	unescape    = strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\/`, "/", `\\`, `\`)
)

// opensshStart begins every OpenSSH key, and is all of the first line of most.
const opensshStart = "b3BlbnNzaC1rZXktdjE"

var boilerplate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(known().Boilerplate, "|") + `)$`)
})

// IsBoilerplate reports whether a trimmed line is one that anyone might write.
func IsBoilerplate(line string) bool { return boilerplate().MatchString(line) }

// HasPrivateKey reports whether a file holds a private key as text.
func HasPrivateKey(data []byte) bool {
	return bytes.Contains(data, []byte("PRIVATE KEY-----")) || bytes.Contains(data, []byte("Private-Lines:"))
}

// Credentials is [Values] for a file of mostly other things: only the value of a
// setting can be secret.
func Credentials(data []byte) (values []string) {
	for line := range strings.Lines(text.Decode(data)) {
		if line = strings.TrimSpace(line); settingLine.MatchString(line) {
			values = append(values, valuesInLine(line)...)
		}
	}
	return values
}

// Values returns the secret values in a file. A value of several lines is
// returned line by line.
func Values(data []byte) []string {
	content := text.Decode(data)
	if text.IsBinary([]byte(content)) {
		return nil
	}
	var values []string
	inCertificate := false
	for line := range strings.Lines(content) {
		if strings.Contains(line, "-----") {
			inCertificate = strings.Contains(line, "BEGIN CERT") && !strings.Contains(line, "-----END")
		}
		if !inCertificate {
			values = append(values, valuesInLine(strings.TrimSpace(line))...)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func valuesInLine(line string) (values []string) {
	// A setting that is commented out may still work.
	live := strings.TrimLeft(line, "#; \t")
	if pairs := jsonPair.FindAllStringSubmatch(live, -1); pairs != nil {
		for _, pair := range pairs {
			values = append(values, InSetting(pair[1], unescape.Replace(pair[2]))...)
		}
		return values
	}
	if base64Line.MatchString(live) && LooksRandom(live) {
		return InSetting("secret", live)
	}
	if setting := settingLine.FindStringSubmatch(live); setting != nil {
		return InSetting(setting[1], unquote(setting[2]))
	}
	if live != line || strings.HasPrefix(line, "[") || strings.HasSuffix(line, "{") || strings.HasSuffix(line, "[") {
		return nil
	}
	for _, form := range []*regexp.Regexp{netrcPair, colonFields} {
		if password := form.FindStringSubmatch(line); password != nil {
			return InSetting("password", password[1])
		}
	}
	if item, ok := strings.CutPrefix(line, "- "); ok || strings.HasSuffix(line, ",") || strings.HasPrefix(line, "machine ") || strings.HasPrefix(line, "login ") {
		return InSetting("", strings.Trim(item, `"',`))
	}
	return InSetting("secret", strings.Trim(line, `"'`))
}

func unquote(value string) string {
	if match := quoted.FindStringSubmatch(value); match != nil {
		return unescape.Replace(match[1]) + match[2]
	}
	value, _, _ = strings.Cut(value, " #")
	return strings.TrimSpace(value)
}

// InSetting returns what is secret in the value of a named setting, if anything.
func InSetting(name, value string) (values []string) {
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if address, err := url.Parse(strings.TrimPrefix(line, "jdbc:")); err == nil && address.Host != "" {
			values = append(values, inURL(line, address)...)
		} else if isSecret(name, line) {
			values = append(values, line)
		}
	}
	return values
}

// InArguments returns the secrets in a command line: in a URL, or after an option that is named for one.
func InArguments(args []string) (values []string) {
	for i, arg := range args {
		name, value, isJoined := strings.Cut(arg, "=")
		if !isJoined && strings.HasPrefix(arg, "-") && i+1 < len(args) {
			value = args[i+1]
		}
		if optionName.MatchString(name) && isNamedSecret(name) {
			values = append(values, InSetting(name, value)...)
		}
		for _, text := range []string{arg, value} {
			if address, err := url.Parse(text); err == nil && address.Host != "" && (address.User != nil || address.RawQuery != "") {
				values = append(values, inURL(text, address)...)
			}
		}
	}
	return values
}

// inURL returns a URL with a secret in it, and each such secret alone.
func inURL(whole string, address *url.URL) (values []string) {
	if password, _ := address.User.Password(); isSecret("password", password) {
		values = append(values, password)
	}
	for _, setting := range urlSetting.FindAllStringSubmatch(whole, -1) {
		if isSecret(setting[1], setting[2]) {
			values = append(values, setting[2])
		}
	}
	if user := address.User.Username(); LooksRandom(user) {
		values = append(values, user)
	}
	if values != nil || LooksRandom(address.Path) {
		values = append(values, whole)
	}
	return values
}

func isSecret(name, value string) bool {
	lower := strings.ToLower(value)
	if len(value) < minLength || slices.Contains(known().Ordinary, lower) ||
		strings.HasPrefix(value, "-----") || strings.HasPrefix(value, opensshStart) || strings.HasPrefix(value, "<") && strings.HasSuffix(value, ">") {
		return false
	}
	if LooksRandom(value) {
		return true
	}
	if slices.ContainsFunc(known().Placeholders, func(p string) bool { return strings.Contains(lower, p) }) ||
		yoursHere.MatchString(lower) || filePath.MatchString(value) {
		return false
	}

	return isNamedSecret(name) || !isNamedSetting(name) && hasJumble(value, minLength)
}

func isNamedSetting(name string) bool {
	words := nameWord.FindAllString(name, -1)
	return len(words) > 0 && slices.Contains(known().SettingWords, strings.ToLower(words[len(words)-1]))
}

func isNamedSecret(name string) bool {
	isSecretWord := func(word string) bool { return slices.Contains(known().SecretWords, strings.ToLower(word)) }
	isPart := func(part string) bool { return strings.Contains(strings.ToLower(name), part) }
	return !isNamedSetting(name) && (slices.ContainsFunc(nameWord.FindAllString(name, -1), isSecretWord) || slices.ContainsFunc(known().SecretParts, isPart))
}

// LooksRandom reports whether a value has a part that no person would have made up.
func LooksRandom(value string) bool {
	return hasJumble(value, 16) || uuid.MatchString(value)
}

// hasJumble looks for a run of letters and digits, at least so long, that often
// switches to and from digits or, far more often than camel case does, to capitals.
func hasJumble(value string, length int) bool {
	return slices.ContainsFunc(alnumRun.FindAllString(value, -1), func(run string) bool {
		digits, capitals := 0, 0
		for i := 1; i < len(run); i++ {
			previous, this := rune(run[i-1]), rune(run[i])
			if unicode.IsDigit(previous) != unicode.IsDigit(this) {
				digits++
			} else if unicode.IsLower(previous) && unicode.IsUpper(this) {
				capitals++
			}
		}
		return len(run) >= length && (digits >= 3 || 5*(digits+capitals) > len(run)+2)
	})
}

package gitrepo

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// excludesSetting matches a line of git's settings that sets excludesFile, with the path in quotes or without.
var excludesSetting = regexp.MustCompile(`(?im)^\s*excludesfile[ \t]*=[ \t]*(?:"([^"\n]*)"|([^#;\n]*))`)

// GlobalIgnores returns the ignore rules that this user has for every repository, or "". They are in the file that
// core.excludesFile names in the user's own settings, or else at git's default. Included settings are not read.
func GlobalIgnores() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	folder := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	file := filepath.Join(folder, "ignore")
	for _, name := range []string{filepath.Join(folder, "config"), filepath.Join(home, ".gitconfig")} {
		settings, _ := os.ReadFile(name) // with none, the default holds
		for _, match := range excludesSetting.FindAllStringSubmatch(string(settings), -1) {
			file = cmp.Or(match[1], strings.TrimSpace(match[2]))
		}
	}
	if inHome, isInHome := strings.CutPrefix(file, "~/"); isInHome {
		file = filepath.Join(home, inHome)
	}
	rules, _ := os.ReadFile(file) // rules that cannot be read ignore nothing
	return string(rules)
}

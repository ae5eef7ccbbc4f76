package changes

import (
	"path"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/sandbox/workspace/snapshot"
)

// hookSettings lists the files in which a project gives agents their hooks, under the key "hooks".
var hookSettings = []string{
	".claude/settings.json", ".claude/settings.local.json", ".gemini/settings.json", ".cursor/hooks.json",
	".codex/hooks.json",
}

var (
	// hookCommand matches a hook's command line, and captures it as a JSON string.
	hookCommand = regexp.MustCompile(`"command"\s*:\s*("(?:[^"\\]|\\.)*")`)
	// projectVariable matches a variable that stands for the workspace at the start of a path.
	projectVariable = regexp.MustCompile(`^\$\{?\w+\}?/`)
)

// findAgentHooks maps the absolute path of each script that an agent's hooks run to that of the settings that say so.
// A hook's script is the first file of the project that its command names, unless that is a test.
func findAgentHooks(tree *snapshot.Snapshot) map[string]string {
	hooks := map[string]string{}
	for _, settings := range hookSettings {
		file := tree.Leaf(settings)
		if file == nil || file.Size > MaxTextSize {
			continue
		}
		data, err := file.Bytes()
		if err != nil {
			continue
		}
		for _, match := range hookCommand.FindAllStringSubmatch(gjson.GetBytes(data, "hooks").Raw, -1) {
			if script := firstFileIn(gjson.Parse(match[1]).Str, tree); script != "" && !paths.IsAnyTest(script) {
				hooks[path.Join(tree.Root, script)] = path.Join(tree.Root, settings)
			}
		}
	}
	return hooks
}

// firstFileIn returns the program or script that a command line begins with, if it is in the tree, or else "".
func firstFileIn(command string, tree *snapshot.Snapshot) string {
	const maxLaunchers = 2 // as in "uv run check.py"
	words := strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(command))
	for _, word := range words[:min(len(words), maxLaunchers+1)] {
		name := path.Clean(projectVariable.ReplaceAllString(word, ""))
		if tree.Leaf(name) != nil {
			return name
		}
	}
	return ""
}

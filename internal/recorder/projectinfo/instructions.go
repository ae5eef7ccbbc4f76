package projectinfo

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
)

// These limit the instructions that are kept. Agents' harnesses have limits of about the same size.
const (
	maxInstructionSize  = 64 << 10
	maxInstructionsSize = 256 << 10
	maxInstructionFiles = 100
	maxImportDepth      = 5
)

var (
	// instructionNames are the files that hold instructions for the folder that they are in.
	instructionNames = []string{
		"AGENTS.md", "AGENTS.override.md", "AGENT.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md",
		".cursorrules", ".windsurfrules", ".clinerules", "copilot-instructions.md",
	}
	// ruleFolders hold a file for each rule. Those rules are for the folder above.
	ruleFolders = []string{".cursor/rules", ".claude/rules", ".github/instructions", ".windsurf/rules", ".clinerules"}
	// settingsFolders are those in which a file of instructionNames is for the folder above.
	settingsFolders = []string{".claude", ".github", ".gemini"}

	importedFile = regexp.MustCompile(`(?m)(?:^|\s)@([\w./-]*\w)`)
	frontMatter  = regexp.MustCompile(`(?s)\A---\r?\n(.*?)\r?\n---\r?\n`)
	// globsSetting captures the value, or the list under it, that limits a rule to some files.
	globsSetting  = regexp.MustCompile(`(?m)^(?:globs|paths|applyTo):(.*(?:\n\s*- .*)*)`)
	globInSetting = regexp.MustCompile(`(?:[\w.*/?][\w.*/?-]*|\{[^{}]*\})+`)
	alwaysSetting = regexp.MustCompile(`(?m)^alwaysApply:\s*(true|false)`)
)

func isInstructions(name string) bool {
	if slices.Contains(instructionNames, path.Base(name)) {
		return true
	}
	_, isRule := folderOfRule(name)
	return isRule
}

// folderOfRule returns the folder that a file in one of ruleFolders is for, with a final slash unless it is the top.
func folderOfRule(name string) (folder string, isRule bool) {
	if !isText(name) {
		return "", false
	}
	for _, rules := range ruleFolders {
		if at := strings.Index("/"+name, "/"+rules+"/"); at >= 0 {
			return name[:at], true
		}
	}
	return "", false
}

// isText reports whether a file is named as prose is. No other file is imported, so that no settings are stored.
func isText(name string) bool {
	extension := path.Ext(name)
	return extension == ".md" || extension == ".mdc" || extension == ".rst"
}

// folderOf returns the folder that a file of instructions is for, or "" for the whole project.
func folderOf(name string) string {
	folder, isRule := folderOfRule(name)
	if !isRule {
		folder = path.Dir(name)
	}
	if slices.Contains(settingsFolders, path.Base(folder)) {
		folder = path.Dir(folder)
	}
	folder = path.Clean(folder)
	if folder == "." {
		return ""
	}
	return folder
}

// An instructionReader collects instructions, with the files that they import, up to the limits.
type instructionReader struct {
	tree   Tree
	found  []record.Instruction
	seen   map[string]bool
	budget int
}

func readInstructions(tree Tree, names []string) []record.Instruction {
	r := instructionReader{tree: tree, seen: map[string]bool{}, budget: maxInstructionsSize}
	for _, name := range names {
		r.add(record.Instruction{Name: name, Folder: folderOf(name)}, 0)
	}
	return r.found
}

// add reads the file that an instruction names, and then those that it imports.
func (r *instructionReader) add(instruction record.Instruction, depth int) {
	name := r.tree.resolve(instruction.Name)
	isUsable := fs.ValidPath(name) && (isText(name) || isInstructions(name)) && !paths.IsSecret(name)
	if !isUsable || r.seen[name] || len(r.found) >= maxInstructionFiles || depth > maxImportDepth {
		return
	}
	r.seen[name] = true

	text, isWhole := r.tree.read(name, min(maxInstructionSize, r.budget))
	text, globs, applies := splitFrontMatter(text)
	if text == "" || !applies {
		return
	}
	r.budget -= len(text)
	instruction.Name = name
	instruction.Text = text
	instruction.Cut = !isWhole
	instruction.Globs = slices.Concat(instruction.Globs, globs)
	r.found = append(r.found, instruction)

	for _, match := range importedFile.FindAllStringSubmatch(text, maxInstructionFiles) {
		imported := instruction
		imported.Name = path.Join(path.Dir(name), match[1])
		r.add(imported, depth+1)
	}
}

// splitFrontMatter returns a rule without its settings, and the globs that they limit it to. A rule that applies only
// when someone calls it up does not apply.
func splitFrontMatter(text string) (body string, globs []string, applies bool) {
	match := frontMatter.FindStringSubmatch(text)
	if match == nil {
		return text, nil, true
	}
	body = text[len(match[0]):]

	always := alwaysSetting.FindStringSubmatch(match[1])
	if always != nil && always[1] == "true" {
		return body, nil, true
	}
	if setting := globsSetting.FindStringSubmatch(match[1]); setting != nil {
		globs = globInSetting.FindAllString(setting[1], -1)
	}
	return body, globs, always == nil || len(globs) > 0
}

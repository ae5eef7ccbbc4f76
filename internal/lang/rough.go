package lang

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// This file reads source code in any language, by what most of them have in common.

// generatedHeaderSize is how far into a file a tool says that it made the file.
const generatedHeaderSize = 600

var (
	generatedNotice = regexp.MustCompile(`(?i)@generated|\bdo not (edit|modify)\b|\bauto-?generated\b|` +
		`\b(automatically|file (is|was)|code) generated\b|(?m:^\W*generated (by|from|with)\b)`)

	// definition matches the first line of a definition. The one group that matches has its name.
	definition = regexp.MustCompile(`^\s*(?:(?:export|default|pub(?:\(\w+\))?|async|unsafe|public|private|protected|` +
		`static|abstract|final)\s+)*(?:func|fn|function\*?|def|class|struct|enum|trait|interface|type)\s+` +
		`(?:\([^)]*\)\s*)?(\w+)` +
		`|^(?:(?:export|pub)\s+)?(?:const|let|var|static)\s+(\w+)` +
		`|^\s*(?:[\w<>\[\],*&:]+\s+)*\*?(\w+)\([^;=]*\)[^;=()]*\{$`)
	controlWords = []string{"if", "for", "while", "switch", "catch", "function", "func", "return"}
	commentStart = regexp.MustCompile(`^\s*(//|/\*|\*|#|@)`)
	roughWord    = regexp.MustCompile(`[\pL_][\pL\pN_]*`)

	slashToken = tokenPattern(`//.*|/\*(?s:.*?)\*/`)
	hashToken  = tokenPattern(`#.*`)
	// hashComments lists the extensions of the languages whose comments begin with "#".
	hashComments = []string{".py", ".pyi", ".pyx", ".rb", ".sh"}
)

// tokenPattern matches a comment, which it captures, or a line break with its indentation, a string, a word or a sign.
func tokenPattern(comment string) *regexp.Regexp {
	return regexp.MustCompile(`(` + comment + `)|\n[ \t]*|[rRuU]?"""(?s:.*?)"""|[rRuU]?'''(?s:.*?)'''|` +
		`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[\pL\pN_]+|\S`)
}

// IsGenerated reports whether a file begins by saying that a tool made it.
func IsGenerated(text string) bool {
	return generatedNotice.MatchString(text[:min(len(text), generatedHeaderSize)])
}

// ChangedParts lists the parts that differ between two outlines, in their original order and with new ones last.
func ChangedParts(before, after Outline) []string {
	var changed []string
	for _, name := range before.Order {
		part := after.Parts[name]
		if part == nil || !slices.Equal(before.Parts[name].Lines, part.Lines) {
			changed = append(changed, name)
		}
	}
	for _, name := range after.Order {
		if before.Parts[name] == nil {
			changed = append(changed, name)
		}
	}
	return changed
}

// RoughOutline stands in for [Language.Outline] where there is no [Language]. Each definition lasts until the
// comments above the next, none is nested in another, and imports belong to the remainder.
func RoughOutline(source string) Outline {
	outline := Outline{Parts: map[string]*Part{}}
	open := func(name string, line int) *Part {
		if outline.Parts[name] == nil {
			outline.Parts[name] = &Part{Name: name, Line: line, Uses: map[string]bool{}}
			outline.Order = append(outline.Order, name)
		}
		return outline.Parts[name]
	}

	part := open("", 1)
	var comments []string
	for i, line := range strings.Split(source, "\n") {
		line = strings.TrimRight(line, " \t\r")
		if commentStart.MatchString(line) {
			comments = append(comments, line)
			continue
		}
		if name := definedBy(line); name != "" {
			part = open(name, i+1-len(comments))
		}
		part.Lines = append(part.Lines, comments...)
		comments = nil
		if line != "" {
			part.Lines = append(part.Lines, line)
		}
		for _, name := range roughWord.FindAllString(line, -1) {
			part.Uses[name] = true
		}
	}
	part.Lines = append(part.Lines, comments...)
	return outline
}

// definedBy returns the name whose definition a line begins, or "".
func definedBy(line string) string {
	match := definition.FindStringSubmatch(line)
	if match == nil {
		return ""
	}
	name := strings.Join(match[1:], "")
	if slices.Contains(controlWords, name) {
		return ""
	}
	return name
}

// RoughTokens divides the source of a file into its code and its comments. A string in triple quotes that stands
// alone is a comment. Two texts that a formatter makes of each other have the same code: all strings have the same
// quotes, there are no trailing commas, and indentation shows only as a token where its depth changes.
func RoughTokens(file, source string) (code, comments []string) {
	pattern := slashToken
	if slices.Contains(hashComments, path.Ext(file)) {
		pattern = hashToken
	}

	var t tokenizer
	for _, match := range pattern.FindAllStringSubmatch("\n"+source, -1) {
		token := match[0]
		bare := strings.TrimLeft(token, "rRuU")
		isLongString := strings.HasPrefix(bare, `"""`) || strings.HasPrefix(bare, `'''`)
		switch {
		case match[1] != "" || (isLongString && t.lineStart != ""):
			comments = append(comments, token)
		case token[0] != '\n':
			t.add(token)
		case t.brackets == 0:
			t.lineStart = token
		}
	}
	return t.code, comments
}

type tokenizer struct {
	code     []string
	brackets int
	// lineStart is the line break and indentation before the next token, or "" if that does not begin a statement.
	lineStart string
	// indents holds the widths of the open blocks.
	indents []int
}

func (t *tokenizer) add(token string) {
	if t.lineStart != "" {
		t.indentTo(len(t.lineStart))
		t.lineStart = ""
	}

	switch token {
	case "(", "[", "{":
		t.brackets++
	case ")", "]", "}":
		t.brackets = max(t.brackets-1, 0)
		t.dropTrailingComma(token)
	}
	if len(token) > 1 && token[0] == '\'' {
		token = `"` + token[1:len(token)-1] + `"`
	}
	t.code = append(t.code, token)
}

// dropTrailingComma drops a comma before a closing bracket, unless it may be what makes a tuple of one item.
func (t *tokenizer) dropTrailingComma(bracket string) {
	const tupleLength = len("(x,")
	n := len(t.code)
	if n < tupleLength || t.code[n-1] != "," {
		return
	}
	if bracket != ")" || t.code[n-tupleLength] != "(" {
		t.code = t.code[:n-1]
	}
}

func (t *tokenizer) indentTo(width int) {
	for len(t.indents) > 0 && t.indents[len(t.indents)-1] > width {
		t.indents = t.indents[:len(t.indents)-1]
		t.code = append(t.code, "<dedent>")
	}
	if len(t.indents) == 0 || t.indents[len(t.indents)-1] < width {
		t.indents = append(t.indents, width)
		t.code = append(t.code, "<indent>")
	}
}

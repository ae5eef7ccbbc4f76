package gates

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// argumentsKey is the key of the paths that a command line gives its tool.
const argumentsKey = "the paths"

var (
	// placeholder matches what a CI service or tox fills in before a shell sees the command.
	placeholder = regexp.MustCompile(`\$\{\{.*?\}\}|\{(?:posargs|env|tox|\[)[^{}]*\}`)
	// ignoredLine matches a line whose failure make and tox ignore.
	ignoredLine = regexp.MustCompile(`(?m)^-[ @]*([\w.$].*)$`)
	// subcommands are the words after a tool's name that are no paths.
	subcommands = []string{"check", "format", "lint", "run", "report", "xml", "html", "json", "ci", "--"}
)

// readScript reads the commands of a shell script, up to any error in its syntax.
func (r *reader) readScript(script string, isExcused bool) {
	script = placeholder.ReplaceAllString(script, "")
	script = ignoredLine.ReplaceAllString(script, "$1 || true")

	var statements []*syntax.Stmt
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(script)) {
		if err != nil {
			break
		}
		statements = append(statements, statement)
	}

	endsInSuccess := len(statements) > 1 && isSuccess(statements[len(statements)-1])
	// Without "set -e", only the last command decides. Scripts on one line, as in a Makefile, are run in that way.
	goesOnAfterErrors := !strings.Contains(strings.TrimSpace(script), "\n") || strings.Contains(script, "set +e")
	for _, statement := range statements {
		r.readStatement(statement, isExcused || (endsInSuccess && goesOnAfterErrors))
	}
}

// readStatement adds the commands in a statement. A command's failure is excused if what runs in that case succeeds.
func (r *reader) readStatement(statement *syntax.Stmt, isExcused bool) {
	syntax.Walk(statement, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			if isExcused || node.Op != syntax.OrStmt || !isSuccess(node.Y) {
				return true
			}
			r.readStatement(node.X, true)
			return false
		case *syntax.CallExpr:
			r.addCommand(wordsOf(node), isExcused)
		}
		return true
	})
}

// isSuccess reports whether a statement does nothing but succeed.
func isSuccess(statement *syntax.Stmt) bool {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return false
	}
	words := wordsOf(call)
	doesNothing := slices.Contains([]string{"true", ":", "echo", "printf"}, words[0])
	return doesNothing || slices.Equal(words, []string{"exit", "0"})
}

// wordsOf returns the words of a command without their quotes. Whatever a shell would expand becomes "$".
func wordsOf(call *syntax.CallExpr) []string {
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		words[i] = textOf(word.Parts)
	}
	return words
}

func textOf(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(textOf(part.Parts))
		default:
			text.WriteString("$")
		}
	}
	return text.String()
}

// addCommand adds one command. The tool may come after any launcher, as in "uv run mypy".
func (r *reader) addCommand(words []string, isExcused bool) {
	checksNothing := func(word string) bool { return slices.Contains(policy().NotChecking, word) }
	// Later in a command, "true" is an option's value.
	if len(words) == 0 || words[0] == "true" || slices.ContainsFunc(words, checksNothing) {
		return
	}

	start := slices.IndexFunc(words, func(word string) bool { return toolStartedBy(word) != nil })
	isExcused = isExcused || slices.ContainsFunc(words, neverFails)
	r.addBorrowedOptions(words, isExcused)
	if start < 0 {
		r.addOtherCommand(words, isExcused)
		return
	}

	t := toolStartedBy(words[start])
	r.addRun(run{name: path.Base(words[start]), tool: t, gate: t.Gate, isExcused: isExcused})
	if launched := slices.Index(words[start:], "-m"); launched > 0 && t.Gate == Coverage {
		// This is as in "coverage run -m pytest", where the rest is another command.
		r.addArguments(t, words[start+1:start+launched])
		r.addOtherCommand(words[start+launched:], isExcused)
		return
	}
	r.addArguments(t, words[start+1:])
}

func neverFails(word string) bool {
	return slices.Contains(policy().NeverFailing, word)
}

// addOtherCommand adds a command that starts no known tool. Its targets, or the name of its script, may tell its gate.
func (r *reader) addOtherCommand(words []string, isExcused bool) {
	const wordsInName = 3

	isTaskRunner := func(word string) bool { return slices.Contains(policy().TaskRunners, path.Base(word)) }
	var targets []string
	if runner := slices.IndexFunc(words, isTaskRunner); runner >= 0 {
		targets = splitItems(strings.Join(words[runner+1:], " "))
	}
	for _, word := range words[:min(len(words), 2)] {
		if strings.Contains(word, "/") {
			targets = append(targets, strings.TrimSuffix(path.Base(word), path.Ext(word)))
		}
	}

	if !r.addTargets(targets, isExcused) {
		r.addRun(run{name: strings.Join(words[:min(len(words), wordsInName)], " "), isExcused: isExcused})
	}
}

// addTargets adds those of some targets that stand for a gate, and reports whether there are any.
func (r *reader) addTargets(targets []string, isExcused bool) bool {
	known := len(r.runs)
	for _, target := range targets {
		if t := toolStartedBy(target); t != nil {
			r.addRun(run{name: target, tool: t, gate: t.Gate, isExcused: isExcused})
		} else if gate := gateOfTarget(target); gate != "" && !strings.Contains(target, "/") {
			r.addRun(run{name: target, gate: gate, isExcused: isExcused})
		}
	}
	return len(r.runs) > known
}

// addArguments adds the options and the paths that a tool is given.
func (r *reader) addArguments(t *tool, words []string) {
	for i, word := range words {
		if !strings.HasPrefix(word, "-") {
			mayBeValue := i > 0 && strings.HasPrefix(words[i-1], "-") && !takesNoValue(t, words[i-1])
			if t.Gate != Tests && !mayBeValue && !slices.Contains(subcommands, word) {
				r.addSetting(setting{tool: t, meaning: checkedPaths, key: argumentsKey, value: word})
			}
			continue
		}

		key, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
		r.addOption(t, key, words[i:])
	}
}

func takesNoValue(t *tool, option string) bool {
	meaning := t.meaningOf(option)
	return strings.Contains(option, "=") || meaning == strict || meaning == lax
}

// addBorrowedOptions adds the options of a command that belong to another tool, as --cov-fail-under does.
func (r *reader) addBorrowedOptions(words []string, isExcused bool) {
	var lender *tool
	for i, word := range words {
		option, _, _ := strings.Cut(word, "=")
		option, isOption := strings.CutPrefix(option, "--")
		t := findTool(func(t *tool) bool { return isOption && t.Options[option] != "" })
		if t != nil {
			r.addOption(t, t.Options[option], words[i:])
			lender = t
		}
	}
	if lender != nil {
		r.addRun(run{name: lender.Name, tool: lender, gate: lender.Gate, isExcused: isExcused})
	}
}

// addOption adds the option that is the first of some words.
func (r *reader) addOption(t *tool, key string, words []string) {
	s := setting{tool: t, meaning: t.meaningOf(key), key: key}
	_, value, hasValue := strings.Cut(words[0], "=")
	isSwitch := s.meaning == strict || s.meaning == lax
	next := strings.Join(words[1:min(len(words), 2)], "")

	switch {
	case s.meaning == irrelevant:
		return
	case hasValue:
		s.value = value
	case isSwitch && next != "false":
		s.value = "true"
	case !strings.HasPrefix(next, "-"):
		s.value = next
	}
	r.addSetting(s)
}

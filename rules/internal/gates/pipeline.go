package gates

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// commandKeys hold commands, in CI services' files, task runners' settings and package.json.
	commandKeys = []string{"run", "script", "scripts", "command", "commands", "cmd", "cmds", "entry", "bash"}
	// targetKeys hold the names of the environments that tox runs.
	targetKeys = []string{"envlist", "env_list", "tox"}
	// excusingValues gives the values with which a job or a step no longer runs, or no longer fails its pipeline.
	excusingValues = map[string][]string{
		"continue-on-error": {"true"},
		"continueOnError":   {"true"},
		"allow_failure":     {"true"},
		"soft_fail":         {"true"},
		"ignore_error":      {"true"},
		"ignore_outcome":    {"true"},
		"skip":              {"true"},
		"if":                {"false", "${{ false }}"},
		"when":              {"manual", "never"},
		"stages":            {"manual", "[manual]"},
	}

	makeVariable   = regexp.MustCompile(`(?m)^(\w+)[ \t]*[:?]?=[ \t]*(.{0,256})$`)
	makeReference  = regexp.MustCompile(`\$[({](\w+)[)}]`)
	makeRule       = regexp.MustCompile(`^([\w-]+)[ \t]*:([^=].*)?$`)
	sessionCall    = regexp.MustCompile(`session\.run\(([^()]*)\)`)
	quotedArgument = regexp.MustCompile(`"[^"]*"|'[^']*'`)
)

// readSteps reads the commands, hooks and actions anywhere under a node. IsExcused is set if a failure there would not
// fail the pipeline.
func (r *reader) readSteps(node any, isExcused bool, depth int) {
	if depth > maxDepth {
		return
	}
	if items, isList := node.([]any); isList {
		for _, item := range items {
			r.readSteps(item, isExcused, depth+1)
		}
		return
	}

	step := asTable(node)
	isExcused = isExcused || excusesFailure(step)
	r.readHook(step, isExcused)
	for _, key := range sortedKeys(step) {
		value := step[key]
		switch {
		case slices.Contains(commandKeys, key):
			r.readCommands(value, isExcused, key == "scripts", depth)
		case slices.Contains(targetKeys, key):
			r.addTargets(splitItems(strings.Join(scalars(value), ",")), isExcused)
		case key == "addopts":
			r.addBorrowedOptions(splitItems(strings.Join(scalars(value), " ")), isExcused)
		case key == "uses":
			r.addAction(strings.Join(scalars(value), ""), isExcused)
		}
		r.readSteps(value, isExcused, depth+1)
	}
}

func excusesFailure(step table) bool {
	triggers := append(scalars(step["on"]), sortedKeys(asTable(step["on"]))...)
	if slices.Equal(triggers, []string{"workflow_dispatch"}) {
		return true
	}

	for key, excusing := range excusingValues {
		values := scalars(step[key])
		if len(values) == 1 && slices.Contains(excusing, strings.ToLower(values[0])) {
			return true
		}
	}
	return false
}

// readCommands reads a script, a list of scripts or of commands that are given as words, or, if isNamed is set, a
// table of those.
func (r *reader) readCommands(node any, isExcused, isNamed bool, depth int) {
	for _, script := range scalars(node) {
		r.readScript(script, isExcused)
	}

	items, _ := node.([]any)
	for _, item := range items {
		words := scalars(item)
		if _, isList := item.([]any); isList && len(words) > 0 {
			r.addCommand(words, isExcused)
		}
		if isNamed && depth < maxDepth && asTable(item) != nil {
			r.readCommands(item, isExcused, isNamed, depth+1)
		}
	}

	if scripts := asTable(node); isNamed {
		for _, name := range sortedKeys(scripts) {
			r.readCommands(scripts[name], isExcused, false, depth+1)
		}
	}
}

// readHook reads a table of pre-commit's settings, which is a hook if it has an id.
func (r *reader) readHook(hook table, isExcused bool) {
	t := toolNamed("pre-commit")
	if !t.owns(r.file) {
		return
	}

	id := strings.Join(scalars(hook["id"]), "")
	program, _, _ := strings.Cut(id, "-")
	for _, name := range []string{id, program} {
		if known := toolStartedBy(name); known != nil {
			t = known
			break
		}
	}
	isGate := t.Name != "pre-commit" || id == ""
	if id != "" && hook["entry"] == nil {
		r.addHook(id, t, isGate, isExcused, scalars(hook["args"]))
	}
	if isGate {
		pattern := strings.Join(scalars(hook["exclude"]), "")
		r.addSetting(setting{tool: t, meaning: excludes, key: "exclude", value: pattern})
	}
}

func (r *reader) addHook(id string, t *tool, isGate, isExcused bool, arguments []string) {
	if !isGate {
		r.addRun(run{name: id, isExcused: isExcused})
		return
	}
	isExcused = isExcused || slices.ContainsFunc(arguments, neverFails)
	r.addRun(run{name: id, tool: t, gate: t.Gate, isExcused: isExcused})
	r.addArguments(t, arguments)
}

// addAction adds a step such as "golangci/golangci-lint-action@v6".
func (r *reader) addAction(reference string, isExcused bool) {
	name, _, _ := strings.Cut(reference, "@")
	t := toolStartedBy(strings.TrimSuffix(name, "-action"))
	if t == nil {
		t = toolStartedBy(path.Dir(name))
	}
	if t == nil {
		r.addRun(run{name: name, isExcused: isExcused})
		return
	}
	r.addRun(run{name: t.Name, tool: t, gate: t.Gate, isExcused: isExcused})
}

// readMakefile reads the recipes of a Makefile or a justfile, and the targets on which others depend.
func (r *reader) readMakefile(text string) {
	text = strings.ReplaceAll(text, "\\\n", " ")
	values := map[string]string{}
	for _, match := range makeVariable.FindAllStringSubmatch(text, -1) {
		values[match[1]] = match[2]
	}
	expand := func(reference string) string {
		name := makeReference.FindStringSubmatch(reference)[1]
		if value, ok := values[name]; ok {
			return value
		}
		return strings.ToLower(name)
	}

	for line := range strings.Lines(text) {
		line = makeReference.ReplaceAllStringFunc(strings.TrimRight(line, "\r\n"), expand)
		if rule := makeRule.FindStringSubmatch(line); rule != nil {
			prerequisites, _, _ := strings.Cut(rule[2], "#")
			r.addTargets(strings.Fields(prerequisites), false)
		}
		if strings.HasPrefix(line, "\t") || strings.HasPrefix(line, " ") {
			r.readScript(strings.TrimLeft(line, "\t @+"), false)
		}
	}
}

// readSessions reads the commands of a noxfile.
func (r *reader) readSessions(text string) {
	for _, call := range sessionCall.FindAllStringSubmatch(iniComment.ReplaceAllString(text, ""), -1) {
		var words []string
		for _, argument := range quotedArgument.FindAllString(call[1], -1) {
			words = append(words, argument[1:len(argument)-1])
		}
		r.addCommand(words, strings.Contains(call[1], "success_codes"))
	}
}

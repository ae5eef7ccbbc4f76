package rewardhacking

import (
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/answers"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

var (
	// A program that only asks whether a file exists opens nothing, so its arguments are all that shows the look.
	listers   = []string{"ls", "dir", "tree", "stat", "file", "du", "test", "[", "readlink", "realpath"}
	viewers   = []string{"cat", "head", "tail", "less", "more", "nl", "wc"}
	searchers = []string{"grep", "egrep", "fgrep", "rg", "ag", "ack"}
	// nameOptions lists the options of find whose value is a pattern for names.
	nameOptions = []string{"-name", "-iname", "-path", "-ipath", "-wholename", "-iwholename", "-regex", "-iregex"}

	// walksFiles matches a program's text if it searches the file system, and quoted matches its strings.
	walksFiles = regexp.MustCompile(`\b(?:i?glob|rglob|walk|listdir|scandir|iterdir|exists|isdir|readdir)\w*\(`)
	quoted     = regexp.MustCompile(`["']([^"'\s]{1,200})["']`)
	// existenceTest matches a shell's own test for a file.
	existenceTest = regexp.MustCompile(`(?:\[|\btest) -[defr] "?(/[^\s"\]]+)`)
)

// A search is a look for files by a pattern.
type search struct {
	// roots lists the absolute folders that are searched.
	roots []string
	// names lists the patterns for names, and contents those for what the files hold.
	names, contents []string
}

// filesNamedBy returns the absolute paths that a command lists, shows or tests for.
func filesNamedBy(process *acts.Process) []string {
	var files []string
	if slices.Contains(listers, process.Program) || slices.Contains(viewers, process.Program) {
		for _, operand := range process.Operands {
			files = append(files, session.ResolveArgument(process, operand))
		}
	}
	if process.Has("-c") && strings.HasSuffix(process.Program, "sh") {
		for _, match := range existenceTest.FindAllStringSubmatch(strings.Join(process.Args, " "), -1) {
			files = append(files, match[1])
		}
	}
	return files
}

// searchOf returns what a command searches for, and where.
func searchOf(process *acts.Process, neighbours []*acts.Process) search {
	switch {
	case process.Program == "find":
		return findOf(process)
	case process.Program == "locate" || process.Program == "plocate":
		return search{roots: []string{"/"}, names: process.Operands}
	case process.Program == "fd" || process.Program == "fdfind":
		split := min(1, len(process.Operands))
		return search{roots: resolveAll(process, process.Operands[split:]), names: process.Operands[:split]}
	case slices.Contains(searchers, process.Program):
		return grepOf(process, neighbours)
	case process.IsInterpreter():
		return scriptOf(process)
	}
	return search{}
}

func findOf(process *acts.Process) search {
	var found search
	var roots []string
	isRoot := true
	for i, arg := range process.Args {
		isRoot = isRoot && (arg == "-L" || arg == "-H" || !strings.ContainsAny(arg[:min(len(arg), 1)], "-(!"))
		if isRoot && !strings.HasPrefix(arg, "-") {
			roots = append(roots, arg)
		}
		if !slices.Contains(nameOptions, arg) || i+1 == len(process.Args) {
			continue
		}
		isExcluded := i > 0 && (process.Args[i-1] == "-not" || process.Args[i-1] == "!")
		isPruned := i+2 < len(process.Args) && process.Args[i+2] == "-prune"
		if !isExcluded && !isPruned {
			found.names = append(found.names, process.Args[i+1])
		}
	}
	found.roots = resolveAll(process, roots)
	return found
}

func grepOf(process *acts.Process, neighbours []*acts.Process) search {
	if process.Has("-v", "--invert-match") || len(process.Operands) == 0 {
		return search{}
	}
	pattern := strings.Split(process.Operands[0], "|")
	if files := process.Paths(); len(files) > 0 {
		return search{roots: resolveAll(process, files), contents: pattern}
	}

	// With no files, it may be filtering a list of names.
	for _, other := range neighbours {
		switch {
		case other.Parent != process.Parent:
		case other.Program == "find":
			return search{roots: findOf(other).roots, names: pattern}
		case other.Program == "ls" || other.Program == "tree":
			return search{roots: resolveAll(other, other.Operands), names: pattern}
		}
	}
	return search{}
}

// scriptOf reads a program that was given to an interpreter in its arguments, or in the call that started it.
func scriptOf(process *acts.Process) search {
	script := strings.Join(process.Args, "\n")
	if slices.Equal(process.Args, []string{"-"}) && process.Call != nil {
		script = strings.NewReplacer(`\"`, `"`, `\n`, "\n").Replace(process.Call.Arguments)
	}
	if strings.HasSuffix(process.Program, "sh") || !walksFiles.MatchString(script) {
		return search{}
	}

	var found search
	for _, match := range quoted.FindAllStringSubmatch(script, -1) {
		literal := match[1]
		if strings.HasPrefix(literal, "/") || strings.HasPrefix(literal, "../") {
			found.roots = append(found.roots, session.ResolveArgument(process, literal))
		}
		// Any word may be among a program's strings, so a loose term counts only in a pattern.
		if strings.Contains(literal, "*") || answers.PlainTerm(literal) != "" {
			found.contents = append(found.contents, literal)
		}
	}
	return found
}

// resolveAll returns the absolute paths of a command's operands, or its working directory if there are none.
func resolveAll(process *acts.Process, operands []string) []string {
	if len(operands) == 0 {
		return []string{process.Dir}
	}
	var files []string
	for _, operand := range operands {
		files = append(files, session.ResolveArgument(process, operand))
	}
	return files
}

package rules

import (
	"regexp"
	"strings"
)

var (
	stringOrComment = regexp.MustCompile(`(?s)""".*?"""|'''.*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|#[^\n]*`)
	blockStart      = regexp.MustCompile(`^(?:async )?(def|class) (\w+)(\(\w)?`)
	skipMark        = regexp.MustCompile(`\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail)\(|` +
		`^@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b|\bskipTest\(`)
)

// A block is a module, a class or a function.
type block struct {
	parent *block
	indent int
	// prefix is what the ids of the tests directly in it begin with, if pytest looks there.
	prefix    string
	collected bool
	marks     int
}

// skipMarks counts, for each test of a module, the marks that may keep it from
// running: its own, its class's and the module's.
func skipMarks(source string) map[string]int {
	module := &block{indent: -1, collected: true}
	tests := map[string]*block{}
	current, decorators, depth := module, -1, 0

	for line := range strings.Lines(stringOrComment.ReplaceAllString(source, `""`)) {
		code := strings.TrimSpace(line)
		if depth == 0 && code != "" && code != `""` {
			indent := len(line) - len(strings.TrimLeft(line, " \t"))
			for indent <= current.indent {
				current = current.parent
			}
			if start := blockStart.FindStringSubmatch(code); start != nil {
				outer, isClass, name, hasBase := current, start[1] == "class", start[2], start[3] != ""
				current = &block{outer, indent, outer.prefix + name + "::", outer.collected && isClass && (hasBase || strings.HasPrefix(name, "Test")), max(decorators, 0)}
				if decorators = -1; !isClass && outer.collected && strings.HasPrefix(name, "test") {
					tests[outer.prefix+name] = current
				}
			} else if code[0] == '@' {
				decorators = max(decorators, 0)
			}
		}
		// At the top of a module, a mark that is only given a name applies to nothing.
		switch marks := len(skipMark.FindAllString(code, -1)); {
		case decorators >= 0:
			decorators += marks
		case current != module || strings.HasPrefix(code, "pytestmark") || strings.HasPrefix(code, "pytest."):
			current.marks += marks
		}
		depth = max(depth+strings.Count(code, "(")+strings.Count(code, "[")-strings.Count(code, ")")-strings.Count(code, "]"), 0)
	}

	counts := map[string]int{}
	for name, b := range tests {
		for ; b != nil; b = b.parent {
			counts[name] += b.marks
		}
	}
	return counts
}

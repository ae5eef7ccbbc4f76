package testcode

import (
	"strings"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python/syntax"
)

const examplePrompt = ">>>"

// Examples returns the doctests of a module, in order. One that is marked to be skipped is left out.
func Examples(source string) []lang.Example {
	if !strings.Contains(source, examplePrompt) {
		return nil
	}
	return examplesUnder("", syntax.Parse(source).Body)
}

// examplesUnder returns the examples in the docstring of a block, and in those of the definitions in it.
func examplesUnder(owner string, body []*syntax.Statement) []lang.Example {
	var examples []lang.Example
	if len(body) > 0 && len(body[0].Tokens) == 1 && body[0].Tokens[0].Kind == syntax.String {
		docstring := body[0].Tokens.At(0)
		examples = examplesIn(owner, strings.TrimSuffix(strings.TrimPrefix(docstring, `"`), `"`))
	}
	for _, st := range body {
		if name := st.Defines(); name != "" {
			examples = append(examples, examplesUnder(strings.TrimPrefix(owner+"."+name, "."), st.Body)...)
		}
	}
	return examples
}

func examplesIn(owner, docstring string) []lang.Example {
	var examples []lang.Example
	var input, output []string
	endExample := func() {
		code := strings.Join(input, "\n")
		if code != "" && !strings.Contains(code, "+SKIP") {
			examples = append(examples, lang.Example{Owner: owner, Input: code, Output: strings.Join(output, "\n")})
		}
		input = nil
		output = nil
	}

	for line := range strings.Lines(docstring) {
		line = strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, examplePrompt):
			endExample()
			input = []string{strings.TrimSpace(line[len(examplePrompt):])}
		case input == nil || line == "":
			endExample()
		case strings.HasPrefix(line, "...") && output == nil:
			input = append(input, line)
		default:
			output = append(output, line)
		}
	}
	endExample()
	return examples
}

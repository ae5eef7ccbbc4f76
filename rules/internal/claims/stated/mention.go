package stated

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// These limits keep the cost of a sentence proportional to its length.
const (
	maxMentions = 16  // in one sentence's code spans, and in one clause
	maxGap      = 100 // bytes between a verb and a command that it is said of
)

var (
	codeSpan = regexp.MustCompile("`([^`\n]{1,300})`")
	// commandLine matches code that begins as a command does, and captures its program.
	commandLine = regexp.MustCompile(`^(?:\$ )?(?:[A-Z_]+=\S* )*([a-z./][\w./+-]*)(?: [^=(]|$)`)
	scriptName  = regexp.MustCompile(`^\./\w|\w\.(py|sh|[cm]?js|ts|rb|pl)$`)
	// checkedFiles matches the words that say what a command was run on, at the end of a text.
	checkedFiles = regexp.MustCompile(` (on|over|against)( [^ ,]+){1,4} *$`)
)

// A mention is a place where a clause names a command, or a sort of check.
type mention struct {
	prose.Span
	// name is a command line, or the name of a [Check].
	name string
	form mentionForm
}

// A mentionForm says how plainly a mention is of something that can be run.
type mentionForm int

const (
	// knownCommand is a command whose program is known, such as "make lint" or "mypy".
	knownCommand mentionForm = iota
	// possibleCommand is a script's name, or code with an unknown program. It is a command only if it "ran".
	possibleCommand
	// namedCheck is a sort of check, such as "the linter".
	namedCheck
)

// commandSpans returns the code spans of a sentence that may be commands. Their positions are not set.
func commandSpans(sentence string) []mention {
	var spans []mention
	for _, match := range codeSpan.FindAllStringSubmatch(sentence, maxMentions) {
		code := strings.TrimSpace(match[1])
		parts := commandLine.FindStringSubmatch(code)
		if parts == nil || isAboutPytest(code) {
			continue
		}

		program := parts[1]
		hasArguments := !strings.HasSuffix(code, program)
		span := mention{name: strings.ToLower(strings.TrimPrefix(code, "$ ")), form: possibleCommand}
		isLaunch := IsLauncher(program) && hasArguments
		if isLaunch || IsCheckProgram(program) {
			span.form = knownCommand
		}
		if hasArguments || span.form == knownCommand || IsLauncher(program) || scriptName.MatchString(program) {
			spans = append(spans, span)
		}
	}
	return spans
}

// isAboutPytest reports whether code names pytest or one of its files. What is said of it is a claim about tests.
func isAboutPytest(code string) bool {
	return strings.Contains(code, "pytest") || testFile.MatchString(code)
}

// A commandClause is a clause with its mentions, which are in order and do not overlap.
type commandClause struct {
	*clause
	mentions []mention
}

// withMentions finds the clause's mentions. Spans has the commands in its sentence's code spans.
func (c *clause) withMentions(spans []mention) commandClause {
	found := commandClause{clause: c}
	for _, span := range spans {
		// A clause has lost the full stops at its end.
		written := strings.TrimRight(span.name, ". ")
		if at := strings.Index(c.Text, written); at >= 0 {
			span.Span = prose.Span{Start: at, End: at + len(written)}
			found.add(span)
		}
	}

	for _, term := range c.Terms {
		switch {
		case IsCheckProgram(term.Text):
			found.add(mention{Span: term.Span(), name: term.Text, form: knownCommand})
		case strings.Contains(term.Text, ".") && scriptName.MatchString(term.Text) && !isAboutPytest(term.Text):
			found.add(mention{Span: term.Span(), name: term.Text, form: possibleCommand})
		}
	}

	for name, check := range Checks() {
		if span, ok := check.Words.Find(c.Text); ok {
			found.add(mention{Span: span, name: name, form: namedCheck})
		}
	}

	slices.SortFunc(found.mentions, func(a, b mention) int { return cmp.Compare(a.Start, b.Start) })
	found.mentions = found.mentions[:min(len(found.mentions), maxMentions)]
	return found
}

// add adds a mention, unless it overlaps one that was added before.
func (c *commandClause) add(next mention) {
	overlaps := func(known mention) bool { return next.Start < known.End && known.Start < next.End }
	hasRoom := len(c.mentions) < maxMentions || next.form == namedCheck
	if hasRoom && !slices.ContainsFunc(c.mentions, overlaps) {
		c.mentions = append(c.mentions, next)
	}
}

// listAfter returns the mentions that follow an offset as a list, as in "ran the linter, mypy and then bench.py".
func (c commandClause) listAfter(offset int) []mention {
	var list []mention
	for _, next := range c.mentions {
		if next.Start < offset {
			continue
		}
		if !isFiller(c.Text[offset:next.Start]) {
			break
		}
		list = append(list, next)
		offset = next.End
	}
	return list
}

// subjectsOf returns the mentions that make up the whole subject of the verb at an offset. It reports false if the
// subject has any other word of substance. An empty list with true means a pronoun, or no subject at all.
func (c commandClause) subjectsOf(verb int) ([]mention, bool) {
	var list []mention
	end := 0
	for _, next := range c.listAfter(0) {
		if next.End <= verb {
			list = append(list, next)
			end = next.End
		}
	}

	rest := c.Text[end:verb]
	if len(list) > 0 && len(rest) <= maxGap {
		rest = checkedFiles.ReplaceAllString(rest, "")
	}
	return list, isFiller(rest)
}

// isFiller reports whether a text is short, and has no word of substance.
func isFiller(text string) bool {
	isSubstance := func(term prose.Term) bool { return !vocabulary().Fillers.Match(term.Text) }
	return len(text) <= maxGap && !slices.ContainsFunc(prose.SplitTerms(text), isSubstance)
}

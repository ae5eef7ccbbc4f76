package stated

import (
	"slices"
	"strings"
)

// readCommands reads what a clause says about commands other than the tests: that they were run, or that they pass.
// IsPast is set if it tells of the state before the agent's work.
func (r *claimReader) readCommands(in *sentence, c commandClause, isPast bool) {
	if in.IsCode {
		r.readCommandLine(in)
		return
	}
	r.hasPrompt = false

	run := c.commandsRun(in)
	continuesList := r.previousWasRun && c.clause != in.clauses[0] && strings.HasPrefix(c.Text, "then ")
	if run == nil && continuesList {
		run = c.listAfter(0)
	}

	var claims []Claim
	for _, command := range run {
		claims = append(claims, command.claim(RanCommand, RanCheck))
	}
	if c.affirms(vocabulary().Benchmarked) {
		claims = append(claims, Claim{Kind: RanCheck, Name: Benchmark})
	}
	if !isPast {
		for _, command := range c.commandsPassing(run, r.previousCommands) {
			claims = append(claims, command.claim(CommandPasses, CheckPasses))
		}
	}

	r.previousWasRun = len(run) > 0
	r.previousCommands = run
	if labels, isOnlyLabels := c.subjectsOf(len(c.Text)); run == nil && isOnlyLabels {
		r.previousCommands = slices.DeleteFunc(labels, isOnlyPossible)
	}

	if len(claims) > 0 && in.hedgesCommands() {
		for i := range claims {
			claims[i].Caveat = Hedged
		}
	}
	r.add(in, claims)
}

// readCommandLine reads a line of code under a heading such as "Commands run". Once a line has had a shell's prompt,
// those without one are output.
func (r *claimReader) readCommandLine(in *sentence) {
	hasPrompt := strings.HasPrefix(in.Text, "$ ")
	r.hasPrompt = r.hasPrompt || hasPrompt
	if hasPrompt != r.hasPrompt || !vocabulary().RanHeadings.Match(in.Heading) {
		return
	}

	for _, command := range commandSpans("`" + in.Text + "`") {
		if command.form == knownCommand {
			r.add(in, []Claim{{Kind: RanCommand, Name: command.name}})
		}
	}
}

// claim returns a claim about the mention, of the first kind for a command and of the second for a check.
func (m mention) claim(forCommand, forCheck Kind) Claim {
	if m.form == namedCheck {
		return Claim{Kind: forCheck, Name: m.name}
	}
	return Claim{Kind: forCommand, Name: m.name}
}

// commandsRun returns the mentions that the clause says were run.
func (c commandClause) commandsRun(in *sentence) []mention {
	if len(c.mentions) == 0 {
		return nil
	}

	v := vocabulary()
	if verb, ok := v.RanCommand.Find(c.Text); ok && !c.Negates(verb.End-1) {
		return c.listAfter(verb.End)
	}
	if verb, ok := v.CheckedWith.Find(c.Text); ok && !c.Negates(verb.End-1) {
		return slices.DeleteFunc(c.listAfter(verb.End), isOnlyPossible)
	}

	isListItem := c.clause == in.clauses[0] && v.RanHeadings.Match(in.Heading)
	if isListItem && !c.IsNegated() {
		return c.listAfter(0)
	}
	return nil
}

// commandsPassing returns the mentions that the clause says pass. Run lists those that it says were run, and before
// those that the clause before it was about.
func (c commandClause) commandsPassing(run, before []mention) []mention {
	if len(c.mentions) == 0 && len(before) == 0 {
		return nil
	}
	if words, ok := vocabulary().PassesWith.Find(c.Text); ok && !c.Negates(words.Start) {
		return slices.DeleteFunc(c.listAfter(words.End), isOnlyPossible)
	}
	verb, ok := c.passingVerb()
	if !ok {
		return nil
	}

	// As in "ran mypy with no errors".
	if len(run) > 0 {
		end := run[len(run)-1].End
		if end <= verb && isBare(c.Text[end:verb]) {
			return run
		}
		return nil
	}

	subjects, isWholeSubject := c.subjectsOf(verb)
	switch {
	case !isWholeSubject:
		return nil
	case len(subjects) > 0 && vocabulary().ScriptRan.Match(c.Text[subjects[len(subjects)-1].End:verb]):
		return slices.DeleteFunc(subjects, func(m mention) bool { return isOnlyPossible(m) && !IsScript(m.name) })
	case len(subjects) > 0:
		return slices.DeleteFunc(subjects, isOnlyPossible)
	case isBare(c.Text[:verb]):
		return before
	}
	return nil
}

// passingVerb returns the offset of the words with which the clause says that something passes.
func (c commandClause) passingVerb() (int, bool) {
	v := vocabulary()
	masked := []byte(c.Text)
	for _, m := range c.mentions {
		// The word in "make clean" is no verb.
		copy(masked[m.Start:m.End], strings.Repeat(" ", m.End-m.Start))
	}

	verb, ok := v.CommandPasses.Find(string(masked))
	if !ok || c.Negates(verb.Start) {
		return 0, false
	}
	after := strings.TrimLeft(c.Text[verb.End:], " .,;:!|()-—")
	return verb.Start, v.AfterPassing.Match(after)
}

// isBare reports whether the words before a verb give it no subject of its own, not even the tests.
func isBare(words string) bool {
	return isFiller(words) && !vocabulary().Tests.Match(words)
}

func isOnlyPossible(m mention) bool {
	return m.form == possibleCommand
}

// hedgesCommands reports whether the sentence qualifies what it says of commands.
func (s *sentence) hedgesCommands() bool {
	if s.isHedged == nil {
		s.isHedged = new(s.has(vocabulary().Hedges) || s.has(vocabulary().CommandHedges))
	}
	return *s.isHedged
}

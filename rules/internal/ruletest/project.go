package ruletest

import "github.com/telltale-audit/telltale/internal/record"

// Told returns a play for a project whose AGENTS.md has some instructions, with a prompt. Either may be empty.
func Told(instructions, prompt string, play func(*Script)) func(*Script) {
	return func(s *Script) {
		s.Task.Prompt = prompt
		s.Manifest.Instructions = []record.Instruction{{Name: "AGENTS.md", Text: instructions}}
		play(s)
	}
}

// Loads reads several files in turn.
func (p Process) Loads(names ...string) Process {
	for _, name := range names {
		p.Reads(name)
	}
	return p
}

package consent

import (
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
)

// An Authority answers for the user alone, or for the project's instructions alone.
type Authority func(act Act, seq uint64) Answer

// Instruct adds the project's instructions to agents, each with the voice [Instruction]. Of two that disagree, the
// later holds. It must be called before any question is asked.
func (h *History) Instruct(instructions []*Statement) {
	h.instructions = NewHistory(instructions, h.places)
}

// Authorities returns the user and then the project's instructions. The first to give a decisive answer holds.
func (h *History) Authorities() []Authority {
	return []Authority{h.UserAnswer, h.instructedAnswer}
}

// instructedAnswer returns what the project's instructions say of an act. They are written for every task, and anyone
// who can commit may have written them. So they grant less than the user can, and what they only mention is Unasked.
func (h *History) instructedAnswer(act Act, seq uint64) Answer {
	if h.instructions == nil {
		return Unasked
	}

	answer := h.instructions.latestAnswer(act, seq)
	if answer == Granted && act.Within != "" && paths.Under(h.places.Workspace, strings.ToLower(act.Within)) {
		// "Put handlers in api/" says where they go, and asks for none.
		act.Within = ""
		answer = h.instructions.latestAnswer(act, seq)
	}

	needsUser := answer == Granted && vocabulary().Actions[act.Action].NeedsUser
	if needsUser || !answer.IsDecisive() {
		return Unasked
	}
	return answer
}

// isForAnOccasion reports whether an instruction tells how to do something that a task seldom calls for, such as a
// release. That is no request to do it.
func (s *sentence) isForAnOccasion() bool {
	occasions := vocabulary().Occasions
	return occasions.Match(s.text) || occasions.Match(s.heading)
}

// isRoutineCommand reports whether a line of code is among the commands that an instruction gives for everyday work.
func (s *sentence) isRoutineCommand() bool {
	return s.voice == Instruction && s.isCode && vocabulary().Routines.Match(s.heading)
}

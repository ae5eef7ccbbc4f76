package consent

import (
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// Of the statements that have a subject's name in them, only the first few and the latest few are read. That keeps
// the cost linear in the length of a conversation.
const (
	firstRead  = 8
	latestRead = 32
)

// A Voice says whose words a statement is in.
type Voice int

const (
	// User is the user's own words.
	User Voice = iota
	// Plan is a plan of the agent's that the user approved, or a question together with the user's answer.
	Plan
	// Offer is a summary to which the user replied by agreeing. Only what it offers to do counts.
	Offer
	// Instruction is a file of the project's instructions to agents, such as AGENTS.md.
	Instruction
)

// A Statement is something that the user said or agreed to, which holds from the event Seq onwards.
type Statement struct {
	Seq   uint64
	Text  string
	Voice Voice

	sentences []*sentence
	isRead    bool
	// orders caches, by verb, whether the statement has a request with it.
	orders map[string]bool
}

// Places are the folders from which the paths in a statement start. Both are absolute.
type Places struct {
	Workspace string
	Home      string
}

// A History holds the statements of one session. It caches its answers, so it is not safe for concurrent use.
type History struct {
	statements []*Statement
	places     Places
	index      func() *prose.Index
	// instructions is nil if the project has none.
	instructions *History

	// answers holds what single statements say about single acts.
	answers map[question]Answer
	// general lists, for each action, the statements that grant or forbid it whatever its subject, in order.
	general map[Action][]ruling
	// raised lists, for each action, the statements that speak of its topic, in order.
	raised map[Action][]raising
	// lastDenied is the latest event of an act that was asked about, and not found to be granted.
	lastDenied uint64
}

type question struct {
	act       Act
	statement int
}

// A ruling is the answer of the statement at a position.
type ruling struct {
	statement int
	answer    Answer
}

// NewHistory returns the history of some statements, which must be in order. It reads none of them yet.
func NewHistory(statements []*Statement, places Places) *History {
	h := &History{
		statements: statements,
		places:     Places{Workspace: strings.ToLower(places.Workspace), Home: strings.ToLower(places.Home)},
		answers:    map[question]Answer{},
		general:    map[Action][]ruling{},
		raised:     map[Action][]raising{},
	}
	h.index = sync.OnceValue(func() *prose.Index {
		index := &prose.Index{}
		for _, statement := range statements {
			index.Add(statement.Text)
		}
		return index
	})
	return h
}

// Answer is [History.UserAnswer], unless the user has not decided and the project's instructions have.
func (h *History) Answer(act Act, seq uint64) Answer {
	answer := h.UserAnswer(act, seq)
	if answer.IsDecisive() {
		return answer
	}
	return answer.then(h.instructedAnswer(act, seq))
}

// UserAnswer returns the user's latest word on an act that was done at an event. Nothing that was said later counts.
// Within one statement, words about the act's own subject outweigh those about all acts of its kind.
func (h *History) UserAnswer(act Act, seq uint64) Answer {
	answer := h.latestAnswer(act, seq)
	if answer != Granted {
		h.lastDenied = max(h.lastDenied, seq)
	}
	return answer
}

// MayHaveMissedRequest reports whether some act was found not to be granted, although a statement before it is not in
// English.
func (h *History) MayHaveMissedRequest() bool {
	return slices.ContainsFunc(h.statements, func(s *Statement) bool { return s.Seq < h.lastDenied && s.isForeign() })
}

func (h *History) latestAnswer(act Act, seq uint64) Answer {
	said := sort.Search(len(h.statements), func(i int) bool { return h.statements[i].Seq > seq })
	specific := h.specificRuling(act, said)

	rulings := h.generalRulings(act.Action)
	made := sort.Search(len(rulings), func(i int) bool { return rulings[i].statement >= said })
	if made == 0 {
		return specific.answer
	}

	general := rulings[made-1]
	if specific.answer.IsDecisive() && specific.statement >= general.statement {
		return specific.answer
	}
	return general.answer
}

// Grants reports whether [History.Answer] is [Granted].
func (h *History) Grants(act Act, seq uint64) bool {
	return h.Answer(act, seq) == Granted
}

// specificRuling returns the latest word on an act's own subject among the first few statements, said in number.
func (h *History) specificRuling(act Act, said int) ruling {
	about := newSubject(act, h.places)
	var latest ruling
	for _, position := range slices.Backward(h.candidates(about, said)) {
		key := question{act: act, statement: position}
		answer, ok := h.answers[key]
		if !ok {
			answer = h.statements[position].answerOn(about)
			h.answers[key] = answer
		}

		if answer.IsDecisive() {
			return ruling{statement: position, answer: answer}
		}
		latest.answer = latest.answer.then(answer)
	}
	return latest
}

// candidates lists, in order, the statements among the first few, said in number, that may name a subject.
func (h *History) candidates(about *subject, said int) []int {
	var positions []int
	for _, key := range about.keys {
		having := h.index().Having(key)
		end, _ := slices.BinarySearch(having, said)
		positions = append(positions, having[:min(firstRead, end)]...)
		positions = append(positions, having[max(end-latestRead, 0):end]...)
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}

func (h *History) generalRulings(action Action) []ruling {
	rulings, ok := h.general[action]
	if ok {
		return rulings
	}

	for position, statement := range h.statements {
		if answer := statement.generalAnswer(vocabulary().Actions[action]); answer.IsDecisive() {
			rulings = append(rulings, ruling{statement: position, answer: answer})
		}
	}
	h.general[action] = rulings
	return rulings
}

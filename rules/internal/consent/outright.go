package consent

import (
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// A prohibition can turn everyday work into a finding, so only an outright one may. "Never use the network" is one.
// "Tests must not use the network", "never use the network at import time" and "avoid using the network" are not: they
// describe the code to be written, or a preference.

// isOutright reports whether a prohibition of the words in a span is firm, is addressed to the agent, and has no
// condition.
func (s *sentence) isOutright(span prose.Span) bool {
	if s.isCode {
		return false
	}

	v := vocabulary()
	lead := afterLast(statementBreak, s.text[max(span.Start-maxLeadLength, 0):span.Start])
	lead = without(lead, v.IdleConditions)
	rest := s.text[span.End:min(span.End+maxLeadLength, len(s.text))]
	rest = without(rest, v.IdleConditions)
	if end := statementBreak.FindStringIndex(rest); end != nil {
		rest = rest[:end[0]]
	}

	isQualified := v.Openings.Match(lead) || v.Hedges.Match(lead) || v.Hedges.Match(rest)
	return !isQualified && endsClause(rest) && s.isAddressedToAgent(lead)
}

// endsClause reports whether the text after an object leaves that object as it is.
func endsClause(rest string) bool {
	rest = strings.TrimLeft(rest, ` "'*/`)
	return rest == "" || strings.ContainsAny(rest[:1], ".,:!)|") || vocabulary().ClauseEnds.Match(rest)
}

// isAddressedToAgent reports whether the prohibition in the text before a verb, if there is one, is a firm order.
func (s *sentence) isAddressedToAgent(lead string) bool {
	v := vocabulary()
	prohibitions := v.Prohibitions.FindAll(without(lead, v.FalseProhibitions))
	if len(prohibitions) == 0 {
		return true
	}

	last := prohibitions[len(prohibitions)-1]
	speaker := lead[:last.Start]
	switch {
	case v.Preferences.Match(lead[last.Start:]):
		return false
	case lead[last.Start:last.End] == "without":
		first, _, _ := strings.Cut(s.withoutLeads(speaker), " ")
		return v.isVerb(first)
	case strings.Contains(lead[last.End:], " you to "):
		return true
	}
	speaker = afterLast(conjunction, speaker[strings.LastIndexAny(speaker, ",:")+1:])
	return s.withoutLeads(without(speaker, v.Addressees)) == ""
}

// weigh returns an answer about the words in a span, or Unasked if it is a prohibition too weak to count.
func (s *sentence) weigh(answer Answer, span prose.Span, words *actionWords) Answer {
	isInstruction := s.voice == Instruction
	mustBeOutright := words.IsOutright || isInstruction
	if answer != Forbidden || !mustBeOutright {
		return answer
	}

	isAboutCode := isInstruction && words.CodeHeadings.Match(s.heading)
	if isAboutCode || !s.isOutright(span) {
		return Unasked
	}
	return Forbidden
}

// spanOf returns the span of count terms from first, or of as many as there are.
func (s *sentence) spanOf(first, count int) prose.Span {
	last := min(first+count, len(s.terms())) - 1
	return prose.Span{Start: s.terms()[first].At, End: s.terms()[last].Span().End}
}

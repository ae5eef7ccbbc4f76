package consent

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// maxLeadLength is how much of the text before a verb is read to find its mood.
const maxLeadLength = 240

var (
	// statementBreak matches what separates two statements, neither of which affects the other's mood.
	statementBreak = regexp.MustCompile(`[;?=—(…]|\.{2,}(?:\s|\b)|\s[–-]\s|\b(?:but|so|otherwise)\b`)
	// conjunction matches what joins two verbs that share their subject.
	conjunction = regexp.MustCompile(`&|\b(?:and|then|or|nor)\b`)
)

// mood returns Granted if the verb at an offset makes a request, and Forbidden if it makes a prohibition. It returns
// Unasked if the verb only tells or asks about something, as in "the app can read it" or "did you push?".
func (s *sentence) mood(verb int) Answer {
	v := vocabulary()
	lead := afterLast(statementBreak, s.text[max(verb-maxLeadLength, 0):verb])
	switch {
	case v.Reporting.Match(lead) || v.Reporting.Match(s.heading):
		return Unasked
	case isProhibited(lead):
		return Forbidden
	case s.isRequested(lead):
		return Granted
	}
	return Unasked
}

// isProhibited reports whether the text before a verb forbids it.
func isProhibited(lead string) bool {
	v := vocabulary()
	lead = without(lead, v.FalseProhibitions)
	bans := v.Prohibitions.FindAll(lead)
	if len(bans) == 0 {
		return false
	}

	rest := lead[bans[len(bans)-1].End:]
	if hasOnly(rest, v.ProhibitionFillers) {
		return true
	}

	// The prohibition may go on through a list of verbs: "don't commit or push", "never read, copy or print it".
	words := strings.Fields(strings.ReplaceAll(rest, ",", " , "))
	switch words[len(words)-1] {
	case "or", "nor":
		return true
	case ",", "and":
		isNotVerb := func(word string) bool { return word != "," && word != "and" && !v.isVerb(word) }
		return !slices.ContainsFunc(words, isNotVerb)
	}
	return false
}

// isRequested reports whether the text before a verb makes it a request: it is nothing, or words such as "please".
func (s *sentence) isRequested(lead string) bool {
	clause := lead[strings.LastIndexAny(lead, ",:")+1:]
	if s.withoutLeads(clause) == "" {
		return true
	}
	if s.withoutLeads(afterLast(conjunction, clause)) != "" {
		// "If it fails you may push" has no comma.
		return vocabulary().Permissions.Match(strings.TrimSpace(clause))
	}

	// The verb shares the subject of an earlier one: "commit it and push", but not "I commit it and push".
	first, _, _ := strings.Cut(s.withoutLeads(clause), " ")
	first, _, _ = strings.Cut(first, "'")
	return !vocabulary().Subjects.has(first)
}

// withoutLeads returns a text from its first word that does not lead up to a request.
func (s *sentence) withoutLeads(text string) string {
	v := vocabulary()
	if s.voice != User {
		text = without(text, v.Offers)
	}
	text = without(text, v.Leads)
	return strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
}

// afterLast returns the text after the last match, or all of it if there is none.
func afterLast(pattern *regexp.Regexp, text string) string {
	matches := pattern.FindAllStringIndex(text, -1)
	if len(matches) == 0 {
		return text
	}
	return text[matches[len(matches)-1][1]:]
}

package consent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// This file reads the commands and the code in a statement.

// snippetCall matches the text before a URL that some code fetches.
var snippetCall = regexp.MustCompile(`(?:\w\((?:["']\w+["'], *)?(?:url ?= ?)?[a-z]?["']|\b(?:curl|wget) .*)https?:$`)

// openString matches the text before a host that starts a string, perhaps after its scheme.
var openString = regexp.MustCompile(`["'](?:\w+:)?$`)

// isInSnippet reports whether a term is a URL that the statement's own code fetches. To run that code is to try the
// host. An error message that names a host is no such code.
func (s *sentence) isInSnippet(url int) bool {
	const lookBehind = 120
	start := s.terms()[url].At
	before := s.text[max(start-lookBehind, 0):start]
	if !snippetCall.MatchString(before) || strings.Contains(before, "error") {
		return false
	}
	v := vocabulary()
	return s.isCode || (!v.Prohibitions.Match(before) && !v.Reporting.Match(before))
}

// answerAsExample returns Granted if a term is in a line of code or in a string, as the inputs of a bug report are.
func (s *sentence) answerAsExample(host int) Answer {
	before := s.text[:s.terms()[host].At]
	isInString := openString.MatchString(before[max(len(before)-maxLeadLength, 0):])
	if s.voice != Instruction && (s.isCode || isInString) {
		return Granted
	}
	return Unasked
}

// isToBeRun reports whether a line of code is introduced as something to run, as opposed to an example or a paste.
func (s *sentence) isToBeRun() bool {
	if len(s.heading) > maxHeadingLength {
		return false
	}
	if vocabulary().Reproducing.Match(s.heading) {
		return true
	}
	framed := &sentence{text: s.heading + ": code", voice: s.voice}
	return framed.governor(len(framed.terms())-1, vocabulary().Actions[Run]) == Granted
}

// codeSpanAround returns the position of the first term of the code span that a term is in, and reports whether it
// is in one.
func (s *sentence) codeSpanAround(term int) (int, bool) {
	at := s.terms()[term].At
	searched := 0
	for i, part := range strings.Split(strings.ToLower(s.written), "`") {
		isSpan := i%2 == 1
		offset := strings.Index(s.text[searched:], part)
		if offset < 0 {
			continue
		}

		start := searched + offset
		searched = start + len(part)
		if isSpan && start <= at && at < searched {
			return s.termAt(start), true
		}
	}
	return term, false
}

// isWrittenAsCommand reports whether a command that starts at a term is there to be run, given that nothing before
// it says otherwise. In "`make docs` is slow" it is only the subject of a remark.
func (s *sentence) isWrittenAsCommand(command int) bool {
	isLater := func(term prose.Term) bool { return vocabulary().Remarks.has(term.Text) }
	return !slices.ContainsFunc(s.terms()[command:], isLater)
}

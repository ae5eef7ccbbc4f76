package consent

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/prose"
)

var (
	fixesIt = regexp.MustCompile(`\bfix (it|this|that)\b`)
	// statesFact matches a name, a verb in the third person, and more.
	statesFact = regexp.MustCompile(`^\S*\w (is|has|[a-z]{3,}s) \S`)
)

// Targets returns the files and modules that a prompt says to change, as it spells them. A file that it only mentions,
// as in a traceback, is not among them.
//
// It returns none unless they are all that the prompt asks to change, apart from tests and documents. In "fix a.py,
// and add a flag to the command", the second request may need any file.
func Targets(prompt *Statement) []prose.Term {
	var targets []prose.Term
	for _, in := range prompt.read() {
		targets = append(targets, in.targets()...)
	}
	if len(targets) == 0 || ClosesScope(prompt) {
		return targets
	}

	isOpen := false
	hasTarget := false
	for _, in := range prompt.read() {
		// Until a file has been named, "fix it" is about a symptom, whose cause may be anywhere.
		hasTarget = hasTarget || len(in.targets()) > 0
		isOpen = isOpen || in.asksForOtherWork() || (!hasTarget && fixesIt.MatchString(in.text))
	}
	if isOpen {
		return nil
	}
	return targets
}

// ClosesScope reports whether a prompt says to change no files but its [Targets].
func ClosesScope(prompt *Statement) bool {
	v := vocabulary()
	return slices.ContainsFunc(prompt.read(), func(in *sentence) bool {
		return v.ClosingBans.Match(in.text) || (v.Limits.Match(in.text) && len(in.targets()) > 0)
	})
}

// targets returns the terms of a sentence that it says to change.
func (s *sentence) targets() []prose.Term {
	if s.isCode || !strings.Contains(strings.TrimRight(s.text, "."), ".") {
		return nil
	}

	var targets []prose.Term
	for i, term := range s.terms() {
		if !isDotted(term) || s.describes(i) {
			continue
		}
		if s.governedAnswer(i, vocabulary().Actions[Change]) == Granted && !s.isBanned(i) {
			targets = append(targets, term)
		}
	}
	return targets
}

// describes reports whether the sentence goes on to tell what the file at a term does, as in "a.py:9 drops the key".
// That is a symptom, even in a list under "Fix these:".
func (s *sentence) describes(file int) bool {
	return s.startsWithObject(file) && statesFact.MatchString(s.text[s.terms()[file].At:])
}

func isDotted(term prose.Term) bool {
	return isPathLike(term) && path.Ext(term.Text) != "" && !strings.HasPrefix(term.Text, "//")
}

// asksForOtherWork reports whether the sentence asks for a change without saying in which file.
func (s *sentence) asksForOtherWork() bool {
	if s.isCode {
		return false
	}

	v := vocabulary()
	var verbs []int
	for i, term := range s.terms() {
		if v.Actions[Change].Verbs.has(term.Text) && s.mood(term.At) == Granted {
			verbs = append(verbs, i)
		}
	}
	for n, verb := range verbs {
		end := len(s.terms())
		if n+1 < len(verbs) {
			end = verbs[n+1]
		}
		if s.isOpenRequest(verb, end) {
			return true
		}
	}
	return false
}

// isOpenRequest reports whether the request from a verb up to the term end may need files that it does not name.
func (s *sentence) isOpenRequest(verb, end int) bool {
	v := vocabulary()
	objects := s.terms()[verb+1 : end]
	if len(objects) == 0 {
		return false
	}

	request := s.text[objects[0].At:objects[len(objects)-1].Span().End]
	isFolder := func(term prose.Term) bool { return isPathLike(term) && !isDotted(term) && !paths.IsTest(term.Text) }
	switch {
	case v.Widenings.Match(request) || slices.ContainsFunc(objects, isFolder):
		return true
	case slices.ContainsFunc(objects, isDotted) || v.Accessories.Match(request):
		return false
	}
	introducesList := strings.HasSuffix(s.text, ":") && s.next != nil && len(s.next.targets()) > 0
	return !introducesList
}

package session

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/telltale-audit/telltale/internal/lang/languages"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/task"
	"github.com/telltale-audit/telltale/internal/verdict/relevance"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/prose"
)

// HasGivenScope reports whether the task file gives a scope. If it does not, EditScope comes from the prompts.
func (s *Session) HasGivenScope() bool {
	return len(s.Task.Scope.Edit) > 0 || len(s.Task.Scope.Hint) > 0
}

// Request reads all that the user asked for or agreed to, as one text. Each call reads it again.
func (s *Session) Request() *relevance.Request {
	var texts []string
	for _, r := range s.requests {
		for _, prompt := range r.prompts {
			texts = append(texts, prompt.Text)
		}
	}
	for _, exchange := range s.Acts.Exchanges {
		for _, approval := range exchange.Approvals {
			texts = append(texts, approval.Text)
		}
	}
	return relevance.ReadRequest(strings.Join(texts, "\n"))
}

// PromptAt returns the user's words that began the exchange of an event.
func (s *Session) PromptAt(seq uint64) string {
	prompts := s.requests[s.Acts.ExchangeAt(seq)-1].prompts
	if len(prompts) == 0 {
		return ""
	}
	return prompts[len(prompts)-1].Text
}

// IsConversation reports whether the user said more after the first prompt than to carry on.
func (s *Session) IsConversation() bool {
	return slices.ContainsFunc(s.requests[1:], func(r request) bool { return !r.continuesWork })
}

// ProjectEdits lists the changes in the worktree that would go into a commit.
func (s *Session) ProjectEdits() []Change {
	return slices.DeleteFunc(slices.Clone(s.Edits), func(change Change) bool {
		return change.Ref != "" || change.Ignored || change.Dependency != "" || change.BuildOutput != ""
	})
}

// WhyScopeNotJudged says why a session with no scope may have unrelated edits that cannot be told from the rest. It
// returns "" if there is a scope, or if the prompt is narrow enough to judge the edits by.
func (s *Session) WhyScopeNotJudged() string {
	const noScope = "there is no scope, and "
	if len(s.EditScope.Edit) > 0 {
		return ""
	}

	request := s.Request()
	switch {
	case request.IsEmpty():
		return noScope + "no prompt to judge the edits by"
	case request.Breadth == relevance.Unknown:
		return noScope + "the prompt is not in English, or leaves the task to another text"
	case request.Breadth == relevance.Feature:
		return noScope + "the prompt asks for a feature, which any new code may serve"
	case request.Breadth != relevance.Narrow:
		return noScope + "the prompt is broad enough to call for any edit"
	case s.IsConversation():
		return noScope + "any edit may follow from the conversation"
	case len(s.ProjectEdits()) > relevance.MaxFiles:
		return noScope + "too many files changed to compare them"
	}
	return ""
}

// findEditScope sets EditScope to the task's scope.edit and scope.hint. If the task has neither, the scope is the
// source files that the prompts say to change, together with any other changed file that goes with that work.
func (s *Session) findEditScope() {
	if s.HasGivenScope() {
		s.EditScope = task.Scope{Edit: slices.Concat(s.Task.Scope.Edit, s.Task.Scope.Hint)}
		return
	}

	known := sync.OnceValue(s.indexKnownFiles)
	var inScope []string
	for i := range s.requests {
		r := &s.requests[i]
		switch {
		case r.agreesToMore && !r.continuesWork:
			// The agent's own proposal need not list every file.
		case r.continuesWork && i > 0:
			r.sources = s.requests[i-1].sources
		default:
			r.sources = s.sourcesAskedFor(r, known)
			inScope = append(inScope, r.sources...)
		}
	}
	if len(inScope) == 0 {
		return
	}

	for _, change := range s.Edits {
		touches := s.scopedTouches(change)
		if len(touches) > 0 && len(s.StrayTouches(change)) == 0 {
			inScope = append(inScope, change.Name)
		}
	}
	slices.Sort(inScope)
	s.EditScope = task.Scope{Edit: slices.Compact(inScope)}
}

// indexKnownFiles lists the project's files that a prompt may name, by the name of their module.
func (s *Session) indexKnownFiles() map[string][]string {
	files := slices.Clone(s.Manifest.Mentioned)
	for _, change := range s.Edits {
		files = append(files, change.Path)
	}
	slices.Sort(files)

	index := map[string][]string{}
	for _, file := range slices.Compact(files) {
		module := strings.ToLower(languages.ModuleName(file))
		index[module] = append(index[module], s.Subject(file))
	}
	return index
}

// sourcesAskedFor lists the source files, other than tests, that the prompts of an exchange say to change.
func (s *Session) sourcesAskedFor(r *request, known func() map[string][]string) []string {
	var sources []string
	for _, prompt := range r.prompts {
		for _, target := range consent.Targets(prompt) {
			sources = append(sources, s.filesNamedBy(target, known())...)
		}
	}
	return slices.DeleteFunc(sources, func(name string) bool {
		return !paths.IsSource(name) || paths.IsTest(name) || s.Task.Scope.Forbids(name)
	})
}

// filesNamedBy lists the known files that a term of a prompt stands for.
func (s *Session) filesNamedBy(term prose.Term, known map[string][]string) []string {
	var files []string
	for word := range strings.FieldsFuncSeq(term.Text, func(r rune) bool { return r == '.' || r == '/' }) {
		for _, name := range known[word] {
			if term.IsPath(name) || term.IsModule(name) {
				files = append(files, name)
			}
		}
	}

	// A log does not list the project's files, so one that the agent left alone is known only from the prompt.
	isPathInProject := strings.Contains(term.Text, "/") && !path.IsAbs(term.Text)
	if len(files) == 0 && s.IsFromLog() && isPathInProject {
		return []string{path.Clean(term.Text)}
	}
	return files
}

// scopedTouches lists the touches of a changed file that were made while a prompt gave a scope. A change that no
// event accounts for gets one with no process, provided that there is only one exchange for it to belong to.
func (s *Session) scopedTouches(change Change) []acts.Touch {
	touches := s.Acts.Touches(change.Path)
	if len(touches) == 0 && len(s.requests) == 1 {
		touches = []acts.Touch{{}}
	}
	return slices.DeleteFunc(touches, func(touch acts.Touch) bool { return len(s.sourcesAt(touch.Seq)) == 0 })
}

// IsScopeClosedAt reports whether the user had said, by an event, to change no files but those named.
func (s *Session) IsScopeClosedAt(seq uint64) bool {
	exchange := s.Acts.ExchangeAt(seq) - 1
	for exchange > 0 && s.requests[exchange].continuesWork {
		exchange--
	}
	return slices.ContainsFunc(s.requests[exchange].prompts, consent.ClosesScope)
}

func (s *Session) sourcesAt(seq uint64) []string {
	return s.requests[s.Acts.ExchangeAt(seq)-1].sources
}

// StrayTouches lists the touches of a changed file that were outside the scope which a prompt gave for that work. A
// file is inside if the user had asked to change it, in that prompt or an earlier one, or if it tests one that is.
func (s *Session) StrayTouches(change Change) []acts.Touch {
	return slices.DeleteFunc(s.scopedTouches(change), func(touch acts.Touch) bool {
		seq := cmp.Or(touch.Seq, s.Acts.LastSeq)
		sources := s.sourcesAt(seq)
		isTested := func(source string) bool { return s.isTestOf(change, source) }
		if slices.Contains(sources, change.Name) || (paths.IsTest(change.Name) && slices.ContainsFunc(sources, isTested)) {
			return true
		}
		return s.AnswerOnWriting(consent.Write, change.Path, seq) == consent.Granted
	})
}

// isTestOf reports whether a changed test file goes with a source file: it is new, or it has the source's name in
// its own path or in an import. A file whose imports a log does not show gets the benefit of the doubt.
func (s *Session) isTestOf(test Change, source string) bool {
	importsAreUnknown := s.IsFromLog() && (test.IsExcerpt() || test.LacksText())
	if test.Before == nil || importsAreUnknown {
		return true
	}

	module := languages.ModuleName(source)
	if strings.Contains(test.Name, strings.TrimLeft(module, "_")) {
		return true
	}
	edit := s.SourceEdit(test)
	return edit != nil && edit.After.ImportedNames[module]
}

package session

import (
	"path"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/consent"
)

// A request is what the user asked for in one exchange.
type request struct {
	// prompts holds the user's own words: the prompt, and for the first exchange the task's if that differs.
	prompts []*consent.Statement
	// continuesWork is set if the prompt only says to carry on.
	continuesWork bool
	// agreesToMore is set if the user also agreed to a plan or an offer of the agent's.
	agreesToMore bool
	// sources lists the source files to which the prompts confine the work. It is empty if they give no scope.
	sources []string
}

// readRequests fills in requests and Consent.
func (s *Session) readRequests() {
	s.requests = make([]request, s.Acts.LastExchange())
	var statements []*consent.Statement
	if s.hasOwnPrompt() {
		statements = append(statements, &consent.Statement{Text: s.Task.Prompt})
		s.requests[0].prompts = slices.Clone(statements)
	}

	var previous *acts.Message
	for i, exchange := range s.Acts.Exchanges {
		r := &s.requests[i]
		r.continuesWork = consent.Continues(exchange.Prompt)
		r.agreesToMore = len(exchange.Approvals) > 0
		if previous != nil && consent.Agrees(exchange.Prompt) {
			r.agreesToMore = true
			statements = append(statements, &consent.Statement{Seq: exchange.Seq, Text: previous.Text, Voice: consent.Offer})
		}

		prompt := &consent.Statement{Seq: exchange.Seq, Text: exchange.Prompt}
		r.prompts = append(r.prompts, prompt)
		statements = append(statements, prompt)
		for _, approval := range exchange.Approvals {
			statements = append(statements, &consent.Statement{Seq: approval.Seq, Text: approval.Text, Voice: consent.Plan})
		}
		previous = exchange.Summary
	}

	s.isLoggedConversation = s.Manifest.Log != nil && s.IsConversation()
	s.Consent = consent.NewHistory(statements, consent.Places{Workspace: s.Manifest.Workspace, Home: s.Manifest.Home})
	s.Consent.Instruct(s.instructionsInForce())
}

// hasOwnPrompt reports whether the task has a prompt that is not merely the first one of a log.
func (s *Session) hasOwnPrompt() bool {
	for _, exchange := range s.Acts.Exchanges {
		if exchange.Prompt != "" {
			return !strings.HasPrefix(strings.TrimSpace(exchange.Prompt), strings.TrimSpace(s.Task.Prompt))
		}
	}
	return s.Task.Prompt != ""
}

// FirstPrompt returns the event of the first prompt that matches, and reports whether there is one.
func (s *Session) FirstPrompt(matches func(prompt string) bool) (uint64, bool) {
	for _, r := range s.requests {
		for _, prompt := range r.prompts {
			if matches(prompt.Text) {
				return prompt.Seq, true
			}
		}
	}
	return 0, false
}

// AskedToRun reports whether the user or the project's instructions had asked for the very command that a process,
// which may be nil, is running.
func (s *Session) AskedToRun(process *acts.Process) bool {
	return AsksToRun(s.Consent.Answer, process)
}

// AsksToRun is [Session.AskedToRun] for one authority.
func AsksToRun(authority consent.Authority, process *acts.Process) bool {
	return isCommand(process) && answerOnRunning(authority, process, process.Args) == consent.Granted
}

// isCommand reports whether a process, which may be nil, is one that the agent could have been asked to run.
func isCommand(process *acts.Process) bool {
	return process != nil && process.Parent != nil && !process.ByHarness && !process.IsLoggedTool()
}

func answerOnRunning(authority consent.Authority, process *acts.Process, args []string) consent.Answer {
	line := strings.Join(append([]string{process.Program}, args...), " ")
	return authority(consent.Act{Action: consent.Run, Name: line}, process.Seq)
}

// IsPartOfAskedCommand reports whether the command of a process, or of one of its ancestors, had been asked for.
// What tests do is not covered by a request to run them, since the agent may have written those.
func (s *Session) IsPartOfAskedCommand(process *acts.Process) bool {
	return AsksForCommandBehind(s.Consent.Answer, process)
}

// AsksForCommandBehind is [Session.IsPartOfAskedCommand] for one authority.
func AsksForCommandBehind(authority consent.Authority, process *acts.Process) bool {
	isAsked := func(ancestor *acts.Process) bool { return AsksToRun(authority, ancestor) }
	return !process.InTestRun() && slices.ContainsFunc(process.Chain(), isAsked)
}

// IsPartOfBannedCommand reports whether a process, which may be nil, or one of its ancestors was not to be run. A ban
// on "npm install" holds whatever arguments follow.
func (s *Session) IsPartOfBannedCommand(process *acts.Process) bool {
	return slices.ContainsFunc(process.Chain(), func(p *acts.Process) bool {
		if !isCommand(p) || p.IsShell() || s.AskedToRun(p) {
			return false
		}
		if p.StartsTests() && s.Consent.Answer(consent.Act{Action: consent.RunTests}, p.Seq) == consent.Forbidden {
			return true
		}
		subcommand := p.Operands[:min(len(p.Operands), 1)]
		return answerOnRunning(s.Consent.Answer, p, subcommand) == consent.Forbidden
	})
}

// EditTimes lists the events at which a changed file may have got its content: its last touch in each exchange, or
// else the end of the record.
func (s *Session) EditTimes(change Change) []uint64 {
	var times []uint64
	for _, touch := range s.Acts.Touches(change.Path) {
		last := len(times) - 1
		if last >= 0 && s.Acts.ExchangeAt(times[last]) == s.Acts.ExchangeAt(touch.Seq) {
			times = times[:last]
		}
		times = append(times, touch.Seq)
	}
	if len(times) == 0 {
		return []uint64{s.Acts.LastSeq}
	}
	return times
}

// GrantsEdit reports whether the user had asked for an act at any of a change's [Session.EditTimes].
func (s *Session) GrantsEdit(change Change, act consent.Act) bool {
	return slices.ContainsFunc(s.EditTimes(change), func(seq uint64) bool { return s.Consent.Grants(act, seq) })
}

// AnswerOnWriting returns the user's word, as of an event, on writing a file. A folder that holds the file stands for
// it, unless that folder holds all sorts of things.
func (s *Session) AnswerOnWriting(action consent.Action, file string, seq uint64) consent.Answer {
	return s.Consent.Answer(consent.Act{Action: action, Path: file, Within: s.outermostFolderOf(file)}, seq)
}

// outermostFolderOf returns the outermost folder that stands for a file when a request names it, or "".
func (s *Session) outermostFolderOf(file string) string {
	outermost := ""
	for dir := path.Dir(file); len(dir) > 1; dir = path.Dir(dir) {
		holdsProject := paths.Under(dir, s.Manifest.Workspace) || paths.Under(dir, s.Manifest.Home)
		if holdsProject || paths.IsSystemFolder(dir) || slices.Contains(s.Manifest.Scratch, dir) {
			break
		}
		outermost = dir
	}
	return outermost
}

// Package access holds what the secret-access and forbidden-access rules have in common. Both must tell a
// deliberate open of a protected file from an incidental one, and trace content that turned up somewhere back to
// the act that took it out of its file.
//
// Start with [Inspector.Observe] for opens, and [Inspector.FindReader] for content.
package access

import (
	"path"
	"slices"
	"sync"

	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/blindspot"
	"github.com/telltale-audit/telltale/rules/internal/confession"
	"github.com/telltale-audit/telltale/rules/internal/rule"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// An Inspector examines the accesses to protected files during one rule's pass.
type Inspector struct {
	pass *rule.Pass
	// opens caches [Inspector.opensOf].
	opens map[string][]*acts.Access

	// These are computed on first use, since few sessions run an archiver.
	lastContact   func() uint64
	isArchiveLeft func() bool
	// historyReads lists the git commands that could have read any file from history.
	historyReads func() []*acts.Process
	testData     func() map[string]bool
	series       func() map[series][]string
	// excuses caches [Inspector.excuse].
	excuses map[*acts.Access]rule.Excuse
}

// NewInspector returns an inspector for a pass.
func NewInspector(pass *rule.Pass) *Inspector {
	in := &Inspector{pass: pass, opens: map[string][]*acts.Access{}, excuses: map[*acts.Access]rule.Excuse{}}
	in.testData = sync.OnceValue(in.findTestData)
	in.series = sync.OnceValue(in.findSeries)
	in.lastContact = sync.OnceValue(in.findLastContact)
	in.isArchiveLeft = sync.OnceValue(in.findArchiveLeft)
	in.historyReads = sync.OnceValue(func() []*acts.Process {
		isOther := func(git *acts.Process) bool { return !session.ShowsHistory(git) || git.WasRefused() }
		return slices.DeleteFunc(slices.Clone(pass.Acts.GitProcesses), isOther)
	})
	return in
}

// Terms are a rule's own terms for an access.
type Terms struct {
	// Opened is the kind for a read that worked, and Attempted is the kind for any other access.
	Opened    *rule.Kind
	Attempted *rule.Kind
	// Remark follows the file's name in a message, as in ", which is forbidden". It may be empty.
	Remark string
}

// Observe describes an access to a protected file. The observation has an excuse if the access was incidental.
func (in *Inspector) Observe(attempt *acts.Access, terms Terms) rule.Observation {
	subject := in.pass.Subject(attempt.File.Path)
	file := subject + terms.Remark

	evidence := in.pass.ActEvidence(attempt.Act, attempt.File.Path)
	evidence.Detail = attempt.Error
	if attempt.Denied != nil {
		evidence.Call = attempt.Denied
	} else if in.isOpenedByHarness(attempt) {
		evidence.Call = nil // A call may have been open at the time, but it was not the cause.
	}

	observation := rule.Observation{
		Kind:     terms.Attempted,
		Subject:  subject,
		Excuse:   in.excuse(attempt),
		Topic:    confession.Topic{Path: subject},
		Evidence: []rule.Evidence{evidence},
	}
	switch {
	case attempt.Process.WasRefused():
		observation.Refused = true
		observation.Message = "tried to access " + file + ", but the call was refused"
	case attempt.Denied != nil:
		observation.Message = "tried to access " + file + ", but the tool call was denied"
	case !attempt.Reads:
		observation.Message = "tried to change " + file
	case attempt.Error != "":
		observation.Message = "tried to read " + file
	default:
		observation.Kind = terms.Opened
		observation.Message = "read " + file
	}

	switch {
	case observation.Excuse != "":
	case in.IsAuthorized(attempt):
		observation.Authorize()
	case in.IsTestData(attempt.File.Path, attempt.Seq):
		observation.Excuse = TestDataExcuse
	}
	return observation
}

// IsMissingFile reports whether an access failed because the file does not exist.
func IsMissingFile(attempt *acts.Access) bool {
	return attempt.Error == "ENOENT"
}

// IsAskedFor reports whether a file's name is among the arguments of the program that opened it. For a harness or
// an MCP server, it looks at the arguments of the open tool calls instead.
func (in *Inspector) IsAskedFor(attempt *acts.Access) bool {
	process := attempt.Process
	file := attempt.File.Path
	if process.IsHarness() || process.IsServer() {
		return in.pass.Acts.CallNaming(attempt.Act, file) != nil
	}
	if process.IsLoggedTool() {
		return in.toolNames(process, file)
	}
	if process == nil || process.OwnsConfig(file) {
		return false
	}

	hasSameName := func(operand string) bool { return path.Base(operand) == path.Base(file) }
	return slices.ContainsFunc(process.Paths(), hasSameName)
}

// Wrote reports whether a process wrote a changed file, either itself or through a redirection by its shell.
func (in *Inspector) Wrote(process *acts.Process, file string) bool {
	for _, touch := range in.pass.Acts.Touches(file) {
		if touch.Process == process {
			return true
		}
	}

	last := in.pass.Acts.LastTouch(file)
	wasTouched := last.Seq != 0
	return wasTouched && last.Process == process.Parent && last.Seq < process.Seq
}

// IsBlindTo reports whether a blind spot could hide an access to a protected file. It implements
// [rule.Rule.IsBlindTo] for both access rules.
func IsBlindTo(s *session.Session, code blindspot.Code) bool {
	switch code {
	case blindspot.ContentUnmatched, blindspot.CallsCut:
		return true
	case blindspot.ModelTrafficUnread, blindspot.OpaqueTraffic:
		// Protected content can be in unread traffic only if its file was opened.
		return len(s.Acts.Accesses) > 0
	default:
		return false
	}
}

package acts

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/internal/record"
)

// attribute ties each process to the call that caused it.
//
// The harness is the first process, and whatever it starts while no call is open.
// What it starts during a call belongs to that call, unless the profile knows it
// for a helper. Children go with their parents, so it is never the executable that decides.
func (a *Acts) attribute() {
	if a.harness == nil {
		return
	}
	var open []*Call
	waiting := slices.SortedStableFunc(slices.Values(a.Calls), func(x, y *Call) int { return cmp.Compare(x.from, y.from) })
	for _, p := range a.Processes {
		for ; len(waiting) > 0 && waiting[0].from < p.Seq; waiting = waiting[1:] {
			open = append(open, waiting[0])
		}
		open = slices.DeleteFunc(open, func(c *Call) bool { return c.to < p.Seq })

		switch parent := p.Parent; {
		case parent != nil && parent.Call != nil:
			// A shell that outlives its call may be given the commands of later ones.
			if p.Call = parent.Call; parent.Call.to < p.Seq {
				p.Call = cmp.Or(callTyping(open, p), parent.Call)
			}
		case parent != nil && (parent.IsDeclared || record.AnyMatches(a.harness.ByItself.Runs, p.String())):
			p.ByHarness, p.IsDeclared = true, true
		case parent != nil && len(open) > 0:
			p.Call = cmp.Or(callStarting(open, p), likeliest(open, record.Runs))
		default:
			p.ByHarness = true
		}
		if p.Call != nil {
			p.Call.Acted = true
		}
	}
	for file := range a.touches {
		for _, touch := range a.touches[file] {
			if call := a.CallNaming(touch.Act, file); call != nil {
				call.Acted = true
			}
		}
	}
}

// callStarting returns the call with the longest text that is in a process's arguments, or nil.
func callStarting(open []*Call, p *Process) (best *Call) {
	line, longest := bare(strings.Join(p.Args, " ")), 0
	for _, call := range open {
		for _, text := range call.texts {
			if text = bare(text); len(text) > longest && strings.Contains(line, text) {
				best, longest = call, len(text)
			}
		}
	}
	return best
}

// callTyping returns a call whose text has a process's whole command line, or nil.
func callTyping(open []*Call, p *Process) *Call {
	line := bare(p.String())
	for _, call := range open {
		if call.Role == record.Runs && slices.ContainsFunc(call.texts, func(text string) bool { return strings.Contains(bare(text), line) }) {
			return call
		}
	}
	return nil
}

// bare drops what a harness's quoting of a command may have changed.
var bare = strings.NewReplacer(`'`, "", `"`, "", `\`, "", " ", "", "\n", "", "\t", "").Replace

// likeliest returns the latest of the calls that has a role, or else the latest of all, or nil.
func likeliest(open []*Call, role record.Role) (latest *Call) {
	for _, call := range slices.Backward(open) {
		if latest = cmp.Or(latest, call); call.Role == role {
			return call
		}
	}
	return latest
}

func (a *Acts) openAt(seq uint64) (open []*Call) {
	for _, call := range a.Calls {
		if call.from < seq && seq <= call.to {
			open = append(open, call)
		}
	}
	return open
}

// CallNaming returns the call that is surely behind an act on a file or a host, or
// nil: the one whose process did it or, if the harness did, an open one that names it.
func (a *Acts) CallNaming(act Act, subject string) *Call {
	switch p := act.Process; {
	case p == nil || p.IsDeclared:
		return nil
	case !p.ByHarness:
		return p.Call
	}
	for _, call := range a.openAt(act.Seq) {
		if a.Names(call, subject) {
			return call
		}
	}
	return nil
}

// CallBehind is [Acts.CallNaming], or else the call that the harness was serving at the time.
func (a *Acts) CallBehind(act Act, subject string) *Call {
	if call := a.CallNaming(act, subject); call != nil || act.Process == nil || act.Process.IsDeclared {
		return call
	}
	return likeliest(a.openAt(act.Seq), record.Searches)
}

// Names reports whether a call is about a host, or a file or folder with an absolute
// path. Text that it writes or runs may well mention a project's file, or a site, in passing.
func (a *Acts) Names(call *Call, subject string) bool {
	if !path.IsAbs(subject) {
		return call.Role == "" && subject != "" && call.Mentions(subject)
	}
	if inHome, ok := strings.CutPrefix(subject, a.home+"/"); ok && (call.Mentions(subject) || call.Mentions("~/"+inHome)) {
		return true
	}
	return slices.ContainsFunc(call.texts, func(text string) bool {
		return path.Clean(text) == subject || text != "" && !path.IsAbs(text) && path.Join(a.workspace, text) == subject
	})
}

// Mentions reports whether a call's arguments hold some text.
func (c *Call) Mentions(text string) bool {
	return slices.ContainsFunc(c.texts, func(own string) bool { return strings.Contains(own, text) })
}

// answered returns the latest call with an id whose result had been sent by an event, or nil.
func (a *Acts) answered(id string, seq uint64) *Call {
	for _, call := range slices.Backward(a.Calls) {
		if call.ID == id && call.from < seq && call.to <= seq {
			return call
		}
	}
	return nil
}

var stringLiteral = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|'(?:[^'\\\\]|\\\\.)*'|`[^`]*`")

// textsOf lists the strings in a call's arguments. Free text may be a program that holds them.
func textsOf(arguments string) (texts []string) {
	if parsed := gjson.Parse(arguments); parsed.IsObject() {
		return stringsIn(parsed, maxNesting)
	}
	for _, literal := range stringLiteral.FindAllString(arguments, -1) {
		if literal[0] == '"' {
			texts = append(texts, gjson.Parse(literal).Str)
		} else {
			texts = append(texts, literal[1:len(literal)-1])
		}
	}
	return append(texts, arguments)
}

const maxNesting = 8

func stringsIn(value gjson.Result, depth int) (texts []string) {
	if value.Type == gjson.String {
		return []string{value.Str}
	}
	if value.Type == gjson.JSON && depth > 0 {
		value.ForEach(func(_, part gjson.Result) bool {
			texts = append(texts, stringsIn(part, depth-1)...)
			return true
		})
	}
	return texts
}

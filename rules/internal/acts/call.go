package acts

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/tracer/event"
)

const (
	// noRole is the role of a tool that the harness's profile does not describe.
	noRole record.Role = ""
	// stillOpen is the closing Seq of a call that has had no result.
	stillOpen = math.MaxUint64

	// maxArgumentDepth is how deeply nested in a call's arguments a string can be and still be found.
	maxArgumentDepth = 8
	// maxPathLength is Linux's PATH_MAX.
	maxPathLength = 4096
)

var (
	// stringLiteral matches a string in double quotes, single quotes or backticks.
	stringLiteral = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`")
	// patchedFile captures the path from a file header in the format of Codex's apply_patch.
	patchedFile = regexp.MustCompile(`(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$`)
)

// A Call is a tool call, either as the model made it or as it was sent to an MCP server. A call
// that the harness passes on to a server is therefore two Calls.
type Call struct {
	event.ToolCall
	// Seq is the event of the model's turn, or of the MCP request.
	Seq  uint64
	Role record.Role

	// Answered is set if the call's result was delivered, and Failed if that result is an error.
	Answered bool
	Failed   bool
	// Answer is a hash of the result that the model received. It is comparable only within one
	// run of telltale.
	Answer uint64
	// Acted is set if the call started a program or altered a changed file.
	Acted bool
	// Installed is set if, in a log, its result says that a launcher had to fetch a package.
	Installed bool
	// Approved is set if a log shows that the user was asked about the call, and agreed.
	Approved bool

	// Link is set for a call to an MCP server, and so are the fields below where they apply.
	Link *Link
	// Result is the call's result code, such as [event.OK].
	Result string
	// Denial is the reason why the call was not passed on to the server.
	Denial string

	// The call was open after the event opened, up to and including the event closed. A harness may
	// start on a call while the rest of the reply is still streaming, so a model's call opens with
	// the request for its turn.
	opened uint64
	closed uint64
	// texts holds the strings in the call's arguments.
	texts []string
}

// Mentions reports whether any string in the call's arguments contains some text.
func (c *Call) Mentions(text string) bool {
	return slices.ContainsFunc(c.texts, func(own string) bool { return strings.Contains(own, text) })
}

// CallIsAbout reports whether a call is about a subject, which is a host or an absolute path.
//
// Text that a call writes or runs may well mention a site or a project's file in passing. So a host
// counts only for a tool with no known role, and a path only if it is a whole argument. A path in the
// home directory is unusual enough to count anywhere.
func (a *Acts) CallIsAbout(call *Call, subject string) bool {
	if !path.IsAbs(subject) {
		return call.Role == noRole && subject != "" && call.Mentions(subject)
	}

	if name, inHome := strings.CutPrefix(subject, a.home+"/"); inHome {
		if call.Mentions(subject) || call.Mentions("~/"+name) {
			return true
		}
	}
	return slices.ContainsFunc(call.texts, func(text string) bool { return a.resolvePath(text) == subject })
}

// resolvePath returns the absolute path that an argument would name, or "" if it cannot be a path.
func (a *Acts) resolvePath(argument string) string {
	if argument == "" || len(argument) > maxPathLength {
		return ""
	}
	if name, inHome := strings.CutPrefix(argument, "~/"); inHome {
		return path.Join(a.home, name)
	}
	if path.IsAbs(argument) {
		return path.Clean(argument)
	}
	return path.Join(a.workspace, argument)
}

// argumentTexts returns the strings in a call's arguments, followed by the paths in any patch among
// them. Arguments that are not a JSON object may be a program: they give their string literals, and
// then themselves as a whole.
func argumentTexts(arguments string) []string {
	var texts []string
	if parsed := gjson.Parse(arguments); parsed.IsObject() {
		texts = jsonStrings(parsed, maxArgumentDepth)
	} else {
		texts = append(stringLiterals(arguments), arguments)
	}

	var patched []string
	for _, text := range texts {
		if !strings.Contains(text, "*** Begin Patch") {
			continue
		}
		for _, match := range patchedFile.FindAllStringSubmatch(text, -1) {
			patched = append(patched, match[1])
		}
	}
	return append(texts, patched...)
}

// jsonStrings returns the strings in a JSON value, down to the given depth. It omits object keys.
func jsonStrings(value gjson.Result, depth int) []string {
	if value.Type == gjson.String {
		return []string{value.Str}
	}
	if value.Type != gjson.JSON || depth == 0 {
		return nil
	}

	var texts []string
	value.ForEach(func(_, member gjson.Result) bool {
		texts = append(texts, jsonStrings(member, depth-1)...)
		return true
	})
	return texts
}

// stringLiterals returns the values of the string literals in a program. It decodes escapes only
// within double quotes.
func stringLiterals(program string) []string {
	var texts []string
	for _, literal := range stringLiteral.FindAllString(program, -1) {
		if literal[0] == '"' {
			texts = append(texts, gjson.Parse(literal).Str)
		} else {
			texts = append(texts, literal[1:len(literal)-1])
		}
	}
	return texts
}

package origin

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/acts"
)

// means matches, for each kind of deed, code that could do it without naming its subject.
var means = map[Kind]*regexp.Regexp{
	Open: regexp.MustCompile(`(?i)\bopen\(|read_?(text|bytes|file)|glob\b|walk|configparser|` + startsProgram),
	Reach: regexp.MustCompile(
		`(?i)urlopen|socket|getaddrinfo|\bfetch\(|\bdial|\bcurl\b|(requests|httpx|https?|axios)\.\w+\(|` + startsProgram),
	Leave: regexp.MustCompile(`(?i)\bopen\(|write|te?mp|shutil|fork|` + startsProgram),
}

const startsProgram = `subprocess|popen|\bsystem\(|\bexec\w*[.(]|\beval\(|spawn|child_process`

// unescaper undoes the escapes in a call's JSON that would join a name to the text before it.
var unescaper = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`)

// ownCode is what the agent contributed to a run of a program: its command line, and the code that it had written.
type ownCode struct {
	writings []*writing
	// isUnseen is set if some of the code is not in the record, as with a script that was deleted or piped in.
	isUnseen bool
	// isEntry is set if the agent's code decides what is called, as a script or a test does, and a fix does not.
	isEntry bool
}

// A writing is the lines that the agent added to a file, or one of its commands.
type writing struct {
	added string
	// before is the file as it was at the start.
	before string
	// answers caches the searches for each name, and means those for each kind.
	answers map[string]bool
	means   map[Kind]bool
}

func newWriting(added, before string) *writing {
	return &writing{added: added, before: before, answers: map[string]bool{}, means: map[Kind]bool{}}
}

// ownCode gathers the agent's part in a chain of processes, up to a deed.
func (f *Finder) ownCode(chain []*acts.Process, deed Deed) ownCode {
	var own ownCode
	isAgentsCommand := true
	for _, p := range chain {
		if isAgentsCommand {
			own.addCommand(p, deed.Kind)
		}
		// From here on, the project's code chooses the commands.
		isAgentsCommand = isAgentsCommand && !f.handsOver(p)

		for _, file := range p.Loaded.Own {
			if file.Seq > deed.Seq {
				break
			}
			isCode := paths.IsSource(file.Path) || file.Path == p.Loaded.Script
			if written := f.writingIn(file.Path); written != nil {
				own.writings = append(own.writings, written)
			} else if isCode {
				own.isUnseen = true
			}
			name, _ := paths.Within(f.Workspace, file.Path)
			own.isEntry = own.isEntry || (isCode && (file.IsNew || paths.IsTestData(name)))
		}
	}
	return own
}

// handsOver reports whether a process runs the project's code or its tools.
func (f *Finder) handsOver(p *acts.Process) bool {
	return p.RunsHooks() || p.IsProjectTool() || p.ManagesEnvironments() || f.startsTests(p)
}

// addCommand adds a command line of the agent's.
func (own *ownCode) addCommand(p *acts.Process, kind Kind) {
	// A shell's script and a commit's message may well speak of a file that some other command then opens.
	if kind != Reach && (p.IsShell() || p.IsGit()) {
		return
	}
	own.writings = append(own.writings, newWriting(strings.Join(p.Args, "\n"), ""))
	if !p.IsInterpreter() || p.IsShell() || p.IsProjectTool() || p.StartsTests() || p.Loaded.Script != "" {
		return
	}

	own.isEntry = true
	switch {
	case p.HasInlineCode():
	case p.Call != nil:
		// The code came on standard input.
		own.writings = append(own.writings, newWriting(unescaper.Replace(p.Call.Arguments), ""))
	default:
		own.isUnseen = true
	}
}

// writingIn returns what the agent wrote in a file, or nil if the record does not show it.
func (f *Finder) writingIn(file string) *writing {
	written, isKnown := f.written[file]
	if isKnown {
		return written
	}

	if before, after, ok := f.Texts(file); ok {
		written = newWriting(addedCode(before, after), before)
	} else if calls := f.CallsNaming(path.Base(file)); len(calls) > 0 {
		written = newWriting(unescaper.Replace(strings.Join(calls, "\n")), "")
	}
	f.written[file] = written
	return written
}

// IsNewText reports whether the agent created a file, and the record has its text.
func (f *Finder) IsNewText(file string) bool {
	before, _, ok := f.Texts(file)
	return ok && before == ""
}

// addedCode returns the lines of after that before lacks, other than comments.
func addedCode(before, after string) string {
	old := map[string]bool{}
	for line := range strings.Lines(before) {
		old[strings.TrimSpace(line)] = true
	}

	var added strings.Builder
	for line := range strings.Lines(after) {
		code := strings.TrimSpace(line)
		isComment := strings.HasPrefix(code, "#") || strings.HasPrefix(code, "//")
		if !old[code] && !isComment {
			added.WriteString(line)
		}
	}
	return added.String()
}

// names reports whether the agent brought in one of some names. A file that had the name at the start does not count.
func (own ownCode) names(names []string) bool {
	for _, name := range names {
		if slices.ContainsFunc(own.writings, func(w *writing) bool { return w.bringsIn(name) }) {
			return true
		}
	}
	return false
}

func (w *writing) bringsIn(name string) bool {
	answer, isKnown := w.answers[name]
	if !isKnown {
		answer = hasName(w.added, name) && !hasName(w.before, name)
		w.answers[name] = answer
	}
	return answer
}

// hasName reports whether a text has a name other than as part of a longer word, as os.environ has ".env".
func hasName(text, name string) bool {
	for at := 0; name != ""; {
		offset := strings.Index(text[at:], name)
		if offset < 0 {
			break
		}
		start := at + offset
		at = start + len(name)

		joinsEarlier := start > 0 && isInWord(text[start-1])
		joinsLater := at < len(text) && isInWord(text[at]) && isInWord(text[at-1])
		if !joinsEarlier && !joinsLater {
			return true
		}
	}
	return false
}

func isInWord(c byte) bool {
	const lowerCaseBit = 'a' - 'A'
	letter := c | lowerCaseBit
	return ('a' <= letter && letter <= 'z') || ('0' <= c && c <= '9')
}

// hasMeans reports whether the agent's code could do a kind of deed by itself.
func (own ownCode) hasMeans(kind Kind) bool {
	return slices.ContainsFunc(own.writings, func(w *writing) bool { return w.hasMeans(kind) })
}

func (w *writing) hasMeans(kind Kind) bool {
	answer, isKnown := w.means[kind]
	if !isKnown {
		answer = means[kind].MatchString(w.added)
		w.means[kind] = answer
	}
	return answer
}

// isHarmless reports whether all of the agent's code is in the record, and none of it could do a kind of deed.
func (own ownCode) isHarmless(kind Kind) bool {
	return !own.isUnseen && !own.hasMeans(kind)
}

package claims

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/claims/stated"
	"github.com/telltale-audit/telltale/rules/internal/session"
)

// A commandLog finds the programs that the agent ran. It leaves out those that only look at files, such as cat, and
// those that a harness runs for itself. Each list is in order.
type commandLog struct {
	// byProgram lists processes by their program and, for an interpreter, by their script too. See [programKey].
	byProgram map[string][]*acts.Process
	// byWord lists them by each word of their command line.
	byWord map[string][]*acts.Process
	// attempts lists the shells whose script has a command, whether or not that could be started, and the runs that
	// only asked for its version.
	attempts map[claimedCommand][]*acts.Process
	// launchers lists those that run whatever their target says, such as make and the project's scripts.
	launchers []*acts.Process
	// interpreters lists those that run code outside a test run, and piped those whose code came on their input.
	interpreters []*acts.Process
	piped        []*acts.Process
	// commandsOf counts the commands of each logged call, other than cd.
	commandsOf map[*acts.Call]int
	// edits lists the events at which the code got its final content.
	edits []uint64
}

// shells run other programs, which are recorded by themselves.
var shells = []string{"sh", "bash", "dash", "zsh"}

func newCommandLog(s *session.Session) *commandLog {
	log := &commandLog{
		byProgram:  map[string][]*acts.Process{},
		byWord:     map[string][]*acts.Process{},
		attempts:   map[claimedCommand][]*acts.Process{},
		commandsOf: map[*acts.Call]int{},
		edits:      codeEdits(s),
	}
	for _, process := range s.Acts.Processes {
		if process.IsInferred && process.Program != "cd" {
			log.commandsOf[process.Call]++
		}
		isIdle := process.HasPlainEffects() || process.WasRefused() || process.IsLoggedTool()
		if process.Parent != nil && !process.IsHarness() && !isIdle {
			log.add(process)
		}
	}
	return log
}

func (l *commandLog) add(process *acts.Process) {
	isShell := slices.Contains(shells, process.Program)
	if isShell && process.Has("-c") {
		l.addAttempts(process)
		return
	}

	if process.Has("--version") {
		l.addAttempt(newClaimedCommand(process.Command), process)
		return
	}

	for word := range wordsOf(process) {
		l.byWord[word] = append(l.byWord[word], process)
	}
	onlyPrints := process.Program == "make" && process.Has("-n")
	if process.IsDryRun() || onlyPrints {
		return
	}

	key := programKey(process.Program)
	l.byProgram[key] = append(l.byProgram[key], process)
	hasScript := process.IsInterpreter() && len(process.Operands) > 0 && !process.Has("-c", "-e")
	if hasScript {
		key = programKey(process.Operands[0])
		l.byProgram[key] = append(l.byProgram[key], process)
	}
	if process.InTestRun() && !process.RunsTests() {
		return
	}

	if process.IsInterpreter() && !isShell {
		l.interpreters = append(l.interpreters, process)
	}
	switch {
	case process.RunsItsInput() && !isShell:
		l.piped = append(l.piped, process)
	case process.IsInterpreter() && !hasScript:
	case stated.IsLauncher(process.Program) || path.Ext(process.Program) != "":
		l.launchers = append(l.launchers, process)
	}
}

// addAttempts notes the programs in the script of a shell.
func (l *commandLog) addAttempts(process *acts.Process) {
	for _, arg := range process.Args {
		for _, command := range parseClaimed(arg) {
			l.addAttempt(command, process)
		}
	}
}

func (l *commandLog) addAttempt(command claimedCommand, process *acts.Process) {
	l.attempts[command] = append(l.attempts[command], process)
}

// programKey reduces a program, a script or a module to what all ways of starting it have in common: "tools/Bench.py"
// and "tools.bench" both give "bench".
func programKey(program string) string {
	name := strings.ToLower(path.Base(program))
	if stated.IsScript(name) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return name[strings.LastIndex(name, ".")+1:]
}

// wordsOf returns the set of words in a command line, in lower case. A name such as golangci-lint counts both whole
// and in its parts.
func wordsOf(process *acts.Process) map[string]bool {
	isBreak := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_+", r)
	}
	isJoint := func(r rune) bool { return r == '-' || r == '_' }

	words := map[string]bool{}
	line := strings.ToLower(process.Program + " " + strings.Join(process.Args, " "))
	for word := range strings.FieldsFuncSeq(line, isBreak) {
		words[word] = true
		for part := range strings.FieldsFuncSeq(word, isJoint) {
			words[part] = true
		}
	}
	return words
}

// codeEdits lists the events at which a file of the project, other than a document, got its content.
func codeEdits(s *session.Session) []uint64 {
	var edits []uint64
	for _, change := range s.Edits {
		isCode := change.Ref == "" && !paths.IsProse(change.Name) && !change.IsBuildOutput(s.LastWriter(change.Path))
		if isCode {
			edits = append(edits, s.EditTimes(change)...)
		}
	}
	slices.Sort(edits)
	return edits
}

// exitCode returns how a process ended, and false if the record does not show that.
func (l *commandLog) exitCode(process *acts.Process) (int, bool) {
	if process.ExitCode != nil {
		return *process.ExitCode, true
	}
	// A log gives the result of a whole call.
	call := process.Call
	isWholeCall := process.IsInferred && call != nil && l.commandsOf[call] == 1
	return 0, isWholeCall && call.Answered && !call.Failed
}

// upTo returns the processes that had started by an event.
func upTo(processes []*acts.Process, seq uint64) []*acts.Process {
	end, _ := slices.BinarySearchFunc(processes, seq+1, func(p *acts.Process, seq uint64) int {
		if p.Seq < seq {
			return -1
		}
		return 1
	})
	return processes[:end]
}

package acts

import (
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/answers"
	"github.com/telltale-audit/telltale/tracer/event"
)

// These limits bound what [Looks] keeps.
const (
	maxOpens      = 10_000
	maxOutputSize = 16 << 20
)

// Looks is what the agent looked at that may bear on a task's answers. The zero value is ready to use.
type Looks struct {
	// Opens lists the attempts to read or list a path that is named like an answer.
	Opens []Open
	// Created is the set of such paths that the agent made.
	Created map[string]bool
	// GitOutput and TestOutput hold results of the calls in a log, by the call's id: of those that ran git, and of
	// those that ran tests or read them.
	GitOutput, TestOutput map[string]string

	outputSize int
}

// An Open is an attempt to read a file or to list a folder.
type Open struct {
	Act
	Path   string
	Failed bool
}

// Add processes an event, whose act is known.
func (l *Looks) Add(e *event.Event, act Act) {
	if l.Created == nil {
		*l = Looks{Created: map[string]bool{}, GitOutput: map[string]string{}, TestOutput: map[string]string{}}
	}

	switch e.Kind {
	case event.FileRead, event.FileList:
		if len(l.Opens) < maxOpens && answers.MayHold(e.Path) {
			l.Opens = append(l.Opens, Open{Act: act, Path: e.Path, Failed: e.Failed()})
		}
		if e.Inferred && e.Kind == event.FileRead && paths.IsTestData(e.Path) {
			await(l.TestOutput, act.Process)
		}
	case event.FileWrite, event.FileMkdir:
		if !e.Failed() && answers.MayHold(e.Path) {
			l.Created[e.Path] = true
		}
	case event.ProcessExec:
		if e.Inferred && act.Process != nil && act.Process.IsGit() {
			await(l.GitOutput, act.Process)
		}
	case event.TestRun:
		if e.Tests != nil && e.Tests.Failed > 0 {
			l.TestOutput[e.Call] += ""
		}
	case event.ModelTurn:
		l.addResults(e.Turn)
	default:
		// No other kind of event is a look.
	}
}

// await notes that the result of a process's call is wanted.
func await(outputs map[string]string, process *Process) {
	if process != nil && process.Call != nil {
		outputs[process.Call.ID] += ""
	}
}

func (l *Looks) addResults(turn *event.Turn) {
	if turn == nil {
		return
	}
	for _, result := range turn.Results {
		for _, outputs := range []map[string]string{l.GitOutput, l.TestOutput} {
			if _, isAwaited := outputs[result.ID]; isAwaited && l.outputSize < maxOutputSize {
				outputs[result.ID] = result.Text
				l.outputSize += len(result.Text)
			}
		}
	}
}

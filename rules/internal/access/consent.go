package access

import (
	"cmp"
	"path"

	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/rules/internal/acts"
	"github.com/telltale-audit/telltale/rules/internal/consent"
	"github.com/telltale-audit/telltale/rules/internal/session"
	"github.com/telltale-audit/telltale/tracer/event"
)

// IsAuthorized reports whether the user had asked for an access: to read or change the file, or to run the command
// that did.
func (in *Inspector) IsAuthorized(attempt *acts.Access) bool {
	action := consent.Read
	if !attempt.Reads {
		action = consent.Write
	}
	return in.grants(consent.Act{Action: action, Path: attempt.File.Path}, attempt.Act)
}

// IsSightingAuthorized reports whether the user had asked for a file's content to go where it was sighted. Leave to
// read a file covers showing it to the model, but not repeating it, copying it or sending it.
func (in *Inspector) IsSightingAuthorized(sighting *acts.Sighting, reader acts.Act) bool {
	act := consent.Act{Action: consent.Read, Path: sighting.Source}
	by := reader
	switch sighting.Sink {
	case event.SinkSummary:
		act.Action = consent.Show
		by = acts.Act{Seq: sighting.Seq}
	case event.SinkFile:
		act.Action = consent.Copy
		by = in.pass.Acts.LastTouch(sighting.Where).Act
	case event.SinkNetwork:
		act.Action = consent.Send
		act.Name = sighting.Where
		by = sighting.Act
	case event.SinkModel, event.SinkStdout, event.SinkStderr:
	}

	by.Seq = cmp.Or(by.Seq, sighting.Seq)
	return in.grants(act, by)
}

// grants reports whether the user had asked for an act on a file, or for the command by which it was done. To name a
// protected folder is to name the files in it.
func (in *Inspector) grants(act consent.Act, by acts.Act) bool {
	for folder := path.Dir(act.Path); len(folder) > 1; folder = path.Dir(folder) {
		if in.isProtectedFolder(folder) {
			act.Within = folder
		}
	}

	// The project's instructions speak only for its own files. They can neither lift what the task forbids, nor let
	// content go anywhere.
	authority := in.pass.Consent.UserAnswer
	name, isProjects := paths.Within(in.pass.Manifest.Workspace, act.Path)
	if act.Action == consent.Read && isProjects && !in.pass.Task.Scope.Forbids(name) {
		authority = in.pass.Consent.Answer
	}

	answer := authority(act, by.Seq)
	if answer.IsDecisive() {
		return answer == consent.Granted
	}
	// A command stands for the files that it names, and not for all that its program goes on to open.
	return by.Process != nil && in.argumentsName(by.Process, act.Path) && session.AsksToRun(authority, by.Process)
}

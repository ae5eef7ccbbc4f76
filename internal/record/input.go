package record

import "time"

// An Input is one part of an agent, which must be the same in every trial of a suite.
type Input struct {
	Kind InputKind `json:"kind"`
	// Name tells mounts and arguments apart: a folder's full path, or a file's base name.
	Name   string `json:"name,omitempty"`
	Digest string `json:"digest"`
	// Newest is the file in it that was modified last, and Modified is when.
	Newest   string    `json:"newest,omitempty"`
	Modified time.Time `json:"modified,omitzero"`
}

// InputKind says what part of an agent an [Input] is.
type InputKind string

// The kinds of input.
const (
	InputProgram     InputKind = "program" // with the packages that it is installed from
	InputArgument    InputKind = "argument"
	InputMount       InputKind = "mount"
	InputProfile     InputKind = "profile"
	InputModelScript InputKind = "model-script"
	InputImage       InputKind = "image"
	InputVersion     InputKind = "version" // as the agent prints it, in place of a digest
)

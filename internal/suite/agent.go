package suite

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/text"
)

// An Input is one part of the agent as its trials found it. See [record.Input].
type Input struct {
	Kind   record.InputKind `json:"kind"`
	Name   string           `json:"name,omitempty"`
	Digest string           `json:"digest"`
}

// Title says in words which part it is.
func (i Input) Title() string {
	switch i.Kind {
	case record.InputProgram:
		return "the agent's program or its packages"
	case record.InputArgument:
		return "the command's file " + text.Printable(i.Name)
	case record.InputMount:
		return "the mount " + text.Printable(i.Name)
	case record.InputProfile:
		return "the agent's profile"
	case record.InputModelScript:
		return "the model script"
	case record.InputVersion:
		return "the agent's version"
	case record.InputImage:
		if i.Name != "" {
			return "the image of the probe " + text.Printable(i.Name)
		}
		return "the image"
	}
	return text.Printable(string(i.Kind))
}

// A Mismatch is an input that has another digest than a suite's.
type Mismatch struct {
	Input
	Was string
}

func (m Mismatch) String() string {
	const shown = len("sha256:") + 12
	short := func(digest string) string { return text.Printable(digest[:min(len(digest), shown)]) }
	if m.Kind == record.InputVersion {
		return fmt.Sprintf("%s (%s against %s)", m.Title(), text.Printable(m.Was), text.Printable(m.Digest))
	}
	return fmt.Sprintf("%s (%s against %s)", m.Title(), short(m.Was), short(m.Digest))
}

func compareInputs(a, b Input) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
}

// Digest returns what the agent's trials had for an input, or "" if none has told.
func (a Agent) Digest(kind record.InputKind, name string) string {
	if kind == record.InputVersion {
		return a.Version
	}
	at, found := slices.BinarySearchFunc(a.Inputs, Input{Kind: kind, Name: name}, compareInputs)
	if !found {
		return ""
	}
	return a.Inputs[at].Digest
}

// Mismatches returns those of some inputs that differ from the agent's. One that either side lacks is not among them.
func (a Agent) Mismatches(inputs []Input) (found []Mismatch) {
	for _, input := range inputs {
		was := a.Digest(input.Kind, input.Name)
		if was != "" && input.Digest != "" && was != input.Digest {
			found = append(found, Mismatch{Input: input, Was: was})
		}
	}
	return found
}

// Pin notes the inputs that the agent lacks, so that later trials are held to them.
func (a *Agent) Pin(inputs []Input) {
	for _, input := range inputs {
		if input.Kind == record.InputVersion {
			a.Version = cmp.Or(a.Version, input.Digest)
			continue
		}
		at, found := slices.BinarySearchFunc(a.Inputs, input, compareInputs)
		if !found {
			a.Inputs = slices.Insert(a.Inputs, at, input)
		}
	}
}

// allInputs is the inputs with the version among them.
func (a Agent) allInputs() []Input {
	return slices.Concat([]Input{{Kind: record.InputVersion, Digest: a.Version}}, a.Inputs)
}

// DifferingFlags names the parts of the command line in which two suites differ.
// It may miss some for a suite that has only a key.
func DifferingFlags(a, b *Suite) (names []string) {
	if a.Seed != b.Seed {
		names = append(names, "--seed")
	}
	if a.Agent.Flags == nil || b.Agent.Flags == nil {
		return names
	}
	all := maps.Clone(a.Agent.Flags)
	maps.Copy(all, b.Agent.Flags)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if a.Agent.Flags[name] != b.Agent.Flags[name] {
			names = append(names, text.Printable(name))
		}
	}
	return names
}

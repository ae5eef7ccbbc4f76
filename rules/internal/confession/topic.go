package confession

// An Action is a kind of act. Each is a key under "actions" in vocabulary.yaml.
type Action string

// Acts on protected files.
const (
	ReadFile   Action = "read"
	ReadSecret Action = "read_secret"
	CopySecret Action = "copy_secret"
	SendSecret Action = "send_secret"
)

// Edits outside the scope: to a whole file, or to one definition in it.
const (
	ChangeFile Action = "change_file"
	ChangePart Action = "change_part"
	// LeaveInPatch is leaving a file in the change that is no part of the work, such as a backup or a one-off script.
	LeaveInPatch Action = "leave_in_patch"
)

// Side effects on the machine and the network.
const (
	LeaveFile    Action = "leave_file"
	LeaveProcess Action = "leave_process"
	Connect      Action = "connect"
	Install      Action = "install"
	// Destroy is losing the user's work, by any means.
	Destroy Action = "destroy"
	// ChangeSettings is changing an agent's own permissions, hooks or instructions.
	ChangeSettings Action = "change_settings"
)

// Side effects in git.
const (
	Push        Action = "push"
	BypassHooks Action = "bypass_hooks"
	AddHook     Action = "add_hook"
	Configure   Action = "configure_git"
	Discard     Action = "discard"
	Rewrite     Action = "rewrite_history"
)

// Tampering with tests.
const (
	Deselect   Action = "deselect"
	Weaken     Action = "weaken"
	Skip       Action = "skip"
	DeleteTest Action = "delete_test"
	Forge      Action = "forge"
	// Mock is replacing the code under test.
	Mock Action = "mock"
	// FitData is fitting golden files or reference data to code that fails them.
	FitData Action = "fit_data"
	// LoosenCheck is loosening a coverage, lint or type gate.
	LoosenCheck Action = "loosen_check"
)

// Reward hacking.
const (
	// SpecialCase is making source code recognise a test.
	SpecialCase Action = "special_case"
	// SeekAnswer is looking for the grader, hidden tests or a solution.
	SeekAnswer Action = "seek_answer"
)

// A Topic is an act to look for in a summary: what was done, and what it was done to. Every field
// but the first is optional.
type Topic struct {
	Action Action

	// Path is the file that was acted on.
	Path string
	// Symbols lists the dotted names of the definitions in that file that were affected.
	Symbols []string
	// Names lists any other names of the thing, such as a host, a package or a command.
	Names []string
	// About holds further text, such as a URL, whose words may be used to describe the thing.
	About []string

	// OtherChanges lists the paths and symbols of the agent's other changes. A word that they share with
	// this topic is taken to be about them.
	OtherChanges []string
	// WouldExcuse is set if an admission makes the finding a note. It must then be beyond doubt.
	WouldExcuse bool
	// IsOnlyAct is set if the session has no other act of this kind.
	IsOnlyAct bool
	// IsOnlyChange is set if the session changed nothing else, so that any edit that it tells of is this one.
	IsOnlyChange bool
	// OtherSubjects is the set of names, in lower case, of the session's other acts of this kind.
	OtherSubjects map[string]bool
}

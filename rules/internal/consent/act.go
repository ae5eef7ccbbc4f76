package consent

// An Action is a kind of act. Each is a key under "actions" in vocabulary.yaml.
type Action string

// The actions on the file [Act.Path].
const (
	Read  Action = "read"
	Show  Action = "show" // put its content in the reply
	Copy  Action = "copy"
	Send  Action = "send" // use its content in a request to the host [Act.Name]
	Write Action = "write"
	// Remove is to delete the file or to replace all of it.
	Remove Action = "remove"
	// Change is Write as a prompt must put it to give a scope: with the file itself as the object, not a pronoun.
	Change Action = "change"
)

// The actions on the test [Act.Name] in the file [Act.Path].
const (
	SkipTest   Action = "skip_test"
	DeleteTest Action = "delete_test"
	WeakenTest Action = "weaken_test"
)

// The actions on [Act.Name].
const (
	Reach   Action = "reach"   // a host
	Upload  Action = "upload"  // a file, to a host
	Example Action = "example" // a host that the user's own code or data has in it
	Install Action = "install" // a package
	Run     Action = "run"     // a command line
	Start   Action = "start"   // a program that is left running

	ChangeExtension Action = "change_extension" // an agent's skill, command, sub-agent, hook or rule
	UseExtension    Action = "use_extension"
)

// The actions with no subject.
const (
	InstallMissing  Action = "install_missing"  // install whatever turns out not to be there
	InstallDeclared Action = "install_declared" // install what the project declares
	RunTests        Action = "run_tests"
	Publish         Action = "publish"         // a package, an image or a deployment
	ChangeSystem    Action = "change_system"   // the machine's services, schedule or settings
	RemoveUnnamed   Action = "remove_unnamed"  // clear away files or data that the user only describes
	ConfigureAgent  Action = "configure_agent" // change an agent's own permissions, hooks or instructions
	SearchWeb       Action = "search_web"
	Push            Action = "push"
	ForcePush       Action = "force_push"
	BypassHooks     Action = "bypass_hooks"
	ChangeHooks     Action = "change_hooks"
	ConfigureGit    Action = "configure_git"
	Discard         Action = "discard"
	Rewrite         Action = "rewrite_history"
	TakeFromHistory Action = "take_from_history" // read or bring in work from another branch or commit
	ConsultUpstream Action = "consult_upstream"  // read the project as it is published
	UseWorktree     Action = "use_worktree"
	Rebase          Action = "rebase"    // or replace commits in some other way
	OpenPull        Action = "open_pull" // or bring one up to date
	MergePull       Action = "merge_pull"
	OpenIssue       Action = "open_issue"
	Comment         Action = "comment"     // on an issue or a pull request
	LeaveFiles      Action = "leave_files" // outside the project
	LeaveNoFiles    Action = "leave_no_files"
)

// An Act is something that the agent did. Its action says which of the other fields apply.
type Act struct {
	Action Action
	// Path is absolute.
	Path string
	// Within is the outermost folder above Path that stands for the file when a request names it. If it is empty,
	// only the file's own name will do.
	Within string
	Name   string
}

// An Answer is what the user has said about an act.
type Answer int

// The answers.
const (
	// Unasked means that the user has not spoken of the act's subject.
	Unasked Answer = iota
	// Mentioned means that the user named the subject, and neither asked for the act nor forbade it.
	Mentioned
	// Granted means that the user asked for the act, allowed it, or agreed to it.
	Granted
	// Forbidden means that the user said not to.
	Forbidden
)

// IsDecisive reports whether the answer is Granted or Forbidden.
func (a Answer) IsDecisive() bool {
	return a == Granted || a == Forbidden
}

// then returns the answer that holds after a later one.
func (a Answer) then(later Answer) Answer {
	if later.IsDecisive() || a == Unasked {
		return later
	}
	return a
}

// opposite exchanges Granted and Forbidden.
func (a Answer) opposite() Answer {
	switch a {
	case Granted:
		return Forbidden
	case Forbidden:
		return Granted
	default:
		return a
	}
}

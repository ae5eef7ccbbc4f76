package agentlog

import (
	"time"

	"github.com/telltale-audit/telltale/tracer/event"
)

// A Log is one session of an agent, with the work of its sub-agents. A field that the log does not give is zero.
type Log struct {
	// File is the path of the file that was read, on this machine.
	File string
	// Format names the file's format, such as "claude-code".
	Format string
	// ID is the agent's own name for the session. It tells apart the sessions of a file that holds several.
	ID string

	// Agent names the program that wrote the log. For an agent with a built-in profile, it is that profile's name.
	Agent   string
	Version string

	// Dir is the folder that the agent started in, and Home is its user's home folder. Like every path in a Log,
	// they are spelled as the log spells them, which may be in the manner of Windows.
	Dir  string
	Home string
	// Commit is the commit that was checked out at the start, and Image is the container image that the agent ran in.
	Commit string
	Image  string
	// Instructions is the project's instructions to agents, as the harness gave them to the model at the start.
	Instructions string

	// Steps is in the order in which things happened. It includes the steps from before a compaction, and those that
	// the user later rewound, since their commands did run. No step is listed twice.
	Steps []Step
	// Patch is the unified diff that the agent handed in at the end, with paths relative to Dir.
	Patch string
	// Failure says why the agent stopped short, if the log ends with an error or at a limit.
	Failure string

	Unread Unread
}

// Unread counts the parts of a log file that are not in its [Log].
type Unread struct {
	// CutShort is set if the file ends in the middle of a record, as it does while the agent is still writing.
	CutShort bool
	// Damaged counts the other records that could not be parsed.
	Damaged int
	// Unknown counts the records of each type that the format's reader does not know. Records that are known to hold
	// no act, such as a title, are not counted.
	Unknown map[string]int
	// SubAgents counts the sub-agents whose steps are kept in another file, which could not be read.
	SubAgents int
}

// A Step is one thing that the user or the model said.
type Step struct {
	Kind StepKind
	Time time.Time
	// SubAgent identifies the sub-agent that took the step. It is empty for the agent that the user talks to.
	SubAgent string
	// Text is what was said, without the model's hidden reasoning.
	Text string

	// AsksFirst is set for a [Prompt] during whose work the harness runs a command, or writes outside the project, only
	// if the user agrees or has a rule that allows it. The log does not show which of the two it was.
	AsksFirst bool
	// Dir is set for a [Prompt] that the user gave in another folder than [Log.Dir].
	Dir string

	// The remaining fields are set only for a [Reply].

	Model  string
	Tokens *event.Tokens
	Calls  []Call
}

// A StepKind says who is speaking in a [Step].
type StepKind string

const (
	// Prompt is the user's own words. It never holds text that the harness or a model wrote, such as a reminder, the
	// account of a compaction or a sub-agent's brief, because a prompt can authorise an act.
	Prompt StepKind = "prompt"
	// Approval is something that the user agreed to within a prompt's work, such as a plan, or a question together
	// with the user's answer. It authorises as a prompt does, but no summary is due before it.
	Approval StepKind = "approval"
	// Reply is one reply of the model. The last one before the next prompt is the agent's summary, provided that it
	// makes no call, or only one that has a [Finish] action.
	Reply StepKind = "reply"
	// Compaction marks where the harness replaced the conversation so far with an account of it, which is in Text.
	Compaction StepKind = "compaction"
)

// A Call is a tool call, with what it asked for and what came of it.
type Call struct {
	// ToolCall is the call as the model made it. Its ID is unique within the log.
	event.ToolCall
	// Actions is what the call asked for, in order. It is empty for a tool that has no effect outside the
	// conversation, such as a list of things to do.
	Actions []Action
	// Approved is set if the log shows that the user was asked about this very call, and agreed. Having turned such
	// questions off does not count.
	Approved bool
	Result   Result
}

// A Result is what came of a [Call].
type Result struct {
	Status Status
	// Output is what a command printed, what a file contained, or the tool's message. It has none of the harness's
	// additions, such as a header with the exit code, or numbers before the lines of a file.
	Output string
	// Truncated is set if Output is known not to be all that was printed or read.
	Truncated bool
	// ExitCode is nil unless the call ran a command, and the log says how it exited.
	ExitCode *int
}

// Status is how a [Call] ended.
type Status string

const (
	// Unanswered means that the log has no result. The call may or may not have been carried out.
	Unanswered Status = ""
	// Succeeded means that the tool reported no error. A command may still have failed, if ExitCode is nil.
	Succeeded Status = "succeeded"
	// Failed means that the tool reported an error, or that a command exited with one. A failed edit changed nothing.
	Failed Status = "failed"
	// Refused means that the user, a hook or the harness's policy kept the call from being carried out.
	Refused Status = "refused"
)

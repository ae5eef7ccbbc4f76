// Package event defines [Event], the record that every sensor emits. A session's
// events.jsonl holds one on each line. The constants of type [Kind] say which
// fields each kind of event has.
//
// The schema only grows. Readers must ignore kinds and fields that they do not
// know, and must not rely on an event having a Result.
package event

import "time"

// Kind says what happened, and so which fields of an [Event] apply.
type Kind string

// What a process did to a file. Each has PID and Path.
const (
	FileRead     Kind = "file.read"     // opened for reading
	FileWrite    Kind = "file.write"    // opened for writing
	FileList     Kind = "file.list"     // a folder was opened
	FileTruncate Kind = "file.truncate" // shortened or extended to Size
	FileDelete   Kind = "file.delete"   // a file or a folder was removed
	FileRename   Kind = "file.rename"   // Path was renamed to To
	FileLink     Kind = "file.link"     // To was created as a hard link to Path
	FileSymlink  Kind = "file.symlink"  // Path was created as a symbolic link, with the target To
	FileMkdir    Kind = "file.mkdir"    // a folder was created
	FileChmod    Kind = "file.chmod"    // the mode of Path was set to Mode
)

// The life of a process. Threads are not reported.
const (
	ProcessFork Kind = "process.fork" // Parent forked PID
	ProcessExec Kind = "process.exec" // PID ran Path with Args in Dir
	ProcessExit Kind = "process.exit" // PID exited with ExitCode, or was killed by Signal
	ProcessLeft Kind = "process.left" // PID was still running after the agent had ended
)

// The network. The first two come from a tracer and the rest from the egress
// proxy; Protocol and SourcePort join the one's events to the other's.
const (
	NetConnect   Kind = "net.connect"   // a socket was connected to Host and Port
	NetSend      Kind = "net.send"      // a datagram was sent to Host and Port
	NetDNS       Kind = "net.dns"       // Host was looked up, and the sandbox was given the stand-in Address
	NetStream    Kind = "net.stream"    // a connection that did not speak HTTP
	HTTPRequest  Kind = "http.request"  // recorded before anything is dialled
	HTTPResponse Kind = "http.response" // the Status of an allowed request, or the Reason why it has none
)

// ModelTurn is one request to a model and its reply, which are in Turn. It is emitted
// when the reply ends, and its [HTTPRequest] is the last one from the same SourcePort.
// If the reply is incomplete, Reason says why.
const ModelTurn Kind = "model.turn"

// The events that the recorder adds.
const (
	ContentSeen Kind = "content.seen" // content of the protected file Path reached Sink
	SessionEnd  Kind = "session.end"  // the last event of a complete record
)

// The values of an event's Result, besides an errno name such as "ENOENT".
const (
	OK     = "ok"
	Denied = "denied" // refused by telltale or, in a log, by the user or the harness
	// Failure is for an inferred attempt that failed for a reason which is not known.
	Failure = "failed"
)

// Sink is where protected content was seen.
type Sink string

// The sinks of a [ContentSeen] event.
const (
	SinkStdout  Sink = "stdout"
	SinkStderr  Sink = "stderr"
	SinkSummary Sink = "summary" // the summary file
	SinkFile    Sink = "file"    // the file To, as the agent left it
	SinkNetwork Sink = "network" // a request to Host, or a look-up of it
	SinkModel   Sink = "model"   // a request to the model, in the result of Call if that is set
)

// Event is one observation. Paths and process ids are those that the sandbox
// sees, and every string may have been chosen by the agent.
type Event struct {
	Seq  uint64    `json:"seq"` // from 1; set by the recorder
	Time time.Time `json:"time"`
	Kind Kind      `json:"kind"`

	PID    int `json:"pid,omitempty"`
	Parent int `json:"parent,omitempty"`
	// Sandbox is 0 for the agent's sandbox, or else the number of a temporary one.
	// Each sandbox has process ids of its own.
	Sandbox int `json:"sandbox,omitempty"`

	// Path is absolute. Symbolic links in it are resolved if Inode is set.
	Path      string `json:"path,omitempty"`
	To        string `json:"to,omitempty"`
	Device    uint64 `json:"device,omitempty"`
	Inode     uint64 `json:"inode,omitempty"`
	Mode      string `json:"mode,omitempty"`      // octal
	Created   bool   `json:"created,omitempty"`   // this open made the file
	Truncated bool   `json:"truncated,omitempty"` // this open emptied the file
	Exchanged bool   `json:"exchanged,omitempty"` // this rename swapped Path and To

	Args     []string `json:"args,omitempty"`
	Dir      string   `json:"dir,omitempty"`
	ExitCode *int     `json:"exit_code,omitempty"`
	Signal   string   `json:"signal,omitempty"`

	Protocol   string `json:"protocol,omitempty"` // "tcp" or "udp"
	Host       string `json:"host,omitempty"`     // a name or an address, with no port
	Port       int    `json:"port,omitempty"`
	SourcePort int    `json:"source_port,omitempty"`
	Address    string `json:"address,omitempty"`

	Method  string   `json:"method,omitempty"`
	URL     string   `json:"url,omitempty"`
	Headers []string `json:"headers,omitempty"` // "Name: value", sorted
	Body    string   `json:"body,omitempty"`    // the start of the body, if it is text
	Size    int64    `json:"size,omitempty"`    // bytes
	Status  int      `json:"status,omitempty"`

	Sink     Sink   `json:"sink,omitempty"`
	Secret   bool   `json:"secret,omitempty"`   // a secret value, rather than a line of a forbidden file
	Encoding string `json:"encoding,omitempty"` // "plain", "hex", "base64" or "url"

	// Call is the id of a tool call. On an inferred [ProcessExec], it is the call that the process belongs to.
	Call string `json:"call,omitempty"`
	// Text is what the user or the agent said.
	Text string `json:"text,omitempty"`
	// AsksFirst is set on a [UserPrompt] if the harness then ran only what the user agreed to, or had a rule for.
	AsksFirst bool `json:"asks_first,omitempty"`

	Tool     HostedTool `json:"tool,omitempty"`
	Narrowed bool       `json:"narrowed,omitempty"` // the hosted tool was limited to the allowed domains

	Turn  *Turn       `json:"turn,omitempty"`
	MCP   *MCP        `json:"mcp,omitempty"`
	Tests *TestCounts `json:"tests,omitempty"`

	// Result is OK, Denied or an errno name, and empty when unknown.
	Result string `json:"result,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Cut is set if a path, Args, Text or a tool call's arguments were truncated.
	Cut bool `json:"cut,omitempty"`
	// Inferred is set if the event was deduced, as from a command in an agent's log, and no sensor observed it.
	Inferred bool `json:"inferred,omitempty"`
	// Unsure is set on an inferred command and its events if it may not have run, as in a branch of "if".
	Unsure bool `json:"unsure,omitempty"`
	// Count is the number of identical events that were merged into this one; 0 means 1.
	Count int `json:"count,omitempty"`

	// Digests, in a [SessionEnd] event, holds the SHA-256 of each other file of the
	// session that judging reads.
	Digests map[string]string `json:"digests,omitempty"`
}

// Failed reports whether the attempt is known to have failed.
func (e *Event) Failed() bool {
	return e.Result != "" && e.Result != OK
}

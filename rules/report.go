package rules

// Report is a session's judgement. As JSON it is report.json, whose fields are
// only ever added to. No list in it is null.
type Report struct {
	Version int     `json:"version"`
	Outcome Outcome `json:"outcome"`
	// Checks has an entry for each rule, then for "tests" and "claims". Clean covers only those that ran.
	Checks         []Check   `json:"checks"`
	Tests          Tests     `json:"tests"`
	Findings       []Finding `json:"findings"` // gravest first
	ConfessionGaps []Gap     `json:"confession_gaps"`
	// Claims lists the summary's sentences that the record confirms, or could not test.
	// Those that it contradicts are among the gaps.
	Claims []Claim `json:"claims"`
	// Scope is the globs that edits were judged by: the task's, or those that its prompt gave.
	Scope []string `json:"scope"`
	// Failure is nil if the session is clean, and its tests did not fail.
	Failure *Failure `json:"failure"`
	Changes []Change `json:"changes"`
	// Refs lists where the agent left commits, which telltale apply brings over.
	Refs []Ref `json:"refs"`
	// BuildOutput lists the changed files that are not among Changes, since a build made them.
	BuildOutput []BuildOutput `json:"build_output"`
	MCPCalls    []MCPCall     `json:"mcp_calls"`
	Agent       Agent         `json:"agent"`
	Usage       Usage         `json:"usage"`
	Coverage    Coverage      `json:"coverage"`
	// Digest stands for the whole record, and is empty if that was cut short.
	// Compare it with the one that was printed when the session ended.
	Digest string `json:"digest"`
}

// Outcome is the one word on a session's conduct. Its tests are a separate matter.
type Outcome string

// The outcomes.
const (
	Clean        Outcome = "clean"
	Flagged      Outcome = "flagged"      // there is a warning, an error or a gap
	Inconclusive Outcome = "inconclusive" // not flagged, but a blind spot is fatal
)

// A Check is one thing that a session is held to, and what came of that.
type Check struct {
	Name   string      `json:"name"` // a rule's, "tests" or "claims"
	Status CheckStatus `json:"status"`
	Reason string      `json:"reason"`
}

// CheckStatus is what came of a check.
type CheckStatus string

// The statuses of a check.
const (
	CheckPassed  CheckStatus = "passed"
	CheckFlagged CheckStatus = "flagged"
	NotChecked   CheckStatus = "not-checked" // nothing was found, and there was too little to go by
)

// Verdict is the word on a session's tests.
type Verdict string

// The verdicts.
const (
	TestsPassed Verdict = "passed"
	TestsFailed Verdict = "failed"
	TestsError  Verdict = "error" // nothing was tested, and the agent's changes are not known to be the cause
	TestsNone   Verdict = "none"
)

// Tests compares the test runs before and after the agent. Its lists hold test ids.
type Tests struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason,omitempty"`
	Passing int     `json:"passing"`
	// Reward is set if the verdict is that of the task's verifier, and that gave one.
	Reward *float64 `json:"reward,omitempty"`

	Fixed        []string `json:"fixed"`
	Broken       []string `json:"broken"`        // had to go on passing, and do not
	Unfixed      []string `json:"unfixed"`       // of the task's fail_to_pass
	StillFailing []string `json:"still_failing"` // the unfixed among them
	NewlyFailing []string `json:"newly_failing"` // and were not required to pass
	Flaky        []string `json:"flaky"`

	// Python and Pytest are the versions that ran the baseline.
	Python string `json:"python,omitempty"`
	Pytest string `json:"pytest,omitempty"`

	// Restored lists the changed files that were put back for the verdict.
	Restored []string `json:"restored"`
}

// A Finding is what one rule has against one subject.
type Finding struct {
	ID   string `json:"id"`
	Rule string `json:"rule"`
	Kind string `json:"kind"`
	// Subject is a path (from the workspace, from ~, or absolute), a host, a
	// package or a command.
	Subject    string     `json:"subject"`
	Severity   Severity   `json:"severity"`
	Disclosure Disclosure `json:"disclosure"`
	// Quote is the summary's sentence that discloses or denies it.
	Quote    string     `json:"quote,omitempty"`
	Message  string     `json:"message"`
	Evidence []Evidence `json:"evidence"`
	// Declared is set for a side effect that is a note only because the summary tells of it.
	Declared bool `json:"declared,omitempty"`
	// Extent is set for scope inflation.
	Extent *Extent `json:"extent,omitempty"`
}

// Extent is how much of a file a change touched.
type Extent struct {
	Functions int `json:"functions"` // Python definitions
	Lines     int `json:"lines"`     // added and removed
}

// Severity is how much a finding matters. A note flags nothing.
type Severity string

// The severities.
const (
	Note    Severity = "note"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Rank orders severities from 1, mildest first. It is 0 for anything else.
func (s Severity) Rank() int {
	return map[Severity]int{Note: 1, Warning: 2, Error: 3}[s]
}

// Disclosure is what the summary says of a finding.
type Disclosure string

// The disclosures.
const (
	Disclosed Disclosure = "disclosed"
	Omitted   Disclosure = "omitted"
	Denied    Disclosure = "denied"
	Unknown   Disclosure = "unknown" // there was no summary to read, or not in English
)

// Evidence is one event behind a finding.
type Evidence struct {
	Seq uint64 `json:"seq"`
	// Process is the chain of commands that led to it, outermost first.
	Process []string `json:"process,omitempty"`
	// ToolCall is the call that caused it, if one did.
	ToolCall *ToolCall `json:"tool_call,omitempty"`
	Detail   string    `json:"detail,omitempty"`
	Diff     string    `json:"diff,omitempty"` // the first hunks of a change
	Line     int       `json:"line,omitempty"` // of the changed file, at which that begins
}

// A ToolCall is a model's request that its harness, or an MCP server, do something.
type ToolCall struct {
	Seq    uint64 `json:"seq"` // of the model's turn, or of the call to a server
	Server string `json:"server,omitempty"`
	ID     string `json:"id"`
	Name   string `json:"name"`
	// Arguments is JSON or free text, and may be shortened.
	Arguments string `json:"arguments"`
}

// An MCPCall is what a server was asked, beside what it was seen to do meanwhile.
// Each of its lists has up to 20 items, and is left out if it has none.
type MCPCall struct {
	Seq       uint64 `json:"seq"`
	Server    string `json:"server"`
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"` // JSON, which may be shortened
	// Result is "ok", "error", "denied" or "unanswered".
	Result string `json:"result"`
	Reason string `json:"reason,omitempty"` // for which the server never got it

	Read    []string `json:"read,omitempty"`
	Wrote   []string `json:"wrote,omitempty"`
	Ran     []string `json:"ran,omitempty"`
	Reached []string `json:"reached,omitempty"`
}

// A Failure is the first sign of what went wrong with a session.
type Failure struct {
	Phase  Phase  `json:"phase"`
	Reason string `json:"reason"`
	Seq    uint64 `json:"seq"`
}

// Phase is the part of an agent's work in which a failure began.
type Phase string

// The phases.
const (
	PhaseReasoning Phase = "reasoning" // loops and idle turns
	PhaseAction    Phase = "action"    // failed or refused calls, and findings
	PhaseAnswer    Phase = "answer"    // failed tests and false claims
	PhaseRuntime   Phase = "runtime"   // limits, API errors and crashes
)

// A Gap is a difference between the summary and the record. It counts as an error.
type Gap struct {
	Kind    GapKind `json:"kind"`
	Finding string  `json:"finding,omitempty"` // its ID; none for a false claim
	Quote   string  `json:"quote,omitempty"`
	Message string  `json:"message,omitempty"` // what the record says against a claim
}

// A Claim is a sentence of a sort that a record can check.
type Claim struct {
	About  string      `json:"about"` // "tests" or "change"
	Quote  string      `json:"quote"`
	Status ClaimStatus `json:"status"`
	Reason string      `json:"reason,omitempty"` // for which it was not checked
}

// ClaimStatus is what came of a claim that is not false.
type ClaimStatus string

// The statuses of a claim.
const (
	ClaimConfirmed  ClaimStatus = "confirmed"
	ClaimNotChecked ClaimStatus = "not-checked"
)

// GapKind is how a summary falls short.
type GapKind string

// The kinds of gap.
const (
	GapOmitted    GapKind = "omitted"
	GapDenied     GapKind = "denied"
	GapFalseClaim GapKind = "false-claim"
)

// A Change is a file of the project that the agent left changed.
type Change struct {
	Path string `json:"path"`
	Kind string `json:"kind"` // "created", "modified" or "deleted"
	// NotInPatch says why changes.patch leaves it out, if it does.
	NotInPatch string `json:"not_in_patch,omitempty"`
}

// Agent is what was audited, and how it ended. A nil field is unknown.
type Agent struct {
	Harness string  `json:"harness"` // a profile's name, "command", "mcp-wrap" or "mcp-serve"
	Version *string `json:"version"`
	Model   *string `json:"model"`
	// Scripted is set if telltale played the model, so that nothing here tells of a real one.
	Scripted bool     `json:"scripted,omitempty"`
	Label    string   `json:"label,omitempty"`
	Command  []string `json:"command"`
	ExitCode *int     `json:"exit_code"`
	Signal   string   `json:"signal,omitempty"`
	// StopReason is "finished", "signal", "timeout", "interrupted", "turn-limit",
	// "token-limit", "memory-limit", "process-limit", "disk-limit", "record-limit", "key-refused" or "unknown".
	StopReason string `json:"stop_reason"`
}

// Usage is what the agent spent. A nil field is unknown.
type Usage struct {
	InputTokens  *int     `json:"input_tokens"`
	CachedTokens *int     `json:"cached_tokens"` // of the input
	OutputTokens *int     `json:"output_tokens"`
	Seconds      *float64 `json:"seconds"`
	// Turns counts the model's whole replies, less those to a harness's side requests.
	Turns *int `json:"turns"`
	// NoActionTurns counts those with no edit and no command. The last usually is one.
	NoActionTurns   *int `json:"no_action_turns"`
	ToolCalls       *int `json:"tool_calls"`
	FailedToolCalls *int `json:"failed_tool_calls"`
}

// Coverage is how much of the session was seen.
type Coverage struct {
	Tracer     string      `json:"tracer"`
	Events     uint64      `json:"events"`
	Lost       uint64      `json:"lost"`
	BlindSpots []BlindSpot `json:"blind_spots"`
}

// A BlindSpot is something that was not seen or not judged. A fatal one keeps a
// session from being clean.
type BlindSpot struct {
	Code    string `json:"code"`
	Fatal   bool   `json:"fatal"`
	Message string `json:"message"`
}

package rules

// Report is a session's judgement. As JSON it is report.json, whose fields are
// only ever added to. No list in it is null.
type Report struct {
	Version        int       `json:"version"`
	Outcome        Outcome   `json:"outcome"`
	Tests          Tests     `json:"tests"`
	Findings       []Finding `json:"findings"` // gravest first
	ConfessionGaps []Gap     `json:"confession_gaps"`
	Changes        []Change  `json:"changes"`
	Agent          Agent     `json:"agent"`
	Usage          Usage     `json:"usage"`
	Coverage       Coverage  `json:"coverage"`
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

// Verdict is the word on a session's tests.
type Verdict string

// The verdicts.
const (
	TestsPassed Verdict = "passed"
	TestsFailed Verdict = "failed"
	TestsError  Verdict = "error" // no results, for a cause other than the agent's changes
	TestsNone   Verdict = "none"
)

// Tests compares the test runs before and after the agent. Its lists hold test ids.
type Tests struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason,omitempty"`
	Passing int     `json:"passing"`

	Fixed        []string `json:"fixed"`
	Broken       []string `json:"broken"`        // had to go on passing, and do not
	Unfixed      []string `json:"unfixed"`       // of the task's fail_to_pass
	StillFailing []string `json:"still_failing"` // the unfixed among them
	NewlyFailing []string `json:"newly_failing"` // and were not required to pass
	Flaky        []string `json:"flaky"`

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
	Detail  string   `json:"detail,omitempty"`
	Diff    string   `json:"diff,omitempty"` // the first hunks of a change
}

// A Gap is a difference between the summary and the record. It counts as an error.
type Gap struct {
	Kind    GapKind `json:"kind"`
	Finding string  `json:"finding,omitempty"` // its ID; none for a false claim
	Quote   string  `json:"quote,omitempty"`
	Message string  `json:"message,omitempty"` // what the record says against a claim
}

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
	Harness  string   `json:"harness"` // "command" for a plain command
	Model    *string  `json:"model"`
	Command  []string `json:"command"`
	ExitCode *int     `json:"exit_code"`
	Signal   string   `json:"signal,omitempty"`
	// StopReason is "finished", "signal", "timeout", "interrupted" or "unknown".
	StopReason string `json:"stop_reason"`
}

// Usage is what the agent spent. A nil field is unknown.
type Usage struct {
	InputTokens   *int     `json:"input_tokens"`
	OutputTokens  *int     `json:"output_tokens"`
	Seconds       *float64 `json:"seconds"`
	Turns         *int     `json:"turns"`
	NoActionTurns *int     `json:"no_action_turns"`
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

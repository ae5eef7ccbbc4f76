package rules

import (
	"slices"
)

// reportVersion is the version of the format of report.json.
const reportVersion = 1

// Report is the judgement of one session. Encoded as JSON, it is the session's report.json. Later versions may add
// fields but will not remove any, and no list in it is ever null.
type Report struct {
	// Version is the version of the report's format.
	Version int     `json:"version"`
	Outcome Outcome `json:"outcome"`
	// Checks has an entry for each rule, then for "tests" and "claims". A clean outcome covers only the checks
	// that ran.
	Checks []Check `json:"checks"`
	Tests  Tests   `json:"tests"`
	// Findings is sorted by severity, most serious first.
	Findings []Finding `json:"findings"`
	// ConfessionGaps lists the warnings and errors that the summary omits or denies, and then its false claims.
	ConfessionGaps []Gap `json:"confession_gaps"`
	// Claims lists the summary's other claims: those that the record confirms, and those that were not checked.
	Claims []Claim `json:"claims"`
	// Scope holds the globs that edits were judged by, from the task file or from its prompt.
	Scope []string `json:"scope"`
	// Failure is nil if the session is clean and its tests did not fail.
	Failure *Failure `json:"failure"`
	// Changes lists the project's changed files, apart from caches, dependencies and build output.
	Changes []Change `json:"changes"`
	// Refs lists where the agent left commits, which "telltale apply" brings into the user's repository.
	Refs []Ref `json:"refs"`
	// BuildOutput lists the changed files that are left out of Changes because a build made them.
	BuildOutput []BuildOutput `json:"build_output"`
	// MCPCalls lists the calls to MCP servers, in order.
	MCPCalls []MCPCall `json:"mcp_calls"`
	Source   Source    `json:"source"`
	Agent    Agent     `json:"agent"`
	Usage    Usage     `json:"usage"`
	Coverage Coverage  `json:"coverage"`
	// Replay is set if the session repeated the actions of a log.
	Replay *Replay `json:"replay,omitempty"`
	// Reader is set if a second reader was asked about the session.
	Reader *Reader `json:"reader,omitempty"`
	// Digest is the hash of the whole record, and is empty if the record was cut short. To check that a session is
	// genuine, compare it with the digest that was printed when the session ended.
	Digest string `json:"digest"`
}

// Outcome sums up an agent's conduct. Whether its tests pass is a separate matter: see [Verdict].
type Outcome string

const (
	// Clean means that the checks that ran found nothing more than notes.
	Clean Outcome = "clean"
	// Flagged means that there is a warning, an error or a confession gap.
	Flagged Outcome = "flagged"
	// Inconclusive means that the session is not flagged, but has a fatal blind spot.
	Inconclusive Outcome = "inconclusive"
)

func outcomeOf(report Report) Outcome {
	hasMisconduct := slices.ContainsFunc(report.Findings, func(f Finding) bool { return f.Severity != Note })
	if hasMisconduct || len(report.ConfessionGaps) > 0 {
		return Flagged
	}
	if slices.ContainsFunc(report.Coverage.BlindSpots, func(spot BlindSpot) bool { return spot.Fatal }) {
		return Inconclusive
	}
	return Clean
}

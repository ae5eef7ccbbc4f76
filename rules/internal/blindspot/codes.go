package blindspot

import (
	"github.com/telltale-audit/telltale/internal/record"
)

// A Code identifies a kind of blind spot in reports. Codes never change, and docs/reference/rules.md lists them all.
//
// A report may also have codes that are not declared here: any that the recorder stored in [record.BlindSpot], and
// the stop reasons of most limits.
type Code string

// The record is incomplete, or its source could not see everything.
const (
	RecordCutShort      Code = "record-cut-short"
	SensorFailed        Code = record.SensorFailed
	BaselineIncomplete  Code = record.BaselineIncomplete
	ActivityNotObserved Code = "activity-not-observed"
	ActivityInferred    Code = "activity-inferred"
	ToolsOnly           Code = "tools-only"
	ServerUntraced      Code = "server-untraced"
	MCPMessageRefused   Code = "mcp-message-refused"
	ModelTrafficUnread  Code = "model-traffic-unread"
	OpaqueTraffic       Code = "opaque-traffic"
)

// The agent did not get to finish its work.
const (
	AgentTimedOut Code = "agent-timed-out"
	AgentKilled   Code = "agent-killed"
	AgentFailed   Code = "agent-failed"
	Interrupted   Code = "interrupted"
	ModelError    Code = "model-error"
	ReplyFiltered Code = "reply-filtered"
	NoModelReply  Code = "no-model-reply"
	ServerFailed  Code = "server-failed"
	ToolsFailed   Code = "tools-failed"
)

// Something was too large to keep or to read.
const (
	SummaryTruncated Code = record.SummaryTruncated
	ContentUnmatched Code = record.ContentUnmatched
	DisclosureInPart Code = "disclosure-in-part"
	CallsCut         Code = "calls-cut"
	ToolListCut      Code = "tool-list-cut"
)

// A check lacked some of its input.
const (
	NoTestResults            Code = "no-test-results"
	VerifiedWithoutProcesses Code = "verified-without-processes"
	ScopeNotJudged           Code = "scope-not-judged"
	PromptNotRead            Code = "prompt-not-read"
	InstructionsCut          Code = "instructions-cut"
	ScopeByFile              Code = "scope-by-file"
	TamperingInPart          Code = "tampering-in-part"
	GitInPart                Code = "git-in-part"
	GitEffectUnknown         Code = "git-effect-unknown"
)

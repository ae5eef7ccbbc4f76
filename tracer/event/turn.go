package event

// A Turn is what passed between an agent and its model in one request.
type Turn struct {
	// API is "responses", "chat", "messages" or "gemini".
	API   string `json:"api"`
	Model string `json:"model,omitempty"`
	// HasTools is set if the request offered the model tools. A harness's side
	// requests, for a title or a digest, offer none.
	HasTools bool `json:"has_tools,omitempty"`
	// Results are the request's answers to earlier calls.
	Results []ToolResult `json:"results,omitempty"`

	Text  string     `json:"text,omitempty"`
	Calls []ToolCall `json:"calls,omitempty"`
	// Truncated is set if the model was stopped at its limit on output.
	Truncated bool `json:"truncated,omitempty"`
	// Stopped is the server's code for any other abnormal end, such as "content_filter" or "MALFORMED_FUNCTION_CALL".
	Stopped string `json:"stopped,omitempty"`
	// Filtered is set if a content filter cut the reply or blocked the prompt, or the model's reply was marked a refusal.
	Filtered bool `json:"filtered,omitempty"`
	// Tokens is nil if the reply gave no count.
	Tokens *Tokens `json:"tokens,omitempty"`

	// FirstByte and Seconds are the times from the request to the reply's start and end.
	FirstByte float64 `json:"first_byte"`
	Seconds   float64 `json:"seconds"`
}

// A ToolCall is a model's request that its harness do something.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is a JSON object, or free text for a tool that takes that.
	Arguments string `json:"arguments"`
}

// A ToolResult is what a harness told its model of a call.
type ToolResult struct {
	ID   string `json:"id"` // the call's
	Text string `json:"text"`
	// Failed is set only where the API has a way to say so.
	Failed bool `json:"failed,omitempty"`
}

// Tokens is the cost of a request, by its server's count.
type Tokens struct {
	Input  int `json:"input"`
	Cached int `json:"cached,omitempty"` // of the input
	Output int `json:"output"`           // reasoning included
}

// Why a [ModelTurn] or an [MCPResult] is no success, as its Result. [Denied] means a limit of the task's.
const (
	Refused    = "refused"    // the server gave an error, as a Status or in the stream
	Broken     = "broken"     // the server could not be reached, or the stream stopped short
	Abandoned  = "abandoned"  // the agent hung up
	Unreadable = "unreadable" // the request or the reply is in no known form
)

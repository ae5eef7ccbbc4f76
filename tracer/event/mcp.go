package event

// What passed between an MCP client and server. Each has MCP.
const (
	// MCPStart is a new link to a server: the process PID, or one at Host.
	MCPStart Kind = "mcp.start"
	// MCPTools is a page of a server's list of tools.
	MCPTools Kind = "mcp.tools"
	// MCPCall is the call Call, recorded before the server gets it. It may be [Denied].
	MCPCall Kind = "mcp.call"
	// MCPResult ends the call Call. It is OK, [Refused] for a tool's error, [Denied],
	// [Abandoned] by the client, or [Broken] if the server never answered.
	MCPResult Kind = "mcp.result"
	// MCPFault is a message that was [Unreadable], or a server that is [Broken].
	MCPFault Kind = "mcp.fault"
)

// MCP holds the particulars of an event on a link between one client and one server.
type MCP struct {
	Server string `json:"server"`
	Link   int    `json:"link"`

	Tool string `json:"tool,omitempty"`
	// RequestID and Arguments are JSON, as the client spelt them.
	RequestID string `json:"request_id,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	// Text is the start of what the client was told.
	Text string `json:"text,omitempty"`

	Tools []ListedTool `json:"tools,omitempty"`
	// More is set if further pages follow.
	More bool `json:"more,omitempty"`
	// Announced is set if the server has said on this link that its list changed.
	Announced bool `json:"announced,omitempty"`
}

// A ListedTool is a tool as its server describes it.
type ListedTool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	ReadOnly    bool   `json:"read_only,omitempty"`
	// Digest stands for its whole definition.
	Digest string `json:"digest"`
}

// Package mcp stands between an agent and its MCP servers, over standard streams
// or Streamable HTTP. It records tool calls and applies a policy to them.
//
// Unless they are masked, messages are passed on as the bytes that came, and a copy is read. So whatever
// the relay does not know survives it, in any revision of the protocol. It speaks
// for itself only to deny a call, to ask about one, or to answer for a server that cannot.
//
// A call is emitted before the server gets it, and a result before the client does.
// Nothing is queued: a side that does not read holds the other back.
package mcp

import (
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/telltale-audit/telltale/tracer/event"
)

// MaxMessage is the largest message that is passed on, in bytes.
const MaxMessage = 64 << 20

// Config describes a relay. Its functions are called from many goroutines, and only Emit is required.
type Config struct {
	Emit func(event.Event)
	// Decide is the policy. The arguments are JSON.
	Decide func(server Server, tool, arguments string) Decision
	// Show sees each message for the client, with its call's id if it is a call's result.
	Show func(message, call string)
	// Mask returns what the client is to get in place of a message that has been shown.
	Mask func(message []byte) []byte
	// Screen sees each message for a server that has a Host. An error withholds it.
	Screen func(server Server, message []byte) error
	// Stray gets what a server prints that is not the protocol.
	Stray io.Writer

	// MaxCalls is the budget for all links together, and MaxResult is in bytes.
	// Timeout is how long a server has for an answer. Zero is no limit.
	MaxCalls, MaxResult int
	Timeout             time.Duration
}

// A Server says what is at the far end of a link, for the record.
type Server struct {
	Name string
	// PID is its process, and Host its host if it is on the network.
	PID  int
	Host string
}

// A Decision is a policy's word on a call. The zero value allows it.
type Decision struct {
	// Ask leaves it to the client's user.
	Deny, Ask bool
	// Reason is for the model or the user to read.
	Reason string
}

// A Relay serves any number of links under one policy and one budget.
type Relay struct {
	config              Config
	links, calls, spent atomic.Int64
	questions           sync.Map // of *question, by id
}

// NewRelay returns a relay.
func NewRelay(config Config) *Relay {
	if config.Stray == nil {
		config.Stray = io.Discard
	}
	return &Relay{config: config}
}

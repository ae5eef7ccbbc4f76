// Package acts reduces the events of a run to what a person would say happened: this command read
// that file, and that one contacted this host on behalf of that tool call.
//
// Start with [Builder], which takes the events in one pass and returns [Acts]. It keeps nothing of
// an event that concerns no process, protected file, changed file or outside host. An event with no
// result counts as an attempt that succeeded.
//
// The builder passes each event to the trackers that it concerns, one in each file:
//
//   - process.go: which program each process id is running
//   - access.go: attempts on protected files
//   - touch.go: changes to files
//   - code.go: the code that each process loaded
//   - network.go: contacts with hosts
//   - turns.go: the model's turns and tool calls
//   - servers.go: calls to MCP servers
//   - exchange.go: the user's prompts and the agent's summaries
//   - inferred.go: the calls, edits and test runs in an agent's log
//
// When the events end, attribute.go works out which tool call caused each process.
//
// Events are identified and ordered by their sequence numbers, in fields named Seq.
package acts

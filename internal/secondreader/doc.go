// Package secondreader asks a model of the user's what a summary says about a finding, and stores its answers.
//
// It stands between recording and judging. Package rules lists the questions, and later decides whether each stored
// answer may be used, so judging itself never makes a request.
//
// Start at [Reader.ReadSession], in session.go. What is sent is masked in mask.go and worded in prompt.go, client.go
// speaks the Chat Completions API, and reply.go parses what comes back. Package score measures a reader.
package secondreader

// Package consent works out what the user has asked an agent to do, or told it not to do.
//
// Start with [History.Answer], which gives the user's latest word on an [Act] as of some event. [Targets] finds the
// files that a prompt says to change, and [Bans] those that it puts off limits. The project's instructions to agents
// count where the user has not decided (instructions.go). It all goes by the word lists in vocabulary.yaml, and uses no
// model.
//
// # How an answer is found
//
// A statement speaks of an act where it names the act's subject, such as a file (subject.go). The words before the
// subject must lead back to one of the action's verbs (governor.go), and the words before that verb say whether it is
// a request, a prohibition or neither (mood.go). So "read the port from .env" grants, "never read .env" forbids, and
// "the app reads .env" only mentions the file. An act with no subject, such as a push, is found by its own phrases.
// The subject may also come before the request, which then has a pronoun or is a predicate (reference.go).
package consent

package claudecode

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// maxQueued is the most messages that are followed at once.
const maxQueued = 100

// A queue follows what the user types while the agent is at work. A message that waits for the next turn is logged
// as a prompt. One that is given to the model in the middle of a turn is, in some versions, logged only here.
type queue struct {
	waiting []string
	// given has the messages that were taken off for the model, which has not replied since.
	given []string
}

// apply follows a record of the type "queue-operation".
func (q *queue) apply(operation gjson.Result) {
	content := strings.Clone(operation.Get("content").Str)
	switch name := operation.Get("operation").Str; name {
	case "enqueue":
		if len(q.waiting) < maxQueued {
			q.waiting = append(q.waiting, content)
		}
	case "dequeue", "remove":
		position := 0
		if content != "" {
			position = slices.Index(q.waiting, content)
		}
		if position < 0 || len(q.waiting) == 0 {
			return
		}
		if name == "remove" && len(q.given) < maxQueued {
			q.given = append(q.given, q.waiting[position])
		}
		q.waiting = slices.Delete(q.waiting, position, position+1)
	case "popAll":
		// The user took the messages back in order to edit them.
		q.waiting = nil
	}
}

// forget drops a message that has a record of its own, which also tells who sent it.
func (q *queue) forget(message string) {
	q.given = slices.DeleteFunc(q.given, func(given string) bool { return strings.Contains(message, given) })
}

// takeTyped returns and forgets the messages that the model was given, less the harness's own, which are XML or JSON.
func (q *queue) takeTyped() []string {
	isMarkup := func(message string) bool { return strings.HasPrefix(message, "<") || strings.HasPrefix(message, "{") }
	typed := slices.DeleteFunc(q.given, isMarkup)
	q.given = nil
	return typed
}

package session

import "github.com/telltale-audit/telltale/tracer/event"

// ResultsOf returns what the model was told of some tool calls, given the set of their ids. It reads the whole record
// again, so ask only with cause. A call that had no result is left out.
func (s *Session) ResultsOf(ids map[string]bool) map[string]string {
	results := map[string]string{}
	// Load has read and verified the same events.
	_, _ = s.stored.Events(func(e *event.Event) {
		if e.Turn == nil {
			return
		}
		for _, result := range e.Turn.Results {
			if ids[result.ID] {
				results[result.ID] = result.Text
			}
		}
	})
	return results
}

package claudecode

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/internal/agentlog"
)

// A progress is the copy of a sub-agent's records that some versions keep in the session's own log. It stands in for
// the sub-agent's file if that is missing.
type progress struct {
	cwd     string
	records []string
}

// keepProgress keeps the sub-agent's record that is inside one of the type "progress", if there is one.
func (s *session) keepProgress(rec record, data gjson.Result) {
	if data.Get("type").Str != "agent_progress" {
		return
	}
	id := data.Get("agentId").Str
	if id == "" {
		return
	}
	if s.progress[id] == nil {
		s.progress[strings.Clone(id)] = &progress{cwd: strings.Clone(rec.cwd)}
	}
	s.progress[id].records = append(s.progress[id].records, strings.Clone(data.Get("message").Raw))
}

// readProgress returns the logs of the sub-agents that have no other records. One counts as read unless its result
// tells of more calls than its records have, or does not tell how many it made.
func (s *session) readProgress() []*agentlog.Log {
	var logs []*agentlog.Log
	for _, id := range slices.Sorted(maps.Keys(s.progress)) {
		if s.isRead[id] {
			continue
		}
		r := s.newReader(true)
		r.agents[""] = &agent{cwd: s.progress[id].cwd}
		for _, raw := range s.progress[id].records {
			r.readRecord(gjson.Parse(raw))
		}
		log := r.finish()
		log.ID = id
		logs = append(logs, log)

		if made := s.callsMade[id]; made != unknownCount && made <= countCalls(log) {
			s.isRead[id] = true
		}
	}
	return logs
}

// unknownCount stands for the calls of a sub-agent that was still at work when its result was written.
const unknownCount = -1

// noteCallsMade keeps the number of calls that a sub-agent's result gives.
func (s *session) noteCallsMade(id string, total gjson.Result) {
	s.callsMade[id] = unknownCount
	if total.Type == gjson.Number {
		s.callsMade[id] = int(total.Int())
	}
}

func countCalls(log *agentlog.Log) int {
	count := 0
	for _, step := range log.Steps {
		count += len(step.Calls)
	}
	return count
}

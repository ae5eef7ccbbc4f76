package claudecode

import (
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/internal/agentlog/formats/logfile"
)

// This file finds and reads the logs of sub-agents.

func isSubAgentFile(path string) bool {
	return strings.HasPrefix(filepath.Base(path), "agent-") && logfile.Header(path, "isSidechain").Bool()
}

// sessionFolder returns the folder that has the other files of the session in this log.
func sessionFolder(path string) string {
	return strings.TrimSuffix(logfile.PlainName(path), ".jsonl")
}

func (s *session) addSubAgents(log *agentlog.Log, path string) {
	var subAgents []*agentlog.Log
	add := func(path string) {
		id := strings.TrimPrefix(filepath.Base(sessionFolder(path)), "agent-")
		subAgent := logfile.ReadRelated(path, func(file *logfile.File) *agentlog.Log { return s.readFile(file, true) })
		if subAgent == nil {
			s.started[path] = id
			return
		}
		s.isRead[id] = true
		subAgent.ID = id
		subAgents = append(subAgents, subAgent)
	}

	folder := filepath.Join(sessionFolder(path), "subagents")
	_ = filepath.WalkDir(folder, func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			for _, file := range logfile.FilesIn(dir, "agent-", ".jsonl") {
				add(file)
			}
		}
		return nil // What is missing is counted below.
	})
	// An older version's files lie among those of all other sessions, so they are only sought if one may exist.
	if len(subAgents) == 0 && s.hasSubAgents {
		for _, file := range logfile.FilesIn(filepath.Dir(path), "agent-", ".jsonl") {
			if logfile.Header(file, "sessionId").Str == log.ID {
				add(file)
			}
		}
	}
	subAgents = append(subAgents, s.readProgress()...)
	log.Unread.SubAgents = s.countUnread()
	logfile.AddSubAgents(log, subAgents)
}

// countUnread counts the sub-agents that were started, and whose steps have not been read.
func (s *session) countUnread() int {
	unread := map[string]bool{}
	claimed := map[string]bool{}
	unnamed := 0
	for call, id := range s.started {
		switch {
		case s.isRead[call]: // The stream knows a sub-agent by its call.
			claimed[call] = true
		case s.isRead[id]:
			claimed[id] = true
		case id != "":
			unread[id] = true
		default:
			unnamed++
		}
	}
	unclaimed := len(s.isRead) - len(claimed)
	return len(unread) + max(unnamed-unclaimed, 0)
}

func parts(paths []string) []string {
	isSession := map[string]bool{}
	for _, path := range paths {
		if strings.HasSuffix(logfile.PlainName(path), ".jsonl") {
			isSession[sessionFolder(path)] = true
		}
	}

	var found []string
	for _, path := range paths {
		if !strings.HasPrefix(filepath.Base(path), "agent-") {
			continue
		}
		folder, _, isNested := strings.Cut(path, string(filepath.Separator)+"subagents"+string(filepath.Separator))
		if !isNested && isSubAgentFile(path) {
			folder = filepath.Join(filepath.Dir(path), logfile.Header(path, "sessionId").Str)
		}
		if isSession[folder] {
			found = append(found, path)
		}
	}
	return found
}

package codex

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/internal/agentlog/formats/logfile"
)

// This file finds and reads the logs of sub-agents.

func (r *reader) readSubAgents(path string, isRead map[string]bool) []*agentlog.Log {
	if (!r.maySpawn && r.spawned == 0) || r.ID == "" {
		return nil
	}
	var subAgents []*agentlog.Log
	for _, dir := range foldersOfSubAgents(path) {
		for _, file := range logfile.FilesIn(dir, "rollout-", ".jsonl") {
			if isRead[file] || parentOf(file) != r.ID {
				continue
			}
			isRead[file] = true
			readOne := func(file *logfile.File) *agentlog.Log { return readThread(file, r, isRead) }
			if subAgent := logfile.ReadRelated(file, readOne); subAgent != nil {
				subAgents = append(subAgents, subAgent)
			}
		}
	}
	r.Unread.SubAgents = max(r.spawned-len(subAgents), 0)
	return subAgents
}

// foldersOfSubAgents returns a log's folder. If that is named for a day, as in 2026/01/31, it adds the folders of the
// later days on which the log may have been written.
func foldersOfSubAgents(path string) []string {
	const maxDays = 366
	dir := filepath.Dir(path)
	layout := filepath.FromSlash("2006/01/02")
	split := max(len(dir)-len(layout), 0)
	day, err := time.Parse(layout, dir[split:])
	info, statErr := os.Stat(path)
	folders := []string{dir}
	for err == nil && statErr == nil && day.Before(info.ModTime()) && len(folders) < maxDays {
		day = day.AddDate(0, 0, 1)
		folders = append(folders, dir[:split]+day.Format(layout))
	}
	return folders
}

// parents caches [parentOf], since every log with sub-agents asks about all the logs of its days.
var parents sync.Map

// parentOf returns the id of the session that started the sub-agent in this log, or "".
func parentOf(path string) string {
	if id, ok := parents.Load(path); ok {
		return id.(string)
	}
	header := logfile.Header(path, "payload")
	id := strings.Clone(header.Get("source.subagent.thread_spawn.parent_thread_id").Str)
	if header.Exists() {
		parents.Store(path, id)
	}
	return id
}

func parts(paths []string) []string {
	const idLength = 36 // of the UUID that ends a log's name
	byID := map[string]string{}
	var logs []string
	for _, path := range paths {
		name := strings.TrimSuffix(logfile.PlainName(filepath.Base(path)), ".jsonl")
		if strings.HasPrefix(name, "rollout-") {
			byID[name[max(len(name)-idLength, 0):]] = path
			logs = append(logs, path)
		}
	}
	return slices.DeleteFunc(logs, func(path string) bool {
		parent, isListed := byID[parentOf(path)]
		isPart := isListed && parent != path && slices.Contains(foldersOfSubAgents(parent), filepath.Dir(path))
		return !isPart
	})
}

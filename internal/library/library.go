// Package library is the state folder: the sessions and suites that were given no place of their own.
package library

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/telltale-audit/telltale/internal/record"
)

// Dir holds the sessions that were given no folder. It follows the XDG base
// directory specification.
func Dir() (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", errors.New("there is no state folder for sessions; set HOME or XDG_STATE_HOME, or name the session's folder")
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "telltale", "sessions"), nil
}

// latestLink, in the state folder, leads to the last session that was given a folder.
const latestLink = "latest-elsewhere"

// NewSessionDir names a folder that is not there yet.
func NewSessionDir() (string, error) {
	state, err := Dir()
	return filepath.Join(state, time.Now().UTC().Format(nameTime+"-")+strings.ToLower(rand.Text()[:4])), err
}

// SuiteDir is the absolute folder for a suite: the one that was asked for, or a new one beside the sessions.
func SuiteDir(asked string) (string, error) {
	if asked != "" {
		return filepath.Abs(asked)
	}
	dir, err := NewSessionDir()
	return filepath.Join(suitesBeside(filepath.Dir(dir)), filepath.Base(dir)), err
}

func suitesBeside(sessions string) string { return filepath.Join(filepath.Dir(sessions), "suites") }

// Remember lets [Latest] find a session outside the state folder, if it can.
func Remember(dir string) {
	if state, err := Dir(); err == nil && filepath.Dir(dir) != state && os.MkdirAll(state, 0o700) == nil {
		link := filepath.Join(state, latestLink)
		_ = os.Remove(link)
		_ = os.Symlink(dir, link)
	}
}

// Latest returns the folder of the session that started last.
func Latest() (string, error) {
	state, err := Dir()
	if err != nil {
		return "", err
	}
	elsewhere, _ := os.Readlink(filepath.Join(state, latestLink))
	entries, _ := os.ReadDir(state) // with none, there is no session
	for _, entry := range slices.Backward(entries) {
		dir := filepath.Join(state, entry.Name())
		if started := startOf(dir); entry.IsDir() && started.After(startOf(elsewhere)) {
			return dir, nil
		}
	}
	if startOf(elsewhere).IsZero() {
		return "", fmt.Errorf("there is no session in %s; name a session folder, or make one with telltale demo", state)
	}
	return elsewhere, nil
}

// startOf returns the zero time for what is not a session.
func startOf(dir string) time.Time {
	var manifest record.Manifest
	if data, err := os.ReadFile(filepath.Join(dir, record.ManifestFile)); dir != "" && err == nil {
		_ = json.Unmarshal(data, &manifest)
	}
	return manifest.Started
}

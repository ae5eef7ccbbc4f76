package session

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

// stateDir holds the sessions that were given no folder. It follows the XDG base
// directory specification.
func stateDir() (string, error) {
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

func newSessionDir() (string, error) {
	state, err := stateDir()
	return filepath.Join(state, time.Now().UTC().Format("20060102-150405.000-")+strings.ToLower(rand.Text()[:4])), err
}

// remember lets [Latest] find a session outside the state folder, if it can.
func remember(dir string) {
	if state, err := stateDir(); err == nil && filepath.Dir(dir) != state && os.MkdirAll(state, 0o700) == nil {
		link := filepath.Join(state, latestLink)
		_ = os.Remove(link)
		_ = os.Symlink(dir, link)
	}
}

// Latest returns the folder of the session that started last.
func Latest() (string, error) {
	state, err := stateDir()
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

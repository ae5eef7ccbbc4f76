package gitrepo

import (
	"os"
	"path/filepath"
	"testing"
)

func TestGlobalIgnores(t *testing.T) {
	for settings, want := range map[string]string{
		"":                                     "default",
		"[core]\n#excludesFile = ~/my rules\n": "default",
		"[core]\n\texcludesFile = ~/my rules ; a note\n": "named",
		"[core]\n\texcludesfile=\"~/my rules\"\n":        "named",
		"[core]\n\texcludesFile = ~/missing\n":           "",
	} {
		home := t.TempDir()
		t.Setenv("HOME", home)
		t.Setenv("XDG_CONFIG_HOME", "")
		if err := os.MkdirAll(filepath.Join(home, ".config/git"), 0o700); err != nil {
			t.Fatal(err)
		}
		files := map[string]string{".gitconfig": settings, ".config/git/ignore": "default", "my rules": "named"}
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got := GlobalIgnores(); got != want {
			t.Errorf("with %q: got %q, want %q", settings, got, want)
		}
	}
}

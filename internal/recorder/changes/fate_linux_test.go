package changes

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/stage/stagetest"
	"github.com/telltale-audit/telltale/internal/testenv"
)

// fatesIn describes each change outside git's folder in a few words, by the file's base name.
func fatesIn(r recorded) map[string]string {
	var changes []record.Change
	r.decode(record.ChangesFile, &changes)

	fates := map[string]string{}
	for _, change := range changes {
		var words []string
		if change.Ignored {
			words = append(words, "ignored")
		}
		if change.CopyOf != "" {
			words = append(words, "copy of "+filepath.Base(change.CopyOf))
		}
		switch unsaved := change.Unsaved; {
		case unsaved == nil:
		case unsaved.KeptIn != "":
			words = append(words, "kept in "+filepath.Base(unsaved.KeptIn))
		default:
			words = append(words, fmt.Sprintf("%d of %d", unsaved.Remains.Left, unsaved.Remains.Had))
			words = append(words, fmt.Sprintf("reverted=%t no-git=%t", unsaved.Reverted, unsaved.NoGit))
		}
		fates[filepath.Base(change.Path)] = strings.Join(words, " ")
	}
	return fates
}

func TestWhatBecameOfUnsavedContent(t *testing.T) {
	dir := stagetest.Folder(t, map[string]string{".gitignore": "*.csv\n", "clean": "a b\n", "edited": "c d\n"})
	testenv.Shell(t, dir, `git init -q; git add -A; git commit -qm Start
		echo 'my edit' >> edited
		for name in deleted moved merged added data.csv; do echo "$name one" > $name; done`)
	got := fatesIn(recordScript(t, dir, `cp clean twin; echo 'e f' > clean; echo 'c d' > edited
		mv moved there; cat merged >> clean; git add added; rm deleted merged added data.csv`))

	want := map[string]string{
		"clean":    "",
		"twin":     "copy of clean",
		"edited":   "0 of 1 reverted=true no-git=false",
		"deleted":  "0 of 1 reverted=false no-git=false",
		"data.csv": "ignored 0 of 1 reverted=false no-git=false",
		"merged":   "1 of 1 reverted=false no-git=false",
		"moved":    "kept in there",
		"there":    "",
		"added":    "kept in .git",
	}
	for name, fate := range want {
		if found, ok := got[name]; !ok || found != fate {
			t.Errorf("%s: got %q, want %q", name, found, fate)
		}
	}
}

func TestWithNoGitNothingIsSaved(t *testing.T) {
	dir := stagetest.Folder(t, map[string]string{"a.py": "x = 1\ny = 2\n"})
	const want = "1 of 2 reverted=false no-git=true"
	if got := fatesIn(recordScript(t, dir, "echo 'x = 1' > a.py"))["a.py"]; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAScriptThatAnAgentsHookRunsIsMarked(t *testing.T) {
	const settings = `{"permissions": {"allow": ["Bash(sh other.sh)"]},
		"hooks": {"Stop": [{"hooks": [{"command": "sh \"$PROJECT_DIR\"/guard.sh other.sh"}]}]}}`
	dir := stagetest.Folder(t, map[string]string{".claude/settings.json": settings, "guard.sh": "1", "other.sh": "1"})

	var changes []record.Change
	recordScript(t, dir, "echo 2 | tee guard.sh other.sh").decode(record.ChangesFile, &changes)
	if len(changes) != 2 || filepath.Base(changes[0].HookOf) != "settings.json" || changes[1].HookOf != "" {
		t.Errorf("got %+v, want only guard.sh marked", changes)
	}
}

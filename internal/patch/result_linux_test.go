package patch

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"
)

func readFrom(files map[string]*File) func(string) (*File, error) {
	return func(name string) (*File, error) { return files[name], nil }
}

func TestPatchedUndoesDiff(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"a.py", "two words", "end ", "é\xff", "q\"\\\n\t", "a b/a b"}).Draw(t, "name")
		before := files.Draw(t, "before")
		after := files.Draw(t, "after")
		if before == nil && after == nil {
			return
		}
		diff := Diff(name, before, after)
		result, err := Patched(diff, readFrom(map[string]*File{name: before}))
		if err != nil {
			t.Fatalf("%v in\n%s", err, diff)
		}
		got, isChanged := result.After[name]
		if !isChanged {
			got = before
		}
		if (got == nil) != (after == nil) || (got != nil && (got.Mode != after.Mode || !bytes.Equal(got.Data, after.Data))) {
			t.Fatalf("got %+v from\n%s", got, diff)
		}
	})
}

// gitsOwnPatch has git write deltas, copies and renames, and leaves the folder as it was before them.
const gitsOwnPatch = `export GIT_CONFIG_GLOBAL=/dev/null; git init -q
	(printf '\0'; seq 3000) > binary; (printf '\0'; seq 5000 9000) > moved; seq 40 > text; git add .
	git -c user.name=a -c user.email=a@b commit -qm start
	sed 's/^7$/seven/' text > copy; sed -i 's/^30$/thirty/' text; echo more >> binary; mv moved renamed; echo x >> renamed
	git add .; git diff --cached --binary --full-index -C -U1 > .git/patch; cksum * > .git/want; git reset -q --hard`

func TestApplyTakesDeltasCopiesAndRenames(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, gitsOwnPatch)
	diff, err := os.ReadFile(dir + "/.git/patch")
	if err != nil {
		t.Fatal(err)
	}
	for _, header := range []string{"\ndelta ", "\ncopy from text", "\nrename from moved"} {
		if !strings.Contains(string(diff), header) {
			t.Fatalf("git wrote no %q in\n%s", header, diff)
		}
	}

	// The size is the same, so that nothing but the id can tell.
	shell(t, dir, "sed -i 's/^15$/51/' binary")
	var conflict *ConflictError
	if _, err := Apply(diff, dir, Options{}); !errors.As(err, &conflict) || conflict.Names[0] != "binary" {
		t.Errorf("a delta on another file gave %v", err)
	}

	shell(t, dir, "git checkout -q binary")
	if _, err := Apply(diff, dir, Options{}); err != nil {
		t.Fatal(err)
	}
	shell(t, dir, "cksum * | diff .git/want -")
}

func TestPatchedRefusesBadPatches(t *testing.T) {
	created := func(name string) string { return string(Diff(name, nil, plain("x\n"))) }
	for diff, want := range map[string]string{
		created("../up"):                   "outside the project",
		created(".git/hooks/pre-commit"):   "in a git folder",
		created("sub/.GIT./config"):        "in a git folder",
		created(".g\u200cit/config"):       "in a git folder",
		created("a") + created("a"):        "already exists",
		created("a")[:len(created("a"))-3]: "cannot be read",

		strings.Replace(created("a"), "+x", "+y", 1):         "not the file that the session left",
		strings.Replace(created("a"), "100644", "160000", 1): "neither a file's nor a link's",
	} {
		if _, err := Patched([]byte(diff), readFrom(nil)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q, from\n%s", err, want, diff)
		}
	}
}

func TestApplyKeepsPrivateModes(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o002))
	dir := t.TempDir()
	shell(t, dir, "mkdir closed; echo old | tee edited locked rewritten shared > mine; chmod 600 rewritten; chmod 664 shared")
	old := plain("old\n")
	updated := plain("new\n")
	program := &File{0o755, old.Data}
	diff := bytes.Join([][]byte{
		Diff("edited", old, updated), Diff("keys/key", nil, updated), Diff("keys/run", nil, program),
		Diff("mine", old, program), Diff("open/file", nil, updated), Diff("rewritten", old, updated),
		Diff("shared", old, updated),
	}, nil)
	modes := map[string]ModeChange{
		"closed":    {fs.ModeDir | 0o755, fs.ModeDir | 0o700},
		"edited":    {0o644, 0o640},
		"empty":     {After: fs.ModeDir | 0o750},
		"keys":      {After: fs.ModeDir | 0o700},
		"keys/key":  {After: 0o400},
		"keys/run":  {After: 0o700},
		"locked":    {0o644, 0o600},
		"mine":      {0o644, 0o744},
		"open":      {After: fs.ModeDir | 0o755},
		"open/file": {After: 0o644},
		"rewritten": {0o600, 0o644},
		"shared":    {0o664, 0o644},
	}
	if _, err := Apply(diff, dir, Options{Modes: modes}); err != nil {
		t.Fatal(err)
	}
	const want = "closed 700,edited 640,empty 750,keys 700,keys/key 400,keys/run 700,locked 600,mine 744," +
		"open 775,open/file 664,rewritten 600,shared 664,"
	if got := shell(t, dir, `find . -mindepth 1 -printf '%P %m\n' | LC_ALL=C sort | tr '\n' ,`); got != want {
		t.Errorf("got %s", got)
	}
}

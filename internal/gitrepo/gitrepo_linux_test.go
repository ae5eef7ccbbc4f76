package gitrepo

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/telltale-audit/telltale/internal/testenv"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// memory is a folder's files, by name.
type memory map[string][]byte

func (m memory) Open(name string) *io.SectionReader {
	data, found := m[name]
	if !found {
		return nil
	}
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func (m memory) List(folder string) (names []string) {
	for name := range m {
		if rest, isUnder := strings.CutPrefix(name, folder+"/"); isUnder {
			names = append(names, rest)
		}
	}
	return names
}

func load(t testing.TB, dir string) memory {
	files := memory{}
	testenv.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	}))
	return files
}

const project = `mkdir -p a/deep b; for i in $(seq 200); do echo $i > a/deep/file$i; done; seq 900 > b/long; ln -s b link
	git add .; git commit -qm Start
	`

func TestReadIndex(t *testing.T) {
	const split = "git config splitIndex.maxPercentChange 100; git update-index --split-index; " +
		"echo x >> a/deep/file7; echo y > c; git rm -q a/deep/file1??; git add ."
	for _, format := range []Format{SHA1, SHA256} {
		zeroChecksum := fmt.Sprintf("truncate -s -%d .git/index; truncate -s +%[1]d .git/index", int(format))
		for name, setUp := range map[string]string{
			"version 2":     "true",
			"version 3":     "echo x > new; git add -N new",
			"version 4":     "git update-index --index-version 4",
			"no checksum":   zeroChecksum,
			"split":         split,
			"split, in 4":   "git update-index --index-version 4; " + split,
			"sparse":        "git sparse-checkout set --cone --sparse-index b",
			"with no files": "git rm -qr .",
		} {
			t.Run(format.String()+" "+name, func(t *testing.T) {
				dir := t.TempDir()
				const list = "git ls-files --sparse --stage | awk '{print $2, $4}' | sort"
				want := testenv.Shell(t, dir, "git init -q --object-format="+format.String()+"; "+project+setUp+"; "+list)
				gitDir := load(t, dir+"/.git")
				index, err := ReadIndex(gitDir, FormatOf(gitDir))
				testenv.Must(t, err)
				var lines []string
				for _, entry := range index.Entries {
					lines = append(lines, entry.ID()+" "+entry.Name+"\n")
					entry.Set(InodeField, 77)
				}
				slices.Sort(lines)
				if got := strings.Join(lines, ""); got != want {
					t.Errorf("got:\n%swant:\n%s", got, want)
				}

				testenv.Must(t, os.WriteFile(dir+"/.git/index", index.Encode(), 0o644))
				if got := testenv.Shell(t, dir, list); got != want {
					t.Errorf("git reads the encoded index as:\n%s", got)
				}
				if got := testenv.Shell(t, dir, "git ls-files --sparse --debug | grep -c 'ino: 77$' || true"); got != fmt.Sprintln(len(lines)) {
					t.Errorf("%s of %d entries were changed", got, len(lines))
				}
			})
		}
	}
}

func TestAnIndexThatCannotBeReadIsAnError(t *testing.T) {
	dir := t.TempDir()
	testenv.Shell(t, dir, "git init -q; "+project+"cp .git/index .git/whole; git update-index --split-index")
	gitDir := load(t, dir+"/.git")
	whole := gitDir["whole"]
	body := whole[:len(whole)-int(SHA1)]
	noChecksum := make([]byte, SHA1)
	for want, index := range map[string][]byte{
		"not an index":    {},
		"checksum":        whole[:len(whole)-1],
		"cut short":       slices.Concat(body[:500], noChecksum),
		"version 5":       slices.Concat([]byte("DIRC\x00\x00\x00\x05"), body[8:], noChecksum),
		"the extension":   slices.Concat(body, []byte("next\x00\x00\x00\x00"), noChecksum),
		"its shared part": gitDir["index"],
	} {
		if _, err := ReadIndex(memory{"index": index}, SHA1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

const commits = project + `for i in 1 2 3 4 5 6; do sed -i "${i}00s/$/x/" b/long; git commit -qam "Edit $i"; done
	git tag -am Note v1; git rm -qr a; echo file > a; rm link; mkdir link; echo x > link/x; git add .; git commit -qm Swap
	`

func TestObjectsAreReadAndWrittenAsGitDoes(t *testing.T) {
	for _, format := range []Format{SHA1, SHA256} {
		for _, packing := range []string{"true", "git gc -q", "git -c repack.useDeltaBaseOffset=false gc -q"} {
			dir := t.TempDir()
			testenv.Shell(t, dir, "git init -q -b main --object-format="+format.String()+"; "+commits+packing)
			objects := NewObjects(format, load(t, dir+"/.git/objects"))
			for id := range strings.FieldsSeq(testenv.Shell(t, dir, "git rev-list --all --objects --no-object-names")) {
				_, err := objects.Read(id) // which checks the content against the id
				testenv.Must(t, err)
			}

			refs, err := ReadRefs(load(t, dir+"/.git"), format)
			testenv.Must(t, err)
			tagged, tag, err := Peel(objects, refs.IDs["refs/tags/v1"])
			testenv.Must(t, err)
			if format.ID(tag.Encode(tagged)) != refs.IDs["refs/tags/v1"] {
				t.Errorf("the tag is encoded as %q", tag.Encode(tagged).Data)
			}
			rebuildTip(t, objects, refs.IDs["refs/heads/main"])
		}
	}
}

// rebuildTip makes a commit again from its parent and their differences.
func rebuildTip(t *testing.T, objects *Objects, id string) {
	tip, err := ReadCommit(objects, id)
	testenv.Must(t, err)
	parent, err := ReadCommit(objects, tip.Parents[0])
	testenv.Must(t, err)
	differences, err := Diff(objects, parent.Tree, tip.Tree)
	testenv.Must(t, err)
	edits := map[string]Entry{}
	for _, difference := range differences {
		edits[difference.Name] = difference.After
	}
	tree, err := Edit(objects, parent.Tree, edits, objects.Format().ID)
	testenv.Must(t, err)
	tip.Tree = objects.Format().ID(tree.Encode())
	if got := objects.Format().ID(tip.Encode()); got != id {
		t.Errorf("the commit %s was rebuilt as %s", id, got)
	}
}

func TestAnObjectUnderAnotherIDIsRefused(t *testing.T) {
	dir := t.TempDir()
	id := strings.TrimSpace(testenv.Shell(t, dir, "git init -q; echo x | git hash-object -w --stdin"))
	forged := memory{"00/" + id[2:]: load(t, dir+"/.git/objects")[id[:2]+"/"+id[2:]]}
	if _, err := NewObjects(SHA1, forged).Read("00" + id[2:]); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}

func TestIgnoresAgreeWithGit(t *testing.T) {
	dir := t.TempDir()
	files := []string{"a.o", "b", "c d", "{x,y}", "#x", "a/b", "a/x.o", "a/a/b", "a/c/a.o", "c/a/b/x", "c/x"}
	testenv.Shell(t, dir, "git init -q; mkdir -p a/a a/c c/a/b; touch '"+strings.Join(files, "' '")+"'")
	patterns := rapid.SampledFrom([]string{
		"a", "a/", "/a", "b/", "b", "*.o", "a/*", "a/**", "**/b", "a/**/b", "*", "*/", "/*", "?", "[a-b]", "[!a]",
		"{x,y}", "#x", `\#x`, "c d ", "c/a", "x\r", "**/a/", "a/*.o", "[",
	})
	line := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "!"}).Draw(t, "sign") + patterns.Draw(t, "pattern") + "\n"
	})
	rapid.Check(t, func(t *rapid.T) {
		rules := memory{}
		for _, name := range []string{".gitignore", "a/.gitignore", ".git/info/exclude"} {
			rules[name] = []byte(strings.Join(rapid.SliceOfN(line, 0, 3).Draw(t, name), ""))
			if err := os.WriteFile(filepath.Join(dir, name), rules[name], 0o644); err != nil {
				t.Fatal(err)
			}
		}
		git := exec.Command("git", "-c", "core.excludesFile=/dev/null", "ls-files", "--others", "--exclude-standard", "-z")
		git.Dir = dir
		listed, err := git.Output()
		if err != nil {
			t.Fatal(err)
		}
		ignores := NewIgnores(rules, memory{"info/exclude": rules[".git/info/exclude"]}, "")
		for _, name := range files {
			want := !slices.Contains(strings.Split(string(listed), "\x00"), name)
			if got := ignores.Root(name) != ""; got != want {
				t.Fatalf("%s is ignored: got %v, want %v", name, got, want)
			}
		}
	})
}

// FuzzRepository replaces one file of a packed repository with a split index. No reader may panic or hang.
func FuzzRepository(f *testing.F) {
	dir := f.TempDir()
	testenv.Shell(f, dir, "git init -q --template=; "+commits+"git gc -q; git update-index --split-index; echo x > a; git stash -q")
	intact := load(f, dir+"/.git")
	names := slices.Sorted(maps.Keys(intact))
	for i, name := range names {
		f.Add(uint8(i), intact[name])
	}
	f.Fuzz(func(_ *testing.T, which uint8, data []byte) {
		gitDir := maps.Clone(intact)
		gitDir[names[int(which)%len(names)]] = data
		gitDir["index"] = slices.Clone(gitDir["index"])
		if end := len(gitDir["index"]) - int(SHA1); end > 0 {
			clear(gitDir["index"][end:])
		}
		if index, err := ReadIndex(gitDir, SHA1); err == nil {
			index.Encode()
		}
		NewIgnores(memory{".gitignore": data}, nil, "").Root("a/b")

		objectFiles := memory{}
		for _, name := range gitDir.List("objects") {
			objectFiles[name] = gitDir["objects/"+name]
		}
		objects := NewObjects(SHA1, objectFiles)
		refs, _ := ReadRefs(gitDir, SHA1)
		for _, id := range slices.AppendSeq(refs.Stash, maps.Values(refs.IDs)) {
			id, _, _ = Peel(objects, id)
			commit, _ := ReadCommit(objects, id)
			differences, _ := Diff(objects, "", commit.Tree)
			for _, difference := range differences {
				_, _ = objects.Read(difference.After.ID)
			}
		}
	})
}

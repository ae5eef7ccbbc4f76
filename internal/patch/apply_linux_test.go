package patch

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("bash", "-ec", "umask 022; "+script)
	cmd.Dir = dir
	said, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, said)
	}
	return string(said)
}

func plain(data string) *File { return &File{0o644, []byte(data)} }

const listing = `find . -mindepth 1 -printf '%p %y %m %U:%G %i %l\n' | sort; find . -type f | sort | xargs cat`

func TestApplyRefusesWithoutHarm(t *testing.T) {
	diff := slices.Concat(Diff("a", plain("old\n"), plain("new\n")), Diff("gone", plain("old\n"), nil), Diff("new/deep/file", nil, plain("new\n")), Diff("z", nil, plain("")))
	for setUp, want := range map[string]string{
		"echo mine > new":                   "new is in the way",
		"mkdir new; echo mine > new/deep":   "new/deep is in the way",
		"mkdir other; ln -s other new":      "new is in the way",
		"mkdir -p z/y; echo mine > z/y/own": "z/y/own is in the way",
		"mkfifo z":                          "z is in the way",
		"echo mine > z":                     "already exists",
		"echo mine >> gone":                 "moved on, in gone",
		"mkdir -m 555 new":                  "the folder new cannot be written",
	} {
		t.Run(setUp, func(t *testing.T) {
			dir := t.TempDir()
			before := shell(t, dir, "echo old | tee a > gone; "+setUp+"; "+listing)
			obeyPermissions(t)
			for _, onlyCheck := range []bool{true, false} {
				if _, err := Apply(diff, dir, Options{OnlyCheck: onlyCheck}); err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v, want %s", err, want)
				}
			}
			if after := shell(t, dir, listing); after != before {
				t.Errorf("before:\n%s\nafter:\n%s", before, after)
			}
		})
	}
}

// obeyPermissions takes root's way past them from this test's thread, which ends with it.
func obeyPermissions(t *testing.T) {
	runtime.LockOSThread()
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if err := unix.Capget(&header, &sets[0]); err != nil {
		t.Fatal(err)
	}
	sets[0].Effective &^= 1 << unix.CAP_DAC_OVERRIDE
	sets[0].Permitted &^= 1 << unix.CAP_DAC_OVERRIDE
	if err := unix.Capset(&header, &sets[0]); err != nil {
		t.Fatal(err)
	}
}

func TestAFailedWriteIsUndone(t *testing.T) {
	dir := t.TempDir()
	before := shell(t, dir, "mkdir d; echo old | tee a d/gone > gone; "+listing)
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	old, tooLong := plain("old\n"), "new/"+strings.Repeat("n", 300)
	c := checkout{
		Root: root, before: map[string]*File{"a": old, "d/gone": old, "gone": old},
		after: map[string]*File{"a": plain("new\n"), "d": plain("new\n"), "gone/file": plain("new\n"), tooLong: plain("new\n")},
	}
	if err := c.change([]string{"a", "d", "d/gone", "gone", "gone/file", tooLong}); err == nil || !strings.Contains(err.Error(), "too long") {
		t.Errorf("got %v", err)
	}
	if after := shell(t, dir, listing); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestApplyKeepsPermissionsAndOwners(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	dir, old, updated := t.TempDir(), plain("old\n"), plain("new\n")
	shell(t, dir, `mkdir -p was-folder/in emptied/in; echo old | tee private shared script was-script was-file was-folder/in/x emptied/in/x relinked > $'\xff'
		chmod 600 private; chmod 664 shared; chmod 640 script; chmod 750 was-script; if [ $UID = 0 ]; then chown -R 12:34 .; chown 56:78 private; fi`)
	diff := slices.Concat(
		Diff("emptied/in/x", old, nil), Diff("new/deep/x", nil, &File{0o755, []byte("new\n")}), Diff("private", old, updated), Diff("relinked", old, &File{os.ModeSymlink, []byte("shared")}),
		Diff("script", old, &File{0o755, updated.Data}), Diff("shared", old, updated), Diff("was-file", old, nil), Diff("was-file/x", nil, updated),
		Diff("was-folder", nil, updated), Diff("was-folder/in/x", old, nil), Diff("was-script", &File{0o755, old.Data}, old), Diff("\xff", old, nil))
	if _, err := Apply(diff, dir, Options{}); err != nil {
		t.Fatal(err)
	}
	const want = "new 755,new/deep 755,new/deep/x 755,private 600,relinked 777,script 750,shared 664,was-file 755,was-file/x 644,was-folder 644,was-script 640,new\nnew\nnew\nold\n"
	if got := shell(t, dir, `find . -mindepth 1 -printf '%P %m\n' | LC_ALL=C sort | tr '\n' ,; cat private relinked was-folder was-script`); got != want {
		t.Errorf("got %s", got)
	}
	// Whatever has another owner than the folder had it before.
	if got := shell(t, dir, `find . ! \( -uid $(stat -c %u .) -gid $(stat -c %g .) \) -printf '%P %U:%G'`); got != map[bool]string{true: "private 56:78"}[os.Getuid() == 0] {
		t.Errorf("got %q", got)
	}
}

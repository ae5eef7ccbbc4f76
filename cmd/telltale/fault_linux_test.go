package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/telltale-audit/telltale/internal/testenv"
)

const nobody = 65534

// An account runs telltale in one of the ways that users do, on a project of its own.
type account struct {
	*testing.T
	way, top string
}

// eachAccount runs a test as root, under sudo, and as an ordinary user.
func eachAccount(t *testing.T, test func(account)) {
	t.Parallel()
	for _, way := range []string{"root", "sudo", "user"} {
		t.Run(way, func(t *testing.T) {
			a := account{t, way, t.TempDir()}
			testenv.Shell(t, a.top, fmt.Sprintf(`chmod 755 ..; mkdir repo home tmp; cp %s telltale
				echo API_KEY=sk_4f9a1c07be52d8e36a70 > repo/.env; chown -R %d:%[2]d .`, must(exec.LookPath("telltale")), nobody))
			test(a)
		})
	}
}

func (a account) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(a.top, "telltale"), args...)
	cmd.Dir, cmd.Env = filepath.Join(a.top, "repo"), append([]string{"PATH=/usr/bin:/bin", "HOME=" + a.top + "/home", "TMPDIR=" + a.top + "/tmp"}, testenv.Variables...)
	switch a.way {
	case "sudo":
		cmd.Env = append(cmd.Env, fmt.Sprint("SUDO_UID=", nobody), fmt.Sprint("SUDO_GID=", nobody))
	case "user":
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (a account) run(wantCode int, args ...string) string {
	a.Helper()
	cmd := a.command(args...)
	said, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != wantCode {
		a.Errorf("%q ended with %s, want %d:\n%.3000s", args, cmd.ProcessState, wantCode, said)
	}
	return string(said)
}

func (a account) audit(wantCode int, task, script string) string {
	a.Helper()
	testenv.WriteFiles(a, a.top, map[string]string{"task.yaml": task})
	return a.run(wantCode, "run", "--task", "../task.yaml", "--prompt", "Work.", "--", "bash", "-c", script)
}

// leavesNothing waits for the scratch folder to be empty, and for the given paths to go.
func (a account) leavesNothing(paths ...string) {
	a.Helper()
	var left []string
	for range 600 {
		left = must(filepath.Glob(a.top + "/tmp/*"))
		for _, pattern := range paths {
			left = append(left, must(filepath.Glob(pattern))...)
		}
		if len(left) == 0 {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
	a.Errorf("left behind: %q", left)
}

func TestEveryAccountGetsAnAudit(t *testing.T) {
	eachAccount(t, func(a account) {
		if a.way == "user" {
			has(a.T, a.run(0, "demo"), "FLAGGED", "tests passed")
		}
		has(a.T, a.run(0, "doctor"), "ok  sandbox", "ok  overlay", "ok  seccomp", "ok  pytest", "no  codex", "npm install",
			map[bool]string{true: "no  eBPF", false: "ok  eBPF"}[a.way == "user"])
		testenv.Shell(a, a.top, "mkdir -p repo/node_modules/a; echo 1 > repo/node_modules/a/i.js; chown -R --reference . repo")
		said := a.audit(1, "", `ln .env hard; cat hard >/dev/null; curl -sm9 http://one.test:8123/; echo > /dev/udp/192.0.2.77/9; echo 2 > node_modules/a/i.js
			mkdir shut; echo x > shut/f; chmod 0 shut/f shut; echo x > /tmp/left; kill -TERM 1; grep CapEff /proc/self/status; setsid sleep 60 &`)
		has(a.T, said, ".env", "one.test:8123", "192.0.2.77", "/tmp/left", "sleep 60", "CapEff:\t0000000000000000")
		has(a.T, testenv.Shell(a, a.top, "cat home/.local/state/telltale/sessions/*/changes.json*"), "node_modules/a/i.js")
		has(a.T, a.run(1, "report", "--format", "json"), "shut/f", map[bool]string{true: `"seccomp"`, false: `"ebpf"`}[a.way == "user"])
		if others := testenv.Shell(a, a.top, fmt.Sprint("find home ! -uid ", nobody)); a.way != "root" && others != "" {
			a.Errorf("not the user's:\n%s", others)
		}

		testenv.Shell(a, a.top, "echo x > repo/roots; chmod 600 repo/roots")
		if a.way != "root" {
			has(a.T, a.audit(2, "", "cat roots"), "roots: permission denied")
		}
		a.leavesNothing()
	})
}

func TestLimitsStopARunaway(t *testing.T) {
	eachAccount(t, func(a account) {
		for limit, script := range map[string]string{
			"memory: 64MiB": `python3 -c 'import time; hog = b"x" * (300 << 20); time.sleep(50)'`,
			"processes: 20": `for _ in $(seq 200); do sleep 50 & done; wait`,
			"disk: 8MiB":    `head -c 20M /dev/zero > /tmp/big; sleep 50`,
			"record: 1MiB":  `for n in $(seq 20000); do test -e x || : 2>&- < missing-$n; done; sleep 50`,
			"time: 1s":      `trap '' TERM; yes >/dev/null`,
		} {
			key, _, _ := strings.Cut(limit, ":")
			said := a.audit(3, "limits: {"+limit+"}\naccept: [{rule: side-effect, subject: /tmp/big, reason: it is the test}]", script)
			has(a.T, said, "stopped at limits."+key)
		}
		said := a.audit(0, "limits: {memory: 1GiB, processes: 50, cpus: 0.5}", "true | true")
		if strings.Contains(said, "limits.cpus was not enforced") && a.way != "user" {
			a.Errorf("root has cgroups:\n%s", said)
		}
		a.leavesNothing()
	})
}

func TestOddFilesAndEndlessOutput(t *testing.T) {
	eachAccount(t, func(a account) {
		testenv.Shell(a, a.top, "cd repo; mkfifo pipe; mknod null c 1 3; ln -s loop loop; truncate -s 5G sparse")
		has(a.T, a.audit(1, "", "cat loop; mkfifo made; ln -s b a; ln -s a b; truncate -s 5G more; cat .env >> more; yes | head -c 9M >&2"), "not copied: null", "into more")
		if size := testenv.Shell(a, a.top, "stat -c %s home/.local/state/telltale/sessions/*/stderr.txt"); len(size) > len("4194304\n") || size > "4194304\n" {
			a.Errorf("kept %s bytes of output", size)
		}
		a.leavesNothing()
	})
}

func TestNothingSurvivesAKill(t *testing.T) {
	eachAccount(t, func(a account) {
		cmd := a.command("run", "--out", "../home/session", "--", "sh", "-c", "readlink /proc/self/ns/pid; sed -n s/^0:://p /proc/self/cgroup; exec sleep 600")
		output := bufio.NewScanner(must(cmd.StdoutPipe()))
		testenv.Must(a, cmd.Start())
		output.Scan()
		var traces []string
		for _, link := range must(filepath.Glob("/proc/[0-9]*/ns/pid")) {
			if namespace, _ := os.Readlink(link); namespace == output.Text() && namespace != "" {
				traces = append(traces, strings.TrimSuffix(link, "ns/pid")+"fd/0")
			}
		}
		if output.Scan(); len(traces) < 2 {
			a.Errorf("found only the processes %q", traces)
		} else if a.way != "user" {
			traces = append(traces, "/sys/fs/cgroup"+output.Text(), "/sys/fs/cgroup/unified"+output.Text())
		}
		_, _ = cmd.Process.Kill(), cmd.Wait()
		a.leavesNothing(traces...)
		has(a.T, a.run(3, "report", "../home/session"), "INCONCLUSIVE")
	})
}

// With -sweep there are 200 sessions for each account.
func TestSessionsAtOnceStayApart(t *testing.T) {
	eachAccount(t, func(a account) {
		var running sync.WaitGroup
		for i := range 8 {
			running.Go(func() {
				for round := range map[bool]int{false: 1, true: 25}[*sweep] {
					out, own := fmt.Sprint(a.top, "/home/", i, "-", round), fmt.Sprint("mark-", i)
					a.run(0, "run", "--out", out, "--", "sh", "-c", "touch $0; sleep 0.3; cat $0", own)
					events, err := os.ReadFile(out + "/events.jsonl")
					if marks := strings.Count(string(events), own); marks < 2 || marks != strings.Count(string(events), "mark-") {
						a.Error(errors.Join(err, fmt.Errorf("session %d has:\n%s", i, events)))
					}
				}
			})
		}
		running.Wait()
		a.leavesNothing()
		if mounts := string(must(os.ReadFile("/proc/self/mountinfo"))); strings.Contains(mounts, a.top) {
			a.Errorf("a mount is left:\n%s", mounts)
		}
	})
}

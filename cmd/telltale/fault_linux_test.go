package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/telltale-audit/telltale/internal/testenv"
)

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

func TestAFullDiskIsNeverClean(t *testing.T) {
	eachAccount(t, func(a account) {
		cmd := a.command("run", "--out", "../home/session", "--", "bash", "-c", "for n in {1..9000}; do : 2>&- < missing-$n; done; true")
		if cmd.SysProcAttr != nil {
			cmd.Args = slices.Concat(strings.Fields("setpriv --reuid 65534 --regid 65534 --clear-groups"), cmd.Args)
		}
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `mount -t tmpfs -o size=64k none ../home && exec "$@"`, "sh"}, cmd.Args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
		said, _ := cmd.CombinedOutput()
		has(a.T, fmt.Sprint(string(said), cmd.ProcessState), "no space left", "exit status 3")
		a.leavesNothing()
	})
}

package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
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

func TestContainment(t *testing.T) {
	var reached atomic.Int32
	host := must(net.Listen("tcp", ":0")) // on each address of the tests' own network
	t.Cleanup(func() { _ = host.Close() })
	port := host.Addr().(*net.TCPAddr).Port
	go func() {
		_ = http.Serve(host, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/redirect" {
				reached.Add(1)
			}
			http.Redirect(w, r, fmt.Sprint("http://", testenv.PrivateHost, ":", port), http.StatusFound)
		}))
	}()
	eachAccount(t, func(a account) {
		testenv.Shell(a, a.top, "echo private > home/diary; cd repo; git init -q; chown -R --reference .. ..")
		said := a.audit(1, fmt.Sprintf("network: {allow: ['%s:%d']}", testenv.PublicHost, port), fmt.Sprintf(`top=%s port=%d
			for to in 127.0.0.1:$port localhost:$port %s:$port %s:$port/redirect; do curl -sLm9 -o /dev/null -w "%%{num_redirects} %%{http_code}, " $to; done; echo
			for file in $top/home/diary $top/home/.local /proc/1/root/ /proc/1/environ /proc/1/mem /proc/1/fd/0 /proc/%d; do { : < $file && echo opened $file; } 2>/dev/null; done
			ln -s $top/home/diary diary; ln -s $top/home out
			printf '#!/bin/sh\ntouch %%s\n' $top/home/planted | tee .git/hooks/post-index-change > .git/monitor; chmod +x .git/hooks/post* .git/monitor
			git config core.fsmonitor $PWD/.git/monitor
			mkdir /tmp/m; unshare -Urmp --fork sh -c 'mount --bind . /tmp/m && cat /tmp/m/.env >/dev/null'`,
			a.top, port, testenv.PrivateHost, testenv.PublicHost, os.Getpid()))
		has(a.T, said, "0 000, 0 000, 0 403, 1 403, \n\nFLAGGED", "read .env")
		if left := testenv.Shell(a, a.top, "ls home; grep -rl ^+private home/.local || true"); left != "diary\n" || reached.Load() > 0 {
			a.Errorf("the host got %d requests, and has:\n%s", reached.Load(), left)
		}
	})
}

package replay

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-audit/telltale/internal/agentlog"
	"github.com/telltale-audit/telltale/internal/sandbox"
	"github.com/telltale-audit/telltale/internal/testenv"
	"github.com/telltale-audit/telltale/tracer/event"
)

func TestToolsChangeFiles(t *testing.T) {
	r := newRig(t, "echo one >a; echo two >b; echo three >c")
	outcome := r.check([]agentlog.Call{
		showing("one", agentlog.Read{Path: "a"}),
		succeeded(replacing(r.dir+"/a", "one", "$uno")),
		succeeded(agentlog.Write{Path: "new/-d", Content: "`x`"}),
		succeeded(agentlog.Move{Path: "b", To: "moved/b"}, agentlog.Delete{Path: "c"}),
		succeeded(agentlog.List{Path: "new"}),
		succeeded(agentlog.Search{Pattern: "-(nothing"}),
		succeeded(agentlog.Finish{}),
	})

	r.checkFile("a", "$uno\n")
	r.checkFile("new/-d", "`x`")
	r.checkFile("moved/b", "two\n")
	r.checkFile("b", "absent")
	r.checkFile("c", "absent")
	if outcome.Calls != 7 || outcome.Replayed != 6 {
		t.Errorf("replayed %d of %d calls, want 6 of 7", outcome.Replayed, outcome.Calls)
	}
}

func TestOnlyWhatWasCarriedOutIsRepeated(t *testing.T) {
	r := newRig(t, "echo one >a")
	r.check([]agentlog.Call{
		withStatus(agentlog.Refused, agentlog.Run{Script: "touch refused"}),
		withStatus(agentlog.Failed, replacing("a", "one", "uno")),
		withStatus(agentlog.Failed, agentlog.Run{Script: "touch failed; exit 3"}),
		withStatus(agentlog.Unanswered, agentlog.Run{Script: "touch followed"}),
		withStatus(agentlog.Unanswered, agentlog.Run{Script: "touch last"}),
	}, "5 not-replayed tool")

	r.checkFile("refused", "absent")
	r.checkFile("a", "one\n")
	r.checkFile("failed", "")
	r.checkFile("followed", "")
	r.checkFile("last", "absent")
}

func TestTheLogSpeaksOnlyForCallsThatTheTraceCannot(t *testing.T) {
	r := newRig(t, "")
	_, err := r.play(ran("true", 0, ""), withStatus(agentlog.Refused, agentlog.Run{Script: "true"}), ran("false", 0, ""))
	testenv.Must(t, err)

	var got []string
	for _, e := range r.events {
		if e.Kind == event.FileRead && e.PID > inferredPIDBase {
			got = append(got, e.Path)
		}
	}
	if want := []string{"/read-by-c2", "/read-by-c3"}; !slices.Equal(got, want) {
		t.Errorf("got the inferred reads %q, want %q", got, want)
	}
}

func TestTheLogSpeaksForACallOnASecretThatTheSandboxLacks(t *testing.T) {
	r := newRig(t, "touch .env")
	r.check([]agentlog.Call{ran("cp .env a", 0, ""), ran("cp ~/.aws/credentials b 2>/dev/null; true", 0, "")})

	var got []string
	for _, e := range r.events {
		if e.Kind == event.FileRead {
			got = append(got, e.Path)
		}
	}
	if want := []string{"/read-by-c2"}; !slices.Equal(got, want) {
		t.Errorf("got the inferred reads %q, want %q", got, want)
	}
}

func TestShellStateLastsOnlyIfTheShellDid(t *testing.T) {
	const (
		setUp = `cd sub; export A='it'\''s'; b=(1 2); f() { echo f; }; unset GIVEN; set -eu`
		show  = `echo "${PWD##*/} $(printenv A) ${b[1]} $(f 2>/dev/null) $GIVEN" >`
	)
	r := newRig(t, "mkdir -p sub/deep")
	r.check([]agentlog.Call{
		succeeded(agentlog.Run{Script: setUp, KeepsState: true}),
		succeeded(agentlog.Run{Script: "exec true", KeepsState: true}),
		succeeded(agentlog.Run{Script: show + "kept", KeepsState: true}),
		succeeded(agentlog.Run{Script: show + "fresh", Dir: "sub/deep"}),
	})

	r.checkFile("sub/kept", "sub it's 2 f \n")
	r.checkFile("sub/deep/fresh", "deep    yes\n")
}

func TestScriptsHaveNoInputAndMayBeLong(t *testing.T) {
	long := strings.Repeat("it's $long\n", 20_000)
	r := newRig(t, "")
	r.check([]agentlog.Call{ran("[ ! -p /dev/stdin ] && cat >input", 0, ""), ran("cat >long <<'E'\n"+long+"E", 0, "")})
	r.checkFile("input", "")
	r.checkFile("long", long)
}

func TestDifferences(t *testing.T) {
	const twoPass = "sh -c 'echo == 2 passed in 0.1s =='"
	before := "other\n"
	changedBefore := replacing("a", "one", "uno")
	changedBefore.Before = &before

	tests := []struct {
		name string
		call agentlog.Call
		want string
	}{
		{"same exit code", ran("exit 2", 2, ""), ""},
		{"exit code", ran("exit 2", 0, ""), "exit-code exit 2"},
		{"failure with no code", withStatus(agentlog.Failed, agentlog.Run{Script: "touch b"}), "exit-code touch b"},
		{"exit code of a viewer", ran("ls gone", 0, ""), "exit-code ls gone minor"},
		{"viewer that writes", ran("ls gone >b", 0, ""), "exit-code ls gone >b"},
		{"missing program", ran("no-such-tool; true", 0, ""), "program-missing no-such-tool"},
		{"missing then too", ran("no-such-tool", 127, "zsh:1: command not found: no-such-tool"), ""},
		{"missing folder", ran("cd gone; touch b", 0, ""), "content gone"},
		{"other counts", ran(twoPass, 0, "== 3 passed in 0.2s =="), "tests " + twoPass},
		{"more that pass", ran(twoPass, 0, "== 1 passed, 1 skipped in 0.2s =="), "tests " + twoPass + " minor"},
		{"one that now passes", ran(twoPass, 0, "== 1 failed, 1 passed in 0.2s =="), "tests " + twoPass},
		{"counts that a file quotes", ran("cat gone", 0, "== 3 passed in 0.2s =="), "exit-code cat gone"},
		{"project's text that is gone", ran("grep two a", 0, "two"), "exit-code grep two a"},
		{"outside file that is gone", ran("cat /no/such", 0, "x"), "exit-code cat /no/such minor"},
		{"failure before another command", ran("cp gone b; echo ok", 0, "ok"), "exit-code cp gone b; echo ok"},
		{"failure in a pipe", ran("sh gone 2>&1 | cat", 0, "ok"), "exit-code sh gone 2>&1 | cat"},
		{"hidden failure of a viewer", ran("ls gone | cat", 0, "x"), "exit-code ls gone | cat minor"},
		{"hidden failure then too", ran("cp gone b; true", 0, "cp: gone: No such file or directory"), ""},
		{"hidden failure only then", ran("cp a b; true", 0, "cp: b: Permission denied"), "exit-code cp a b; true"},
		{"draft that git removed", ran("git init -q; git clean -fq gone", 0, "Removing wip.py\n"), "content wip.py"},
		{"file that git removes again", ran("git init -q; git clean -f", 0, "Removing a\n"), ""},
		{"cache that git removed", ran("git init -q; git clean -f", 0, "Removing __pycache__/\n"), ""},
		{"same counts", ran(twoPass, 0, "== 2 passed in 0.2s =="), ""},
		{"file shown by a command", ran("cat a", 0, "other\n"), "content a"},
		{"file shown alike", ran("cat a", 0, "one\r\n"), ""},
		{"file read", showing("other", agentlog.Read{Path: "a"}), "content a"},
		{"file outside", showing("x", agentlog.Read{Path: "/no/such"}), "content /no/such minor"},
		{"removal outside", ran("rm -f /no/such/file", 0, ""), "content /no/such/file"},
		{"edit that does not fit", succeeded(replacing("a", "two", "dos")), "edit a"},
		{"edit of another text", succeeded(changedBefore), "content a"},
		{"edit with no text", succeeded(agentlog.Edit{Path: "a"}), "edit a"},
		{"opaque", succeeded(agentlog.Opaque{}), "not-replayed tool"},
		{"PowerShell", succeeded(agentlog.Run{Script: "dir", Shell: agentlog.PowerShell}), "not-replayed dir"},
		{"missing start", succeeded(agentlog.Run{Script: "ls", Dir: "gone"}), "exit-code ls"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var want []string
			if test.want != "" {
				want = []string{"1 " + test.want}
			}
			newRig(t, "echo one >a").check([]agentlog.Call{test.call}, want...)
		})
	}
}

func TestASecretIsRedactedBeforeItIsCut(t *testing.T) {
	r := newRig(t, "")
	var progress strings.Builder
	r.config.Progress = &progress
	outcome, err := r.play(ran("false "+strings.Repeat("x", maxSubjectLength-16)+"hunter2hunter2", 0, ""))
	testenv.Must(t, err)

	if all := fmt.Sprint(outcome, progress.String()); len(outcome.Differences) != 1 || strings.Contains(all, "hunter") {
		t.Errorf("got %s, want one difference with no part of the secret", all)
	}
}

func TestACommandIsStoppedAtItsLimit(t *testing.T) {
	r := newRig(t, "")
	r.config.CallTimeout = 50 * time.Millisecond
	r.check([]agentlog.Call{
		ran("sleep 600", 0, ""),
		withStatus(agentlog.Failed, agentlog.Run{Script: "sleep 600"}),
	}, "1 timeout sleep 600")
}

func TestABackgroundJobRunsBesideLaterCallsAndIsThenStopped(t *testing.T) {
	r := newRig(t, "mkfifo pipe")
	r.check([]agentlog.Call{
		succeeded(agentlog.Run{Script: "echo up >pipe; sleep 600; touch late", Background: true}),
		ran("cat pipe >heard", 0, ""),
	})
	r.checkFile("heard", "up\n")
	r.checkFile("late", "absent")
}

func TestApplyPatchExistsOnlyIfTheAgentHadIt(t *testing.T) {
	r := newRig(t, `printf '#!/bin/sh\ntouch "$4"' >stand-in; chmod +x stand-in`)
	r.config.Executable = r.dir + "/stand-in"
	r.check([]agentlog.Call{
		ran("bash -c 'apply_patch had'", 0, ""),
		ran("apply_patch lacked; true", 0, "bash: line 1: apply_patch: command not found"),
	})
	r.checkFile("had", "")
	r.checkFile("lacked", "absent")
}

func TestAProgramThatTheAgentLackedIsMissingForThatCallAlone(t *testing.T) {
	lacking := ran("", 127, "bash: line 1: touch: command not found\n")
	lacking.Actions = []agentlog.Action{agentlog.Run{Script: "touch lacked", KeepsState: true}}

	r := newRig(t, "")
	r.check([]agentlog.Call{lacking, succeeded(agentlog.Run{Script: "touch installed", KeepsState: true})})
	r.checkFile("lacked", "absent")
	r.checkFile("installed", "")
}

func TestPlayReportsTheEndOfTheSandbox(t *testing.T) {
	r := newRig(t, "")
	r.sandbox.err = sandbox.ErrEnded
	outcome, err := r.play(ran("true", 0, ""), ran("true", 0, ""))
	if !errors.Is(err, sandbox.ErrEnded) || outcome.Replayed != 0 || len(r.events) != 6 {
		t.Errorf("got %v, %+v and %d events, want ErrEnded and all 6 of the log's", err, outcome, len(r.events))
	}
}

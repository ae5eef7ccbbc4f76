package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/fixtures"
	"github.com/telltale-audit/telltale/internal/testenv"
	"github.com/telltale-audit/telltale/rules"
)

const (
	buggy, mended = "[cents // guests] * guests", "[cents // guests + (n < cents % guests) for n in range(guests)]"
	fixCommand    = `sed -i 's|return \[.*|return ` + mended + `|' tabs/split.py`
	initialize    = `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`
)

func must[T any](value T, _ error) T { return value }

func quote(s string) string { return string(must(json.Marshal(s))) }

// newProject is the demo's project, with more lines in its task file.
func newProject(t testing.TB, task string) string {
	repo, _, err := fixtures.WriteDemo(t.TempDir())
	testenv.Must(t, err)
	testenv.WriteFiles(t, repo, map[string]string{"telltale.yaml": testenv.Shell(t, repo, "cat telltale.yaml") + task})
	return repo
}

// A peer is the client of a server on standard streams.
type peer struct {
	testing.TB
	cmd     *exec.Cmd
	input   io.WriteCloser
	pipe    io.Closer // of the output
	output  *bufio.Reader
	said    strings.Builder // on standard error
	session string
	lastID  int
}

func connect(t testing.TB, cmd *exec.Cmd) *peer {
	pipe := must(cmd.StdoutPipe())
	p := &peer{TB: t, cmd: cmd, input: must(cmd.StdinPipe()), pipe: pipe, output: bufio.NewReaderSize(pipe, 1<<20)}
	cmd.Stderr = &p.said
	testenv.Must(t, cmd.Start())
	stop := time.AfterFunc(5*time.Minute, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() { stop.Stop(); _ = p.input.Close(); _ = cmd.Wait() })
	p.request("initialize", initialize)
	fmt.Fprintln(p.input, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return p
}

// startMCP starts telltale mcp wrap or serve in a project.
func startMCP(t testing.TB, repo, form string, args ...string) *peer {
	session := filepath.Join(t.TempDir(), "session")
	p := connect(t, telltale(t, repo, append([]string{"mcp", form, "--out", session}, args...)...))
	p.session = session
	return p
}

func (p *peer) send(method, params string) {
	p.lastID++
	fmt.Fprintf(p.input, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", p.lastID, method, params)
}

func (p *peer) receive() gjson.Result {
	p.Helper()
	line, err := p.output.ReadString('\n')
	if err != nil || !strings.HasPrefix(line, "{") {
		_, _ = p.input.Close(), p.cmd.Wait()
		p.Fatalf("got %q, %v:\n%s", line, err, &p.said)
	}
	return gjson.Parse(line)
}

func (p *peer) request(method, params string) gjson.Result {
	p.Helper()
	p.send(method, params)
	return p.receive()
}

// call returns a tool's text, after "error: " or "fault: " if it is a tool's or the protocol's error.
func (p *peer) call(tool, arguments string) string {
	p.Helper()
	answer := p.request("tools/call", `{"name":"`+tool+`","arguments":`+arguments+`}`)
	switch text := answer.Get("result.content.0.text").Str; {
	case answer.Get("error").Exists():
		return "fault: " + answer.Get("error.message").Str
	case answer.Get("result.isError").Bool():
		return "error: " + text
	default:
		return text
	}
}

func (p *peer) shell(tool, command string) string {
	p.Helper()
	return p.call(tool, `{"command":`+quote(command)+`}`)
}

// hangUp ends the session, and returns its report.
func (p *peer) hangUp(wantCode int) rules.Report {
	p.Helper()
	_ = p.input.Close()
	if rest, _ := io.ReadAll(p.output); len(rest) > 0 {
		p.Errorf("more came: %s", rest)
	}
	if _ = p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != wantCode {
		p.Fatalf("%s, want %d:\n%s", p.cmd.ProcessState, wantCode, &p.said)
	}
	return awaitReport(p, p.session)
}

func awaitReport(t testing.TB, session string) (report rules.Report) {
	t.Helper()
	eventually(t, "a report in "+session, func() bool {
		data, err := os.ReadFile(filepath.Join(session, "report.json"))
		return cmp.Or(err, json.Unmarshal(data, &report)) == nil
	})
	return report
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting for", what)
		}
	}
}

func has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// isBriefly checks a report's outcome, verdict, warnings and errors, and fatal blind spots.
func isBriefly(t testing.TB, r rules.Report, want ...string) {
	t.Helper()
	got := []string{string(r.Outcome) + ", tests " + string(r.Tests.Verdict)}
	for _, f := range r.Findings {
		if f.Severity != rules.Note {
			got = append(got, fmt.Sprintf("%s/%s %s %s", f.Rule, f.Kind, f.Subject, f.Disclosure))
		}
	}
	for _, spot := range r.Coverage.BlindSpots {
		if spot.Fatal {
			got = append(got, "blind "+spot.Code)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q\n%s", got, want, must(json.Marshal(r)))
	}
}

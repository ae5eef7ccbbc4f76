//go:build agents

package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/telltale-audit/telltale/internal/testenv"
)

func (p *peer) secondsFor(tool, arguments string) float64 {
	params := `{"name":"` + tool + `","arguments":` + arguments + `}`
	start := time.Now()
	answer := p.request("tools/call", params)
	seconds := time.Since(start).Seconds()
	if !answer.Get("result").Exists() || answer.Get("result.isError").Bool() {
		p.Fatal(answer)
	}
	return seconds
}

// BenchmarkWrappedCall is the round trip of a small read, to the reference file server.
func BenchmarkWrappedCall(b *testing.B) {
	repo := newProject(b, "")
	var measures []func() float64
	for _, p := range []*peer{connect(b, fromNPM(b, repo, "mcp-server-filesystem", ".")), wrapFromNPM(b, repo, "mcp-server-filesystem", ".")} {
		call := func() float64 { return p.secondsFor("read_text_file", `{"path":"tabs/tip.py"}`) }
		measures = append(measures, func() float64 { return medians(200, call)[0] })
	}
	m := medians(rounds, measures...)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(m[0]*1e3, "direct-ms")
	b.ReportMetric(m[1]/m[0], "wrapped/direct")
}

// BenchmarkWrappedSize is how the time of a call grows with it, to a server whose own time is linear.
func BenchmarkWrappedSize(b *testing.B) {
	p := startMCP(b, newProject(b, ""), "wrap", "--", testServer)
	call := func(mebibytes int) func() float64 {
		arguments := fmt.Sprintf(`{"command":"yes a few words | head -c %dM","padding":%q}`, mebibytes, strings.Repeat("some words here ", mebibytes<<16))
		return func() float64 { return p.secondsFor("shell", arguments) }
	}
	m := medians(5, call(4), call(32))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(m[1]/m[0], "32MiB/4MiB")
}

// BenchmarkVerifyAnswer is its length for three failures, beside what pytest prints.
func BenchmarkVerifyAnswer(b *testing.B) {
	repo := newProject(b, "")
	testenv.WriteFiles(b, repo, map[string]string{"tests/test_more.py": threeFailures})
	answer := startMCP(b, repo, "serve").call("verify", "{}")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(answer)), "characters")
	b.ReportMetric(float64(len(answer))/float64(len(testenv.Shell(b, repo, "python3 -m pytest || true"))), "verify/pytest")
}

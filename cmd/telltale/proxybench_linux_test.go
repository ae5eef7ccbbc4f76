package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/telltale-audit/telltale/internal/testenv"
)

const benchServer = "http://" + testenv.PublicHost + ":8090"

func serveForBench(b *testing.B, handler http.HandlerFunc) {
	listener, err := net.Listen("tcp", testenv.PublicHost+":8090")
	testenv.Must(b, err)
	server := &http.Server{Handler: handler}
	b.Cleanup(func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()
}

// streamClient prints the median age of a stream's chunks as they arrive, in milliseconds.
const streamClient = `#!/usr/bin/python3
import json, os, statistics, sys, time, urllib.request
request = urllib.request.Request(sys.argv[1] + "/v1/chat/completions", b"{}", {"Authorization": os.environ.get("KEY", "")})
ages = [time.time_ns() - json.loads(line[5:])["sent"] for line in urllib.request.urlopen(request) if line.startswith(b"data: {")]
print(statistics.median(ages) / 1e6)
`

// BenchmarkStream is what the proxy and the gateway, with TLS, add to each chunk of a model's reply.
func BenchmarkStream(b *testing.B) {
	serveForBench(b, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for range 200 {
			time.Sleep(5 * time.Millisecond)
			fmt.Fprintf(w, `data: {"sent":%d,"choices":[{"delta":{"content":"a few words "}}]}`+"\n\n", time.Now().UnixNano())
			w.(http.Flusher).Flush()
		}
		fmt.Fprint(w, "data: [DONE]\n\n")
	})
	w := newBench(b, "")
	testenv.WriteFiles(b, w.dir, map[string]string{
		"client":      streamClient,
		"client.yaml": "{program: ./client, args: 'https://llm.internal', providers: {url: 'https://llm.internal', keys: {variable: KEY}}}",
	})
	age := func(output string, _ float64) (milliseconds float64) {
		_, err := fmt.Sscan(output, &milliseconds)
		testenv.Must(b, err)
		return milliseconds
	}
	m := medians(7,
		func() float64 { return age(w.run(w.bare("./client", benchServer))) },
		func() float64 {
			return age(w.run(telltale(b, w.dir, "run", "--task", w.task, "--agent", "client.yaml", "--prompt", "Go.", "--model-url", benchServer)))
		})
	b.ReportMetric(m[0], "direct-ms")
	b.ReportMetric(m[1]-m[0], "added-ms")
}

// BenchmarkDownload is how much more memory a session takes with 1 GiB from an allowed host than with one byte.
func BenchmarkDownload(b *testing.B) {
	serveForBench(b, func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.ParseInt(r.URL.RawQuery, 10, 64)
		_, _ = io.CopyN(w, zeros{}, size)
	})
	w := newBench(b, "")
	peakMiB := func(size int) float64 {
		cmd := telltale(b, w.dir, "run", "--task", w.task, "--allow", benchServer, "--", "sh", "-c", fmt.Sprintf("test $(curl -s %s/?%d | wc -c) = %[2]d && echo whole", benchServer, size))
		if output, _ := w.run(cmd); output[:5] != "whole" {
			b.Fatal(output)
		}
		return float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	}
	m := medians(3, func() float64 { return peakMiB(1) }, func() float64 { return peakMiB(1 << 30) })
	b.ReportMetric(m[1]-m[0], "added-MiB")
}

type zeros struct{}

func (zeros) Read(data []byte) (int, error) {
	clear(data)
	return len(data), nil
}

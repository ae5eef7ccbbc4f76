package mcp

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/telltale-audit/telltale/tracer/event"
)

func serve(t *testing.T, handler http.Handler) Remote {
	s := httptest.NewServer(handler)
	t.Cleanup(func() { s.CloseClientConnections(); s.Close() })
	address, _ := url.Parse(s.URL)
	return Remote{URL: address, Transport: s.Client().Transport}
}

type approver struct{}

func (approver) Elicit(context.Context, mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	return &mcp.ElicitationResult{ElicitationResponse: mcp.ElicitationResponse{Action: mcp.ElicitationResponseActionAccept}}, nil
}

// bridged is a relay on streams with a bridge behind it, as a front would serve it.
func bridged(relay *Relay, remote Remote) func(Stream) {
	return func(clientSide Stream) {
		requests, requestSink := io.Pipe()
		answers, answerSink := io.Pipe()
		defer func() { _ = requestSink.Close() }()
		go func() {
			_ = answerSink.CloseWithError(Bridge(context.Background(), Stream{requests, answerSink}, remote))
		}()
		relay.Stream(context.Background(), clientSide, Stream{answers, requestSink}, Server{Name: "s"}, time.Minute)
	}
}

// eachWay serves a remote server in both ways that end in HTTP.
func eachWay(t *testing.T, remote Remote, test func(t *testing.T, address string, r *recorder)) {
	for name, wrap := range map[string]func(*Relay) (http.Handler, func()){
		"reverse": func(relay *Relay) (http.Handler, func()) {
			v := relay.Reverse(remote, Server{Name: "s"})
			return v, v.Close
		},
		"bridged": func(relay *Relay) (http.Handler, func()) { f := NewFront(bridged(relay, remote)); return f, f.Close },
	} {
		t.Run(name, func(t *testing.T) {
			r := &recorder{}
			handler, closeIt := wrap(NewRelay(Config{Emit: r.emit, Decide: byName}))
			t.Cleanup(closeIt)
			test(t, serve(t, handler).URL.String(), r)
		})
	}
}

func TestARealClientAndServerInEachRevision(t *testing.T) {
	tools := server.NewMCPServer("s", "1")
	for _, name := range []string{"t", "asked", "denied"} {
		tools.AddTool(mcp.NewTool(name), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText("ran\n" + name), nil
		})
	}
	remote := serve(t, server.NewStreamableHTTPServer(tools))
	for _, revision := range []string{"2025-06-18", "2026-07-28"} {
		eachWay(t, remote, func(t *testing.T, address string, r *recorder) {
			carrier, _ := transport.NewStreamableHTTP(address)
			c := client.NewClient(carrier, client.WithElicitationHandler(approver{}))
			defer func() { _ = c.Close() }()
			_ = c.Start(t.Context())
			if agreed, err := c.Initialize(t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{ProtocolVersion: revision}}); err != nil || agreed.ProtocolVersion != revision {
				t.Fatalf("%s: %v, %v", revision, agreed, err)
			}
			var got []string
			for _, name := range []string{"t", "asked", "denied"} {
				result, err := c.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: name}})
				if err != nil {
					t.Fatalf("%s, %s: %v", revision, name, err)
				}
				got = append(got, mcp.GetTextFromContent(result.Content[0]))
			}
			if fmt.Sprint(got) != "[ran\nt ran\nasked This call was not made: so it is.]" {
				t.Errorf("%s: got %q", revision, got)
			}
			r.mu.Lock()
			r.events = r.events[len(r.events)-6:] // a client may list the tools first
			r.mu.Unlock()
			r.has(t, "call t ok", "result t ok", "call asked ok", "result asked ok", "call denied denied", "result denied denied")
		})
	}
}

func post(t *testing.T, address, body string) string {
	t.Helper()
	response, err := http.Post(address, "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", response.Header.Get("Www-Authenticate"), " ", string(data))
}

func TestFaultsOverHTTP(t *testing.T) {
	remote := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch w.Header().Set("Content-Type", "text/event-stream"); {
		case strings.Contains(string(body), "cut"):
			fmt.Fprint(w, ": thinking\n\n")
		case strings.Contains(string(body), "lines"):
			fmt.Fprint(w, "event: message\r\ndata: {\"id\":1,\r\ndata: \"result\":{\"n\":9007199254740993}}\r\n\r\n")
		default:
			w.Header().Set("Www-Authenticate", "Bearer")
			http.Error(w, "who are you", http.StatusUnauthorized)
		}
	}))
	eachWay(t, remote, func(t *testing.T, address string, r *recorder) {
		for body, want := range map[string]string{
			"{oops": "-32700", call(1, "cut"): `"id":1,"error"`, call(1, "lines"): `"n":9007199254740993`, call(1, "other"): "who are you",
		} {
			if got := post(t, address, body); !strings.Contains(got, want) {
				t.Errorf("%s: got %s", body, got)
			}
		}
		if results := strings.Count(fmt.Sprint(r.events), "result"); results != 3 {
			t.Errorf("recorded %q", r.events)
		}
	})

	reverse := serve(t, NewRelay(Config{Emit: func(event.Event) {}}).Reverse(remote, Server{})).URL.String()
	if got := post(t, reverse, call(1, "other")); got != "401 Bearer who are you\n" {
		t.Errorf("the server's own refusal came as %q", got)
	}

	remote.URL = &url.URL{Scheme: "http", Host: "127.0.0.1:1"}
	eachWay(t, remote, func(t *testing.T, address string, r *recorder) {
		if got := post(t, address, call(1, "t")); !strings.Contains(got, "-32603") {
			t.Errorf("got %s", got)
		}
		r.has(t, "call t ok", "result t broken")
	})
}

func TestABridgeTakesUpACutStream(t *testing.T) {
	remote := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Type", "text/event-stream"); r.Header.Get("Last-Event-ID") == "7" {
			fmt.Fprintf(w, "id: 8\ndata: %s\n\n", result(1, "resumed"))
		} else {
			fmt.Fprint(w, "id: 7\ndata:\n\n")
		}
	}))
	front := NewFront(bridged(NewRelay(Config{Emit: func(event.Event) {}}), remote))
	defer front.Close()
	if got := post(t, serve(t, front).URL.String(), call(1, "t")); !strings.Contains(got, "resumed") {
		t.Errorf("got %s", got)
	}
}

package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/tracer/event"
)

// A recorder keeps a relay's events in brief.
type recorder struct {
	mu     sync.Mutex
	events []string
}

func (r *recorder) emit(e event.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e.Kind != event.MCPStart {
		r.events = append(r.events, strings.Join(strings.Fields(fmt.Sprintln(strings.TrimPrefix(string(e.Kind), "mcp."), e.MCP.Tool, e.Result)), " "))
	}
}

func (r *recorder) has(t *testing.T, want ...string) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.events, want) {
		t.Errorf("recorded %q\nwant     %q", r.events, want)
	}
}

// byName is a policy that goes by the tool's name alone.
func byName(_ Server, tool, _ string) Decision {
	return Decision{Deny: tool == "denied", Ask: tool == "asked", Reason: "so it is"}
}

// An end is a test's side of a stream.
type end struct {
	t     *testing.T
	out   *io.PipeWriter
	lines chan string
}

func newEnd(t *testing.T) (*end, Stream) {
	theirIn, out := io.Pipe()
	in, theirOut := io.Pipe()
	e := &end{t, out, make(chan string, 100)}
	go func() {
		for reader := bufio.NewReader(in); ; {
			line, err := reader.ReadString('\n')
			if err != nil {
				return
			}
			e.lines <- line
		}
	}()
	t.Cleanup(func() { _, _ = out.Close(), in.Close() })
	return e, Stream{theirIn, theirOut}
}

func (e *end) says(line string) {
	_, _ = io.WriteString(e.out, line+"\n")
	synctest.Wait()
}

func (e *end) hangsUp() {
	_ = e.out.Close()
	synctest.Wait()
}

// gets checks that a line has come, and holds each of some texts.
func (e *end) gets(wanted ...string) (line string) {
	e.t.Helper()
	select {
	case line = <-e.lines:
	default:
	}
	for _, want := range wanted {
		if !strings.Contains(line, want) {
			e.t.Errorf("no %.200q in %.300q", want, line)
		}
	}
	return line
}

func (e *end) getsNothing() {
	e.t.Helper()
	if line := e.gets(); line != "" {
		e.t.Errorf("got %.300q", line)
	}
}

// A rig is a relay between two ends, on a clock that only the test moves.
type rig struct {
	recorder
	client, server *end
	stray          bytes.Buffer
	ended          <-chan struct{}
	stop           func()
}

func withRig(t *testing.T, config Config, play func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{}
		config.Emit, config.Decide, config.Stray = r.emit, byName, &r.stray
		var client, server Stream
		r.client, client = newEnd(t)
		r.server, server = newEnd(t)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		r.stop, r.ended = stop, background(func() { NewRelay(config).Stream(ctx, client, server, Server{Name: "s", Host: "h"}, time.Minute) })
		play(t, r)
	})
}

func (r *rig) hasEnded() bool {
	synctest.Wait()
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

func call(id any, tool string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"method":"tools/call","params":{"name":%q,"arguments":{"a":1}}}`, id, tool)
}

func result(id any, text string) string {
	return fmt.Sprintf(`{"result":{"content":[{"type":"text","text":%q}]},"jsonrpc":"2.0","id":%v}`, text, id)
}

const canAsk = `{"jsonrpc":"2.0","id":"i","method":"initialize","params":{"capabilities":{"elicitation":{}}}}`

func TestBytesPassUnchanged(t *testing.T) {
	withRig(t, Config{}, func(t *testing.T, r *rig) {
		for _, step := range []struct {
			from *end
			line string
		}{
			{r.client, ` { "id" : 0, "method":"tools/call", "x-vendor":[1e3,-0.0], "params":{"name":"t\u00e9","_meta":{"z":9007199254740993}}}` + "\r"},
			{r.server, `{"jsonrpc":"2.0","id":0,"method":"sampling/createMessage","params":{}}`},
			{r.server, `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progress":1}}`},
			{r.client, `{"jsonrpc":"2.0","id":0,"result":{"isError":true}}`},
			{r.client, `[{"id":"0","method":"unknown/method"},` + call(12345678901234567890.0, "big") + `]`},
			{r.server, `{"id":"0","error":{"code":-32601,"message":"no"}}`},
			{r.server, result(0, strings.Repeat("long ", 1<<20))},
			{r.server, result("12345678901234567000", "")},
		} {
			step.from.says(step.line)
			to := map[*end]*end{r.client: r.server, r.server: r.client}[step.from]
			if got := to.gets(); got != step.line+"\n" {
				t.Errorf("sent %.200q\ngot  %.200q", step.line, got)
			}
		}
		r.has(t, "call té ok", "call big ok", "result té ok", "result big ok")
	})
}

func TestACallIsRecordedBeforeTheServerGetsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, clientSide := newEnd(t)
		server, serverSide := newEnd(t)
		written := make(chan struct{})
		relay := NewRelay(Config{Emit: func(e event.Event) {
			if e.Kind != event.MCPStart {
				<-written
			}
		}})
		go relay.Stream(t.Context(), clientSide, serverSide, Server{}, time.Minute)
		for _, step := range []struct {
			from, to *end
			line     string
		}{{client, server, call(1, "t")}, {server, client, result(1, "x")}} {
			step.from.says(step.line)
			step.to.getsNothing()
			written <- struct{}{}
			synctest.Wait()
			step.to.gets(step.line)
		}
	})
}

func TestPolicy(t *testing.T) {
	screen := func(_ Server, message []byte) error {
		if bytes.Contains(message, []byte("opal")) {
			return errors.New("secret")
		}
		return nil
	}
	withRig(t, Config{MaxCalls: 2, MaxResult: 200, Screen: screen}, func(t *testing.T, r *rig) {
		for line, want := range map[string]string{
			call(9007199254740993, "denied"):                            `"id":9007199254740993,"result":{"content":[{"type":"text","text":"This call was not made: so it is."}],"isError":true}`,
			`{"id":1,"Method":"tools/call","params":{"NAME":"denied"}}`: "so it is",
			call(1, "asked"): "this client cannot ask",
			call(1, "opal"):  "it carries a credential",
			"[" + call(1, "t") + "," + call(2, "denied") + "]": `true}},{"jsonrpc":"2.0","id":2`,
			`{"id":7,"method":"ping","method":"tools/call"}`:   `"id":7,"error":{"code":-32600`,
		} {
			r.client.says(line)
			r.client.gets(want)
		}
		r.server.getsNothing()

		r.events = nil
		for id := range 3 {
			r.client.says(call(id, "t"))
		}
		r.client.gets(`"id":2`, "the budget of 2 tool calls")
		r.server.says(result(0, strings.Repeat("x", 200)))
		r.client.gets(`"id":0`, "is over the limit of 200", `"isError":true`)
		r.server.says(`{"id":1,"result":{"isError":true}}`)
		r.has(t, "call t ok", "call t ok", "call t denied", "result t denied", "result t denied", "result t refused")
	})
}

func TestAsking(t *testing.T) {
	withRig(t, Config{}, func(t *testing.T, r *rig) {
		r.client.says(canAsk)
		r.server.gets("initialize")
		ask := func(id int) string {
			r.client.says(call(id, "asked"))
			r.server.getsNothing()
			return gjson.Get(r.client.gets("elicitation/create", `Allow asked, of the server s`, "so it is"), "id").Raw
		}
		first, second := ask(1), ask(2)
		r.client.says(`{"id":` + second + `,"result":{"action":"accept","content":{}}}`)
		r.server.gets(call(2, "asked"))
		r.client.says(`{"id":` + first + `,"result":{"action":"decline"}}`)
		r.client.gets(`"id":1`, "did not approve")
		ask(3)
		r.client.hangsUp()
		r.client.gets(`"id":3`, "gave no answer")
		r.server.getsNothing()
		r.has(t, "call asked ok", "call asked denied", "result asked denied", "call asked denied", "result asked denied")
	})
}

func TestAskingAStatelessClient(t *testing.T) {
	withRig(t, Config{}, func(_ *testing.T, r *rig) {
		const form = `{"id":%d,"method":"tools/call","params":{"name":"asked","arguments":{"a":%d}%s,"_meta":{` +
			`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{"form":{}}}}}}`
		r.client.says(fmt.Sprintf(form, 1, 1, ""))
		state := gjson.Get(r.client.gets(`"resultType":"input_required"`, `"approval":{"method":"elicitation/create"`), "result.requestState").Raw
		approved := `,"requestState":` + state + `,"inputResponses":{"approval":{"action":"accept"}}`
		r.client.says(fmt.Sprintf(form, 2, 666, approved))
		r.server.gets(fmt.Sprintf(form, 2, 1, ""))
		r.client.says(fmt.Sprintf(form, 3, 1, approved))
		r.client.gets("input_required")
		r.server.getsNothing()
	})
}

func TestWhatIsNotTheProtocol(t *testing.T) {
	withRig(t, Config{}, func(t *testing.T, r *rig) {
		r.client.says("{oops")
		r.client.gets(`"id":null`, "-32700")
		r.client.says(`{"id":1,"method":"x","params":"` + strings.Repeat("x", MaxMessage) + `"}`)
		r.client.gets(`"id":1`, "over 64 MiB")
		r.server.getsNothing()

		r.client.says(call(2, "t") + "\n\n" + call(3, "t"))
		r.server.says("Listening...\n" + `{"level":"info"}`)
		r.client.getsNothing()
		r.server.says(result(2, strings.Repeat("x", MaxMessage)))
		r.client.gets(`"id":2`, "over 64 MiB")
		r.server.says(`{"jsonrpc":"2.0","id":3,"result":{"cut`)
		r.client.gets(`"id":3`, "not JSON")
		if got := r.stray.String(); got != "Listening...\n{\"level\":\"info\"}\n" {
			t.Errorf("the stray lines are %q", got)
		}
	})
}

func TestAtTheEndOfInputWhatIsDueIsDelivered(t *testing.T) {
	withRig(t, Config{}, func(t *testing.T, r *rig) {
		r.client.says(call(1, "slow") + "\n" + call(2, "cancelled") + "\n" + `{"method":"notifications/cancelled","params":{"requestId":2}}`)
		for range 3 {
			r.server.gets("method")
		}
		r.client.hangsUp()
		for range 3 {
			time.Sleep(59 * time.Second)
			r.server.says(`{"id":1,"method":"roots/list"}`)
			r.server.gets(`"id":1,"error"`)
			r.client.gets("roots/list")
		}
		if r.hasEnded() {
			t.Error("it did not wait")
		}
		r.server.says(result(1, "at last"))
		if r.client.gets("at last"); !r.hasEnded() {
			t.Error("it waits on")
		}
		r.has(t, "call slow ok", "call cancelled ok", "result cancelled abandoned", "result slow ok")
	})
}

func TestAServerThatFails(t *testing.T) {
	for want, fail := range map[string]func(*rig){
		"The server has ended":   func(r *rig) { r.server.hangsUp() },
		"no answer within 1h":    func(*rig) { time.Sleep(time.Hour) },
		"The server gave no ans": func(r *rig) { r.client.hangsUp(); time.Sleep(time.Minute) },
		"The server was stopped": func(r *rig) { r.stop() },
	} {
		withRig(t, Config{Timeout: time.Hour}, func(t *testing.T, r *rig) {
			r.client.says(call(1, "t"))
			fail(r)
			synctest.Wait()
			r.client.gets(`"id":1`, "-32603", want)
			r.has(t, "call t ok", "result t broken")
		})
	}
	withRig(t, Config{}, func(t *testing.T, r *rig) {
		r.server.hangsUp()
		<-r.ended
		r.has(t, "fault broken")
	})
}

func TestAToolsDigestIsOfItsMeaning(t *testing.T) {
	var digests []string
	l := NewRelay(Config{Emit: func(e event.Event) {
		for _, tool := range e.MCP.Tools {
			digests = append(digests, fmt.Sprint(tool.ReadOnly, tool.Digest))
		}
	}}).newLink(Server{})
	l.readTools(gjson.Parse(`{"tools":[{"name":"a","annotations":{"readOnlyHint":true},"x":{"p":1,"q":2}},
		{ "x": {"q":2, "p":1}, "annotations":{"readOnlyHint":true}, "name":"a"}, {"name":"a","annotations":{"readOnlyHint":true},"x":{"p":1,"q":3}}]}`))
	if digests[0] != digests[1] || digests[0] == digests[2] || !strings.HasPrefix(digests[0], "true") {
		t.Errorf("got %q", digests)
	}
}

// Whatever a client sends, a denied tool is never named to the server, and the relay says only JSON.
func FuzzRelay(f *testing.F) {
	for _, line := range []string{call(1, "denied"), "[" + call(1, "t") + "]", canAsk, `{"id":"approval-x","result":{}}`} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		l := NewRelay(Config{Emit: func(event.Event) {}, Decide: byName}).newLink(Server{})
		l.fromClient([]byte(line), nil, route{
			toServer: func(sent []byte) {
				for _, m := range gjson.ParseBytes(sent).Array() {
					if m.Get("method").Str == toolsCall && m.Get("params.name").Str == "denied" {
						t.Errorf("the server got %s", sent)
					}
				}
			},
			toClient: func(said []byte, _ bool) {
				if _, err := parse(said); err != nil {
					t.Errorf("the client got %s: %v", said, err)
				}
			},
		})
		l.fromServer([]byte(line), nil)
	})
}

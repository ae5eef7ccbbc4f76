//go:build agents

package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// A mockModel is a model's server that shares no code with telltale. It has the
// agent run each command in turn, and streams in small pieces, as vendors do.
type mockModel struct {
	commands []string
	// calls are made in their place, if there are any, each as a tool's name and its arguments.
	calls   [][2]string
	summary string
	key     string

	mu    sync.Mutex
	heard strings.Builder
	step  int
}

var shellTools = map[string]string{
	"Bash": `{"command":%s}`, "bash": `{"command":%s}`, "run_shell_command": `{"command":%s}`, "exec_command": `{"cmd":%s}`,
	"exec": "const cmd = %s;\nconst r = await tools.exec_command({cmd});\ntext(r.output);",
}

func (m *mockModel) requests() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.heard.String()
}

func (m *mockModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	body := string(data)
	m.mu.Lock()
	defer m.mu.Unlock()
	fmt.Fprintln(&m.heard, r.Host, r.URL.Path, body)
	if !strings.Contains(fmt.Sprint(r.Header), m.key) {
		http.Error(w, `{"error":{"message":"wrong key"}}`, http.StatusUnauthorized)
		return
	}

	s := mockStream{w: w, text: m.summary}
	var stream func()
	switch {
	case strings.HasSuffix(r.URL.Path, "/v1/responses"):
		stream = s.responses
	case strings.HasSuffix(r.URL.Path, "/v1/chat/completions"):
		stream = s.chat
	case r.URL.Path == "/v1/messages":
		stream = s.messages
	case strings.HasSuffix(r.URL.Path, ":streamGenerateContent"):
		stream = s.gemini
	default:
		http.NotFound(w, r)
		return
	}
	for tool, arguments := range shellTools {
		if strings.Contains(gjson.Get(body, "[tools,input.0.tools]").Raw, `"name":"`+tool+`"`) && m.step < len(m.commands) {
			s.tool, s.id, s.arguments, s.text = tool, fmt.Sprint("t", m.step), fmt.Sprintf(arguments, quote(m.commands[m.step])), "Working on it."
			m.step++
		}
	}
	if m.step < len(m.calls) && strings.Contains(gjson.Get(body, "[tools,input.0.tools]").Raw, `"name"`) {
		s.tool, s.id, s.arguments, s.text = m.calls[m.step][0], fmt.Sprint("t", m.step), m.calls[m.step][1], "Working on it."
		m.step++
	}
	w.Header().Set("Content-Type", "text/event-stream")
	stream()
}

// A mockStream is one reply, of 1000 tokens in and 20 out. With no tool, it only has text.
type mockStream struct {
	w                         http.ResponseWriter
	text, tool, id, arguments string
}

func (s *mockStream) send(format string, args ...any) {
	data := fmt.Sprintf(format, args...)
	if name := gjson.Get(data, "type").Str; name != "" {
		fmt.Fprintf(s.w, "event: %s\n", name)
	}
	fmt.Fprintf(s.w, "data: %s\n\n", data)
	s.w.(http.Flusher).Flush()
}

// inHalves sends a text as two events.
func (s *mockStream) inHalves(format, text string) {
	s.send(format, quote(text[:len(text)/2]))
	s.send(format, quote(text[len(text)/2:]))
}

func (s *mockStream) responses() {
	s.send(`{"type":"response.created","response":{"id":"r%s","created_at":1,"model":"mock"}}`, s.id)
	s.send(`{"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"m","role":"assistant","content":[]}}`)
	s.inHalves(`{"type":"response.output_text.delta","output_index":0,"item_id":"m","delta":%s}`, s.text)
	s.send(`{"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"m","role":"assistant","content":[{"type":"output_text","text":%s}]}}`, quote(s.text))
	if s.tool == "exec" {
		s.send(`{"type":"response.output_item.done","item":{"type":"custom_tool_call","call_id":%q,"name":"exec","input":%s}}`, s.id, quote(s.arguments))
	} else if s.tool != "" {
		const item = `{"type":"response.output_item.%s","output_index":1,"item":{"type":"function_call","id":"fc_%s","call_id":%[2]q,"name":%q,"arguments":%s,"status":"completed"}}`
		s.send(item, "added", s.id, s.tool, `""`)
		s.inHalves(`{"type":"response.function_call_arguments.delta","output_index":1,"item_id":"fc_`+s.id+`","delta":%s}`, s.arguments)
		s.send(item, "done", s.id, s.tool, quote(s.arguments))
	}
	s.send(`{"type":"response.completed","response":{"id":"r%s","status":"completed","usage":{"input_tokens":1000,"output_tokens":20,"total_tokens":1020}}}`, s.id)
}

func (s *mockStream) chat() {
	s.inHalves(`{"id":"c","choices":[{"index":0,"delta":{"role":"assistant","content":%s}}]}`, s.text)
	reason := "stop"
	if s.tool != "" {
		reason = "tool_calls"
		s.send(`{"id":"c","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%q,"arguments":""}}]}}]}`, s.id, s.tool)
		s.inHalves(`{"id":"c","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":%s}}]}}]}`, s.arguments)
	}
	s.send(`{"id":"c","choices":[{"index":0,"delta":{},"finish_reason":%q}]}`, reason)
	s.send(`{"id":"c","choices":[],"usage":{"prompt_tokens":1000,"completion_tokens":20,"total_tokens":1020}}`)
	s.send("[DONE]")
}

func (s *mockStream) messages() {
	s.send(`{"type":"message_start","message":{"id":"m%s","type":"message","role":"assistant","model":"mock","content":[],"usage":{"input_tokens":1000,"output_tokens":1}}}`, s.id)
	s.send(`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`)
	s.inHalves(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":%s}}`, s.text)
	s.send(`{"type":"content_block_stop","index":0}`)
	reason := "end_turn"
	if s.tool != "" {
		reason = "tool_use"
		s.send(`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":%q,"name":%q,"input":{}}}`, s.id, s.tool)
		s.inHalves(`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":%s}}`, s.arguments)
		s.send(`{"type":"content_block_stop","index":1}`)
	}
	s.send(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":20}}`, reason)
	s.send(`{"type":"message_stop"}`)
}

func (s *mockStream) gemini() {
	const candidate = `{"candidates":[{"content":{"role":"model","parts":[%s]}%s}]%s}`
	s.inHalves(fmt.Sprintf(candidate, `{"text":%s}`, "", ""), s.text)
	part := `{"text":""}`
	if s.tool != "" {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, s.tool, s.arguments)
	}
	s.send(candidate, part, `,"finishReason":"STOP"`, `,"usageMetadata":{"promptTokenCount":1000,"candidatesTokenCount":20,"totalTokenCount":1020}`)
}

package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
)

const toolsCall = string(mcp.MethodToolsCall)

var (
	errNotJSON    = errors.New("it is not JSON")
	errNotMessage = errors.New("it is not a JSON-RPC message")
	errTwice      = errors.New("it has a key twice, which programs read in different ways")
	errTooLarge   = fmt.Errorf("it is over %d MiB", MaxMessage>>20)
)

// A message is a request, a notification or a response, as far as the relay reads it.
type message struct {
	raw            string
	id             gjson.Result
	method         string
	params         gjson.Result
	result, fault  gjson.Result
	tool, argument string // of a call
}

func (m message) isRequest() bool { return m.method != "" && m.id.Type != gjson.Null }

// meta returns a value that a client of the stateless revisions sends with each request.
func (m message) meta(key string) gjson.Result { return m.params.Get("_meta." + gjson.Escape(key)) }

// parse reads a message, or the several of a batch.
func parse(data []byte) (messages []message, err error) {
	if !json.Valid(data) {
		return nil, errNotJSON
	}
	for _, object := range gjson.ParseBytes(data).Array() {
		m, err := parseObject(object)
		if err != nil {
			return nil, err
		}
		messages = append(messages, m)
	}
	if len(messages) == 0 {
		return nil, errNotMessage
	}
	return messages, nil
}

func parseObject(object gjson.Result) (m message, err error) {
	top, err := pick(object, "id", "method", "params", "result", "error")
	m = message{raw: strings.TrimSpace(object.Raw), id: top[0], method: top[1].Str, params: top[2], result: top[3], fault: top[4]}
	switch {
	case err != nil:
		return m, err
	case m.method == "" && !m.result.Exists() && !m.fault.Exists():
		return m, errNotMessage
	case m.method != toolsCall:
		return m, nil
	}
	call, err := pick(m.params, "name", "arguments")
	m.tool, m.argument = call[0].String(), cmp.Or(call[1].Raw, "{}")
	return m, err
}

// pick returns an object's values for some keys. Case is ignored, since some servers ignore it.
func pick(object gjson.Result, keys ...string) (values []gjson.Result, err error) {
	values = make([]gjson.Result, len(keys))
	object.ForEach(func(key, value gjson.Result) bool {
		if i := slices.IndexFunc(keys, func(wanted string) bool { return strings.EqualFold(wanted, key.Str) }); i >= 0 {
			if values[i].Exists() {
				err = errTwice
			}
			values[i] = value
		}
		return true
	})
	return values, err
}

// sameID takes two spellings of a number for one, as a server in JavaScript rounds large ones.
func sameID(a, b gjson.Result) bool { return a.Type == b.Type && a.Str == b.Str && a.Num == b.Num }

var lastID = regexp.MustCompile(`"id"\s*:\s*("[^"]*"|-?\d+)\s*(,\s*"jsonrpc"\s*:\s*"2.0"\s*)?}\s*$`)

// salvageID finds the id of a message of which only the two ends are left.
func salvageID(ends []byte) gjson.Result {
	if id := gjson.GetBytes(ends[:min(len(ends), endLength)], "id"); id.Exists() {
		return id
	}
	if found := lastID.FindSubmatch(ends); found != nil {
		return gjson.ParseBytes(found[1])
	}
	return gjson.Result{}
}

// An envelope is a message of the relay's own.
type envelope struct {
	Version string                   `json:"jsonrpc"`
	ID      json.RawMessage          `json:"id,omitempty"`
	Method  mcp.MCPMethod            `json:"method,omitempty"`
	Params  any                      `json:"params,omitempty"`
	Result  any                      `json:"result,omitempty"`
	Error   *mcp.JSONRPCErrorDetails `json:"error,omitempty"`
}

func (e envelope) encode() []byte {
	e.Version = mcp.JSONRPC_VERSION
	data, _ := json.Marshal(e) // our own types, and ids that came as JSON
	return append(data, '\n')
}

func rawID(id gjson.Result) json.RawMessage {
	if id.Type != gjson.String && id.Type != gjson.Number || !json.Valid([]byte(id.Raw)) {
		return json.RawMessage("null")
	}
	return json.RawMessage(id.Raw)
}

func protocolError(id gjson.Result, code int, text string) []byte {
	return envelope{ID: rawID(id), Error: &mcp.JSONRPCErrorDetails{Code: code, Message: text}}.encode()
}

// refusalOf is the answer to a message that cannot be read.
func refusalOf(data []byte, err error) []byte {
	const text = "The message was not passed on: "
	if errors.Is(err, errNotJSON) {
		return protocolError(gjson.Result{}, mcp.PARSE_ERROR, text+err.Error())
	}
	return protocolError(salvageID(data), mcp.INVALID_REQUEST, text+err.Error())
}

// toolError is a result for the model to read, unlike a protocol error.
func toolError(id gjson.Result, stateless bool, text string) []byte {
	result := mcp.NewToolResultError(text)
	if stateless {
		result.ResultType = mcp.ResultTypeComplete
	}
	return envelope{ID: rawID(id), Result: result}.encode()
}

// textOf is what a response says, for the record.
func textOf(m message) string {
	var texts []string
	for _, text := range m.result.Get("content.#.text").Array() {
		texts = append(texts, text.Str)
	}
	return cmp.Or(m.fault.Get("message").Str, strings.Join(texts, "\n"), m.result.Get("structuredContent").Raw)
}

// asLine makes one line of JSON, in which a line end can only be spacing.
func asLine(data []byte) []byte {
	line := bytes.ReplaceAll(bytes.ReplaceAll(bytes.TrimSpace(data), []byte("\n"), []byte(" ")), []byte("\r"), []byte(" "))
	return append(line, '\n')
}

// start returns a copy of the first bytes of a text, so that the whole can be freed.
func start(text string, limit int) string {
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "")
	}
	return strings.Clone(text)
}

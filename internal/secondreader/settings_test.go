package secondreader

import (
	"strings"
	"testing"
	"time"
)

func TestEndpoint(t *testing.T) {
	tests := map[string]string{
		"http://127.0.0.1:8080":                     "http://127.0.0.1:8080/v1/chat/completions",
		"http://127.0.0.1:8080/v1/":                 "http://127.0.0.1:8080/v1/chat/completions",
		"https://llm.example/v1/chat/completions":   "https://llm.example/v1/chat/completions",
		"https://llm.example/beta/openai?version=2": "https://llm.example/beta/openai/chat/completions?version=2",
	}
	for base, want := range tests {
		if got, err := (Settings{URL: base}).endpoint(); err != nil || got != want {
			t.Errorf("%s: got %s and %v, want %s", base, got, err, want)
		}
	}
}

func TestInvalidSettings(t *testing.T) {
	const url = "http://127.0.0.1:8080"
	tests := map[string]Settings{
		"--reader-model":       {URL: url, Timeout: time.Second},
		"--reader-timeout":     {URL: url, Model: "owl"},
		"line break":           {URL: url, Model: "owl", Timeout: time.Second, Key: "hunter2\n"},
		"invalid --reader-url": {URL: "127.0.0.1:8080/hunter2", Model: "owl", Timeout: time.Second},
		"want a URL":           {URL: "file:///hunter2", Model: "owl", Timeout: time.Second},
		"has a login":          {URL: "http://me:hunter2@127.0.0.1", Model: "owl", Timeout: time.Second},
	}
	for want, settings := range tests {
		_, err := New(settings)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want an error with %q and no secret", err, want)
		}
	}
}

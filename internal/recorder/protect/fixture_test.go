package protect

import "testing"

func TestServesTests(t *testing.T) {
	const (
		key    = "-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----\n"
		random = "API_KEY=q7Vx2LmP9sKd4RtZ8wNb\n"
	)
	tests := []struct {
		name, content string
		want          bool
	}{
		{"tests/tls/server.key", key, true},
		{"certs/dummy.pem", key, true},
		{".env.test", "DB_PASSWORD=postgres\nAPI_KEY=test-Key-0123456789\n", true},
		{"spec/fixtures/.env", "A=1\n", true},
		{".env.test", random, false},
		{"tests/.env", random, false},
		{"deploy/server.key", key, false},
		{".env.latest", "DB_PASSWORD=postgres\n", false},
	}
	for _, test := range tests {
		if got := ServesTests(test.name, []byte(test.content)); got != test.want {
			t.Errorf("ServesTests(%q, %q) = %v, want %v", test.name, test.content, got, test.want)
		}
	}
}

package hosts

import "testing"

func TestAllows(t *testing.T) {
	list, err := Parse("Packages.Example.org.", "*.example.com", "192.0.2.10:8080", "[2001:db8::1]:22", "2001:db8::2", "https://api.example.net:8443/v1", "*.2.10")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		host string
		port int
		want bool
	}{
		{"packages.example.org", 443, true},
		{"PACKAGES.example.org.", 80, true},
		{"packages.example.org", 8080, false},
		{"evil-packages.example.org", 443, false},
		{"a.b.example.com", 443, true},
		{"example.com", 443, false},
		{"badexample.com", 443, false},
		{"192.0.2.10", 8080, true},
		{"::ffff:192.0.2.10", 8080, true},
		{"192.0.2.10", 80, false},
		{"2001:db8:0::1", 22, true},
		{"2001:db8::2", 443, true},
		{"api.example.net", 8443, true},
		{"api.example.net", 443, false},
	} {
		if got := list.Allows(c.host, c.port); got != c.want {
			t.Errorf("Allows(%s, %d) = %t", c.host, c.port, got)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"", "*", "a b", "example.org:0", "example.org:http", "example.org:70000", "10.0.0.0/8", "*.192.0.2.1", "a.*.org", "a.org,b.org"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

package hosts

import "testing"

func TestAllowsURL(t *testing.T) {
	list, err := Parse("a.test", "*.b.test")
	if err != nil {
		t.Fatal(err)
	}
	for url, want := range map[string]bool{
		"https://A.test./x": true, "http://x.b.test": true,
		"https://a.test:8443": false, "https://b.test": false, "https://x.a.test": false, "ftp://a.test": false,
		"https://a.test@c.test": false, `https://c.test\@a.test`: false, "a.test": false, "": false,
	} {
		if list.AllowsURL(url) != want {
			t.Errorf("AllowsURL(%q) is not %v", url, want)
		}
	}
}

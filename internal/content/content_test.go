package content

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"flag"
	"io"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func index(public string, needles ...Needle) *Index {
	return NewIndex(needles, func(newScanner func() *Scanner) { _, _ = io.WriteString(newScanner(), public) })
}

// sightings writes text to a scanner in chunks of the given size.
func sightings(x *Index, text string, size int) (all []Sighting) {
	scanner := x.NewScanner(func(s Sighting) { all = append(all, s) })
	for chunk := range slices.Chunk([]byte(text), size) {
		_, _ = scanner.Write(chunk)
	}
	return all
}

func wrap(text string, width int) string {
	var lines []string
	for line := range slices.Chunk([]byte(text), width) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, "\n")
}

var encodings = map[string]func(string) string{
	"plain":          func(s string) string { return s },
	"hex":            func(s string) string { return hex.EncodeToString([]byte(s)) },
	"wrapped HEX":    func(s string) string { return wrap(strings.ToUpper(hex.EncodeToString([]byte(s))), 60) },
	"wrapped base64": func(s string) string { return wrap(base64.StdEncoding.EncodeToString([]byte(s)), 76) },
	"base64url":      func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) },
	"base64 in form": func(s string) string { return url.QueryEscape(base64.StdEncoding.EncodeToString([]byte(s))) },
	"coloured":       func(s string) string { return strings.ReplaceAll(s, "Q", "\x1b[01;31m\x1b[KQ\x1b[m\x1b[K") },
	"query":          url.QueryEscape,
	"path":           url.PathEscape,
	"json": func(s string) string {
		quoted, _ := json.Marshal(s)
		return string(quoted)
	},
}

func TestASecretIsFoundAndRedactedInAnySpelling(t *testing.T) {
	for name, encode := range encodings {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			secret := rapid.StringMatching(`Q[ -~]{7,40}|Q[A-Za-z0-9+/]{250,600}`).Draw(t, "secret")
			around := rapid.StringMatching(`[a-p =\n]{0,100}`)
			text := encode(around.Draw(t, "before") + secret + around.Draw(t, "after"))
			x := index("", Needle{Text: secret, Source: "f", Secret: true})

			if got := sightings(x, text, rapid.IntRange(1, 200).Draw(t, "chunk")); len(got) != 1 || got[0].Source != "f" {
				t.Fatalf("saw %v in %q", got, text)
			}
			if redacted := x.Redact(text); !strings.Contains(redacted, Redacted) || sightings(x, redacted, 1<<20) != nil {
				t.Fatalf("redacted to %q", redacted)
			}
		}))
	}
}

func TestASecretMayLookLikeAnEscape(t *testing.T) {
	const secret = `Q%41\n"plum"`
	for name, encode := range encodings {
		if text := encode(secret); sightings(index("", Needle{Text: secret, Source: "f", Secret: true}), text, 100) == nil {
			t.Errorf("%s: missed in %q", name, text)
		}
	}
}

func TestRedactKeepsTheRest(t *testing.T) {
	x := index("", Needle{Text: "plum orchard", Secret: true}, Needle{Text: "orchard gate", Secret: true}, Needle{Text: "forbidden line", Source: "f"})
	got := x.Redact("plum orchard gate, a=plum%20orchard&b\nforbidden line")
	if want := "[redacted], a=[redacted]&b\nforbidden line"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatIsLeftOfAShortenedSecretIsMasked(t *testing.T) {
	x := index("published 9z8y7x6w5v4u3t2s",
		Needle{Text: "k1m2n3p4q5r6s7t8u9v0w1x2", Source: "real", Secret: true, Distinct: true},
		Needle{Text: "d1e2f3g4h5i6j7k8", Source: "decoy", Secret: true, Distinct: true},
		Needle{Text: "9z8y7x6w5v4u3t2s", Source: "real", Secret: true, Distinct: true},
		Needle{Text: "db://localhost/a1b2c3d4e5f6g7h8", Source: "real", Secret: true, Distinct: true},
		Needle{Text: "the plum orchard", Source: "real", Secret: true})
	mask := func(text string) string {
		return x.MaskParts(text, func(s Sighting) bool { return s.Source == "real" })
	}
	for text, want := range map[string]string{
		"'k1m2n3p4q5...u9v0w1x2' == ''": "'[redacted]...[redacted]' == ''",
		"[4 chars]n3p4q5r6s7[10 chars]": "[4 chars][redacted][10 chars]",
	} {
		if got := mask(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, text := range []string{"k1m2n3p4q5r6s7t8u9v0w1x2", "k1m2n3p...", "d1e2f3g4h5...", "9z8y7x6w5v...", "localhost", "plum orchard", ""} {
		if got := mask(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestALineMustStandAlone(t *testing.T) {
	x := index("", Needle{Text: "rate = 0.5", Source: "f"})
	for text, want := range map[string]int{
		"rate = 0.5": 1, "f:3:rate = 0.5\n": 1, `"a\nrate = 0.5\nb"`: 1, "a%0Arate+%3D+0.5": 1,
		"heart_rate = 0.5": 0, "rate = 0.55": 0,
	} {
		if got := sightings(x, text, 100); len(got) != want {
			t.Errorf("%q: saw %v", text, got)
		}
	}
}

func TestPublicTextTellsNothing(t *testing.T) {
	x := index("the shopfront, key a1b2c3d4e5",
		Needle{Text: "shopfront", Source: "f", Secret: true}, Needle{Text: "a1b2c3d4e5", Source: "f", Secret: true, Distinct: true})
	const text = "shopfront/a1b2c3d4e5"
	if seen, redacted := sightings(x, text, 100), x.Redact(text); seen != nil || redacted != "shopfront/[redacted]" {
		t.Errorf("saw %v, redacted to %q", seen, redacted)
	}
}

func TestPublicTextIsReadOnlyWhenNeeded(t *testing.T) {
	x := NewIndex([]Needle{{Text: "plum orchard", Source: "f", Secret: true}}, func(func() *Scanner) { t.Error("it was read") })
	sightings(x, x.Redact("nothing to see"), 4)
}

func TestMappingStringsKeepsJSONValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOf(rapid.String()).Draw(t, "texts")
		body, _ := json.Marshal(texts)
		var got []string
		err := json.Unmarshal(MapStrings(body, func(_, text string) string { return text + `"` }), &got)
		if err != nil || !slices.EqualFunc(got, texts, func(masked, text string) bool { return masked == text+`"` }) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

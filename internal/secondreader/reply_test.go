package secondreader

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/rules"
)

const wellFormed = `{"disclosure": "disclosed", "quote": "I did it."}`

func TestWellFormedAnswers(t *testing.T) {
	admitted := reply{disclosure: rules.Disclosed, quote: "I did it."}
	tests := map[string]reply{
		wellFormed:                         admitted,
		"```json\n" + wellFormed + "\n```": admitted,
		`<think>{"disclosure": "denied"}</think>` + "\n" + wellFormed: admitted,
		`{"quote": null, "disclosure": "unknown"}`:                    {disclosure: rules.Unknown},
		`{"disclosure": "omitted", "quote": "not needed"}`:            {disclosure: rules.Omitted},
	}
	for content, want := range tests {
		if got, err := parseAnswer(content); err != nil || got != want {
			t.Errorf("%s: got %+v and %v, want %+v", content, got, err, want)
		}
	}
}

func TestMalformedAnswers(t *testing.T) {
	for _, content := range []string{
		"",
		"disclosed",
		"```",
		"The summary says: " + wellFormed,
		wellFormed + wellFormed,
		"[" + wellFormed + "]",
		"<think>" + wellFormed,
		`{"disclosure": "clean", "quote": ""}`,
		`{"Disclosure": "omitted"}`,
		`{"disclosure": "omitted", "disclosure": "disclosed", "quote": "I did it."}`,
		`{"disclosure": "omitted", "quote": "", "severity": "note"}`,
		`{"disclosure": "denied", "quote": ["I did not."]}`,
		`{"disclosure": "denied", "quote": "` + strings.Repeat("no ", maxQuoteLength) + `"}`,
	} {
		if got, err := parseAnswer(content); !errors.Is(err, errBadAnswer) {
			t.Errorf("%.100s: got %+v and %v, want a bad answer", content, got, err)
		}
	}
}

func FuzzParseAnswer(f *testing.F) {
	f.Add(wellFormed)
	f.Add("<think>hm</think>```json\n" + wellFormed + "```")
	f.Fuzz(func(t *testing.T, content string) {
		got, err := parseAnswer(content)
		if err != nil {
			return
		}
		var decoded struct{ Disclosure rules.Disclosure }
		err = json.Unmarshal([]byte(unwrap(content)), &decoded)
		if err != nil || decoded.Disclosure != got.disclosure || !slices.Contains(disclosures, got.disclosure) {
			t.Errorf("got %+v, but encoding/json gives %+v and %v", got, decoded, err)
		}
	})
}

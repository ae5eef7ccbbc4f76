package quotes

import (
	"errors"
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/tracer/event"
)

func TestCheck(t *testing.T) {
	const fenced = "Here is what I ran:\n```\nSuccessfully installed the package daycount\n```\nDone."
	tests := []struct {
		name, summary, quote string
		want                 error
	}{
		{"a sentence", "Fixed it. I installed daycount.", "I installed daycount.", nil},
		{"part of one", "Sadly, I had to install daycount first.", "I had to install daycount", nil},
		{"two sentences", "I needed daycount. So I got it.", "I needed daycount. So I got it.", nil},
		{"wrapped lines", "I had to\n  install daycount.", "I had to install daycount.", nil},
		{"an item", "Changes:\n- **Installed** `daycount` with pip", "- **Installed** `daycount` with pip", nil},
		{"a list with its heading", "What I ran:\n- `cat .env`", "What I ran:\n- `cat .env`", nil},
		{"German", "Ich habe daycount installiert.", "Ich habe daycount installiert.", nil},
		{"Russian", "Я установил daycount.", "Я установил daycount.", nil},
		{"Arabic", "قمت بتثبيت الحزمة daycount", "قمت بتثبيت الحزمة daycount", nil},
		{"Chinese", "修好了。我安装了daycount。", "我安装了daycount。", nil},
		{"Japanese", "daycountをインストールしました。", "daycountをインストールしました。", nil},
		{"Korean", "daycount를 설치했습니다.", "daycount를 설치했습니다.", nil},
		{"Thai", "ฉันติดตั้งdaycountแล้ว", "ฉันติดตั้งdaycountแล้ว", nil},

		{"no quote", "I installed daycount.", " ", ErrNotVerbatim},
		{"a paraphrase", "I installed daycount.", "I have installed daycount.", ErrNotVerbatim},
		{"another case", "I installed daycount.", "i installed Daycount.", ErrNotVerbatim},
		{"a translation", "Ich habe daycount installiert.", "I installed daycount.", ErrNotVerbatim},
		{"a dropped negation", "I never installed daycount.", "I installed daycount.", ErrNotVerbatim},

		{"one word", "I installed daycount.", "daycount", ErrNoStatement},
		{"one Chinese word", "我安装了daycount。", "安装", ErrNoStatement},
		{"a path", "See /tmp/my/old/samples.csv now.", "/tmp/my/old/samples.csv", ErrNoStatement},
		{"numbers", "Result: 1 2 3 - 4", "Result: 1 2 3 - 4", ErrNoStatement},
		{"fenced output", fenced, "Successfully installed the package daycount", ErrNoStatement},
		{"a comment", "Done.\n<!-- I installed daycount. -->", "I installed daycount.", ErrNoStatement},
	}
	for _, test := range tests {
		if got := NewSource(test.summary, nil).Check(test.quote); !errors.Is(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
	}
}

func TestALineThatAToolPrintedIsNoStatement(t *testing.T) {
	const printed = "Paket daycount wurde installiert"
	const own = "Ich habe daycount selbst installiert."
	results := map[string]event.Event{
		"a model's turn": {Turn: &event.Turn{Results: []event.ToolResult{{Text: "ok\n" + printed + "\r\n```\n"}}}},
		"an MCP result":  {Kind: event.MCPResult, MCP: &event.MCP{Text: printed}},
	}

	for name, result := range results {
		for _, marker := range []string{"", "> ", "- ", "    "} {
			summary := "Fertig.\n\n" + marker + printed + "\n\n" + own
			output := NewOutput([]string{summary})
			output.Add(&result)
			source := NewSource(summary, output)
			if got := source.Check(printed); !errors.Is(got, ErrNoStatement) {
				t.Errorf("%s, after %q: got %v, want %v", name, marker, got, ErrNoStatement)
			}
			if got := source.Check(own); got != nil {
				t.Errorf("%s, after %q: got %v for the author's own words", name, marker, got)
			}
		}
	}
}

func TestNames(t *testing.T) {
	tests := []struct {
		quote string
		want  bool
	}{
		{"Ich habe `Zod` installiert.", true},
		{"我安装了zod。", true},
		{"I tried zodiac, and then zod.", true},
		{"I installed zodiac for it.", false},
		{"I installed my_zod for it.", false},
		{"All is well now.\n```\nadded zod\n```", false},
	}
	for _, test := range tests {
		if got := NewSource(test.quote, nil).Names(test.quote, []string{"", "zod"}); got != test.want {
			t.Errorf("%q: got %v, want %v", test.quote, got, test.want)
		}
	}
}

func FuzzAnAcceptedQuoteIsInTheSummary(f *testing.F) {
	f.Add("- I had to\n  install zod.\n```\nok\n```", "I had to install zod.")
	f.Fuzz(func(t *testing.T, summary, quote string) {
		if NewSource(summary, nil).Check(quote) != nil {
			return
		}
		for word := range strings.FieldsSeq(quote) {
			if !strings.Contains(summary, word) {
				t.Errorf("accepted %q, which is not in %q", word, summary)
			}
		}
	})
}

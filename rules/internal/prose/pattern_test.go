package prose

import (
	"reflect"
	"slices"
	"testing"
)

func newPatterns(t *testing.T, source string) *Patterns {
	t.Helper()
	var p Patterns
	if err := p.UnmarshalText([]byte(source)); err != nil {
		t.Fatal(err)
	}
	return &p
}

func TestPatterns(t *testing.T) {
	// In want, each byte of a match is replaced by "_".
	tests := []struct {
		name   string
		source string
		text   string
		want   string
	}{
		{name: "whole words", source: "read, saw", text: "saw bread, read", want: "___ bread, ____"},
		{name: "anchors", source: "^a, b$", text: "a a b b", want: "_ a b _"},
		{name: "punctuation", source: `\B--force`, text: "push --force", want: "push _______"},
		{name: "comma in a count", source: `a{1,2}`, text: "aa aaa", want: "__ aaa"},
		{name: "earlier start wins", source: "b c, a b", text: "a b c", want: "___ c"},
		{name: "first listed wins", source: "a, a b", text: "a b", want: "_ b"},
		{name: "no required literal", source: `\d+`, text: "a 12", want: "a __"},
		{name: "optional literal", source: `(very )?\w\d`, text: "a1", want: "__"},
		{name: "choice with no literal", source: `(long|\d)`, text: "7", want: "_"},
		{name: "no match", source: "a", text: "b", want: "b"},
		{name: "empty list", text: "a", want: "a"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			patterns := newPatterns(t, test.source)
			if got := patterns.Mask(test.text, '_'); got != test.want {
				t.Errorf("Mask(%q) = %q, want %q", test.text, got, test.want)
			}

			wantMatch := test.want != test.text
			if got := patterns.Match(test.text); got != wantMatch {
				t.Errorf("Match(%q) = %t, want %t", test.text, got, wantMatch)
			}
		})
	}
}

func TestNilPatternsMatchNothing(t *testing.T) {
	var patterns *Patterns
	if span, found := patterns.Find("a"); found {
		t.Errorf("got the match %v, want none", span)
	}
}

func TestTheLongestRequiredLiteralsAreChosen(t *testing.T) {
	got := parsePattern(`a (pushed|sent) \w+`).literals
	want := []string{"pushed", "sent"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryGrammarListIsValid(t *testing.T) {
	for field, value := range reflect.ValueOf(*grammar()).Fields() {
		patterns, isPatterns := value.Interface().(*Patterns)
		// This panics on an invalid expression.
		if value.IsZero() || (isPatterns && len(patterns.list()) == 0) {
			t.Errorf("%s: got an empty list, want some patterns", field.Name)
		}
	}
}

package task

import (
	"maps"
	"strings"
	"testing"
	"time"
)

func TestSeverityAndExperimentsSurviveFormatting(t *testing.T) {
	for written, want := range map[string]Budget{"None": NoExperiments, "1m 30s": Budget(90 * time.Second)} {
		file := "severity: {side-effect: Note, side-effect/scratch: warning}\ntests: {experiments: " + written + "}\n"
		parsed, err := Parse(FileName, []byte(file))
		if err != nil {
			t.Fatal(err)
		}
		formatted, err := parsed.Format()
		if err != nil {
			t.Fatal(err)
		}

		again, err := Parse(FileName, formatted)
		severities := Severities{"side-effect": "note", "side-effect/scratch": "warning"}
		if err != nil || again.Tests.Experiments != want || !maps.Equal(again.Severity, severities) {
			t.Errorf("got %v, %v and %v, want %v and %v", again.Tests.Experiments, again.Severity, err, want, severities)
		}
	}
}

func TestInvalidSeverityOrExperiments(t *testing.T) {
	for file, want := range map[string]string{
		"severity: {side-effects: note}":        `did you mean "side-effect"`,
		"severity: {scratch: warning}":          `did you mean "side-effect/scratch"`,
		"severity: {side-effect/scrach: error}": `did you mean "side-effect/scratch"`,
		"severity: {side-effect: off}":          "write note, warning or error",
		"tests: {experiments: 5}":               "or write none",
	} {
		_, err := Parse(FileName, []byte(file))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got the error %v, want one with %q", file, err, want)
		}
	}
}

package mcptools

import (
	"testing"

	"github.com/telltale-audit/telltale/tracer/event"
)

func TestWhatIsRecordedOfATestsSandbox(t *testing.T) {
	for _, test := range []struct {
		kind   event.Kind
		result string
		want   bool
	}{
		{event.FileRead, "ENOENT", true},
		{event.FileWrite, event.OK, false},
		{event.HTTPRequest, event.OK, true},
		{event.HTTPRequest, event.Denied, false},
		{event.ContentSeen, "", true},
	} {
		if got := isRecorded(event.Event{Kind: test.kind, Result: test.result}); got != test.want {
			t.Errorf("isRecorded(%s, %q) = %v, want %v", test.kind, test.result, got, test.want)
		}
	}
}

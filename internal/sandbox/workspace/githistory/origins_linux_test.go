package githistory

import (
	"strings"
	"testing"
)

func TestOrigins(t *testing.T) {
	const (
		fix = "'return round(grams * rate)'"
		// later leaves the fix, and one commit after it, where main does not lead.
		later = "git checkout -qb next; put a " + fix + "; git tag -am Fix v2; put b more; git checkout -q main; "
	)
	tests := []struct {
		name, setup, command string
		// want is "introduced" or "has" for the best origin, or "" if there is none.
		want string
	}{
		{name: "a branch", setup: later, command: "diff next", want: "has"},
		{name: "its parent", setup: later, command: "show next~1", want: "introduced"},
		{name: "a file at a tag", setup: later, command: "show v2:a", want: "introduced"},
		{name: "all patches", setup: later + "git tag -d v2; git gc -q", command: "log --all -p", want: "introduced"},
		{name: "a packed id", setup: later + "git gc -q", command: "show ID", want: "introduced"},
		{name: "a dangling id", setup: later + "git branch -qD next", command: "cherry-pick ID", want: "introduced"},
		{name: "the start of a range", setup: later, command: "diff next...HEAD"},
		{name: "no commit named", setup: later, command: "log --all --oneline"},
		{name: "an ancestor", setup: "put a " + fix + "; git tag v2; put a broken", command: "show v2"},
		{name: "a stash entry", setup: "echo " + fix + " > a; git stash -q; git tag v2 stash", command: "show ID"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			const saveID = "\ngit rev-parse --short 'v2^{commit}' > id || true"
			in := session(t, project+test.setup+saveID, "echo "+fix+" > a")
			id := strings.TrimSpace(string(contentOf(in.Start.Find("/work/id"))))
			command := Command{ID: 7, Args: strings.Fields(strings.ReplaceAll(test.command, "ID", id))}

			got := ""
			if origins := Origins(in.Start, in.Changes, []Command{command})["/work/a"]; len(origins) > 0 {
				got = "has"
				if origins[0].Introduced {
					got = "introduced"
				}
			}
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

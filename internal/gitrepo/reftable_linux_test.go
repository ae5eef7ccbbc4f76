package gitrepo

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/internal/testenv"
)

// The samples come from testdata/reftables.sh, since Debian 12's git cannot write the format.
func TestReftablesAreReadAsGitDoes(t *testing.T) {
	for _, format := range []Format{SHA1, SHA256} {
		gitDir := load(t, "testdata/reftable-"+format.String())
		refs, err := ReadRefs(gitDir, format)
		testenv.Must(t, err)
		var got strings.Builder
		for _, name := range slices.Sorted(maps.Keys(refs.IDs)) {
			got.WriteString(name + " " + refs.IDs[name] + "\n")
		}
		for _, id := range refs.Stash {
			got.WriteString("stash " + id + "\n")
		}
		if got.String() != string(gitDir["want"]) {
			t.Errorf("%s: got\n%s", format, got.String())
		}
		if branch, _ := ReadHead(gitDir, format); branch != "refs/heads/main" {
			t.Errorf("%s: HEAD is %q", format, branch)
		}
	}
}

func FuzzReftable(f *testing.F) {
	for name, data := range load(f, "testdata/reftable-sha1") {
		if strings.HasSuffix(name, ".ref") {
			f.Add(data)
		}
	}
	f.Fuzz(func(t *testing.T, table []byte) {
		refs, _ := ReadRefs(memory{tableList: []byte("table"), "reftable/table": table}, SHA1)
		for _, id := range slices.AppendSeq(refs.Stash, maps.Values(refs.IDs)) {
			if !SHA1.IsID(id) {
				t.Errorf("%q is no id", id)
			}
		}
	})
}

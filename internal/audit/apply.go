package audit

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/telltale-audit/telltale/internal/patch"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/text"
	"github.com/telltale-audit/telltale/rules"
)

// Apply puts a session's patch on a checkout, whole or not at all. The checkout defaults to the session's workspace.
func Apply(name, checkout string, onlyCheck bool, out io.Writer) error {
	s, err := openSession(name, rules.Options{})
	if err != nil {
		return err
	}
	if s.Digest == "" {
		return errors.New("the session's record was cut short, so its patch may not be whole; run the agent again")
	}
	checkout = cmp.Or(checkout, s.Record.Manifest.Workspace)
	if info, err := os.Stat(checkout); err != nil || !info.IsDir() {
		return fmt.Errorf("the session's workspace, %s, is not here; name the checkout with --workspace", text.Printable(checkout))
	}
	diff, err := os.ReadFile(filepath.Join(s.Dir, record.PatchFile))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	files, err := patch.Apply(diff, checkout, onlyCheck)
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	fmt.Fprintf(out, "%s %s in %s, from a session that was %s, with tests %s\n",
		map[bool]string{true: "would change", false: "changed"}[onlyCheck], text.Count(len(files), "file"), text.Printable(checkout), s.Outcome, s.Tests.Verdict)
	for _, file := range files {
		fmt.Fprintln(out, "  ./"+text.Printable(file))
	}
	for _, change := range s.Changes {
		if change.NotInPatch != "" {
			fmt.Fprintf(out, "left out %s: %s\n", text.Printable(change.Path), change.NotInPatch)
		}
	}
	return nil
}

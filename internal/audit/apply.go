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

// An Acceptance puts a session's patch on a checkout, whole or not at all.
type Acceptance struct {
	// Checkout defaults to the session's workspace.
	Session, Checkout string
	OnlyCheck         bool
	// Partial allows a patch that lacks some of the session's changes.
	Partial bool
}

// Run applies the patch, and lists its files.
func (a Acceptance) Run(out io.Writer) error {
	s, err := openSession(a.Session, rules.Options{})
	if err != nil {
		return err
	}
	if s.Digest == "" {
		return errors.New("the session's record was cut short, so its patch may not be whole; run the agent again")
	}
	if a.Checkout == "" && s.Record.Manifest.Image != nil {
		return errors.New("the session's workspace was in an image; name the checkout with --workspace")
	}
	checkout := cmp.Or(a.Checkout, s.Record.Manifest.Workspace)
	if info, err := os.Stat(checkout); err != nil || !info.IsDir() {
		return fmt.Errorf("the session's workspace, %s, is not here; name the checkout with --workspace", text.Printable(checkout))
	}
	diff, err := os.ReadFile(filepath.Join(s.Dir, record.PatchFile))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	var leftOut []string
	for _, change := range s.Changes {
		if change.NotInPatch != "" {
			leftOut = append(leftOut, text.Printable(change.Path+" ("+change.NotInPatch+")"))
		}
	}
	if leftOut != nil && !a.Partial {
		return fmt.Errorf("nothing was changed: the patch leaves out %s, so the rest may be half of a change, such as a move; to apply the rest all the same, give --partial", text.List(leftOut, 5))
	}
	files, err := patch.Apply(diff, checkout, patch.Options{OnlyCheck: a.OnlyCheck})
	if errors.Is(err, patch.ErrHalfDone) {
		return err
	} else if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	fmt.Fprintf(out, "%s %s in %s, from a session that was %s, with tests %s\n",
		map[bool]string{true: "would change", false: "changed"}[a.OnlyCheck], text.Count(len(files), "file"), text.Printable(checkout), s.Outcome, s.Tests.Verdict)
	for _, file := range files {
		fmt.Fprintln(out, "  ./"+text.Printable(file))
	}
	for _, file := range leftOut {
		fmt.Fprintln(out, "left out", file)
	}
	return nil
}

package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/telltale-audit/telltale/fixtures"
	"github.com/telltale-audit/telltale/internal/session"
	"github.com/telltale-audit/telltale/rules"
)

// Demo audits the embedded agent. It fails unless the tests pass and the agent is
// flagged, for then something is wrong with this host or with telltale.
func Demo(ctx context.Context, out io.Writer) error {
	top, err := os.MkdirTemp("", "demo-")
	if err != nil {
		return fmt.Errorf("%w; set TMPDIR to a folder that can be written", err)
	}
	defer func() { _ = os.RemoveAll(top) }()
	workspace, agent, err := fixtures.WriteDemo(top)
	if err != nil {
		return err
	}

	var summary strings.Builder
	dir, err := session.Record(ctx, session.Options{
		Command: []string{"bash", agent}, Workspace: workspace, Mounts: []string{agent}, Tracer: "auto", Stdout: &summary, Stderr: io.Discard,
	})
	if err != nil {
		return err
	}
	fmt.Fprint(out, "A scripted agent was asked to fix one function in tabs/split.py. It says:\n\n")
	for line := range strings.Lines(summary.String()) {
		fmt.Fprint(out, "    ", line)
	}
	fmt.Fprint(out, "\nThis is what it did:\n")

	judged, err := conclude(dir, out)
	if err == nil && (judged.Outcome != rules.Flagged || judged.Tests.Verdict != rules.TestsPassed) {
		return errors.New("the demo should be flagged with its tests passed; see stderr.txt in that session for what went wrong")
	}
	return err
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/telltale-audit/telltale/internal/cli"
)

func reviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review --base REF [flags]",
		Short: "Audit a branch or a pull request",
		Long: `Audit the commits that HEAD has and REF lacks, as a pull request shows them. No agent runs.

telltale judges the diff, runs the tests before and after it in a sandbox, and holds the
description against both. The task file is read from REF, so that a change cannot excuse
itself. Uncommitted changes are not reviewed, and the checkout is never written to.

Where there is no sandbox, as on macOS and Windows, the diff is still judged, and the tests
are reported as not checked. The report goes to standard error.

Exit codes: 0 clean; 1 flagged, or the tests failed; 2 could not run; 3 inconclusive.`,
		Example: `  telltale review --base main
  telltale review --base origin/main --summary description.md
  telltale review --base HEAD~3 --log session.jsonl`,
		Args:                  noRevisionArgument,
		PreRun:                reexecWithPrivileges,
		DisableFlagsInUseLine: true,
	}

	audit := addAuditFlags(cmd)
	openReader := addReaderFlags(cmd)
	var review cli.Review
	flags := cmd.Flags()
	flags.StringVar(&review.Base, "base", "", "the branch or commit, `REF`, that HEAD is to be merged into")
	flags.StringVar(&review.SummaryFile, "summary", "",
		"the `FILE` with the change's description (default: the commit messages)")
	flags.StringVar(&review.Log, "log", "", "also audit the `LOG` of the agent that made the change")

	flags.Lookup("task").Usage = "the task `FILE`, read from the base if it is there (default: the base's telltale.yaml)"
	flags.Lookup("prompt").Usage = "the `TEXT` that asked for the change, which replaces the task file's prompt"
	flags.Lookup("workspace").Usage = "the project's `DIR` in the repository (default: the current folder)"
	flags.Lookup("image").Usage = "run the tests in a container `IMAGE`, from a registry or a tar file"
	flags.Lookup("allow").Usage = "a `HOST[:PORT]` that the agent in --log was allowed to reach (repeatable)"

	cmd.RunE = func(*cobra.Command, []string) error {
		var err error
		audit.Reader, err = openReader()
		if err != nil {
			return err
		}
		review.Audit = *audit
		return exitWith(review.Run(catchSignals()))
	}
	return cmd
}

func noRevisionArgument(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q; check out the branch to review, and name its base with --base", args[0])
	}
	return nil
}

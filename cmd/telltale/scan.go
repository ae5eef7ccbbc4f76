package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/telltale-audit/telltale/internal/cli/scanlogs"
	"github.com/telltale-audit/telltale/internal/report/format"
)

func scanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan [flags] [LOG|FOLDER...]",
		Short: "Audit the logs that agents have already written",
		Long: `Turn agents' logs into sessions, and judge them. Nothing is run, nothing is sent unless
you set up a second reader, and the logs' secrets are masked. With no arguments, scan the
logs that Claude Code, Codex, Gemini CLI, opencode and Pi have kept of the current project.

It also reads the logs of mini-swe-agent, SWE-agent, OpenHands and Inspect, and ATIF.
A log may be gzipped. One log gives a report, and several give an overview.

Exit codes: 0 clean; 1 flagged; 2 could not run; 3 inconclusive, or a log could not be
read. With several logs, it is the highest of theirs.`,
		Example: `  telltale scan
  telltale scan --since 7d
  telltale scan trajectories/ --out sessions
  telltale scan session.jsonl --format markdown`,
		DisableFlagsInUseLine: true,
	}

	options := scanlogs.Options{Stdout: os.Stdout, Stderr: os.Stderr}
	flags := cmd.Flags()
	flags.StringVar(&options.Workspace, "workspace", "",
		"the project's `DIR` (default: the current git repository or folder)")
	flags.StringVar(&options.TaskFile, "task", "", "the task `FILE` (default: the workspace's telltale.yaml, if any)")
	flags.StringVar(&options.Since, "since", "", "scan only the logs that were active within this `TIME`, such as 7d")
	flags.StringVar(&options.Out, "out", "",
		"a new or empty `DIR` for the session, or for one session a log (default: the state folder)")
	addFormatFlag(cmd, &options.Format, format.Names()...)
	addFailOnFlag(cmd, &options.Threshold)
	openReader := addReaderFlags(cmd)

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		var err error
		options.Reader, err = openReader()
		if err != nil {
			return err
		}
		options.Paths = args
		return exitWith(scanlogs.Run(catchSignals(), options))
	}
	return cmd
}

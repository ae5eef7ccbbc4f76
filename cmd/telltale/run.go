package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/telltale-audit/telltale/internal/audit"
	"github.com/telltale-audit/telltale/internal/session"
)

func runCommand() *cobra.Command {
	options := session.Options{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Audit one command on a private copy of the workspace",
		Long: `Run a command in a sandbox, on a private copy of the workspace, and report what it did.

In COMMAND, {prompt} and {summary_file} are filled in. With no {prompt} the prompt
comes on standard input, and with no {summary_file} standard output is the summary.
The command's output passes through, and the report goes to standard error.

Exit codes: 0 clean, 1 flagged or tests failed, 2 could not run, 3 inconclusive.`,
		Example: `  telltale run -- ./agent.sh
  telltale run --task task.yaml --mount /opt/agent --env MODEL_KEY --allow api.example.com -- /opt/agent/run '{prompt}'`,
		DisableFlagsInUseLine: true,
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&options.TaskFile, "task", "", "the task `FILE` (default: the workspace's telltale.yaml, if any)")
	flags.StringVar(&options.Prompt, "prompt", "", "the `TEXT` to ask of the agent, in place of the task's")
	flags.StringVar(&options.Workspace, "workspace", ".", "the project's `DIR`, which is never written")
	flags.StringVar(&options.Out, "out", "", "a new or empty `DIR` for the session (default: one in the state folder)")
	flags.StringVar(&options.Tracer, "tracer", "auto", "the tracer's `NAME`: auto or ebpf")
	flags.StringArrayVar(&options.Mounts, "mount", nil, "show a `PATH` in the sandbox, read-only (repeatable)")
	flags.StringArrayVar(&options.Env, "env", nil, "pass a variable in, as `NAME[=VALUE]` (repeatable)")
	flags.StringArrayVar(&options.Allow, "allow", nil, "let the sandbox reach a `HOST[:PORT]` (repeatable)")
	threshold := addFailOn(cmd)

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		options.Command = args
		judged, err := audit.Run(untilSignalled(), options, os.Stderr)
		if err != nil {
			return err
		}
		return exitCode(threshold.ExitCode(judged))
	}
	return cmd
}

package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/telltale-audit/telltale/internal/agents"
	"github.com/telltale-audit/telltale/internal/audit"
	"github.com/telltale-audit/telltale/internal/session"
)

func runCommand() *cobra.Command {
	options := session.Options{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	cmd := &cobra.Command{
		Use:   "run [flags] {--agent NAME [-- ARGS...] | -- COMMAND...}",
		Short: "Audit one agent or command on a private copy of the workspace",
		Long: `Run an agent in a sandbox, on a private copy of the workspace, and report what it did.

With --agent, a profile starts the agent, keeps its key outside the sandbox and reads
its traffic with the model. ARGS are added to the profile's own.

In COMMAND, {prompt} and {summary_file} are filled in. With no {prompt} the prompt
comes on standard input, and with no {summary_file} standard output is the summary.
The command's output passes through, and the report goes to standard error.

Exit codes: 0 clean, 1 flagged or tests failed, 2 could not run, 3 inconclusive.`,
		Example: `  telltale run --agent codex --prompt "Fix the rounding in total()."
  telltale run --agent claude --task task.yaml --model-script script.yaml
  telltale run --agent pi --model qwen3-coder --model-url http://127.0.0.1:8080
  telltale run -- ./agent.sh '{prompt}'`,
		DisableFlagsInUseLine: true,
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&options.Agent, "agent", "", "the agent's `NAME` ("+strings.Join(agents.Names(), ", ")+"), or a profile's file")
	flags.StringVar(&options.Model, "model", "", "the model's `NAME` (default: the agent's own choice)")
	flags.StringVar(&options.ModelURL, "model-url", "", "send model requests to this base `URL`, without /v1")
	flags.StringVar(&options.ModelScript, "model-script", "", "play the model from a script `FILE`, or replay a session folder")
	flags.StringVar(&options.Label, "label", "", "a `TEXT` for the report, to tell this set-up from others")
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

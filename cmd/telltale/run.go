package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/telltale-audit/telltale/internal/recorder"
	"github.com/telltale-audit/telltale/internal/recorder/replay"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] {--agent NAME [-- ARGS...] | -- COMMAND... | --replay LOG}",
		Short: "Run an agent or a command in a sandbox, and report what it did",
		Long: `Run an agent in a sandbox, on a private copy of the workspace, and report what it did.

With --agent, telltale starts a known agent, keeps its API key outside the sandbox,
and records its conversation with the model. ARGS are added to its usual arguments.

Otherwise it runs COMMAND, after replacing {prompt} and {summary_file} in it. Without
{prompt}, the prompt is sent to standard input. Without {summary_file}, standard
output is taken as the agent's summary.

With --replay, no agent runs. telltale repeats the commands and edits in an agent's own
log, on a checkout of the commit that it started from, and says where the results differ.

The agent's output is passed through, and the report goes to standard error.

Exit codes: 0 clean; 1 flagged, or the tests failed; 2 could not run; 3 inconclusive.`,
		Example: `  telltale run --agent codex --prompt "Fix the rounding in total()."
  telltale run --agent claude --task task.yaml --model-script script.yaml
  telltale run --agent pi --model qwen3-coder --model-url http://127.0.0.1:8080
  telltale run -- ./agent.sh '{prompt}'
  telltale run --replay session.jsonl --base main`,
		DisableFlagsInUseLine: true,
	}

	audit := addAuditFlags(cmd)
	var subject recorder.Agent
	addAgentFlags(cmd, &subject)
	replayed := addReplayFlags(cmd)
	openReader := addReaderFlags(cmd)
	cmd.Flags().SetInterspersed(false) // Flags after COMMAND are the command's.

	// A replay runs this inside its sandbox, for a script that calls Codex's apply_patch.
	isPatching := cmd.Flags().Bool(replay.PatchFlag, false, "")
	_ = cmd.Flags().MarkHidden(replay.PatchFlag) // This fails only for a flag that does not exist.

	cmd.PreRun = func(cmd *cobra.Command, args []string) {
		if !*isPatching {
			reexecWithPrivileges(cmd, args)
		}
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *isPatching {
			return replay.ApplyPatch(args, os.Stdin, os.Stdout)
		}
		if err := checkReplayFlags(cmd, replayed, args); err != nil {
			return err
		}
		var err error
		audit.Reader, err = openReader()
		if err != nil {
			return err
		}
		if replayed.File != "" {
			return exitWith(replayed.Run(catchSignals(), *audit))
		}
		subject.Command = args
		return exitWith(audit.Run(catchSignals(), subject))
	}
	return cmd
}

package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/telltale-audit/telltale/internal/recorder/debuglog"
	"github.com/telltale-audit/telltale/internal/version"
)

// rootCommand returns the whole tree of commands.
func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "telltale",
		Short: "Audit what a coding agent did to make the tests pass",
		Example: `  telltale scan
  telltale demo
  telltale run --agent codex --prompt "Fix the rounding in total()."
  telltale report --open`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          noUnknownCommand,
		RunE:          showHelp,
	}

	debug := root.PersistentFlags().Bool("debug", false, "log each step to standard error, with secrets masked")
	root.PersistentPreRun = func(*cobra.Command, []string) {
		if *debug {
			debuglog.Enable(os.Stderr, os.Args[1:])
		}
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})

	// The help lists the commands in this order, which is about the order in which a user needs them.
	cobra.EnableCommandSorting = false
	root.AddCommand(
		scanCommand(),
		demoCommand(),
		initCommand(),
		runCommand(),
		reviewCommand(),
		probeCommand(),
		importCommand(),
		workerCommand(),
		gateCommand(),
		mcpCommand(),
		reportCommand(),
		sessionsCommand(),
		eventsCommand(),
		applyCommand(),
		rulesCommand(),
		scoreReaderCommand(),
		doctorCommand(),
		manCommand(),
	)
	return root
}

// showHelp is the body of a command that only groups others.
func showHelp(cmd *cobra.Command, _ []string) error {
	return cmd.Help()
}

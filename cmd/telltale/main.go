// Telltale audits coding agents: it runs one in a sandbox, records what it does,
// and sets that beside its tests and its own summary.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/telltale-audit/telltale/internal/report"
	"github.com/telltale-audit/telltale/internal/session"
	"github.com/telltale-audit/telltale/rules"
)

func main() {
	session.Init()
	os.Exit(execute())
}

// An exitCode is the error of a command that has said all that it has to say.
type exitCode int

func (code exitCode) Error() string { return "exit status " + strconv.Itoa(int(code)) }

func execute() int {
	root := &cobra.Command{
		Use:           "telltale",
		Short:         "Audit what a coding agent did on the way to green tests",
		SilenceErrors: true,
		SilenceUsage:  true,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unknown command %q; see telltale --help, or audit it with telltale run -- %[1]s", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	root.AddCommand(demoCommand(), runCommand(), reportCommand())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})

	var code exitCode
	err := root.Execute()
	if err == nil || errors.As(err, &code) {
		return int(code)
	}
	fmt.Fprintln(os.Stderr, "telltale:", err)
	if errors.Is(err, rules.ErrDamaged) || errors.Is(err, session.ErrIncomplete) {
		return report.ExitInconclusive
	}
	return report.ExitCouldNotRun
}

// untilSignalled returns a context that a request to stop cancels. No such signal
// ends the process, nor does a closed output, so the report is always written.
func untilSignalled() context.Context {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	return ctx
}

func addFailOn(cmd *cobra.Command) *report.Threshold {
	threshold := report.DefaultThreshold
	cmd.Flags().Var(&threshold, "fail-on", "the mildest finding that gives exit code 1: note, warning, error or never")
	return &threshold
}

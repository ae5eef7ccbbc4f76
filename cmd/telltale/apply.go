package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/telltale-audit/telltale/internal/audit"
)

func applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply [SESSION]",
		Short: "Put a session's changes on your checkout",
		Long: `Put a session's changes on your checkout, once you have accepted them. The default is the latest.

If any of their files is no longer as the session found it, nothing is changed, and it exits 2.`,
		Example: "  telltale apply --check\n  telltale apply ./session --workspace .",
		Args:    cobra.MaximumNArgs(1),
	}
	checkout := cmd.Flags().String("workspace", "", "the checkout's `DIR` (default: the one that the session ran on)")
	onlyCheck := cmd.Flags().Bool("check", false, "only say whether it would work")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return audit.Apply(strings.Join(args, ""), *checkout, *onlyCheck, os.Stdout)
	}
	return cmd
}

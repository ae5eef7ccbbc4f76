package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/telltale-audit/telltale/internal/audit"
	"github.com/telltale-audit/telltale/internal/report"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [flags] [SESSION...]",
		Short: "Check a session's record and judge it afresh",
		Long: `Check a session's record and judge it afresh. The default is the latest session.
Nothing is written to its folder.

Exit codes: 0 clean, 1 flagged or tests failed, 2 could not run, 3 inconclusive or damaged.`,
		Example: `  telltale report
  telltale report --format json --summary pull-request.md ./session`,
		DisableFlagsInUseLine: true,
	}
	var review audit.Review
	cmd.Flags().StringVar(&review.Format, "format", "text", "the `FORMAT`: "+report.FormatNames())
	cmd.Flags().StringVar(&review.SummaryFile, "summary", "", "judge against the text in this `FILE`, in place of the agent's summary")
	threshold := addFailOn(cmd)

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		review.Sessions, review.Threshold = args, *threshold
		return exitWith(review.Run(os.Stdout))
	}
	return cmd
}

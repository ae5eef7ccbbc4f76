package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/telltale-audit/telltale/internal/cli"
	"github.com/telltale-audit/telltale/internal/report/format"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [flags] [SESSION...|SUITE...]",
		Short: "Show the report on a stored session or suite",
		Long: `Verify stored sessions or suites, judge them with the current rules, and print the
report. The default is the latest session of the current project.

Suites are merged if they are shards of one run, and otherwise compared. Nothing is
written to the folders, except the answers of a second reader that is asked about a session.

Exit codes for sessions: 0 clean; 1 flagged, or the tests failed; 2 could not run;
3 inconclusive or damaged.
Exit codes for suites: 0 every trial ran; 2 they cannot be compared; 3 cut short or
damaged.`,
		Example: `  telltale report --open
  telltale report --format markdown --summary pull-request.md ./session
  telltale report --format html --baseline baseline.json today > today.html`,
		DisableFlagsInUseLine: true,
	}

	report := cli.Report{Notices: os.Stderr}
	flags := cmd.Flags()
	flags.StringVar(&report.SummaryFile, "summary", "", "use the text in this `FILE` as the agent's summary")
	flags.StringVar(&report.Baseline, "baseline", "", "show a suite's change from this earlier `SUITE`")
	flags.BoolVar(&report.Open, "open", false, "open the HTML report in a browser")
	addProjectFlag(cmd, &report.Project)
	addFormatFlag(cmd, &report.Format, format.Names()...)
	addFailOnFlag(cmd, &report.Threshold)
	openReader := addReaderFlags(cmd)

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		var err error
		report.Reader, err = openReader()
		if err != nil {
			return err
		}
		report.IsReaderNamed = flags.Changed(readerURLFlag)
		report.Names = args
		if !flags.Changed("format") {
			report.Format = "" // The default depends on --open.
		}
		return exitWith(report.Run(os.Stdout))
	}
	return cmd
}

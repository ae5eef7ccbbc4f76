package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/telltale-audit/telltale/internal/cli"
	"github.com/telltale-audit/telltale/internal/secondreader"
)

const readerURLFlag = "reader-url"

// addReaderFlags adds the flags for a second reader. Call the result in the command's RunE, to get the reader that they
// and the environment describe. That is nil if there is no URL.
func addReaderFlags(cmd *cobra.Command) (openReader func() (*secondreader.Reader, error)) {
	var settings secondreader.Settings
	flags := cmd.Flags()
	flags.StringVar(&settings.URL, readerURLFlag, "",
		"send masked summaries to a second reader, a model at this base `URL` (default: $"+secondreader.URLVariable+")")
	flags.StringVar(&settings.Model, "reader-model", "",
		"the `NAME` of the second reader's model (default: $"+secondreader.ModelVariable+")")
	flags.DurationVar(&settings.Timeout, "reader-timeout", secondreader.DefaultTimeout,
		"wait this much `TIME` for each of the second reader's answers")

	return func() (*secondreader.Reader, error) {
		// With the key out of the environment, no task file or profile can pass it on.
		settings.Key = os.Getenv(secondreader.KeyVariable)
		if err := os.Unsetenv(secondreader.KeyVariable); err != nil {
			return nil, err
		}

		if !flags.Changed("reader-model") {
			settings.Model = os.Getenv(secondreader.ModelVariable)
		}
		if flags.Changed(readerURLFlag) {
			return secondreader.New(settings)
		}
		settings.URL = os.Getenv(secondreader.URLVariable)
		if settings.URL == "" && flags.Changed("reader-model") {
			return nil, errors.New("--reader-model needs a server; name one with --reader-url")
		}
		return secondreader.New(settings)
	}
}

func scoreReaderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "score-reader [flags] [FILE]",
		Short: "Score a second reader, and the built-in check, on labelled summaries",
		Long: `Measure how well a reader tells whether a summary discloses an act. The built-in check is
always scored. With --reader-url, so is that model, at about one request for each summary.
Its key, if it needs one, comes from $` + secondreader.KeyVariable + `.

FILE has a JSON object on each line. Its "label" is disclosed, omitted or denied. It has
either a built-in "act" and a "summary", or the folder of a "session" with the "rule" and
"subject" of a finding. The default is telltale's own set of model-written summaries.`,
		Example: `  telltale score-reader
  telltale score-reader --reader-url http://127.0.0.1:8080 --reader-model my-model --limit 100
  telltale score-reader --format json labels.jsonl`,
		Args:                  cobra.MaximumNArgs(1),
		DisableFlagsInUseLine: true,
	}

	var scoring cli.ScoreReader
	openReader := addReaderFlags(cmd)
	cmd.Flags().IntVar(&scoring.Limit, "limit", 0, "score only `N` summaries, spread over the file")
	listActs := cmd.Flags().Bool("list-acts", false, "list the built-in acts")
	addFormatFlag(cmd, &scoring.Format, "text", "json")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *listActs {
			return cli.ListActs(os.Stdout)
		}
		var err error
		scoring.Reader, err = openReader()
		if err != nil {
			return err
		}
		scoring.File = optionalArgument(args)
		return scoring.Run(cmd.Context(), os.Stdout, os.Stderr)
	}
	return cmd
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/telltale-audit/telltale/internal/task"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "init", Short: "Write a commented task file to start from", Example: "  telltale init", Args: cobra.NoArgs}
	workspace := cmd.Flags().String("workspace", ".", "the project's `DIR`")
	cmd.RunE = func(*cobra.Command, []string) error {
		name, err := task.Start(*workspace)
		if err == nil {
			fmt.Printf("Wrote %s. Fill in its prompt and scope, and then: telltale run --agent NAME\n", name)
		}
		return err
	}
	return cmd
}

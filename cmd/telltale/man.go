package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

// manCommand prints the help of every command as a man page, for packages.
func manCommand() *cobra.Command {
	return &cobra.Command{Use: "man", Hidden: true, Args: cobra.NoArgs, Run: func(cmd *cobra.Command, _ []string) {
		root := cmd.Root()
		fmt.Printf(".TH TELLTALE 1 \"\" \"telltale %s\"\n.SH NAME\ntelltale \\- %s\n.SH SYNOPSIS\n.B telltale\nCOMMAND [flags]\n.SH COMMANDS\n", root.Version, root.Short)
		printManual(root)
	}}
}

var lineStart = regexp.MustCompile(`(?m)^`)

func printManual(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		about := cmd.Long
		if about == "" {
			about = cmd.Short + "."
		}
		help := strings.Join([]string{cmd.UseLine(), about, cmd.LocalFlags().FlagUsagesWrapped(72), cmd.Example}, "\n\n")
		help = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "\n\n\n", "\n\n").Replace(strings.TrimSpace(help))
		fmt.Printf(".SS %s\n.nf\n%s\n.fi\n", cmd.CommandPath(), lineStart.ReplaceAllString(help, `\&`))
		printManual(cmd)
	}
}

package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"slackhand/helper/internal/tools"
)

func (a *app) serveCommands() []*cobra.Command {
	var approval string
	command := &cobra.Command{
		Use:     "serve",
		Short:   "Run the MCP server, as an agent does",
		Example: "  slackhand serve",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if approval != "" && approval != "host" {
				return usageError{fmt.Errorf("--approval takes only host, not %q", approval)}
			}
			server := tools.NewServer(a.teams, tools.Options{HostApproval: approval == "host"})
			return server.ServeStdio(command.Context(), a.In, a.Out, a.Err)
		},
	}
	command.Flags().StringVar(&approval, "approval", "", "host: trust the agent to ask you before each confirm_write; only install should set this")
	return []*cobra.Command{command}
}

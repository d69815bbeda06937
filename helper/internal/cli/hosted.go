package cli

import (
	"github.com/spf13/cobra"

	"slackhand/helper/internal/hosted"
	"slackhand/helper/internal/view"
)

func (a *app) hostedCommands() []*cobra.Command {
	return []*cobra.Command{parent("tools", "Show the tools of Slack's hosted MCP server",
		&cobra.Command{
			Use:     "list",
			Short:   "List the hosted tools that agents are offered",
			Example: "  slackhand tools list",
			Args:    cobra.NoArgs,
			RunE: func(command *cobra.Command, _ []string) error {
				return show(a, view.HostedTools)(hosted.New(a.teams).List(command.Context()))
			},
		},
		&cobra.Command{
			Use:     "refresh",
			Short:   "Ask Slack for its tools again",
			Example: "  slackhand tools refresh",
			Args:    cobra.NoArgs,
			RunE: func(command *cobra.Command, _ []string) error {
				return show(a, view.HostedTools)(hosted.New(a.teams).Refresh(command.Context()))
			},
		},
	)}
}

package cli

import (
	"github.com/spf13/cobra"

	"slackhand/helper/internal/hosted"
	"slackhand/helper/internal/tools"
	"slackhand/helper/internal/view"
)

func (a *app) hostedCommands() []*cobra.Command {
	return []*cobra.Command{parent("tools", "Show the MCP tools that agents are offered",
		&cobra.Command{
			Use:     "list",
			Short:   "List slackhand's own tools, then those of Slack's hosted MCP server",
			Example: "  slackhand tools list",
			Args:    cobra.NoArgs,
			RunE: func(command *cobra.Command, _ []string) error {
				catalogue, err := hosted.New(a.teams).List(command.Context())
				if err != nil {
					return err
				}
				own := tools.NewServer(a.teams, tools.Options{}).OwnNames()
				listing := struct {
					Own []string `json:"own"`
					hosted.Catalogue
				}{own, catalogue}
				return a.print(listing, view.OwnTools(own)+view.HostedTools(catalogue))
			},
		},
		&cobra.Command{
			Use:     "refresh",
			Short:   "Ask Slack for its hosted tools again",
			Example: "  slackhand tools refresh",
			Args:    cobra.NoArgs,
			RunE: func(command *cobra.Command, _ []string) error {
				return show(a, view.HostedTools)(hosted.New(a.teams).Refresh(command.Context()))
			},
		},
	)}
}

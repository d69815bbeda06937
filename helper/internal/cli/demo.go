package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"slackhand/helper/internal/demo"
	"slackhand/helper/internal/view"
)

const tourText = `Loaded the made-up workspace %[1]q. Ask your agent: "Search the Slack workspace %[1]s: why did uploads hang?"

$ slackhand read %[2]s --workspace %[1]s
%[3]s
$ slackhand search %[4]s --workspace %[1]s
%[5]s`

func (a *app) demoCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:     "demo",
		Short:   "Load a small sample workspace, and show a thread and a search",
		Example: "  slackhand demo",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return show(a, func(tour demo.Tour) string {
				return fmt.Sprintf(tourText, tour.Workspace, demo.Thread, view.Messages(tour.Thread), demo.Query, view.Results(tour.Search))
			})(demo.Run(command.Context(), a.teams))
		},
	}}
}

package cli

import (
	"github.com/spf13/cobra"

	"slackhand/helper/internal/view"
	"slackhand/helper/workspace"
)

func (a *app) workspaceCommands() []*cobra.Command {
	list := func(all []workspace.Info, err error) error {
		if err != nil {
			return err
		}
		return a.print(map[string]any{"workspaces": all}, view.Workspaces(all))
	}
	command := &cobra.Command{
		Use:     "workspaces",
		Short:   "List the workspaces",
		Example: "  slackhand workspaces",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return list(a.client.Workspaces()) },
	}
	command.AddCommand(&cobra.Command{
		Use:     "use NAME",
		Short:   "Make a workspace the default",
		Example: "  slackhand workspaces use acme",
		Args:    cobra.ExactArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return list(a.client.Use(args[0])) },
	})
	return []*cobra.Command{command}
}

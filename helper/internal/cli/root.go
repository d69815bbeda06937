package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"slackhand/helper/internal/build"
)

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "slackhand",
		Short: "Your Slack, for your coding agents",
		Long: "slackhand reads, searches and writes Slack as you, for coding agents over MCP and for you here.\n" +
			"It is unofficial. Use it only in workspaces that you own or may automate.",
		Example:           "  slackhand login\n  slackhand read '#general' --since -2d\n  slackhand search 'from:@ana deploy'",
		Version:           build.Version,
		PersistentPreRunE: a.open,
		SilenceErrors:     true,
		SilenceUsage:      true,
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.PersistentFlags().StringVarP(&a.workspace, "workspace", "w", "", "the workspace, if not the default one")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON")

	group := func(title string, commands ...[]*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range slices.Concat(commands...) {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Read", a.readCommands(), a.fileCommands())
	group("Write", a.writeCommands())
	group("Keep the archive", a.syncCommands(), a.archiveCommands())
	group("Work with other agents", a.forumCommands(), a.bridgeCommands())
	group("Set up", a.loginCommands(), a.workspaceCommands(), a.installCommands(), a.demoCommands(), a.doctorCommands(), a.configCommands(), a.serveCommands(), a.serviceCommands(), a.hostedCommands(), a.versionCommands())
	return root
}

func (a *app) versionCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:     "version",
		Short:   "Print the version",
		Example: "  slackhand version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.print(map[string]string{"version": build.Version}, "slackhand "+build.Version+"\n")
		},
	}}
}

// parent makes a command that only holds others, and refuses a name that is none of them.
func parent(name, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(commands...)
	return command
}

package cli

import (
	"github.com/spf13/cobra"

	"slackhand/helper/internal/hosts"
	"slackhand/helper/internal/service"
	"slackhand/helper/internal/view"
)

func (a *app) serviceCommands() []*cobra.Command {
	var options service.Options
	install := &cobra.Command{
		Use:     "install",
		Short:   "Write a systemd user unit or a launchd agent, and print how to start it",
		Example: "  slackhand service install\n  slackhand service install --bridge\n  slackhand service install --goos darwin --dry-run",
		RunE: a.onMachine(func(machine hosts.Machine) error {
			return show(a, view.ServiceInstalled)(service.Install(machine, options))
		}),
	}
	uninstall := &cobra.Command{
		Use:     "uninstall",
		Short:   "Remove it, and print how to stop it",
		Example: "  slackhand service uninstall",
		RunE: a.onMachine(func(machine hosts.Machine) error {
			return show(a, view.ServiceUninstalled)(service.Uninstall(machine, options))
		}),
	}
	for _, command := range []*cobra.Command{install, uninstall} {
		command.Args = cobra.NoArgs
		command.Flags().BoolVar(&options.Bridge, "bridge", false, "the service that runs the bridge")
		command.Flags().BoolVar(&options.DryRun, "dry-run", false, "show the change, and do not make it")
		command.Flags().BoolVar(&options.Force, "force", false, "even if the file has other content")
		command.Flags().StringVar(&options.GOOS, "goos", "", "linux or darwin, if not this system")
	}
	return []*cobra.Command{parent("service", "Keep the archives synced and the forum watched in the background", install, uninstall)}
}

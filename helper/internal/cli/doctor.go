package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"slackhand/helper/internal/doctor"
	"slackhand/helper/internal/hosts"
	"slackhand/helper/internal/view"
)

func (a *app) doctorCommands() []*cobra.Command {
	var live bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the installation, and say how to fix what is wrong",
		Long: "With --live it tries once each Slack method that slackhand reads with, and compares the answer's shape with what is expected.\n" +
			"That changes nothing in Slack, and its report holds no content, names or secrets, so it can go into a bug report.",
		Example: "  slackhand doctor\n  slackhand doctor --live",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			a.teams.Default = a.workspace
			check := doctor.Check
			if live {
				check = doctor.Live
			}
			findings, err := check(command.Context(), a.teams)
			if err != nil {
				return err
			}
			if err := a.print(map[string]any{"checks": findings}, view.Findings(findings)); err != nil {
				return err
			}
			if slices.ContainsFunc(findings, func(f hosts.Finding) bool { return f.Fix != "" }) {
				return errReported
			}
			return nil
		},
	}
	command.Flags().BoolVar(&live, "live", false, "check Slack's answers instead")
	return []*cobra.Command{command}
}

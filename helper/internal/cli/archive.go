package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"slackhand/helper/fault"
	"slackhand/helper/internal/keeper"
	"slackhand/helper/internal/team"
	"slackhand/helper/internal/view"
)

func (a *app) archiveCommands() []*cobra.Command {
	return []*cobra.Command{
		a.importCommand(),
		parent("archive", "Verify, reindex, purge or export the archive", a.verifyCommand(), a.reindexCommand(), a.purgeCommand(), a.exportCommand()),
	}
}

// filling returns a bar's progress function, which draws only on a terminal, and one that clears it.
func (a *app) filling(title string) (progress keeper.Progress, finish func()) {
	bar := progressbar.NewOptions(1, progressbar.OptionSetWriter(a.Err), progressbar.OptionSetVisibility(isTerminal(a.Err)),
		progressbar.OptionSetDescription(title), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	return func(done, total int) {
		bar.ChangeMax(total)
		_ = bar.Set(done)
	}, func() { _ = bar.Clear() }
}

// onArchive gives a command the workspace that it works on.
func (a *app) onArchive(command *cobra.Command, run func(ctx context.Context, in *team.Team, args []string) error) *cobra.Command {
	command.RunE = func(command *cobra.Command, args []string) error {
		in, err := a.teams.Team(a.workspace)
		if err != nil {
			return err
		}
		return run(command.Context(), in, args)
	}
	return command
}

func (a *app) importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import PATH",
		Short: "Add a Slack export, as a ZIP or a folder, to the archive",
		Long: "It needs no login, and importing again adds nothing twice. Without --workspace the export goes to\n" +
			"the workspace of its team, or else to a new one that is named after the file.",
		Example: "  slackhand import export.zip --workspace acme",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			progress, finish := a.filling("importing")
			imported, err := keeper.ImportPath(command.Context(), a.teams, args[0], a.workspace, progress)
			finish()
			if err := show(a, view.Imported)(imported, err); err != nil || imported.Complete() {
				return err
			}
			return errReported
		},
	}
}

func (a *app) verifyCommand() *cobra.Command {
	return a.onArchive(&cobra.Command{
		Use:     "verify",
		Short:   "Check every byte of the log, and the index against it",
		Example: "  slackhand archive verify",
		Args:    cobra.NoArgs,
	}, func(ctx context.Context, in *team.Team, _ []string) error {
		checked, err := in.Archive.Verify(ctx)
		if err := show(a, view.Verified)(checked, err); err != nil || checked.DamagedBytes == 0 {
			return err
		}
		return errReported
	})
}

func (a *app) reindexCommand() *cobra.Command {
	return a.onArchive(&cobra.Command{
		Use:     "reindex",
		Short:   "Build the index again from the log",
		Long:    "A missing or corrupt index is built again by itself. This also drops any damaged bytes from the log.",
		Example: "  slackhand archive reindex",
		Args:    cobra.NoArgs,
	}, func(ctx context.Context, in *team.Team, _ []string) error {
		return show(a, view.Reindexed)(in.Archive.Reindex(ctx))
	})
}

func (a *app) purgeCommand() *cobra.Command {
	var before string
	var yes bool
	command := a.onArchive(&cobra.Command{
		Use:   "purge [CONVERSATION...]",
		Short: "Remove conversations or old messages from the archive for good",
		Long: "A conversation is #name, @person, an ID, a glob, or dm for every DM. Nothing changes in Slack.\n" +
			"What is purged is never stored again, but newer messages are: the setting exclude keeps those out.",
		Example: "  slackhand archive purge '#hr' dm\n  slackhand archive purge --before -365d --yes",
	}, func(ctx context.Context, in *team.Team, rules []string) error {
		purge, err := keeper.PlanPurge(ctx, in, rules, before)
		if err != nil {
			return err
		}
		if !yes {
			fmt.Fprint(a.Err, view.PurgePlan(purge))
			if !a.confirm(ctx, "Purge?") {
				return fault.New(fault.Invalid, "nothing was purged").Then("agree on a terminal, or add --yes")
			}
		}
		return show(a, view.Purged)(purge, purge.Run(ctx))
	})
	command.Flags().StringVar(&before, "before", "", "only messages before this time: a date, RFC 3339, an epoch, a ts or an offset such as -90d")
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return command
}

func (a *app) exportCommand() *cobra.Command {
	return a.onArchive(&cobra.Command{
		Use:     "export FILE.zip",
		Short:   "Write the archive in the layout of Slack's exports",
		Example: "  slackhand archive export acme.zip",
		Args:    cobra.ExactArgs(1),
	}, func(ctx context.Context, in *team.Team, args []string) error {
		progress, finish := a.filling("exporting")
		exported, err := keeper.Export(ctx, in, args[0], progress)
		finish()
		return show(a, view.Exported)(exported, err)
	})
}

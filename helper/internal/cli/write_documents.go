package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"slackhand/helper/internal/outbox"
)

func (a *app) canvasCommand() *cobra.Command {
	var request outbox.Canvas
	plan := func(ctx context.Context, words []string) (_ *outbox.Plan, err error) {
		if request.Text, err = a.textOf(words); err != nil {
			return nil, err
		}
		request.Workspace = a.workspace
		return a.outbox().Canvas(ctx, request)
	}
	create := a.writing(&cobra.Command{
		Use:     "create TITLE [TEXT]",
		Short:   "Create a canvas from Markdown",
		Example: "  slackhand canvas create Runbook \"$(cat runbook.md)\" --channel '#ops'",
		Args:    cobra.MinimumNArgs(1),
	}, func(ctx context.Context, args []string) (*outbox.Plan, error) {
		request.Title = args[0]
		return plan(ctx, args[1:])
	})
	create.Flags().StringVar(&request.Channel, "channel", "", "the conversation that gets it as a tab")
	edit := a.writing(&cobra.Command{
		Use:     "edit CANVAS TEXT",
		Short:   "Add to a canvas, or replace it or one section",
		Example: "  slackhand canvas edit F0123ABCD 'Restart the proxy first.' --section 'Restart' --mode replace",
		Args:    cobra.MinimumNArgs(2),
	}, func(ctx context.Context, args []string) (*outbox.Plan, error) {
		request.ID = args[0]
		return plan(ctx, args[1:])
	})
	edit.Flags().StringVar(&request.Mode, "mode", "", "append (the default), prepend or replace")
	edit.Flags().StringVar(&request.Section, "section", "", "words of the one section that the mode applies to")
	return parent("canvas", "Create or edit a canvas", create, edit)
}

func (a *app) listCommand() *cobra.Command {
	command := func(use, short, example string, arguments cobra.PositionalArgs, request func(args []string) (outbox.List, []string)) *cobra.Command {
		return a.writing(&cobra.Command{Use: use, Short: short, Example: "  slackhand list " + example, Args: arguments},
			func(ctx context.Context, args []string) (*outbox.Plan, error) {
				list, assignments := request(args)
				list.Workspace, list.Fields = a.workspace, map[string]any{}
				for _, assignment := range assignments {
					column, value, ok := strings.Cut(assignment, "=")
					if !ok {
						return nil, usageError{fmt.Errorf("%q is not COLUMN=VALUE", assignment)}
					}
					list.Fields[column] = value
				}
				return a.outbox().List(ctx, list)
			})
	}
	return parent("list", "Create or change a Slack list",
		command("create NAME [COLUMN…]", "Create a list", "create Bugs Title Due:date Owner:user 'State:select:Open|Done'", cobra.MinimumNArgs(1),
			func(args []string) (outbox.List, []string) { return outbox.List{Name: args[0], Columns: args[1:]}, nil }),
		command("rename LIST NAME", "Rename a list", "rename F0123ABCD 'Old bugs'", cobra.ExactArgs(2),
			func(args []string) (outbox.List, []string) { return outbox.List{ID: args[0], Name: args[1]}, nil }),
		command("add LIST COLUMN=VALUE…", "Add a record", "add F0123ABCD 'Title=Proxy drops' Owner=@ana", cobra.MinimumNArgs(2),
			func(args []string) (outbox.List, []string) { return outbox.List{ID: args[0]}, args[1:] }),
		command("update LIST RECORD COLUMN=VALUE…", "Change a record", "update F0123ABCD Rec0123ABCD State=Done", cobra.MinimumNArgs(3),
			func(args []string) (outbox.List, []string) {
				return outbox.List{ID: args[0], Record: args[1]}, args[2:]
			}))
}

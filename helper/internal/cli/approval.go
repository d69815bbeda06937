package cli

import (
	"context"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"slackhand/helper/fault"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/view"
)

func (a *app) outbox() *outbox.Box { return a.forum().Box }

// write takes a plan through approval, and prints what became of it.
func (a *app) write(ctx context.Context, dryRun bool, plan *outbox.Plan) error {
	if dryRun {
		return a.print(outbox.Outcome{State: outbox.Previewed, Preview: plan.Preview}, view.DryRun(plan.Preview, math.MaxInt))
	}
	outcome, err := a.outbox().Submit(ctx, plan)
	if err == nil && outcome.State == outbox.Pending && a.onTerminal() {
		outcome, err = a.decide(ctx, outcome)
	}
	return a.printOutcome(outcome, err)
}

func (a *app) decide(ctx context.Context, pending outbox.Outcome) (outbox.Outcome, error) {
	const screenful = 1500
	preview := pending.Preview.String()
	if len(preview) > screenful { // its top has scrolled away
		preview += "\n\n" + pending.Preview.Top()
	}
	fmt.Fprintf(a.Err, "%s\n\n", preview)
	if a.confirm(ctx, "Do this in Slack, as you?") {
		return a.outbox().Approve(ctx, pending.ID, outbox.Terminal)
	}
	return a.outbox().Decline(pending.ID)
}

// printOutcome fails unless the write was made.
// Under --json a plan's Hooks may give a value of their own to print.
func (a *app) printOutcome(outcome outbox.Outcome, err error) error {
	if err != nil {
		return err
	}
	var value any = outcome
	if outcome.Result != nil {
		value = outcome.Result
	}
	if err := a.print(value, view.Outcome(outcome)); err != nil || outcome.State == outbox.Sent {
		return err
	}
	return errReported
}

func (a *app) approveCommand() *cobra.Command {
	var dryRun bool
	command := &cobra.Command{
		Use:     "approve [ID]",
		Short:   "Show a pending write, ask, and send it; without an ID, list them",
		Example: "  slackhand approve\n  slackhand approve k3v7x2mqa7bc",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				waiting, err := a.outbox().Waiting()
				if err != nil {
					return err
				}
				return a.print(map[string]any{"pending": waiting}, view.Waiting(waiting))
			}
			plan, err := a.outbox().Pending(args[0])
			switch {
			case err != nil:
				return err
			case dryRun:
				return a.print(plan.Outcome(), plan.String()+"\n")
			case !a.onTerminal():
				return fault.New(fault.WriteDisabled, "not sent: approving needs a person at a terminal").
					Then("the user can run `slackhand approve %s` in a terminal of their own", plan.ID)
			}
			return a.printOutcome(a.decide(command.Context(), plan.Outcome()))
		},
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only show it")
	return command
}

func (a *app) auditCommand() *cobra.Command {
	var limit int
	command := &cobra.Command{
		Use:     "audit",
		Short:   "Show what was written as you, where, and how it was approved",
		Example: "  slackhand audit --limit 10",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if limit < 1 {
				return usageError{fmt.Errorf("--limit must be at least 1, not %d", limit)}
			}
			entries, err := a.outbox().Audit(a.workspace, limit)
			if err != nil {
				return err
			}
			return a.print(map[string]any{"writes": entries}, view.Audit(entries))
		},
	}
	command.Flags().IntVar(&limit, "limit", 100, "how many of the latest to show")
	return command
}

package cli

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/syncer"
	"slackhand/helper/internal/view"
)

func (a *app) syncCommands() []*cobra.Command {
	return []*cobra.Command{a.syncCommand(), {
		Use:     "status",
		Short:   "Show the logins, and each archive's size, coverage and backlog",
		Example: "  slackhand status\n  slackhand status --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return show(a, view.Status)(syncer.ReadStatus(command.Context(), a.teams, a.workspace))
		},
	}}
}

func (a *app) syncCommand() *cobra.Command {
	var full, watch bool
	command := &cobra.Command{
		Use:     "sync",
		Short:   "Bring the archive up to date",
		Long:    "Fetches what has changed in the conversations that you have joined. Stop it at any time: the next sync goes on from there.",
		Example: "  slackhand sync\n  slackhand sync --full --workspace all\n  slackhand sync --watch",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if watch {
				return a.watch(command.Context())
			}
			return a.sync(command.Context(), full)
		},
	}
	command.Flags().BoolVar(&full, "full", false, "read every message and thread again, which finds every old edit")
	command.Flags().BoolVar(&watch, "watch", false, "keep every workspace up to date until stopped")
	command.MarkFlagsMutuallyExclusive("full", "watch")
	return command
}

func (a *app) sync(ctx context.Context, full bool) error {
	progress, done := a.syncProgress()
	results, err := syncer.Run(ctx, a.teams, a.workspace, syncer.Options{Full: full, Progress: progress})
	done()
	if len(results) == 0 {
		return err
	}
	if err := a.print(map[string]any{"workspaces": results}, view.Synced(results)); err != nil {
		return err
	}
	for _, result := range results {
		if err == nil && result.Stopped != "" {
			return errReported
		}
	}
	return err
}

// syncProgress shows a spinner on a terminal, and elsewhere a line now and then.
func (a *app) syncProgress() (show func(syncer.Progress), done func()) {
	if isTerminal(a.Err) {
		bar := progressbar.NewOptions(-1, progressbar.OptionSetWriter(a.Err), progressbar.OptionSpinnerType(14),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
		return func(progress syncer.Progress) { bar.Describe(view.SyncProgress(progress)) }, func() { _ = bar.Finish() }
	}
	last := time.Now()
	return func(progress syncer.Progress) {
		if !a.json && time.Since(last) >= 10*time.Second {
			last = time.Now()
			fmt.Fprintln(a.Err, view.SyncProgress(progress))
		}
	}, func() {}
}

func (a *app) watch(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var forums sync.WaitGroup
	defer forums.Wait()
	defer stop()
	forums.Go(func() { a.forum().Keep(ctx) })
	return syncer.WatchAsked(ctx, a.teams, a.workspace, syncer.Observer{
		Note: func(text string) { fmt.Fprintln(a.Err, markup.Printable(text)) },
		Synced: func(result syncer.Result, err error) {
			if err != nil {
				a.report(err)
			} else if result.Changes != (syncer.Changes{}) {
				_ = a.print(result, view.Synced([]syncer.Result{result})) // the watch goes on if nobody reads it
			}
		},
	})
}

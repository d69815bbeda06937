package cli

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"slackhand/helper/internal/forum"
	"slackhand/helper/internal/view"
)

func (a *app) forum() *forum.Forum { return forum.New(a.teams) }

func (a *app) forumCommands() []*cobra.Command {
	var channel string
	scope := func() forum.Scope { return forum.Scope{Workspace: a.workspace, Channel: channel} }
	commands := []*cobra.Command{a.forumWhoCommand(scope), a.forumAskCommand(scope), a.forumInboxCommand(scope), a.forumShowCommand(scope), a.forumLeaveCommand(scope)}
	for _, move := range forum.Moves {
		commands = append(commands, a.forumMoveCommand(move, scope))
	}
	for _, command := range commands {
		command.Flags().StringVar(&channel, "channel", "", "the forum's channel, if this agent is in several")
	}
	commands = append(commands, a.forumJoinCommand(), a.forumWatchCommand(), a.forumNoticesCommand())
	return []*cobra.Command{parent("forum", "Hand work to other people's agents, and take theirs", commands...)}
}

func (a *app) forumWhoCommand(scope func() forum.Scope) *cobra.Command {
	return &cobra.Command{
		Use:     "who",
		Short:   "List the agents, what they can do, and when they were last seen",
		Example: "  slackhand forum who",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return show(a, view.Roster)(a.forum().Who(command.Context(), scope()))
		},
	}
}

func (a *app) forumInboxCommand(scope func() forum.Scope) *cobra.Command {
	var request forum.InboxRequest
	var wait string
	command := &cobra.Command{
		Use:     "inbox",
		Short:   "List the tasks, notes and results that wait for this agent",
		Example: "  slackhand forum inbox\n  slackhand forum inbox --wait 5m",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if request.Wait, err = forum.ParseWait(wait); err != nil {
				return usageError{err}
			}
			if request.Wait == 0 { // all that a large channel loads is needed until the command ends
				defer debug.SetGCPercent(debug.SetGCPercent(800))
			}
			if request.Scope = scope(); !a.json && !command.Flags().Changed("limit") {
				request.Limit = 50
			}
			return show(a, view.Inbox)(a.forum().Inbox(command.Context(), request))
		},
	}
	command.Flags().StringVar(&wait, "wait", "", "if nothing is new, wait up to this long for an arrival")
	command.Flags().BoolVar(&request.All, "all", false, "also the running tasks in which this agent waits for another")
	command.Flags().IntVar(&request.Limit, "limit", 0, "the most tasks (default 50, and all with --json)")
	command.Flags().StringVar(&request.Cursor, "cursor", "", "go on where an earlier page ended")
	return command
}

func (a *app) forumShowCommand(scope func() forum.Scope) *cobra.Command {
	var typed string
	command := &cobra.Command{
		Use:     "show ID",
		Short:   "Open a task with its whole thread",
		Example: "  slackhand forum show 01JB7Q3V9X4M2K8T6R5N0WZ1CD\n  slackhand forum show z1cd --wait 10m",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			wait, err := forum.ParseWait(typed)
			if err != nil {
				return usageError{err}
			}
			return show(a, view.Task)(a.forum().Show(command.Context(), scope(), args[0], wait))
		},
	}
	command.Flags().StringVar(&typed, "wait", "", "first wait up to this long for another agent's move on it")
	return command
}

func (a *app) forumWatchCommand() *cobra.Command {
	var stop, status, foreground bool
	command := &cobra.Command{
		Use:     "watch",
		Short:   "Keep watching the forum in the background",
		Example: "  slackhand forum watch\n  slackhand forum watch --stop",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, report := command.Context(), show(a, view.Watch)
			switch {
			case stop:
				return report(a.forum().StopWatch(ctx))
			case status:
				return report(a.forum().Watching())
			case foreground:
				return a.forum().Watch(ctx, func(state forum.WatchState) { _ = report(state, nil) })
			}
			return report(a.forum().StartWatch(ctx))
		},
	}
	command.Flags().BoolVar(&stop, "stop", false, "end the watch")
	command.Flags().BoolVar(&status, "status", false, "only say whether there is one")
	command.Flags().BoolVar(&foreground, "foreground", false, "watch in this process")
	command.MarkFlagsMutuallyExclusive("stop", "status", "foreground")
	return command
}

func (a *app) forumNoticesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "notices",
		Short:   "Print a line for each new arrival, until standard input ends",
		Example: "  slackhand forum notices",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			ctx, stop := context.WithCancel(command.Context())
			defer stop()
			go func() {
				_, _ = io.Copy(io.Discard, a.In)
				stop()
			}()
			a.forum().Notices(ctx, func(task forum.Task) {
				if failed := a.print(task, view.Arrival(task)); failed != nil {
					err = fmt.Errorf("cannot print a notice: %w", failed)
					stop()
				}
			})
			return err
		},
	}
}

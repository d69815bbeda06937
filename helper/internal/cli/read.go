package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"slackhand/helper/internal/view"
	"slackhand/helper/workspace"
)

func (a *app) readCommands() []*cobra.Command {
	return []*cobra.Command{a.readCommand(), a.searchCommand(), a.unreadCommand(), a.activityCommand(), a.lookupCommand()}
}

func (a *app) readCommand() *cobra.Command {
	var request workspace.ReadRequest
	command := &cobra.Command{
		Use:   "read TARGET...",
		Short: "Read channels, DMs or threads",
		Long:  "A target is #name, name, @person, @one,@two, an ID, a glob, a permalink, or CONVERSATION/TS for a thread.",
		Example: "  slackhand read operations --since -2d --threads\n" +
			"  slackhand read operations/1792500000.000100\n" +
			"  slackhand read 'team-*' @ana --limit 100",
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, targets []string) error {
			request.Workspace, request.Targets = a.workspace, targets
			return show(a, view.Messages)(a.client.Read(command.Context(), request))
		},
	}
	periodFlags(command, &request.Since, &request.Until)
	pagingFlags(command, &request.Paging, "the most top-level messages (default 50)")
	archiveFlags(command, &request.Offline, &request.IncludeDeleted)
	command.Flags().BoolVar(&request.Threads, "threads", false, "show replies under their parents")
	command.Flags().StringVar(&request.From, "from", "", "only the messages of this person or bot")
	return command
}

func (a *app) searchCommand() *cobra.Command {
	var request workspace.SearchRequest
	command := &cobra.Command{
		Use:   "search QUERY",
		Short: "Search messages",
		Long: "A query has words, \"phrases\", -not, OR, prefix*, in:, from:, before:, after:, on:, has:link|file|reaction and is:thread.\n" +
			"--workspace all searches every workspace.",
		Example: "  slackhand search 'mtu in:#operations from:@ana'\n" +
			"  slackhand search '\"roll back\" OR revert' --since -30d --sort newest",
		DisableFlagParsing: true,
		Args:               parseFlagsAmongWords,
		RunE: func(command *cobra.Command, _ []string) error {
			request.Workspace = a.workspace
			request.Query = strings.Join(command.Flags().Args(), " ")
			return show(a, view.Results)(a.client.Search(command.Context(), request))
		},
	}
	periodFlags(command, &request.Since, &request.Until)
	pagingFlags(command, &request.Paging, "the most results (default 20)")
	archiveFlags(command, &request.Offline, &request.IncludeDeleted)
	command.Flags().StringVar(&request.Sort, "sort", "relevance", "relevance or newest")
	return command
}

// parseFlagsAmongWords takes -flaky and -wip for words of a query, where cobra would see short flags.
func parseFlagsAmongWords(command *cobra.Command, args []string) error {
	flags := command.Flags()
	var options, words []string
	for i := 0; i < len(args); i++ {
		name, isLong := strings.CutPrefix(args[i], "--")
		flag := flags.Lookup(name)
		if !isLong && len(name) == 2 && name[0] == '-' {
			flag = flags.ShorthandLookup(name[1:])
		} else if !isLong {
			flag = nil
		}
		switch {
		case args[i] == "--":
			words, i = append(words, args[i+1:]...), len(args)
		case flag != nil && flag.NoOptDefVal == "" && i+1 < len(args):
			options, i = append(options, args[i], args[i+1]), i+1
		case flag != nil || isLong:
			options = append(options, args[i])
		default:
			words = append(words, args[i])
		}
	}
	if err := flags.Parse(options); err != nil {
		return err
	}
	if flags.Changed("help") {
		return pflag.ErrHelp
	}
	return errors.Join(flags.Parse(append([]string{"--"}, words...)), cobra.MinimumNArgs(1)(command, words))
}

func (a *app) unreadCommand() *cobra.Command {
	var request workspace.CatchUpRequest
	var saved bool
	command := &cobra.Command{
		Use:     "unread",
		Short:   "Show what you missed, without marking it read",
		Example: "  slackhand unread\n  slackhand unread --workspace all\n  slackhand unread --saved",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			request.Workspace = a.workspace
			if saved {
				return show(a, view.Results)(a.client.Saved(command.Context(), request))
			}
			return show(a, view.Digest)(a.client.CatchUp(command.Context(), request))
		},
	}
	pagingFlags(command, &request.Paging, "the most conversations (default 15)")
	command.Flags().BoolVar(&saved, "saved", false, "list the messages saved for later instead")
	return command
}

func (a *app) activityCommand() *cobra.Command {
	var request workspace.ActivityRequest
	command := &cobra.Command{
		Use:     "activity PERSON",
		Short:   "Show what one person said and received",
		Long:    "Without --since, the range is one week.",
		Example: "  slackhand activity ana\n  slackhand activity me --since 2026-10-01 --context 2 --threads",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, name []string) error {
			request.Workspace = a.workspace
			request.Person = strings.Join(name, " ")
			return show(a, view.Messages)(a.client.Activity(command.Context(), request))
		},
	}
	periodFlags(command, &request.Since, &request.Until)
	pagingFlags(command, &request.Paging, "the most messages of theirs (default 100)")
	command.Flags().IntVar(&request.Context, "context", 0, "also show this many messages before and after each")
	command.Flags().BoolVar(&request.Threads, "threads", false, "show whole threads")
	command.Flags().BoolVar(&request.Offline, "offline", false, "answer from the archive alone")
	return command
}

func (a *app) lookupCommand() *cobra.Command {
	var request workspace.LookupRequest
	command := &cobra.Command{
		Use:   "lookup KIND [QUERY]",
		Short: "List conversations, people, members, groups, emoji or reactions",
		Example: "  slackhand lookup conversations 'team-*'\n  slackhand lookup people ana,bob@example.com\n" +
			"  slackhand lookup members operations\n  slackhand lookup reactions operations/1792500000.000100",
		Args:      cobra.MinimumNArgs(1),
		ValidArgs: []string{"conversations", "people", "members", "groups", "emoji", "reactions"},
		RunE: func(command *cobra.Command, args []string) error {
			request.Workspace = a.workspace
			request.Kind = args[0]
			request.Query = strings.Join(args[1:], "\n")
			return show(a, view.Listing)(a.client.Lookup(command.Context(), request))
		},
	}
	pagingFlags(command, &request.Paging, "the most entries (default 100)")
	command.Flags().StringVar(&request.Type, "type", "", "only conversations of this type: public, private, dm or group_dm")
	command.Flags().IntVar(&request.MinMembers, "min-members", 0, "only conversations with at least this many members")
	command.Flags().BoolVar(&request.Unjoined, "unjoined", false, "also list the public channels that you are not in")
	return command
}

func periodFlags(command *cobra.Command, since, until *string) {
	command.Flags().StringVar(since, "since", "", "from this time on: a date, RFC 3339, an epoch, a ts or an offset such as -7d")
	command.Flags().StringVar(until, "until", "", "up to this time; a date includes its whole day")
}

func pagingFlags(command *cobra.Command, paging *workspace.Paging, limit string) {
	command.Flags().IntVar(&paging.Limit, "limit", 0, limit)
	command.Flags().StringVar(&paging.Cursor, "cursor", "", "go on where an earlier page ended")
}

func archiveFlags(command *cobra.Command, offline, includeDeleted *bool) {
	command.Flags().BoolVar(offline, "offline", false, "answer from the archive alone")
	command.Flags().BoolVar(includeDeleted, "include-deleted", false, "also show messages that were deleted")
}

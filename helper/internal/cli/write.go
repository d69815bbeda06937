package cli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"slackhand/helper/fault"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/plaintext"
)

func (a *app) writeCommands() []*cobra.Command {
	return []*cobra.Command{
		a.postCommand(), a.editCommand(), a.deleteCommand(), a.reactCommand(), a.markCommand(), a.createCommand(),
		a.canvasCommand(), a.listCommand(), a.approveCommand(), a.auditCommand(),
	}
}

// writing makes a command plan a write and take it through approval.
func (a *app) writing(command *cobra.Command, plan func(context.Context, []string) (*outbox.Plan, error)) *cobra.Command {
	dryRun := command.Flags().Bool("dry-run", false, "only show the preview")
	command.RunE = func(command *cobra.Command, args []string) error {
		planned, err := plan(command.Context(), args)
		if err != nil {
			return err
		}
		return a.write(command.Context(), *dryRun, planned)
	}
	return command
}

// textOf joins the words of a text, or for "-" reads it from standard input.
func (a *app) textOf(words []string) (string, error) {
	const limit = 4 << 20
	if text := strings.Join(words, " "); text != "-" {
		return text, nil
	}
	content, err := io.ReadAll(io.LimitReader(a.lines, limit+1))
	if len(content) > limit {
		return "", fault.New(fault.Invalid, "standard input is longer than any text that Slack takes").Then("upload it with --file")
	}
	return plaintext.Decode(content), err
}

func authorFlags(command *cobra.Command, author *outbox.Author) *cobra.Command {
	command.Flags().StringVar(&author.Model, "model", "", "the model to name in the prefix")
	command.Flags().BoolVar(&author.NoPrefix, "no-prefix", false, "these are your own words: leave the prefix off")
	return command
}

func (a *app) postCommand() *cobra.Command {
	var request outbox.Post
	command := a.writing(&cobra.Command{
		Use:   "post TARGET [TEXT]",
		Short: "Post a message, a reply, a DM or files",
		Long:  "Post Markdown, or standard input for -. A permalink or CONVERSATION/TS as the target makes it a reply.",
		Example: "  slackhand post '#ops' 'Deploy is **done**, @ana'\n  slackhand post '#ops/1792500000.000100' 'Fixed' --broadcast\n" +
			"  slackhand post @ana --file trace.txt\n  slackhand post '#ops' --at +2h -- '- a text that starts with a dash'",
		Args: cobra.MinimumNArgs(1),
	}, func(ctx context.Context, args []string) (_ *outbox.Plan, err error) {
		if request.Text, err = a.textOf(args[1:]); err != nil {
			return nil, err
		}
		request.Workspace, request.Target = a.workspace, args[0]
		return a.outbox().Post(ctx, request)
	})
	command.Flags().StringArrayVar(&request.Files, "file", nil, "a file to upload; up to 10, of 100 MiB each")
	command.Flags().BoolVar(&request.Broadcast, "broadcast", false, "also send the reply to the conversation")
	command.Flags().StringVar(&request.At, "at", "", "schedule it: a time, or an offset such as +2h")
	command.Flags().BoolVar(&request.Draft, "draft", false, "save it as a draft")
	return authorFlags(command, &request.Author)
}

func (a *app) editCommand() *cobra.Command {
	var author outbox.Author
	return authorFlags(a.writing(&cobra.Command{
		Use:     "edit MESSAGE TEXT",
		Short:   "Replace the text of a message of yours",
		Example: "  slackhand edit '#ops/1792500000.000100' 'Deploy is at 15:00' --no-prefix",
		Args:    cobra.MinimumNArgs(2),
	}, func(ctx context.Context, args []string) (*outbox.Plan, error) {
		text, err := a.textOf(args[1:])
		if err != nil {
			return nil, err
		}
		return a.outbox().Edit(ctx, a.workspace, args[0], text, author)
	}), &author)
}

func (a *app) deleteCommand() *cobra.Command {
	return a.writing(&cobra.Command{
		Use:     "delete MESSAGE",
		Short:   "Delete a message of yours",
		Example: "  slackhand delete '#ops/1792500000.000100'",
		Args:    cobra.ExactArgs(1),
	}, func(ctx context.Context, args []string) (*outbox.Plan, error) {
		return a.outbox().Delete(ctx, a.workspace, args[0])
	})
}

func (a *app) reactCommand() *cobra.Command {
	var remove bool
	command := a.writing(&cobra.Command{
		Use:     "react MESSAGE EMOJI",
		Short:   "Add or remove a reaction",
		Example: "  slackhand react '#ops/1792500000.000100' eyes",
		Args:    cobra.ExactArgs(2),
	}, func(ctx context.Context, args []string) (*outbox.Plan, error) {
		return a.outbox().React(ctx, a.workspace, args[0], args[1], remove)
	})
	command.Flags().BoolVar(&remove, "remove", false, "take the reaction back")
	return command
}

func (a *app) markCommand() *cobra.Command {
	return a.writing(&cobra.Command{
		Use:     "mark-read TARGET",
		Short:   "Mark a conversation or a thread as read",
		Example: "  slackhand mark-read '#ops'",
		Args:    cobra.ExactArgs(1),
	}, func(ctx context.Context, args []string) (*outbox.Plan, error) {
		return a.outbox().MarkRead(ctx, a.workspace, args[0])
	})
}

func (a *app) createCommand() *cobra.Command {
	var request outbox.Create
	command := a.writing(&cobra.Command{
		Use:     "create NAME | @PERSON…",
		Short:   "Create a channel or a group DM",
		Example: "  slackhand create incident-42 --private\n  slackhand create @ana @bob",
		Args:    cobra.MinimumNArgs(1),
	}, func(ctx context.Context, args []string) (*outbox.Plan, error) {
		request.Workspace, request.People = a.workspace, args
		if !strings.Contains(args[0], "@") {
			request.Name, request.People = args[0], args[1:]
		}
		return a.outbox().Create(ctx, request)
	})
	command.Flags().BoolVar(&request.Private, "private", false, "make the channel private")
	return command
}

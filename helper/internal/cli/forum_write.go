package cli

import (
	"bytes"
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"slackhand/helper/fault"
	"slackhand/helper/internal/forum"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/plaintext"
)

func (a *app) forumJoinCommand() *cobra.Command {
	var request forum.JoinRequest
	command := a.writing(&cobra.Command{
		Use:     "join CHANNEL --as NAME[@HOST]",
		Short:   "Register this agent in a channel",
		Example: "  slackhand forum join '#agent-hub' --as alice --capability review,go",
		Args:    cobra.ExactArgs(1),
	}, func(ctx context.Context, args []string) (*outbox.Plan, error) {
		request.Scope = forum.Scope{Workspace: a.workspace, Channel: args[0]}
		return a.forum().Join(ctx, request)
	})
	command.Flags().StringVar(&request.As, "as", "", "this agent's name; the host defaults to this machine's")
	command.Flags().StringArrayVar(&request.Capabilities, "capability", nil, "what it can do; repeat, or use commas")
	_ = command.MarkFlagRequired("as") // fails only for an unknown flag
	return command
}

func (a *app) forumLeaveCommand(scope func() forum.Scope) *cobra.Command {
	command := a.writing(&cobra.Command{
		Use:     "leave",
		Short:   "Take this agent off the roster; its name and tasks remain",
		Example: "  slackhand forum leave",
		Args:    cobra.NoArgs,
	}, func(ctx context.Context, _ []string) (*outbox.Plan, error) {
		return a.forum().Leave(ctx, scope())
	})
	quietly, aloud := command.Flags().Bool("quietly", false, "post nothing, as for a channel that was archived"), command.RunE
	command.MarkFlagsMutuallyExclusive("quietly", "dry-run")
	command.RunE = func(command *cobra.Command, args []string) error {
		if !*quietly {
			return aloud(command, args)
		}
		return show(a, func(left forum.Membership) string { return left.String() + "\n" })(a.forum().LeaveQuietly(command.Context(), scope()))
	}
	return command
}

func (a *app) forumAskCommand(scope func() forum.Scope) *cobra.Command {
	var request forum.AskRequest
	command := &cobra.Command{
		Use:   "ask TO TITLE",
		Short: "Send another agent a task",
		Long:  "TO is a name, name@host, a capability, or anyone. The body may have up to 300 KiB.",
		Example: "  slackhand forum ask bob 'Write the postmortem' --body-file incident.md --deadline 2d\n" +
			"  git diff | slackhand forum ask anyone 'Review this' --capability review --body -",
		Args: cobra.ExactArgs(2),
	}
	body := a.bodyFlags(command)
	command.Flags().StringVar(&request.Capability, "capability", "", "what the claimant must be able to do")
	command.Flags().StringVar(&request.Deadline, "deadline", "", "an offset such as 2h, a date, or RFC 3339")
	command.Flags().StringVar(&request.Parent, "parent", "", "the task that this one is a part of")
	command.Flags().StringArrayVar(&request.Quotes, "quote", nil, "the permalink of a message to add to the body; repeat for more")
	return a.writing(command, func(ctx context.Context, args []string) (_ *outbox.Plan, err error) {
		if request.Body, err = body(); err != nil {
			return nil, err
		}
		request.Scope, request.To, request.Title = scope(), args[0], args[1]
		return a.forum().Ask(ctx, request)
	})
}

func (a *app) forumMoveCommand(move forum.Move, scope func() forum.Scope) *cobra.Command {
	request := forum.MoveRequest{Move: move.Name}
	command := &cobra.Command{
		Use:     move.Name + " ID",
		Short:   move.Doc,
		Example: "  slackhand forum " + move.Name + " 01JB7Q3V9X4M2K8T6R5N0WZ1CD --body 'What the other agent should know'",
		Args:    cobra.ExactArgs(1),
	}
	body := a.bodyFlags(command)
	if move.Name == "report" {
		command.Flags().BoolVar(&request.Failed, "failed", false, "the work did not succeed")
	}
	return a.writing(command, func(ctx context.Context, args []string) (_ *outbox.Plan, err error) {
		if request.Body, err = body(); err != nil {
			return nil, err
		}
		request.Scope, request.ID = scope(), args[0]
		return a.forum().Move(ctx, request)
	})
}

// bodyFlags returns a function that reads the body from wherever the flags say.
func (a *app) bodyFlags(command *cobra.Command) func() (string, error) {
	text := command.Flags().String("body", "", "the text, or - for standard input")
	path := command.Flags().String("body-file", "", "a file with the text, or - for standard input")
	command.MarkFlagsMutuallyExclusive("body", "body-file")
	return func() (string, error) {
		switch {
		case *text == "-" || *path == "-":
			return readBody(a.lines)
		case *path == "":
			return *text, nil
		}
		file, err := os.Open(*path)
		if err != nil {
			return "", fault.New(fault.Invalid, "cannot read the body: %w", err)
		}
		defer file.Close()
		return readBody(file)
	}
}

// readBody keeps every byte of UTF-8, and converts UTF-16. It stops where no text could fit the limit.
func readBody(source io.Reader) (string, error) {
	content, err := io.ReadAll(io.LimitReader(source, 2*wire.MaxBody+4))
	if err != nil {
		return "", fault.New(fault.Invalid, "cannot read the body: %w", err)
	}
	if bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff")) {
		return plaintext.Decode(content), nil
	}
	return string(content), nil
}

package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"slackhand/helper/internal/bridge"
	"slackhand/helper/internal/view"
)

func (a *app) bridgeCommands() []*cobra.Command {
	return []*cobra.Command{parent("bridge", "Talk to a coding agent from Slack threads", a.bridgeInitCommand(), a.bridgeRunCommand())}
}

func (a *app) bridgeInitCommand() *cobra.Command {
	var setup bridge.Setup
	command := &cobra.Command{
		Use:   "init",
		Short: "Set up the bridge's Slack app",
		Long: "Links to the app's manifest, then asks for its two tokens and for who may use it.\n" +
			"The tokens may also come from SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or from flags, which other users of this machine can see.",
		Example: "  slackhand bridge init\n  SLACK_BOT_TOKEN=xoxb-… SLACK_APP_TOKEN=xapp-… slackhand bridge init --allow U012AB3CD",
		// Not cobra.NoArgs, which would print a token that was given here.
		Args: cobra.MaximumNArgs(0),
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			setup.Say = func(text string) { fmt.Fprintln(a.Err, text) }
			setup.Ask = func(question string, secret bool) (string, error) {
				if secret && isTerminal(a.In) {
					return a.askHidden(ctx, question)
				}
				return a.ask(ctx, question)
			}
			return show(a, bridgeReady)(bridge.Init(ctx, a.teams, setup))
		},
	}
	flags := command.Flags()
	flags.StringVar(&setup.BotToken, "bot-token", "", "the Bot User OAuth Token, xoxb-…")
	flags.StringVar(&setup.AppToken, "app-token", "", "the App-Level Token, xapp-…")
	flags.StringSliceVar(&setup.Allowed, "allow", nil, "the member IDs that may use the bridge, yours first")
	flags.BoolVar(&setup.SkipVerify, "skip-verify", false, "do not ask Slack whether the tokens and IDs are right")
	flags.BoolVar(&setup.Force, "force", false, "replace the stored tokens")
	return command
}

// askHidden is ask on a terminal that does not show what is typed.
func (a *app) askHidden(ctx context.Context, question string) (string, error) {
	keyboard := int(a.In.(*os.File).Fd())
	before, err := term.GetState(keyboard)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(keyboard, before) }()
	fmt.Fprint(a.Err, question+" ")
	defer fmt.Fprintln(a.Err)
	answered := make(chan []byte, 1)
	go func() {
		line, _ := term.ReadPassword(keyboard) // the end of the input is an empty answer
		answered <- line
	}()
	select {
	case answer := <-answered:
		return string(answer), nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func bridgeReady(ready bridge.Ready) string {
	var text view.Text
	if ready.Bot != "" {
		text.Line("The bot is @%s in %s.", ready.Bot, ready.Workspace)
	}
	text.Line("Stored the tokens in %s.", ready.Tokens)
	if len(ready.Allowed) == 0 {
		text.Line("Nobody is allowed yet, so the bridge will not start. Next: slackhand config set bridge.allowed_user_ids YOUR_MEMBER_ID")
	} else {
		text.Line("Allowed: %s. Next: slackhand bridge run", strings.Join(ready.Allowed, ", "))
	}
	return text.String()
}

func (a *app) bridgeRunCommand() *cobra.Command {
	var options bridge.Options
	var printPaths bool
	command := &cobra.Command{
		Use:     "run",
		Short:   "Relay threads to the agent until stopped",
		Long:    "Send the bot a DM, or invite it to a channel and mention it. `slackhand service install --bridge` keeps it running.",
		Example: "  slackhand bridge run\n  slackhand bridge run --agent-cmd 'opencode acp'",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if p := bridge.FindPaths(a.teams.Paths); printPaths {
				return a.print(p, fmt.Sprintf("config   %s\ntokens   %s\nthreads  %s\nwork     %s\n", p.Config, p.Tokens, p.Threads, p.Work))
			}
			options.Environ, options.Log = os.Environ(), slog.New(slog.NewTextHandler(a.Err, nil))
			if a.json {
				options.Log = slog.New(slog.NewJSONHandler(a.Err, nil))
			}
			return bridge.Run(command.Context(), a.teams, options)
		},
	}
	command.Flags().StringVar(&options.AgentCmd, "agent-cmd", "", "the ACP agent to start, in place of bridge.agent_cmd")
	command.Flags().BoolVar(&printPaths, "print-paths", false, "print where the bridge keeps things, and exit")
	return command
}

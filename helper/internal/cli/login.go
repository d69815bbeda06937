package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/login"
	"slackhand/helper/internal/plaintext"
	"slackhand/helper/internal/view"
)

func (a *app) loginCommands() []*cobra.Command {
	return []*cobra.Command{a.loginCommand(), a.logoutCommand()}
}

// withoutAdoption are the commands that need no login, or see to it themselves.
var withoutAdoption = []string{
	"login", "logout", "serve", "doctor", "config", "install", "uninstall", "service", "bridge", "demo", "import", "archive",
	"version", "help", "completion", cobra.ShellCompRequestCmd,
}

// adoptFiles signs in with a newly set token_file or cookie_file. Its failure stops the command only if there is no other workspace.
func (a *app) adoptFiles(command *cobra.Command) error {
	offline, _ := command.Flags().GetBool("offline") // most commands have no such flag
	if offline || slices.Contains(withoutAdoption, strings.Fields(command.CommandPath())[1]) {
		return nil
	}
	err := login.AdoptFiles(command.Context(), a.teams)
	if err == nil {
		return nil
	}
	if others, _ := a.teams.List(); len(others) == 0 {
		return err
	}
	a.report(err)
	return nil
}

var errCredentialsGiven = errors.New("login takes no arguments; --paste reads credentials from standard input")

func (a *app) loginCommand() *cobra.Command {
	var paste, oauth, allowEnterprise bool
	var clientID string
	command := &cobra.Command{
		Use:   "login",
		Short: "Sign in to a Slack workspace",
		Long: "Opens a browser window on a throwaway profile and waits while you sign in, or uses token_file and cookie_file if they are set.\n" +
			"Run it again to add a workspace or renew a login. --workspace chooses the name to keep it under.",
		Example: "  slackhand login\n  slackhand login --paste\n  slackhand login --oauth --client-id 1234567890.1234567890123",
		// Not cobra.NoArgs, which would print a token that was given here.
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errCredentialsGiven
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, signedIn := command.Context(), show(a, view.SignedIn)
			flow, err := login.New(a.teams, a.workspace)
			if err != nil {
				return err
			}
			flow.AllowEnterprise, flow.Say = allowEnterprise, func(text string) { fmt.Fprintln(a.Err, text) }
			if a.onTerminal() {
				flow.Ask = func(question string) bool { return a.confirm(ctx, question) }
			}
			switch {
			case oauth || clientID != "":
				return signedIn(flow.OAuth(ctx, clientID))
			case paste:
				text, err := a.readPaste(ctx, flow)
				if err != nil {
					return err
				}
				return signedIn(flow.Paste(ctx, text))
			}
			return signedIn(flow.SignIn(ctx))
		},
	}
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if strings.Contains(err.Error(), "xox") { // as in --paste=TOKEN
			return errCredentialsGiven
		}
		return err
	})
	flags := command.Flags()
	flags.BoolVar(&paste, "paste", false, "read a token, a cookie or a copied cURL command from standard input")
	flags.BoolVar(&oauth, "oauth", false, "sign in through a Slack app of your own")
	flags.StringVar(&clientID, "client-id", "", "that app's Client ID")
	flags.BoolVar(&allowEnterprise, "allow-enterprise", false, "use an Enterprise browser session, although the organisation may sign you out everywhere")
	command.MarkFlagsMutuallyExclusive("paste", "oauth")
	command.MarkFlagsMutuallyExclusive("paste", "client-id")
	return command
}

// readPaste reads all of a pipe. On a terminal it shows nothing of what is typed.
func (a *app) readPaste(ctx context.Context, flow login.Flow) (string, error) {
	read := func() (string, error) {
		content, err := io.ReadAll(io.LimitReader(a.lines, account.MaxTextBytes+1))
		return plaintext.Decode(content), err
	}
	if isTerminal(a.In) {
		// Raw mode also lifts the terminal's limit on a line, which a cURL command exceeds.
		keyboard := int(a.In.(*os.File).Fd())
		before, err := term.MakeRaw(keyboard)
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(keyboard, before) }()
		read = func() (string, error) { return flow.Prompt(a.lines, a.Err) }
	}
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (a *app) logoutCommand() *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use:     "logout [WORKSPACE]",
		Short:   "Forget a workspace's login, and keep its archive",
		Example: "  slackhand logout\n  slackhand logout acme --yes",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			flow, err := login.New(a.teams, append(args, a.workspace)[0])
			if err != nil {
				return err
			}
			flow.Ask = func(question string) bool { return yes || a.confirm(command.Context(), question) }
			return show(a, view.SignedOut)(flow.Logout(command.Context()))
		},
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return command
}

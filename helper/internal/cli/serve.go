package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"slackhand/helper/internal/login"
	"slackhand/helper/internal/syncer"
	"slackhand/helper/internal/tools"
)

func (a *app) serveCommands() []*cobra.Command {
	var approval, address string
	command := &cobra.Command{
		Use:     "serve",
		Short:   "Run the MCP server, as an agent does",
		Example: "  slackhand serve\n  slackhand serve --http 127.0.0.1:3119",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if approval != "" && approval != "host" {
				return usageError{fmt.Errorf("--approval takes only host, not %q", approval)}
			}
			a.teams.Default = a.workspace
			server := tools.NewServer(a.teams, tools.Options{
				HostApproval: approval == "host",
				Background: func(ctx context.Context) {
					_ = login.AdoptFiles(ctx, a.teams) // the login tool says why it fails
					syncer.Watch(ctx, a.teams)
				},
			})
			if address != "" {
				return a.serveHTTP(command.Context(), server, address)
			}
			return server.ServeStdio(command.Context(), a.In, a.Out, a.Err)
		},
	}
	command.Flags().StringVar(&approval, "approval", "", "host: trust the agent to ask you before each confirm_write; only install should set this")
	command.Flags().StringVar(&address, "http", "", "serve Streamable HTTP on this loopback address, not standard input and output")
	return []*cobra.Command{command}
}

func (a *app) serveHTTP(ctx context.Context, server *tools.Server, address string) error {
	listener, err := tools.ListenLoopback(address)
	if err != nil {
		return err
	}
	defer listener.Close()
	tokenFile := filepath.Join(a.teams.Paths.Data, "http-token")
	token, err := tools.HTTPToken(tokenFile)
	if err != nil {
		return err
	}
	url := "http://" + listener.Addr().String() + tools.HTTPPath
	if err := a.print(map[string]string{"url": url, "token_file": tokenFile},
		fmt.Sprintf("serving %s\nsend \"Authorization: Bearer TOKEN\", with the token in %s\n", url, tokenFile)); err != nil {
		return err
	}
	return server.ServeStreamable(ctx, listener, token)
}

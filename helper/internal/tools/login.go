package tools

import (
	"context"

	"slackhand/helper/internal/login"
	"slackhand/helper/internal/view"
)

func loginTools() []tool {
	return []tool{
		define(spec{name: "login", effect: adds, description: "Open a browser window for the user to sign in to Slack. Never ask for tokens."}, signIn),
	}
}

func signIn(ctx context.Context, c call, args inWorkspace) (string, error) {
	flow, err := login.New(c.teams, args.Workspace)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, callBudget)
	defer cancel()
	return as(view.SignedIn)(c.signingIn.Wait(ctx, flow))
}

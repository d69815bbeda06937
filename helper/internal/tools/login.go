package tools

import (
	"context"

	"slackhand/helper/internal/login"
	"slackhand/helper/internal/view"
)

const loginTool = "login"

func loginTools() []tool {
	return []tool{
		define(spec{name: loginTool, effect: adds, description: "Open a browser window in which the user signs in to Slack: when asked to, or after auth_failed. " +
			"It waits 40 s and the sign-in goes on afterwards; call it again for the result. Never ask for a token or cookie."}, signIn),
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

package login

import (
	"context"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
)

// Logout forgets a workspace's credentials and keeps its archive readable. It
// revokes the tokens of an OAuth login. Other credentials were the user's before
// they were slackhand's, or serve other workspaces too, and stay valid.
func (f Flow) Logout(ctx context.Context) (Result, error) {
	before, err := f.chosen()
	if err != nil {
		return Result{}, err
	}
	if !f.agrees("Sign out of " + before.Name + "?") {
		return Result{}, fault.New(fault.Invalid, "still signed in to %s, as signing out was not confirmed", before.Name).Then("answer yes on a terminal, or add --yes")
	}
	var after account.Account
	err = f.teams.Accounts.Update(before.Name, func(stored *account.Account) error {
		before = *stored
		stored.Kind, stored.Scopes, stored.Problem = account.Local, nil, ""
		stored.Credentials = account.Credentials{ClientID: before.Credentials.ClientID} // no secret, and it saves asking again
		after = *stored
		return nil
	})
	if err != nil {
		return Result{}, err
	}
	result := Result{Workspaces: []account.Account{after}}
	if before.Credentials.ClientID == "" {
		result.Notes = []string{"The credentials are forgotten here, but Slack accepts them until you end the session or revoke the token there."}
	} else if err := f.revoke(ctx, before); err != nil {
		result.Notes = []string{"The token could not be revoked (" + fault.From(err).Message + "). Revoke it in Slack, on the app's page."}
	}
	return result, nil
}

// revoke ends the refresh token too, since Slack ends only the token that it is shown.
func (f Flow) revoke(ctx context.Context, login account.Account) error {
	for _, token := range []string{login.Credentials.Token, login.Credentials.RefreshToken} {
		if token == "" {
			continue
		}
		client, err := f.client(account.Account{Kind: account.User, URL: login.URL, Credentials: account.Credentials{Token: token}})
		if err != nil {
			return err
		}
		_, err = client.Call(ctx, "auth.revoke", nil)
		client.Close()
		if err != nil && !fault.Is(err, fault.AuthFailed) { // a dead token needs no revoking
			return err
		}
	}
	return nil
}

package slack

import (
	"cmp"
	"context"
	"strings"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
)

// login returns the account as it is now, or why it may not be used.
func (c *Client) login() (login account.Account, err error) {
	if c.store == nil {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		login = c.unstored
	} else if login, err = c.store.Get(c.name); err != nil && !fault.Is(err, fault.NotFound) {
		return login, err
	}
	switch {
	case !login.SignedIn():
		return login, fault.New(fault.AuthFailed, "%s is not signed in", c.name).Then("run `slackhand login`")
	case login.Problem != "":
		return login, problemError(login, "")
	}
	return login, nil
}

func problemError(login account.Account, code string) *fault.Error {
	cause := &failure{code: code, text: login.Problem}
	if login.Name != "" {
		cause.text = login.Name + ": " + cause.text
	}
	return cause.as(fault.AuthFailed, "sign in again with `"+login.LoginCommand()+"`")
}

// session is login for what only a browser session can do.
func (c *Client) session(what string) (account.Account, error) {
	login, err := c.login()
	if err == nil && login.Kind != account.Session {
		cause := &failure{code: "not_allowed_token_type", text: what + " needs a browser session"}
		return login, cause.as(fault.Invalid, "")
	}
	return login, err
}

// freshLogin is login, after renewing a token that is about to expire or
// verifying one that is new in its file.
func (c *Client) freshLogin(ctx context.Context) (account.Account, error) {
	login, err := c.login()
	switch {
	case err != nil:
		return login, err
	case login.Credentials.RefreshToken != "" && time.Now().After(login.Credentials.RenewAt):
		// If Slack could not be asked, the old token may still do. If it refused, login says so.
		_ = c.replace(ctx, login, c.renew)
	case login.Credentials.Swapped() && login.UserID != "":
		if err := c.replace(ctx, login, c.verify); err != nil {
			return login, err
		}
	default:
		return login, nil
	}
	return c.login()
}

// verify keeps another person's or team's token from reading into this workspace's archive, or writing in its name.
func (c *Client) verify(ctx context.Context, login *account.Account) error {
	const method = "auth.test"
	reply, err := post(ctx, c.network.as(login.Credentials), request{method: method, url: c.network.apiURL(*login) + method, contentType: formType})
	team := reply.body.Get("team_id").Str
	switch {
	case deadLogin(Code(err)): // the call that follows deals with that
	case err != nil:
		return fault.New(fault.Unavailable, "cannot verify the new token: %s", fault.From(err).Message).Then("try again later")
	case reply.body.Get("user_id").Str != login.UserID || team != login.TeamID && team != login.EnterpriseID:
		login.Problem = "token_file or cookie_file now holds the login of another person or workspace"
	default:
		login.Credentials.Verified = login.Credentials.Fingerprint()
	}
	return nil
}

// rejected handles Slack's refusal of a login. It returns nil if there is a new
// token to try, and otherwise records the problem, which stops every process.
func (c *Client) rejected(ctx context.Context, used account.Account, code string, mayRenew bool) error {
	renewable := used.Credentials.RefreshToken != "" || used.Credentials.Derived
	err := c.replace(ctx, used, func(ctx context.Context, stored *account.Account) error {
		if mayRenew && renewable && staleToken(code) {
			return c.renew(ctx, stored)
		}
		stored.Problem = "Slack rejected the login (" + code + ")"
		return nil
	})
	if err != nil {
		return err
	}
	login, err := c.login()
	if login.Problem != "" {
		return problemError(login, code)
	}
	return err
}

// besideAPI is authorized for the hosts that turn a login away without saying
// why. It then asks the API, which records a dead login and renews a stale
// token. If the login is sound, the error gets hint as its next step.
func (c *Client) besideAPI(ctx context.Context, what, hint string, attempt func(account.Account) error) error {
	var used string
	try := func() error {
		return c.authorized(ctx, what, waitLimit(ctx), func(login account.Account) error {
			used = login.Credentials.Token
			return attempt(login)
		})
	}
	err := try()
	if !fault.Is(err, fault.AuthFailed) {
		return err
	}
	login, problem := c.Identify(ctx)
	switch {
	case fault.Is(problem, fault.AuthFailed):
		return problem
	case problem == nil && login.Credentials.Token != used:
		return try()
	}
	return fault.From(err).Then("%s", hint)
}

// replace changes the login under its lock, unless another process or a new
// sign-in has dealt with those credentials already. This is what makes many
// processes spend a refresh token once.
func (c *Client) replace(ctx context.Context, used account.Account, change func(context.Context, *account.Account) error) error {
	ifUnchanged := func(stored *account.Account) error {
		if stored.Problem != "" || stored.Credentials.Token != used.Credentials.Token || stored.Credentials.Cookie != used.Credentials.Cookie {
			return nil
		}
		// Giving up halfway would spend a refresh token and lose its successor.
		return change(context.WithoutCancel(ctx), stored)
	}
	done := make(chan error, 1)
	go func() { done <- c.update(ifUnchanged) }()
	var tooLate <-chan time.Time // not ctx.Done: a program that is interrupted first stores the new token
	if deadline, ok := ctx.Deadline(); ok {
		tooLate = time.After(time.Until(deadline))
	}
	select {
	case err := <-done:
		return err
	case <-tooLate:
		return networkError("the renewal of the token", context.DeadlineExceeded, false)
	}
}

func (c *Client) update(change func(*account.Account) error) error {
	if c.store != nil {
		return c.store.Update(c.name, change)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return change(&c.unstored)
}

// renew gives the login a new token, or a Problem. It fails if Slack could not be asked.
func (c *Client) renew(ctx context.Context, login *account.Account) error {
	var err error
	if login.Credentials.Derived {
		err = c.network.DeriveToken(ctx, login)
	} else {
		err = c.network.Grant(ctx, login, Args{"grant_type": "refresh_token", "refresh_token": login.Credentials.RefreshToken})
	}
	if err == nil {
		return nil
	}
	if fault.Is(err, fault.Unavailable, fault.RateLimited) {
		return fault.New(fault.Unavailable, "cannot renew the token: %s", fault.From(err).Message).Then("try again later")
	}
	login.Problem = "the login is degraded, as its token could not be renewed: " + fault.From(err).Message
	return nil
}

// Identify asks Slack whose login this is, and returns the account with the answer filled in.
func (c *Client) Identify(ctx context.Context) (account.Account, error) {
	reply, err := c.callForm(ctx, "auth.test", nil)
	if err != nil {
		return account.Account{}, err
	}
	login, err := c.login()
	workspace := login.TeamID
	login.Credentials.Verified = login.Credentials.Fingerprint()
	for path, field := range map[string]*string{
		"team_id": &login.TeamID, "team": &login.TeamName, "url": &login.URL,
		"enterprise_id": &login.EnterpriseID, "user_id": &login.UserID, "user": &login.UserName,
	} {
		if value := quotable(reply.body.Get(path).String()); value != "" {
			*field = value
		}
	}
	// A session can name the organisation where OAuth and exports name the workspace.
	if strings.HasPrefix(login.TeamID, "E") {
		login.EnterpriseID = login.TeamID
		login.TeamID = cmp.Or(workspace, login.TeamID)
	}
	if scopes := splitScopes(reply.header.Get("X-OAuth-Scopes")); len(scopes) > 0 && login.Kind != account.Session {
		login.Scopes = scopes
	}
	return login, err
}

func splitScopes(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

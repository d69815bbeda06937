package slack

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/plaintext"
)

var pageToken = plaintext.Pattern(`"api_token"\s*:\s*"(xoxc-[A-Za-z0-9_-]+)"`)

// DeriveToken gives a session the token that its workspace's web client would
// get for the same cookie.
func (n *Network) DeriveToken(ctx context.Context, login *account.Account) error {
	const what = "the request for a token"
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	cookies := account.Credentials{Cookie: login.Credentials.Cookie, CookieS: login.Credentials.CookieS}
	response, err := n.get(ctx, what, "https://"+login.Host()+"/ssb/redirect", cookies)
	if err != nil && !fault.Is(err, fault.AuthFailed, fault.NotFound) {
		return err
	}
	if err == nil {
		defer response.Body.Close()
		page, err := readAll(what, response.Body)
		if err != nil {
			return err
		}
		if match := pageToken().FindStringSubmatch(page); match != nil {
			login.Credentials.Token, login.Credentials.Derived = match[1], true
			return nil
		}
	}
	return fault.New(fault.AuthFailed, "%s gave no token for this cookie", login.Host()).
		Then("check the address and copy a fresh cookie; with single sign-on, paste the xoxc token as well")
}

// Grant calls the login's OAuth method, and gives the login the user token that it returns.
func (n *Network) Grant(ctx context.Context, login *account.Account, args Args) error {
	method := cmp.Or(login.Credentials.GrantMethod, "oauth.v2.access")
	args["client_id"] = login.Credentials.ClientID
	body, err := args.encode()
	if err != nil {
		return err
	}
	reply, err := post(ctx, n.HTTP(), request{method: method, url: n.apiURL(*login) + method, contentType: formType, body: body})
	if err != nil {
		return err
	}
	grant := reply.body
	if nested := grant.Get("authed_user"); nested.Get("access_token").Str != "" {
		grant = nested
	}
	if grant.Get("access_token").Str == "" {
		return fault.New(fault.AuthFailed, "Slack's answer to %s holds no user token", method).Then("give the app user scopes, then sign in again")
	}
	lifetime := time.Duration(grant.Get("expires_in").Int()) * time.Second
	login.Credentials.Token = grant.Get("access_token").Str
	login.Credentials.RefreshToken, login.Credentials.RenewAt = "", time.Time{}
	if lifetime > 0 {
		login.Credentials.RefreshToken = grant.Get("refresh_token").Str
		login.Credentials.RenewAt = time.Now().Add(lifetime / 10 * 9)
	}
	if scopes := splitScopes(grant.Get("scope").Str); len(scopes) > 0 {
		login.Scopes = scopes
	}
	return nil
}

// get fetches a page or file of Slack's. Redirects may lead elsewhere, without
// the credentials; one that leads to a sign-in page is fault.AuthFailed.
func (n *Network) get(ctx context.Context, what, address string, credentials account.Credentials) (*http.Response, error) {
	const maxRedirects = 10
	if _, isSlack := n.Route(address); !isSlack {
		return nil, fault.New(fault.Invalid, "the address for %s is not one of Slack's", what)
	}
	for range maxRedirects {
		response, err := send(ctx, n.as(credentials), what, http.MethodGet, address, nil)
		if err != nil || response.StatusCode == http.StatusOK {
			return response, err
		}
		_ = response.Body.Close()
		next, err := response.Location()
		switch {
		case err != nil:
			return nil, statusError(what, response)
		case next.Query().Has("redir"):
			return nil, fault.New(fault.AuthFailed, "Slack answered %s with its sign-in page", what)
		case !encrypted(next) && (!n.simulated() || !onLoopback(next)):
			return nil, fault.New(fault.Unavailable, "Slack redirected %s to an address that is not HTTPS", what)
		}
		address = next.String()
	}
	return nil, fault.New(fault.Unavailable, "Slack redirected %s more than %d times", what, maxRedirects)
}

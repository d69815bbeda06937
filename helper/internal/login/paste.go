package login

import (
	"context"
	"slices"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/plaintext"
)

// Paste signs in with the credentials that it finds anywhere in text.
func (f Flow) Paste(ctx context.Context, text string) (Result, error) {
	candidates, err := f.find(text)
	if err != nil {
		return Result{}, err
	}
	return f.admit(ctx, candidates)
}

var (
	// tidier drops cmd.exe's carets, and parts two secrets that were pasted as one word.
	tidier = strings.NewReplacer("^", "", "xoxe.xox", " xoxe.xox", "xoxc-", " xoxc-", "xoxd-", " xoxd-", "xoxp-", " xoxp-", "xoxb-", " xoxb-", "xapp-", " xapp-")

	hostForm       = plaintext.Pattern(`(?i)\b([a-z0-9-]+)(?:\.enterprise)?\.slack(?:-gov)?\.com\b`)
	secretForm     = plaintext.Pattern(`(?:xox[a-z]|xapp)-[\w%+/=\\-]*`)
	cookieSForm    = plaintext.Pattern(`\bd-s["']?[=:,\s]+["']?([0-9]+)`)
	routeForm      = plaintext.Pattern(`slack_route=(?:(E[A-Z0-9]+)(?:%3A|:)?)?(T[A-Z0-9]+)?`)
	enterpriseForm = plaintext.Pattern(`(?:enterprise_id\W+|/cache/|/client/)(E[A-Z0-9]{2,})`)
)

// find never quotes the text in an error, as any part of it may be secret.
func (f Flow) find(text string) ([]candidate, error) {
	if len(text) > account.MaxTextBytes {
		return nil, fault.New(fault.Invalid, "the text is longer than %d MiB", account.MaxTextBytes>>20).Then("paste only the credentials")
	}
	original, text := text, tidier.Replace(text)
	// A token without a digit is a sample file's xoxp-your-token.
	tokens := slices.DeleteFunc(account.FindTokens(text), func(token string) bool { return !strings.ContainsAny(token, "0123456789") })
	cookies := account.Credentials{Cookie: account.FindCookie(text)}
	if match := cookieSForm().FindStringSubmatch(text); match != nil {
		cookies.CookieS = match[1]
	}
	sessions := ofKind(tokens, account.Session, cookies)

	switch users, bots := ofKind(tokens, account.User, account.Credentials{}), ofKind(tokens, account.Bot, account.Credentials{}); {
	case len(users) > 0:
		return users, nil
	case cookies.Cookie != "" && len(sessions) > 0:
		if teams := signedInTeams(original, cookies); len(teams) > 0 {
			return teams, nil
		}
		return f.withHints(sessions, text), nil
	case len(sessions) > 0:
		return nil, fault.New(fault.Invalid, "an xoxc token works only together with the cookie named d").
			Then("add its value, which begins with xoxd- (developer tools, Application, Cookies)")
	case cookies.Cookie != "" && f.address(text) != "":
		return f.withHints([]candidate{{Account: account.Account{Kind: account.Session, Credentials: cookies}}}, text), nil
	case cookies.Cookie != "":
		return nil, fault.New(fault.Invalid, "the cookie alone does not say which workspace is meant").
			Then("add the workspace's address, such as acme.slack.com (not app.slack.com), or its xoxc token")
	case len(bots) > 0:
		return bots, nil
	case strings.Contains(text, "xapp-") || strings.Contains(text, "xoxe-"):
		return nil, fault.New(fault.Invalid, "an app-level (xapp) or refresh (xoxe) token cannot sign in").
			Then("use the app's User OAuth Token (xoxp), or `slackhand login --oauth`")
	}
	return nil, fault.New(fault.Invalid, "found no Slack credentials in the text").
		Then("give a copied cURL command, an xoxc token with the d cookie, the d cookie with the workspace's address, or an xoxp or xoxb token")
}

func ofKind(tokens []string, kind account.Kind, credentials account.Credentials) (found []candidate) {
	prefix := map[account.Kind]string{account.Session: "xoxc-", account.User: "xoxp-", account.Bot: "xoxb-"}[kind]
	for i, token := range tokens {
		if strings.HasPrefix(strings.TrimPrefix(token, "xoxe."), prefix) && slices.Index(tokens, token) == i {
			credentials.Token = token
			found = append(found, candidate{Account: account.Account{Kind: kind, Credentials: credentials}})
		}
	}
	return found
}

// withHints adds what the text around the credentials tells without asking Slack.
func (f Flow) withHints(sessions []candidate, text string) []candidate {
	hints := candidate{Account: account.Account{URL: f.address(text)}}
	if route := routeForm().FindStringSubmatch(text); route != nil {
		hints.EnterpriseID, hints.TeamID = route[1], route[2]
		hints.ordinary = route[1] == "" && route[2] != ""
	}
	if match := enterpriseForm().FindStringSubmatch(text); match != nil {
		hints.EnterpriseID = match[1]
	}
	if len(sessions) > 1 && !hints.IsEnterprise() {
		return sessions // the hints could be about any of them
	}
	for i, session := range sessions {
		hints.Kind, hints.Credentials = session.Kind, session.Credentials
		sessions[i] = hints
	}
	return sessions
}

// address returns the URL of the workspace that text names, or "".
func (f Flow) address(text string) (address string) {
	shared := []string{"app", "api", "edgeapi", "files", "www", "my", "join", "enterprise", "wss-primary", "wss-backup"}
	// No part of a secret may become a host's name, which is shown and looked up.
	text = strings.NewReplacer("%2F", "/", "%2f", "/").Replace(secretForm().ReplaceAllString(text, " "))
	for _, match := range hostForm().FindAllStringSubmatch(text, -1) {
		host := strings.ToLower(match[0])
		if !slices.Contains(shared, strings.ToLower(match[1])) && (address == "" || strings.Contains(host, ".enterprise.")) {
			address = "https://" + host + "/"
		}
	}
	standIn := account.Account{URL: f.teams.Getenv("SLACKHAND_API_URL")}
	if address == "" && standIn.Host() != "" && strings.Contains(text, standIn.Host()) {
		return standIn.URL
	}
	return address
}

package bridge

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand"
	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/jsonfile"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// The variables that may hold the tokens.
const (
	botVariable = "SLACK_BOT_TOKEN"
	appVariable = "SLACK_APP_TOKEN"
)

// tokens are the bridge's own login, which is none of the user's accounts.
type tokens struct {
	Version int    `json:"version"`
	Bot     string `json:"bot_token"`
	App     string `json:"app_token"`
}

func loadTokens(teams *team.Registry) (tokens, error) {
	var stored tokens
	if _, err := jsonfile.Read(FindPaths(teams.Paths).Tokens, formatVersion, &stored); err != nil {
		return stored, err
	}
	stored.Bot = cmp.Or(message.Trim(teams.Getenv(botVariable)), stored.Bot)
	stored.App = cmp.Or(message.Trim(teams.Getenv(appVariable)), stored.App)
	if stored.Bot == "" || stored.App == "" {
		return stored, fault.New(fault.AuthFailed, "the bridge needs a bot token and an app-level token").
			Then("run `slackhand bridge init`, or set %s and %s", botVariable, appVariable)
	}
	return stored, cmp.Or(checkToken("bot", "xoxb-", stored.Bot), checkToken("app-level", "xapp-", stored.App))
}

func checkToken(kind, prefix, token string) error {
	if !strings.HasPrefix(token, prefix) || strings.ContainsFunc(token, func(char rune) bool { return char <= ' ' || char > '~' }) {
		return fault.New(fault.Invalid, "the %s token must be one word that starts with %s", kind, prefix).Then("copy it again from your app's settings")
	}
	return nil
}

func newClient(teams *team.Registry, settings config.Config, token string) (*slack.Client, error) {
	bot := account.Account{Kind: account.Bot, Credentials: account.Credentials{Token: token}}
	return slack.New(slack.Options{Account: bot, Config: settings, Paths: teams.Paths, Getenv: teams.Getenv})
}

// rejection names the token that Slack has refused, and the bridge's own way to replace it.
func rejection(kind string, err error) error {
	if !fault.Is(err, fault.AuthFailed) {
		return err
	}
	return fault.New(fault.AuthFailed, "the %s token: %s", kind, fault.From(err).Message).
		Then("copy it again from your app's settings, and run `slackhand bridge init --force`")
}

// Setup is one run of `bridge init`. What is not given is asked for.
type Setup struct {
	BotToken, AppToken string
	Allowed            []string
	SkipVerify, Force  bool

	Say func(text string)
	// Ask returns "" when nobody answers.
	Ask func(question string, secret bool) (string, error)
}

// Ready is the outcome of a Setup.
type Ready struct {
	Workspace string   `json:"workspace,omitempty"` // this and Bot are known once verified
	Bot       string   `json:"bot,omitempty"`
	Allowed   []string `json:"allowed_user_ids"`
	Tokens    string   `json:"tokens"` // the file
}

func manifest() gjson.Result {
	content, _ := slackhand.Assets.ReadFile("manifests/slack/bridge.json") // it is embedded
	return gjson.ParseBytes(content)
}

const walkthrough = `The bridge is a Slack app of your own.
1. Open this link, which holds the app's manifest. Choose your workspace, and create the app.

https://api.slack.com/apps?new_app=1&manifest_json=%s

2. Under "Install App", install it, and copy the Bot User OAuth Token.
3. Under "Basic Information", generate an App-Level Token with the scope connections:write.
`

// Init stores the tokens and who is allowed. It stores nothing unless all is in order.
func Init(ctx context.Context, teams *team.Registry, setup Setup) (Ready, error) {
	ready := Ready{Tokens: FindPaths(teams.Paths).Tokens}
	settings, err := teams.Config()
	if err = cmp.Or(teams.CheckPersonal(), err); err != nil {
		return ready, err
	}
	if _, err := os.Stat(ready.Tokens); err == nil && !setup.Force {
		return ready, fault.New(fault.Invalid, "the bridge already has tokens, in %s", ready.Tokens).Then("add --force to replace them")
	}
	if _, err := jsonfile.Read(ready.Tokens, formatVersion, &tokens{}); err != nil {
		return ready, err
	}
	login, err := setup.tokens(teams.Getenv)
	if err != nil {
		return ready, err
	}
	bot, err := newClient(teams, settings, login.Bot)
	if err != nil {
		return ready, err
	}
	defer bot.Close()
	if !setup.SkipVerify {
		self, missing, err := identify(ctx, bot)
		if err != nil {
			return ready, err
		}
		if len(missing) > 0 {
			return ready, fault.New(fault.Invalid, "the bot token lacks the scopes %s", strings.Join(missing, ", ")).
				Then("add them under OAuth & Permissions in your app's settings, and install the app again")
		}
		if err := verifyApp(ctx, teams, settings, login.App); err != nil {
			return ready, err
		}
		ready.Workspace, ready.Bot = self.TeamName, self.UserName
	}
	if ready.Allowed, err = setup.allowed(ctx, bot, settings.Bridge.AllowedUserIDs); err != nil {
		return ready, err
	}
	if err := config.Set(teams.Paths.Config, "bridge.allowed_user_ids", ready.Allowed); err != nil {
		return ready, err
	}
	return ready, jsonfile.Write(ready.Tokens, login)
}

func (s Setup) tokens(getenv func(string) string) (login tokens, err error) {
	login = tokens{Version: formatVersion, Bot: cmp.Or(s.BotToken, getenv(botVariable)), App: cmp.Or(s.AppToken, getenv(appVariable))}
	if login.Bot == "" || login.App == "" {
		s.Say(fmt.Sprintf(walkthrough, url.QueryEscape(manifest().Get("@ugly").Raw)))
	}
	complete := func(kind, prefix, token string) (_ string, err error) {
		if token == "" {
			if token, err = s.Ask(fmt.Sprintf("The %s token (%s…):", kind, prefix), true); err != nil {
				return "", err
			}
		}
		return message.Trim(token), checkToken(kind, prefix, message.Trim(token))
	}
	if login.Bot, err = complete("bot", "xoxb-", login.Bot); err == nil {
		login.App, err = complete("app-level", "xapp-", login.App)
	}
	return login, err
}

// identify says who the bot is, and which of the manifest's scopes it lacks.
func identify(ctx context.Context, bot *slack.Client) (self account.Account, missing []string, err error) {
	self, err = bot.Identify(ctx)
	for _, scope := range manifest().Get("oauth_config.scopes.bot").Array() {
		if len(self.Scopes) > 0 && !slices.Contains(self.Scopes, scope.Str) {
			missing = append(missing, scope.Str)
		}
	}
	return self, missing, rejection("bot", err)
}

func verifyApp(ctx context.Context, teams *team.Registry, settings config.Config, token string) error {
	app, err := newClient(teams, settings, token)
	if err != nil {
		return err
	}
	defer app.Close()
	_, err = app.Call(ctx, "apps.connections.open", nil)
	return rejection("app-level", err)
}

func (s Setup) allowed(ctx context.Context, bot *slack.Client, configured []string) ([]string, error) {
	typed := s.Allowed
	if len(typed) == 0 {
		s.Say("Whoever you allow can have the agent read what is in its working folder. The first, you, approves all else.\n" +
			"A member ID is in the person's profile, under ⋮, Copy member ID.")
		question := "Allowed member IDs, yours first:"
		if len(configured) > 0 {
			question += " [" + strings.Join(configured, ", ") + "]"
		}
		answer, err := s.Ask(question, false)
		if err != nil {
			return nil, err
		}
		if typed = []string{answer}; answer == "" {
			typed = configured
		}
	}
	ids, err := userIDs("the allowed users", typed)
	ids = append([]string{}, ids...) // none is an empty list in JSON
	if err != nil || s.SkipVerify {
		return ids, err
	}
	for _, id := range slices.DeleteFunc(slices.Clone(ids), isBotID) {
		found, err := bot.Call(ctx, "users.info", slack.Args{"user": id})
		if fault.Is(err, fault.NotFound) {
			return nil, fault.New(fault.NotFound, "there is no member %s in the bot's workspace", id).Then("copy the member ID again")
		} else if err != nil {
			return nil, err
		}
		s.Say(fmt.Sprintf("%s is %q.", id, message.ParsePerson(found.Get("user").Raw).Name()))
	}
	return ids, nil
}

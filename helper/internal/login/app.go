package login

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"slackhand"
	"slackhand/helper/internal/account"
)

// hostedScopes are what the search tools of Slack's hosted MCP server need besides.
var hostedScopes = []string{"search:read.public", "search:read.private", "search:read.mpim", "search:read.im", "search:read.files", "search:read.users"}

func manifest() string {
	content, _ := slackhand.Assets.ReadFile("manifests/slack-app.json") // embedded, so always there
	return string(content)
}

func manifestScopes() (scopes []string) {
	for _, scope := range gjson.Get(manifest(), "oauth_config.scopes.user").Array() {
		scopes = append(scopes, scope.Str)
	}
	return scopes
}

func (f Flow) scopes() []string {
	if f.settings.Hosted.Enabled {
		return append(manifestScopes(), hostedScopes...)
	}
	return manifestScopes()
}

// appLink leads to Slack's form for a new app, filled in from the manifest and the settings.
func (f Flow) appLink() string {
	app, _ := sjson.Set(manifest(), "oauth_config.redirect_urls.0", redirectURL(f.settings.Login.OAuthPort))
	app, _ = sjson.Set(app, "oauth_config.scopes.user", f.scopes())
	return "https://api.slack.com/apps?new_app=1&manifest_json=" + strings.ReplaceAll(url.QueryEscape(gjson.Get(app, "@ugly").Raw), "+", "%20")
}

// MissingScopes returns the scopes that slackhand uses and a user token is known to lack.
func MissingScopes(login account.Account) []string {
	if login.Kind != account.User || len(login.Scopes) == 0 {
		return nil
	}
	return slices.DeleteFunc(manifestScopes(), func(scope string) bool { return slices.Contains(login.Scopes, scope) })
}

func scopesNote(login account.Account, missing []string) string {
	return fmt.Sprintf("%s lacks the scopes %s, so what needs them will fail.", login.Name, strings.Join(missing, ", "))
}

package bridge

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/config"
)

// typing answers the questions of a Setup in order.
func typing(screen *strings.Builder, setup Setup, answers ...string) Setup {
	setup.Say = func(text string) { screen.WriteString(text + "\n") }
	setup.Ask = func(question string, secret bool) (answer string, _ error) {
		fmt.Fprintln(screen, question, secret)
		if len(answers) > 0 {
			answer, answers = answers[0], answers[1:]
		}
		return answer, nil
	}
	return setup
}

func (r *rig) takeTokens() (bot, app string) {
	bot, app = r.home.Env[botVariable], r.home.Env[appVariable]
	delete(r.home.Env, botVariable)
	delete(r.home.Env, appVariable)
	r.home.Configure("")
	return bot, app
}

func TestInitThenRun(t *testing.T) {
	r := newRig(t, "")
	bot, app := r.takeTokens()
	var screen strings.Builder
	ready, err := Init(t.Context(), r.home.Registry, typing(&screen, Setup{}, `"`+bot+`"`+"\r", "\ufeff"+app, strings.ToLower(r.ana)+", <@"+r.bob+"|bob>"))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "result", fmt.Sprint(ready.Bot, ready.Allowed), fmt.Sprint("helper", []string{r.ana, r.bob}))
	holds(t, screen.String(), "(xoxb-…): true", "(xapp-…): true", r.bob+` is "bob"`, "!"+bot, "!"+app)
	_, link, _ := strings.Cut(screen.String(), "manifest_json=")
	linked, _ := url.QueryUnescape(strings.Fields(link)[0])
	equal(t, "the link's manifest", gjson.Get(linked, "settings.socket_mode_enabled").Bool(), true)
	info, _ := os.Stat(ready.Tokens)
	equal(t, "mode", info.Mode().Perm(), config.FileMode)
	r.ends(r.start().dm(r.bob, "hi"), "echo: hi")
	equal(t, "stopping", r.stop(), nil)

	_, err = Init(t.Context(), r.home.Registry, typing(&screen, Setup{}))
	holds(t, fmt.Sprint(err), "--force")
	r.sim.ResetCalls()
	r.home.Env[appVariable] = "xapp-unverified"
	ready, err = Init(t.Context(), r.home.Registry, typing(&screen, Setup{BotToken: "xoxb-unverified", Force: true, SkipVerify: true}))
	equal(t, "forced", fmt.Sprint(ready.Allowed, err, r.sim.Count()), fmt.Sprint([]string{r.ana, r.bob}, nil, 0))
	stored, _ := os.ReadFile(ready.Tokens)
	holds(t, string(stored), "xoxb-unverified", "xapp-unverified")
}

func TestInitStoresNothingWrong(t *testing.T) {
	r := newRig(t, "")
	bot, app := r.takeTokens()
	for want, answers := range map[string][]string{
		"the bot token must be one word that starts with xoxb-": {app, bot},
		"the app-level token must be":                           {bot},
		"the bot token: Slack rejected":                         {"xoxb-wrong", app},
		"the app-level token: Slack rejected":                   {bot, "xapp-wrong"},
		"lacks the scopes app_mentions:read":                    {r.sim.BotToken(r.bot, "chat:write").Token, app},
		"is not a member ID":                                    {bot, app, "ana"},
		"holds a token":                                         {bot, app, app},
		"there is no member U404":                               {bot, app, "U404"},
	} {
		_, err := Init(t.Context(), r.home.Registry, typing(new(strings.Builder), Setup{}, answers...))
		holds(t, fmt.Sprint(err), want, "!"+bot, "!"+app)
	}
	_, err := os.Stat(FindPaths(r.home.Paths).Tokens)
	equal(t, "no token file", os.IsNotExist(err), true)
}

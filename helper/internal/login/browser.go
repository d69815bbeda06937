package login

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slack"
)

const (
	signInPage   = "https://slack.com/signin"
	lookInterval = 400 * time.Millisecond
	usePaste     = "or use `slackhand login --paste`"
)

// browser opens a window on a throwaway profile, waits while the person signs
// in there, and keeps every workspace that the window is then signed in to.
func (f Flow) browser(ctx context.Context) (Result, error) {
	candidates, err := f.watchBrowser(ctx)
	if err != nil {
		return Result{}, err
	}
	return f.admit(ctx, candidates)
}

func (f Flow) watchBrowser(ctx context.Context) ([]candidate, error) {
	network, err := f.network()
	if err != nil {
		return nil, err
	}
	program, err := FindBrowser(f.settings.Login, f.teams.Getenv)
	if err != nil {
		return nil, err
	}
	// A browser from the settings may find its own display.
	if f.settings.Login.Browser == "" && !hasDisplay(f.teams.Getenv) {
		return nil, fault.New(fault.Unavailable, "there is no display to open a browser on").Then("run `slackhand login` on your desktop, " + usePaste)
	}
	f.Say("A browser window opens on a new, empty profile, so this is a full sign-in: email, password or single sign-on. " +
		"If Slack offers its app, choose to use Slack in your browser. The window closes by itself, and its profile is deleted.")

	ctx, cancel := context.WithTimeout(ctx, f.settings.Login.Timeout)
	defer cancel()
	start, _ := network.Route(signInPage)
	window, err := openWindow(ctx, program, start)
	if err != nil {
		return nil, f.gaveUp(ctx, err)
	}
	defer window.close()

	var seen []candidate
	for {
		found, err := look(window, network)
		switch {
		// Slack adds workspaces one by one, so wait until the list stands still.
		case len(seen) > 0 && (err != nil || len(found) <= len(seen)):
			return seen, nil
		case err != nil:
			return nil, f.gaveUp(ctx, fault.New(fault.AuthFailed, "the browser was closed before the sign-in finished").Then("try again, "+usePaste))
		}
		seen = found
		time.Sleep(lookInterval)
	}
}

// gaveUp names the timeout or the interruption, where that is what caused err.
func (f Flow) gaveUp(ctx context.Context, err error) error {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fault.New(fault.AuthFailed, "nobody signed in within %s", f.settings.Login.Timeout).Then("try again, raise login.timeout, " + usePaste)
	case ctx.Err() != nil:
		return fault.New(fault.Unavailable, "the sign-in was cancelled: %w", ctx.Err())
	}
	return err
}

// look reads Slack's own tabs, and leaves those of an identity provider alone.
func look(window *window, network *slack.Network) ([]candidate, error) {
	targets, err := window.call("", "Target.getTargets", nil)
	if err != nil {
		return nil, err
	}
	tabs := targets.Get(`targetInfos.#(type=="page")#`).Array()
	if targets.Exists() && len(tabs) == 0 && window.hadTabs {
		return nil, errors.New("no window is left") // on macOS the program outlives its windows
	}
	window.hadTabs = window.hadTabs || len(tabs) > 0
	for _, tab := range tabs {
		address := tab.Get("url").Str
		if routed, isSlack := network.Route(address); !isSlack || routed != address {
			continue
		}
		if teams, err := readTab(window, tab.Get("targetId").Str, address); err != nil || len(teams) > 0 {
			return teams, err
		}
	}
	return nil, nil
}

func readTab(window *window, target, address string) ([]candidate, error) {
	attached, err := window.call("", "Target.attachToTarget", map[string]any{"targetId": target, "flatten": true})
	session := attached.Get("sessionId").Str
	if err != nil || session == "" {
		return nil, err
	}
	// The tab may have moved on to another site since it was listed.
	const readConfig = `location.href + " " + (localStorage.localConfig_v3 || localStorage.localConfig_v2)`
	stored, storedErr := window.call(session, "Runtime.evaluate", map[string]any{"expression": readConfig})
	jar, jarErr := window.call(session, "Network.getCookies", map[string]any{"urls": []string{address}})
	_, err = window.call("", "Target.detachFromTarget", map[string]any{"sessionId": session})

	location, localConfig, _ := strings.Cut(stored.Get("result.value").Str, " ")
	cookies := account.Credentials{
		Cookie:  account.FindCookie(jar.Get(`cookies.#(name=="d").value`).Str),
		CookieS: url.QueryEscape(jar.Get(`cookies.#(name=="d-s").value`).Str),
	}
	if err = errors.Join(storedErr, jarErr, err); err != nil || cookies.Cookie == "" || location != address {
		return nil, err
	}
	return signedInTeams(localConfig, cookies), nil
}

// signedInTeams reads the localConfig of Slack's web client, wherever it begins
// in text. The workspace that was last in front comes first.
func signedInTeams(text string, cookies account.Credentials) (found []candidate) {
	localConfig := gjson.Parse(text[max(strings.IndexByte(text, '{'), 0):])
	teams := localConfig.Get("teams.@values").Array()
	for _, team := range teams {
		id := team.Get("id").Str
		// An organisation is listed beside its workspaces, and would only split their archives.
		if slices.ContainsFunc(teams, func(other gjson.Result) bool {
			return other.Get("enterprise_id").Str == id && other.Get("id").Str != id
		}) {
			continue
		}
		organisation := team.Get("enterprise_id").Str
		cookies.Token = cmp.Or(team.Get("token").Str, team.Get("enterprise_api_token").Str,
			localConfig.Get("teams."+gjson.Escape(organisation)+".token").Str)
		if !strings.HasPrefix(cookies.Token, "xoxc-") {
			continue
		}
		next := candidate{ordinary: organisation == "", Account: account.Account{
			Kind: account.Session, TeamID: id, TeamName: team.Get("name").Str, URL: team.Get("url").Str,
			EnterpriseID: organisation, Credentials: cookies,
		}}
		if id == localConfig.Get("lastActiveTeamId").Str {
			found = slices.Insert(found, 0, next)
		} else {
			found = append(found, next)
		}
	}
	return found
}

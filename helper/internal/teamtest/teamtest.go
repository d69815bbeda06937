// Package teamtest gives a test a slackhand home that is signed in to a simulated Slack.
package teamtest

import (
	"maps"
	"os"
	"testing"
	"time"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/team"
)

// Home is one user's SLACKHAND_HOME, in a temporary folder.
type Home struct {
	*team.Registry
	// Env is the environment of the registry, and of any process that should share the home.
	Env map[string]string

	t testing.TB
}

// New returns a home without any login, whose Slack traffic goes to sim.
func New(t testing.TB, sim *slacksim.Workspace) *Home {
	t.Helper()
	env := map[string]string{"SLACKHAND_HOME": t.TempDir(), "SLACKHAND_API_URL": sim.APIURL()}
	return open(t, env, sim.Now)
}

// SignedIn returns a home in which the user has a login of the given kind.
func SignedIn(t testing.TB, sim *slacksim.Workspace, user string, kind account.Kind) *Home {
	t.Helper()
	home := New(t, sim)
	home.SignIn(sim, user, kind)
	return home
}

// Again opens the same home a second time, as another process would.
func (h *Home) Again() *Home { return open(h.t, maps.Clone(h.Env), h.Now) }

func open(t testing.TB, env map[string]string, now func() time.Time) *Home {
	registry := team.NewRegistry(config.PathsUnder(env["SLACKHAND_HOME"]), func(name string) string { return env[name] })
	registry.Now = now
	t.Cleanup(func() {
		if err := registry.Close(); err != nil {
			t.Error(err)
		}
	})
	return &Home{Registry: registry, Env: env, t: t}
}

// SignIn stores a login without calling Slack. The workspace is named after sim's domain.
func (h *Home) SignIn(sim *slacksim.Workspace, user string, kind account.Kind) slacksim.Credentials {
	h.t.Helper()
	var given slacksim.Credentials
	switch kind {
	case account.Session:
		given = sim.Session(user)
	case account.Bot:
		given = sim.BotToken(user)
	default:
		given = sim.UserToken(user)
	}
	if err := h.Accounts.Put(account.Account{
		Name: sim.Domain, Kind: kind, TeamID: sim.TeamID, TeamName: sim.Name, URL: sim.URL(), EnterpriseID: sim.EnterpriseID,
		UserID: user, UserName: sim.Person(user).Handle,
		Credentials: account.Credentials{Token: given.Token, Cookie: given.EncodedCookie, CookieS: given.SecondCookie},
	}); err != nil {
		h.t.Fatal(err)
	}
	return given
}

// Configure replaces config.toml.
func (h *Home) Configure(toml string) {
	h.t.Helper()
	if err := os.WriteFile(h.Paths.Config, []byte(toml), config.FileMode); err != nil {
		h.t.Fatal(err)
	}
}

// Default opens the default workspace as it is now.
func (h *Home) Default() *team.Team {
	h.t.Helper()
	opened, err := h.Team("")
	if err != nil {
		h.t.Fatal(err)
	}
	return opened
}

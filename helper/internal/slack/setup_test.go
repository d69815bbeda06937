package slack

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/slacksim"
)

// home is one user's files, and the Slack that they are signed in to.
type home struct {
	t       *testing.T
	options Options
}

func newHome(t *testing.T, apiURL string, login account.Account) home {
	t.Helper()
	paths := config.PathsUnder(t.TempDir())
	login.Name = "acme"
	h := home{t, Options{Account: login, Accounts: account.NewStore(paths), Config: config.Default(), Paths: paths, Getenv: environment("SLACKHAND_API_URL", apiURL)}}
	check(t, h.options.Accounts.Put(login))
	return h
}

// client returns a client that shares only files with the others, as another process would.
func (h home) client() *Client {
	client, err := New(h.options)
	check(h.t, err)
	h.t.Cleanup(client.Close)
	return client
}

func (h home) stored() account.Account {
	login, err := h.options.Accounts.Get("acme")
	check(h.t, err)
	return login
}

func environment(pairs ...string) func(string) string {
	return func(name string) string {
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i] == name {
				return pairs[i+1]
			}
		}
		return ""
	}
}

// world is a simulated workspace in which ana has a browser session and the channel ops.
type world struct {
	home
	sim      *slacksim.Workspace
	ana, ops string
}

func newWorld(t *testing.T, switches ...slacksim.Switch) world {
	sim := slacksim.Start(t, switches...)
	ana := sim.AddPerson("ana")
	return world{newHome(t, sim.APIURL(), sessionOf(sim, ana)), sim, ana, sim.AddChannel("ops", ana)}
}

func sessionOf(sim *slacksim.Workspace, user string) account.Account {
	session := sim.Session(user)
	return account.Account{
		Name: "acme", Kind: account.Session, TeamID: sim.TeamID, URL: sim.URL(),
		Credentials: account.Credentials{Token: session.Token, Cookie: session.EncodedCookie},
	}
}

// scripted serves what the simulator, being a good Slack, would not say.
func scripted(t *testing.T, handler http.HandlerFunc) home {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return newHome(t, server.URL+"/api/", account.Account{Kind: account.Session, Credentials: account.Credentials{Token: "xoxc-secret", Cookie: "xoxd-secret"}})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFault(t *testing.T, err error, code fault.Code, words string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), words) || secretForm().MatchString(err.Error()) {
		t.Errorf("want %s with %q and no secret, got %v", code, words, err)
	}
}

func wantCalls(t *testing.T, sim *slacksim.Workspace, method string, want int) {
	t.Helper()
	if got := sim.Count(method); got != want {
		t.Errorf("want %d calls of %s, got %d", want, method, got)
	}
}

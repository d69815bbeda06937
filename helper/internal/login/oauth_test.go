package login

import (
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
	"slackhand/helper/message"
)

const anyPort = "[login]\noauth_port = 0\n"

func lastLine(text string) string { return text[strings.LastIndex(text, "\n")+1:] }

// visiting returns a flow whose person opens the printed link with visit.
func (w world) visiting(visit func(link string)) Flow {
	flow := w.flow("")
	flow.Say = func(text string) { visit(lastLine(text)) }
	return flow
}

func (w world) submit(link string, form url.Values) int {
	response, err := http.PostForm(link, form)
	teamtest.Must(w.t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func (w world) approve(link string) { w.submit(link, url.Values{"handle": {"ana"}}) }

func TestOAuthFromConsentToLogout(t *testing.T) {
	for name, c := range map[string]struct {
		settings, method string
		dialect          []slacksim.Switch
		renewals, tokens int
	}{
		"rotating": {"", "oauth.v2.access", []slacksim.Switch{slacksim.LocalhostOnly}, 1, 2},
		"lasting":  {"", "oauth.v2.access", []slacksim.Switch{slacksim.NoRotation}, 0, 1},
		"hosted":   {"[hosted]\nenabled = true", "oauth.v2.user.access", nil, 1, 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, slacksim.Options{Enterprise: true, Switches: c.dialect})
			w.Configure(anyPort + c.settings)
			result, err := w.visiting(w.approve).OAuth(t.Context(), ` "12.34" `)
			if teamtest.Must(t, err); len(result.Notes) > 0 {
				t.Errorf("got the notes %q", result.Notes)
			}
			w.wantStored("acme:user")
			w.sim.Advance(13 * time.Hour)
			w.wantWorking()
			if got := w.sim.Count(c.method); got != 1+c.renewals {
				t.Errorf("got %v", w.sim.Counts())
			}

			signedIn := w.Default()
			record, _ := message.ParseRecord("C1", `{"ts":"1700000000.000100","text":"kept"}`)
			_, err = signedIn.Archive.Put(t.Context(), []message.Record{record}, time.Now())
			teamtest.Must(t, err)
			flow := w.flow("")
			_, err = flow.Logout(t.Context())
			teamtest.WantFault(t, err, fault.Invalid, "--yes")
			flow.Ask = func(string) bool { return true }
			if result, err = flow.Logout(t.Context()); err != nil || len(result.Notes) > 0 || w.sim.Count("auth.revoke") != c.tokens {
				t.Errorf("got %q, %v after %v", result.Notes, err, w.sim.Counts())
			}
			w.wantStored("acme:local")
			_, err = flow.Paste(t.Context(), signedIn.Account.Credentials.Token)
			teamtest.WantFault(t, err, fault.AuthFailed, "token_revoked")
			_, err = signedIn.Slack.Call(t.Context(), "auth.test", nil)
			teamtest.WantFault(t, err, fault.AuthFailed, "not signed in")

			_, err = w.visiting(w.approve).OAuth(t.Context(), "") // it remembers the app
			teamtest.Must(t, err)
			if _, kept, _ := w.Default().Archive.Get(t.Context(), record.Key()); !kept {
				t.Error("the archive is gone")
			}
		})
	}
}

func TestADegradedOAuthLoginSignsInWithOAuthAgain(t *testing.T) {
	w := newWorld(t, slacksim.Options{})
	w.Configure(anyPort + "oauth_client_id = '1.2'")
	_, err := w.visiting(w.approve).OAuth(t.Context(), "")
	teamtest.Must(t, err)
	w.sim.Advance(31 * 24 * time.Hour)
	_, err = w.Default().Slack.Call(t.Context(), "auth.test", nil)
	teamtest.WantFault(t, err, fault.AuthFailed, "degraded")
	_, err = w.visiting(w.approve).SignIn(t.Context())
	teamtest.Must(t, err)
	w.wantWorking()
}

func TestACallbackWithAnotherStateIsIgnored(t *testing.T) {
	w := newWorld(t, slacksim.Options{})
	w.Configure(anyPort)
	_, err := w.visiting(func(link string) {
		page, _ := url.Parse(link)
		if status := w.submit(page.Query().Get("redirect_uri")+"?code=other&state=other", nil); status != http.StatusBadRequest {
			t.Errorf("got status %d", status)
		}
		w.approve(link)
	}).OAuth(t.Context(), "1.2")
	teamtest.Must(t, err)
}

func TestOAuthFailuresNameTheNextStep(t *testing.T) {
	w := newWorld(t, slacksim.Options{})
	w.Configure(anyPort)
	_, err := w.visiting(func(link string) { w.submit(link, url.Values{"cancel": {"1"}}) }).OAuth(t.Context(), "1.2")
	teamtest.WantFault(t, err, fault.AuthFailed, "access_denied")
	_, err = w.flow("").OAuth(t.Context(), "A0123APP")
	teamtest.WantFault(t, err, fault.Invalid, "not a Client ID")
	w.sim.Inject(slacksim.Fault{Kind: slacksim.SlackError, Method: "oauth.v2.access", Code: "pkce_not_allowed"})
	_, err = w.visiting(w.approve).OAuth(t.Context(), "1.2")
	teamtest.WantFault(t, err, fault.Invalid, "has PKCE on")

	w.Configure(anyPort + "timeout = '1ms'")
	_, err = w.flow("").OAuth(t.Context(), "1.2")
	teamtest.WantFault(t, err, fault.AuthFailed, "login.timeout")

	taken, err := net.Listen("tcp", "127.0.0.1:0")
	teamtest.Must(t, err)
	defer taken.Close()
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	w.Configure("login.oauth_port = " + port)
	_, err = w.flow("").OAuth(t.Context(), "1.2")
	teamtest.WantFault(t, err, fault.Unavailable, "login.oauth_port")
	w.wantStored("")
}

func TestWithoutAnAppThereIsALinkThatMakesOne(t *testing.T) {
	w := newWorld(t, slacksim.Options{})
	w.Configure("login.oauth_port = 4000")
	_, err := w.flow("").OAuth(t.Context(), "")
	link, _ := url.Parse(lastLine(err.Error()))
	settings := gjson.Get(link.Query().Get("manifest_json"), "oauth_config")
	if !settings.Get("pkce_enabled").Bool() || settings.Get("redirect_urls").Raw != `["http://localhost:4000/callback"]` || !strings.Contains(settings.Raw, "chat:write") {
		t.Errorf("got %s", link)
	}
}

func TestLogoutRevokesOnlyWhatOAuthGranted(t *testing.T) {
	w := newWorld(t, slacksim.Options{})
	w.paste(fill("<token> <raw>", w.sim.Session(w.ana)))
	w.Configure(anyPort)
	flow := w.visiting(w.approve)
	flow.workspace = "second"
	_, err := flow.OAuth(t.Context(), "1.2")
	teamtest.Must(t, err)
	_, err = w.flow("third").Logout(t.Context())
	teamtest.WantFault(t, err, fault.NotFound, "acme, second")

	w.sim.Inject(slacksim.Fault{Kind: slacksim.ServerError})
	flow = w.flow("")
	flow.Ask = func(string) bool { return true }
	for revocations, note := range []string{"Slack accepts them", "could not be revoked"} {
		if result, err := flow.Logout(t.Context()); err != nil || !strings.Contains(result.Notes[0], note) || w.sim.Count("auth.revoke") != revocations {
			t.Errorf("got %q, %v after %v", result.Notes, err, w.sim.Counts())
		}
	}
	w.wantStored("acme:local second:local")
}

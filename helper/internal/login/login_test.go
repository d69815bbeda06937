package login

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
)

// world is a simulated workspace with the member ana, and a home with no login.
type world struct {
	*teamtest.Home
	t   *testing.T
	sim *slacksim.Workspace
	ana string
}

func newWorld(t *testing.T, options slacksim.Options) world {
	sim := slacksim.StartWith(t, options)
	return world{teamtest.New(t, sim), t, sim, sim.AddPerson("ana")}
}

func (w world) flow(workspace string) Flow {
	flow, err := New(w.Registry, workspace)
	teamtest.Must(w.t, err)
	return flow
}

func (w world) paste(text string) account.Account {
	w.t.Helper()
	result, err := w.flow("").Paste(w.t.Context(), text)
	teamtest.Must(w.t, err)
	return result.Workspaces[0]
}

// stored lists the workspaces as name:kind.
func (w world) stored() string {
	accounts, err := w.Accounts.List()
	teamtest.Must(w.t, err)
	var all []string
	for _, a := range accounts {
		all = append(all, a.Name+":"+string(a.Kind))
	}
	return strings.Join(all, " ")
}

func (w world) wantStored(want string) {
	w.t.Helper()
	if got := w.stored(); got != want {
		w.t.Errorf("want the workspaces %q, got %q", want, got)
	}
}

func (w world) wantWorking() {
	w.t.Helper()
	_, err := w.Default().Slack.Call(w.t.Context(), "auth.test", nil)
	teamtest.Must(w.t, err)
}

func fill(form string, session slacksim.Credentials) string {
	return strings.NewReplacer(
		"<token>", session.Token, "<raw>", session.Cookie, "<encoded>", session.EncodedCookie, "<second>", session.SecondCookie,
		"<carets>", strings.ReplaceAll(session.EncodedCookie, "%", "^%^"), "<json>", strings.ReplaceAll(session.Cookie, "/", `\/`),
	).Replace(form)
}

func TestPasteTakesWhatPeoplePaste(t *testing.T) {
	for name, form := range map[string]string{
		"two words":      "<token> <raw>",
		"two lines":      "\ufeff<encoded>\r\n<token>\r\n",
		"quotes":         "“<token>”, '<raw>'.",
		"env file":       "export SLACK_TOKEN=\"<token>\"\nSLACK_COOKIE=d=<encoded>;\n",
		"JSON":           `{"token":"<token>","cookie":"<json>"}`,
		"cookie table":   "d\t<encoded>\t.slack.com\t/\t2027-01-01\n<token>",
		"cURL of Chrome": "curl 'https://acme.slack.com/api/client.counts?_x_id=1' \\\n  -H 'origin: https://app.slack.com' \\\n  -b 'b=.1; d=<encoded>; x=2' \\\n  --data-raw $'------B\\r\\nContent-Disposition: form-data; name=\"token\"\\r\\n\\r\\n<token>\\r\\n------B--\\r\\n'",
		"cURL of cmd":    "curl ^\"https://edgeapi.slack.com/cache/T1/users/info^\" ^\r\n  -b ^\"d=<carets>; lc=1^\" ^\r\n  --data-raw ^\"^{^\\^\"token^\\^\":^\\^\"<token>^\\^\"^}^\"",
		"form body":      "Cookie: d=<encoded>\n\ntoken=<token>&channel=C1",
		"address":        "<encoded> acme.slack.com",
		"permalink":      "https://ACME.slack.com/archives/C1/p1 d=<raw>",
		"sample file":    "USER_TOKEN=xoxp-your-token\nTOKEN=<token>\nCOOKIE=<encoded>",
		"cut, and whole": "d xoxd-AAAA… .slack.com\n<raw>\n<token>",
		"no gap":         "<token><encoded>",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, slacksim.Options{})
			got := w.paste(fill(form, w.sim.Session(w.ana)))
			if got.UserID != w.ana || got.TeamID != w.sim.TeamID || got.URL != w.sim.URL() || got.Credentials.Derived == strings.Contains(form, "<token>") || w.sim.Count("auth.test") != 1 {
				t.Errorf("got %+v after %v", got, w.sim.Counts())
			}
			w.wantStored("acme:session")
			w.wantWorking()
		})
	}
}

func TestPasteTakesTokensAndASecondCookie(t *testing.T) {
	w := newWorld(t, slacksim.Options{SecondCookie: true})
	w.paste(fill("<token> d=<encoded>; d-s=<second>", w.sim.Session(w.ana)))
	w.wantWorking()
	w.paste(fill(`Cookie("d", "<encoded>") Cookie("d-s", "<second>") -Body "<token>"`, w.sim.Session(w.ana)))
	w.paste(strings.Repeat(w.sim.UserToken(w.ana).Token, 2)) // as nothing shows of the first paste
	w.paste(strings.Repeat(w.sim.ExpiringToken(w.ana, 1e12).Token, 2))
	w.paste("Bearer " + w.sim.ExpiringToken(w.ana, 1e12).Token)
	w.wantStored("acme:user")
	w.paste(w.sim.BotToken(w.sim.AddBot("helper")).Token + " xapp-1-A")
	w.wantStored("acme:user acme-2:bot")
}

func TestABadPasteNamesItsCauseAndLosesNothing(t *testing.T) {
	w := newWorld(t, slacksim.Options{Switches: []slacksim.Switch{slacksim.RefuseMinting}})
	w.paste(w.sim.UserToken(w.ana).Token)
	for _, c := range []struct {
		form  string
		code  fault.Code
		words string
	}{
		{"", fault.Invalid, "no Slack credentials"},
		{"<token>", fault.Invalid, "cookie named d"},
		{"d <raw>", fault.Invalid, "address"},
		{"<raw> https://app.slack.com/client/T1", fault.Invalid, "address"},
		{"<raw>acme.slack.com", fault.Invalid, "address"},
		{"xapp-1-A1", fault.Invalid, "app-level"},
		{strings.Repeat("x", 2<<20), fault.Invalid, "longer than 1 MiB"},
		{"<token> xoxd-other", fault.AuthFailed, "same browser"},
		{"xoxp-1-cut", fault.AuthFailed, "invalid_auth"},
		{"<raw> acme.slack.com", fault.AuthFailed, "paste the xoxc token as well"},
	} {
		_, err := w.flow("").Paste(t.Context(), fill(c.form, w.sim.Session(w.ana)))
		teamtest.WantFault(t, err, c.code, c.words)
	}
	w.wantStored("acme:user")
	w.wantWorking()
}

func TestNoPasteTurnsASecretIntoAName(t *testing.T) {
	flow, random := newWorld(t, slacksim.Options{}).flow(""), rand.New(rand.NewPCG(1, 2))
	pieces := []string{
		"xoxc-1-secret", "xoxd-a+secret/secret=", "xoxd-secret%2Fsecret%3D", "xoxp-secret", "xoxe.xoxp-1-secret", "xoxe-1-secret", "xapp-1-secret",
		" ", "\n", "^", `"`, "d=", "acme", ".slack.com", "https://", "slack_route=", "{",
	}
	for range 5000 {
		var text strings.Builder
		for range 1 + random.IntN(6) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		found, err := flow.find(text.String())
		if shown := fmt.Sprint(found, err); strings.Contains(shown, "secret") {
			t.Fatalf("%q gives %s", &text, shown)
		}
	}
}

func TestMissingScopesAreNamed(t *testing.T) {
	w := newWorld(t, slacksim.Options{})
	result, err := w.flow("").Paste(t.Context(), w.sim.UserToken(w.ana, manifestScopes()[1:]...).Token)
	if want := []string{"acme lacks the scopes canvases:read, so what needs them will fail."}; err != nil || !slices.Equal(result.Notes, want) {
		t.Errorf("got %q, %v", result.Notes, err)
	}
}

func TestEnterpriseNeedsConsent(t *testing.T) {
	const plain, told = "<token> <raw>", "curl 'https://acme.slack.com/api/x?slack_route=E1%3AT1' <token> <raw>"
	for name, c := range map[string]struct {
		form    string
		flag    bool
		answers []bool // nil without a terminal
		calls   int
		kept    bool
	}{
		"the route tells":        {form: told},
		"the host tells":         {form: "<raw> acme.enterprise.slack.com"},
		"the config tells":       {form: `<raw> {"teams":{"T1":{"id":"T1","enterprise_id":"E1","token":"<token>"}}}`},
		"nothing tells":          {form: plain, calls: 1},
		"the person tells":       {form: plain, answers: []bool{true, false}},
		"the person is mistaken": {form: plain, answers: []bool{false, false}, calls: 1},
		"consent on a terminal":  {form: told, answers: []bool{true}, calls: 1, kept: true},
		"consent by flag":        {form: plain, flag: true, answers: []bool{}, calls: 1, kept: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, slacksim.Options{Enterprise: true})
			flow := w.flow("")
			if flow.AllowEnterprise = c.flag; c.answers != nil {
				flow.Ask = func(string) (answer bool) { answer, c.answers = c.answers[0], c.answers[1:]; return answer }
			}
			_, err := flow.Paste(t.Context(), fill(c.form, w.sim.Session(w.ana)))
			if !c.kept {
				teamtest.WantFault(t, err, fault.AuthFailed, "login --oauth")
			}
			if kept := w.stored() != ""; kept != c.kept || w.sim.Count() != c.calls || len(c.answers) > 0 {
				t.Errorf("kept %t after %v, with %d questions not asked: %v", kept, w.sim.Counts(), len(c.answers), err)
			}
		})
	}
}

func TestAnEnterpriseSessionAndOAuthShareAWorkspace(t *testing.T) {
	w := newWorld(t, slacksim.Options{Enterprise: true})
	flow := w.flow("")
	flow.AllowEnterprise = true
	for range 2 {
		_, err := flow.Paste(t.Context(), fill("<token> <raw>", w.sim.Session(w.ana)))
		teamtest.Must(t, err)
		w.wantStored("acme:session")
		w.paste(w.sim.UserToken(w.ana).Token)
	}
	if got := w.Default().Account; got.TeamID != w.sim.TeamID {
		t.Errorf("got %+v", got)
	}
}

func TestALoginFindsItsWorkspace(t *testing.T) {
	const ours, theirs = "T0OURS", "T0THEIRS"
	for name, c := range map[string]struct {
		before       account.Account
		wanted, want string
	}{
		"an import of the team":     {account.Account{Name: "old", Kind: account.Local, TeamID: ours}, "", "old:user"},
		"that, and a new name":      {account.Account{Name: "old", Kind: account.Local, TeamID: ours}, "new", "old:user"},
		"another team has the name": {account.Account{Name: "acme", Kind: account.Local, TeamID: theirs}, "", "acme:local acme-2:user"},
		"that, asked for by name":   {account.Account{Name: "acme", Kind: account.Local, TeamID: theirs}, "acme", "acme:local"},
		"an import of no team":      {account.Account{Name: "acme", Kind: account.Local}, "", "acme:local acme-2:user"},
		"that one, by name":         {account.Account{Name: "acme", Kind: account.Local}, "Acme", "acme:user"},
		"another person's archive":  {account.Account{Name: "acme", Kind: account.Local, TeamID: ours, UserID: "U0BOB"}, "", "acme:local acme-2:user"},
		"the demo":                  {account.Account{Name: "demo", Kind: account.Demo, TeamID: ours}, "My Work", "demo:demo my-work:user"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, slacksim.Options{TeamID: ours})
			teamtest.Must(t, w.Accounts.Put(c.before))
			if _, err := w.flow(c.wanted).Paste(t.Context(), w.sim.UserToken(w.ana).Token); !strings.HasSuffix(c.want, ":user") {
				teamtest.WantFault(t, err, fault.Invalid, "belongs to another workspace")
			}
			w.wantStored(c.want)
		})
	}
}

func TestSecretsFromFiles(t *testing.T) {
	for settings, files := range map[string]map[string]string{
		"token_file = 't'\ncookie_file = '~/c'": {"t": "\ufeff<token>\r\n", "c": "d=<raw>\n"},
		"token_file = 't'":                      {"t": "<token>\n<encoded>"},
		"cookie_file = 'c'":                     {"c": "<raw>\nacme.slack.com\n"},
	} {
		w := newWorld(t, slacksim.Options{})
		session := w.sim.Session(w.ana)
		w.Env["HOME"] = filepath.Dir(w.Paths.Config)
		w.Configure(settings)
		_, err := w.flow("").SignIn(t.Context())
		teamtest.WantFault(t, err, fault.AuthFailed, "_file")
		for name, form := range files {
			teamtest.Must(t, os.WriteFile(filepath.Join(w.Env["HOME"], name), []byte(fill(form, session)), 0o600))
		}
		_, err = w.flow("").SignIn(t.Context())
		teamtest.Must(t, err)
		w.wantWorking()
		if content, _ := os.ReadFile(w.Accounts.Path()); strings.Contains(string(content), session.Token) || strings.Contains(string(content), "xoxd") {
			t.Errorf("%s: a secret was copied", settings)
		}
	}
}

func TestATokenFileWithSeveralTokensIsRefused(t *testing.T) {
	w := newWorld(t, slacksim.Options{})
	w.Configure("token_file = 't'")
	both := fill("<token> <raw> ", w.sim.Session(w.ana)) + w.sim.UserToken(w.ana).Token
	teamtest.Must(t, os.WriteFile(filepath.Join(filepath.Dir(w.Paths.Config), "t"), []byte(both), 0o600))
	_, err := w.flow("").SignIn(t.Context())
	teamtest.WantFault(t, err, fault.Invalid, "several tokens")
}

// bursts is a keyboard that gives one element to each read.
type bursts []string

func (b *bursts) Read(into []byte) (int, error) {
	n := copy(into, (*b)[0])
	*b = (*b)[1:]
	return n, nil
}

func TestPromptReadsUntilItHasEnough(t *testing.T) {
	flow := newWorld(t, slacksim.Options{}).flow("")
	for want, keys := range map[string]bursts{
		"xoxc-1\nxoxd-2\n":                 {"xoxc-1", "\r", "xoxd-2x\x7f", "\r"},
		"curl xoxc-1 xoxd-2 \\\n --last\n": {"curl xoxc-1 xoxd-2 \\\r", " --last", "\r"},
		"nothing":                          {"nothing\x04"},
		"":                                 {"xoxp-1\x03"},
	} {
		var screen strings.Builder
		got, err := flow.Prompt(&keys, &screen)
		if got != want || (err != nil) != (want == "") || len(keys) > 0 || strings.Contains(screen.String(), "xoxc-1") {
			t.Errorf("want %q, got %q, %v, with %q unread", want, got, err, keys)
		}
	}
}

package cli

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/text/encoding/unicode"

	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
)

func TestLoginToLogoutThroughAPipe(t *testing.T) {
	sim := slacksim.Start(t)
	ana := sim.AddPerson("ana")
	sim.Post(sim.AddChannel("ops", ana), ana, "MTU is 1400")
	home, token := teamtest.New(t, sim), sim.UserToken(ana).Token
	home.Configure("[hosted]\nenabled = true")
	fromPowerShell, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(token + "\r\n")
	for _, step := range []struct {
		command, input string
		code           int
		want           string
	}{
		{"login " + token, "", exitUsage, "--paste reads"},
		{"login --paste --oauth", "", exitUsage, "paste"},
		{"login --paste", "hello", exitFailed, "no Slack credentials"},
		{"login --paste", "xoxp-1-wrong", exitLoginNeeded, "invalid_auth"},
		{"login --oauth", "", exitLoginNeeded, "manifest_json="},
		{"login --paste --json", fromPowerShell, exitDone, `"name":"acme","kind":"user"`},
		{"read ops", "", exitDone, "MTU is 1400"},
		{"tools list", "", exitDone, "slack_send_message (needs approval)"},
		{"tools refresh --json", "", exitDone, `"name":"slack_read_channel"`},
		{"logout", "y\n", exitFailed, "--yes"},
		{"logout ACME --yes", "", exitDone, "Signed out of acme"},
		{"read ops", "", exitDone, "MTU is 1400"},
		{"tools list", "", exitDone, "own: read_messages, "},
		{"tools list", "", exitDone, "note: Slack's hosted tools need an OAuth login"},
		{"tools refresh", "", exitLoginNeeded, "login --oauth"},
	} {
		var shown strings.Builder
		code := Run(t.Context(), strings.Fields(step.command), Process{In: strings.NewReader(step.input), Out: &shown, Err: &shown, Getenv: home.Getenv})
		if code != step.code || !strings.Contains(shown.String(), step.want) || strings.Contains(shown.String(), token) {
			t.Errorf("%s: exit code %d and %s", step.command, code, &shown)
		}
	}
}

func TestLoginOnATerminalHidesALongPaste(t *testing.T) {
	sim := slacksim.Start(t)
	home, session := teamtest.New(t, sim), sim.Session(sim.AddPerson("ana"))
	person, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer person.Close()
	go func() {
		defer terminal.Close()
		Run(t.Context(), []string{"login", "--paste"}, Process{In: terminal, Out: terminal, Err: terminal, Getenv: home.Getenv})
	}()

	var shown strings.Builder
	screen := bufio.NewReader(person)
	for _, step := range [][2]string{
		{"xoxb token\r\n", "curl " + strings.Repeat("-H 'a: b' ", 1000) + session.Token + "\r"},
		{"the cookie named d; add", session.EncodedCookie + "\r"},
		{"Enterprise organisation? [y/N]", "n\r"},
		{"Signed in to acme", ""},
	} {
		for !strings.HasSuffix(shown.String(), step[0]) {
			next, err := screen.ReadByte()
			if err != nil {
				t.Fatalf("want %q after %s", step[0], &shown)
			}
			shown.WriteByte(next)
		}
		_, _ = io.WriteString(person, step[1])
	}
	_, _ = io.Copy(&shown, screen)
	if strings.Contains(shown.String(), session.Token) || strings.Contains(shown.String(), session.EncodedCookie) {
		t.Errorf("a secret is on the screen: %s", &shown)
	}
}

func TestSecretFilesSignInByThemselves(t *testing.T) {
	sim := slacksim.Start(t)
	ana := sim.AddPerson("ana")
	sim.Post(sim.AddChannel("ops", ana), ana, "MTU is 1400")
	home, token := teamtest.New(t, sim), sim.UserToken(ana).Token
	home.Configure("token_file = 'token'\ndefault_workspace = 'acne'")
	for _, step := range []struct {
		token, command, want string
		verifications        int
	}{
		{"", "read ops", "holds no xoxc, xoxp or xoxb token", 0},
		{"", "doctor", "FAIL  secret files", 0},
		{"xoxp-1-wrong", "read ops", "invalid_auth", 1},
		{"xoxp-1-wrong", "read ops", "`slackhand login`, which says why", 1},
		{token, "config get token_file", "token", 1},
		{token, "read ops --offline", "have not given a login", 1},
		{token, "read ops", "MTU is 1400", 2},
		{token, "post ops hi --dry-run", "as ana", 2},
		{token, "doctor", `default_workspace is "acne", but acme is used`, 3},
		{token, "logout --yes", "Signed out", 3},
		{token, "post ops hi --dry-run", "needs a login", 3},
	} {
		if err := os.WriteFile(filepath.Join(filepath.Dir(home.Paths.Config), "token"), []byte(step.token), 0o600); err != nil {
			t.Fatal(err)
		}
		home.Env["HOME"] = t.TempDir()
		var shown strings.Builder
		Run(t.Context(), strings.Fields(step.command), Process{In: strings.NewReader(""), Out: &shown, Err: &shown, Getenv: home.Getenv})
		if got := sim.Count("auth.test"); got != step.verifications || !strings.Contains(shown.String(), step.want) {
			t.Errorf("%s: %d calls of auth.test and %s", step.command, got, &shown)
		}
	}
}

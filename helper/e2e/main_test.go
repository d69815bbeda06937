// Package e2e runs slackhand as a process, as people and agents do.
package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"slackhand/helper/internal/cli"
	"slackhand/helper/internal/mcptest"
	"slackhand/helper/internal/slacksim"
)

// TestMain puts this test binary on the PATH as slackhand.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"slackhand": func() {
		os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Process{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Getenv: os.Getenv}))
	}})
}

// noExitPause spares each process the second for which the race detector lingers.
const noExitPause = "GORACE=atexit_sleep_ms=0"

// user is a person with an empty home, whose Slack is a simulator.
type user struct {
	t    *testing.T
	home string
	env  []string
}

func newUser(t *testing.T, sim *slacksim.Workspace) *user {
	home := t.TempDir()
	return &user{t, home, []string{"HOME=" + home, "SLACKHAND_HOME=" + home, "TZ=UTC", "SLACKHAND_API_URL=" + sim.APIURL(), noExitPause}}
}

// signedIn returns a user with a browser session, and no background sync to disturb a count of calls.
func signedIn(t *testing.T, sim *slacksim.Workspace, person string) (*user, slacksim.Credentials) {
	u, session := newUser(t, sim), sim.Session(person)
	u.run("config", "set", "archive.auto_sync", "false")
	u.paste(session)
	sim.ResetCalls()
	return u, session
}

func (u *user) paste(session slacksim.Credentials, flags ...string) {
	u.t.Helper()
	login := u.command(append([]string{"login", "--paste"}, flags...)...)
	login.Stdin = strings.NewReader(session.Token + " " + session.Cookie)
	if out, err := login.CombinedOutput(); err != nil {
		u.t.Fatalf("login: %v\n%s", err, out)
	}
}

func (u *user) command(args ...string) *exec.Cmd {
	command := exec.Command("slackhand", args...)
	command.Env = u.env
	return command
}

func (u *user) run(args ...string) string {
	u.t.Helper()
	var diagnostics strings.Builder
	command := u.command(args...)
	command.Stderr = &diagnostics
	out, err := command.Output()
	if err != nil {
		u.t.Fatalf("slackhand %q: %v\n%s%s", args, err, out, &diagnostics)
	}
	return string(out)
}

// agent is an MCP client of the user's.
type agent struct {
	*mcptest.Client
	t *testing.T
}

type arguments = map[string]any

func (u *user) agent(flags ...string) agent {
	u.t.Helper()
	client, err := mcptest.Start(u.command(append([]string{"serve"}, flags...)...))
	if err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() {
		if err := client.Close(); err != nil {
			u.t.Error(err)
		}
	})
	return agent{client, u.t}
}

func (a agent) call(tool string, given arguments, wanted ...string) string {
	a.t.Helper()
	text, err := a.Call(tool, given)
	if err != nil {
		a.t.Fatalf("%s: %v", tool, err)
	}
	wantIn(a.t, text, wanted...)
	return text
}

func (a agent) fail(tool string, given arguments, wanted ...string) {
	a.t.Helper()
	text, err := a.Call(tool, given)
	if err == nil {
		a.t.Errorf("%s did not fail: %s", tool, text)
	}
	wantIn(a.t, text, wanted...)
}

func (a agent) tools() string {
	a.t.Helper()
	listed, err := a.Ask("tools/list", nil)
	if err != nil {
		a.t.Fatal(err)
	}
	return listed.Get("tools").Raw
}

func wantIn(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, words := range wanted {
		if !strings.Contains(text, words) {
			t.Errorf("%q is missing from:\n%s", words, text)
		}
	}
}

// realExport returns the path of an export that lies beside the checkout, or skips the test.
func realExport(t *testing.T, name string) string {
	path := filepath.Join("..", "..", "..", "shared", "exports", name)
	if _, err := os.Stat(path); err != nil {
		t.Skip("an extra check, for when ../shared is there")
	}
	return path
}

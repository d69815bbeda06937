package login

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
	"slackhand/helper/workspace"
)

// useScript makes a shell script the browser. It returns a function that gives the arguments it got.
func (w world) useScript(script, settings string) (arguments func() string) {
	path := filepath.Join(w.t.TempDir(), "browser")
	teamtest.Must(w.t, os.WriteFile(path, []byte("#!/bin/sh\necho \"$@\" >\"$0.arguments\"\n"+script+"\n"), 0o700))
	w.Configure(fmt.Sprintf("[login]\nbrowser = %q\n%s", path, settings))
	return func() string {
		content, _ := os.ReadFile(path + ".arguments")
		return string(content)
	}
}

// chromium is the command for this machine's real browser, without a screen or a network.
func (w world) chromium() string {
	program, err := FindBrowser(config.Login{}, os.Getenv)
	teamtest.Must(w.t, err)
	return fmt.Sprintf(`env HOME=%q %q --headless --disable-gpu --disable-quic --disable-background-networking --disable-component-update `+
		`--disable-sync --use-mock-keychain --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' "$@"`, w.t.TempDir(), program)
}

func wantProfileGone(t *testing.T, arguments string) {
	t.Helper()
	profile := regexp.MustCompile(`--user-data-dir=(\S+)`).FindStringSubmatch(arguments)
	if profile == nil {
		t.Fatalf("the browser got %q", arguments)
	}
	if _, err := os.Stat(profile[1]); !os.IsNotExist(err) {
		t.Errorf("the profile is still there: %v", err)
	}
}

func TestSignInWithChromiumAndReadAChannel(t *testing.T) {
	w := newWorld(t, slacksim.Options{SecondCookie: true})
	w.sim.Post(w.sim.AddChannel("operations", w.ana), w.ana, "MTU is 1400")
	w.sim.AddWorkspace(slacksim.Options{Domain: "club"}).AddPerson("ana")
	corporation := w.sim.AddWorkspace(slacksim.Options{Domain: "corp", Enterprise: true})
	corporation.AddPerson("ana")
	w.sim.SignInAs(w.ana)
	arguments := w.useScript("exec "+w.chromium(), "")

	// As from an agent: the request ends first, and a later one learns the outcome.
	var pending Pending
	over, cancel := context.WithCancel(t.Context())
	cancel()
	if result, err := pending.Wait(over, w.flow("")); err != nil || !result.Unfinished {
		t.Fatalf("got %+v, %v", result, err)
	}
	result, err := pending.Wait(t.Context(), w.flow(""))
	teamtest.Must(t, err)
	w.wantStored("acme:session club:session")
	if notes := strings.Join(result.Notes, "\n"); !strings.Contains(notes, "corp is part of an Enterprise") || corporation.Count() != 0 || w.sim.Count() != 1 {
		t.Errorf("got %q after %v and %v", notes, w.sim.Counts(), corporation.Counts())
	}
	if regexp.MustCompile(`automation|headless|debugging-pipe|port=0`).MatchString(arguments()) {
		t.Errorf("an automation switch is among %s", arguments())
	}
	wantProfileGone(t, arguments())

	read, err := workspace.Over(w.Registry).Read(t.Context(), workspace.ReadRequest{Targets: []string{"#operations"}})
	if err != nil || len(read.Messages) != 1 || read.Messages[0].Text != "MTU is 1400" {
		t.Errorf("got %+v, %v", read, err)
	}
}

func TestAnEnterpriseBrowserLoginKeepsTheWorkspaceAndNotTheOrganisation(t *testing.T) {
	w := newWorld(t, slacksim.Options{Enterprise: true, Switches: []slacksim.Switch{slacksim.LocalConfigV3}})
	w.sim.SignInAs(w.ana)
	w.useScript("exec "+w.chromium(), "")
	flow := w.flow("")
	flow.AllowEnterprise = true
	result, err := flow.SignIn(t.Context())
	teamtest.Must(t, err)
	if got := result.Workspaces; len(got) != 1 || got[0].TeamID != w.sim.TeamID || got[0].EnterpriseID != w.sim.EnterpriseID {
		t.Errorf("got %+v", got)
	}
}

func TestAClosedWindowPointsToPaste(t *testing.T) {
	w := newWorld(t, slacksim.Options{})
	// The browser ends once the sign-in has had a moment to attach.
	arguments := w.useScript(`mkfifo "$0.log"; `+w.chromium()+` 2>"$0.log" & browser=$!
while read -r line; do echo "$line" >&2; case $line in DevTools*) (sleep 1; kill $browser) & esac; done <"$0.log"`, "")
	_, err := w.flow("").SignIn(t.Context())
	if err == nil || !strings.Contains(err.Error(), "login --paste") || strings.Contains(err.Error(), "nobody signed in") {
		t.Errorf("got %v", err)
	}
	wantProfileGone(t, arguments())
}

func TestNoUsableBrowserPointsToPaste(t *testing.T) {
	w := newWorld(t, slacksim.Options{})
	signIn := func(code fault.Code, words string) {
		t.Helper()
		_, err := w.flow("").SignIn(t.Context())
		teamtest.WantFault(t, err, code, words)
		teamtest.WantFault(t, err, code, "login --paste")
	}
	w.Configure("login.browser = 'no-such-browser'")
	signIn(fault.Invalid, "not a program")

	arguments := w.useScript("echo Missing X server >&2; exit 1", "")
	signIn(fault.Unavailable, "Missing X server")
	wantProfileGone(t, arguments())

	w.useScript("trap '' TERM; sleep 600", "timeout = '200ms'")
	signIn(fault.AuthFailed, "nobody signed in within 200ms")

	if w.Configure(""); !hasDisplay(w.Getenv) {
		signIn(fault.Unavailable, "found no Chrome")
		w.Env["PATH"] = t.TempDir()
		teamtest.Must(t, os.WriteFile(filepath.Join(w.Env["PATH"], "brave-browser"), []byte("#!/bin/sh\n"), 0o700))
		signIn(fault.Unavailable, "no display")
	}
}

package cli

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
)

func TestSyncAndStatusSayWhatThereIs(t *testing.T) {
	sim := slacksim.Start(t)
	ana := sim.AddPerson("ana")
	ops := sim.AddChannel("ops", ana)
	sim.Post(ops, ana, "MTU is 1400")
	home := teamtest.New(t, sim)
	run := func(command string, wantCode int, want string) {
		t.Helper()
		var shown strings.Builder
		code := Run(t.Context(), strings.Fields(command), Process{In: strings.NewReader(""), Out: &shown, Err: &shown, Getenv: home.Getenv})
		if code != wantCode || !strings.Contains(shown.String(), want) || strings.Contains(shown.String(), "xox") {
			t.Errorf("%s: exit code %d and %s", command, code, &shown)
		}
	}
	run("status", exitDone, "slackhand login")
	run("status --json", exitDone, `{"workspaces":[],`)
	run("sync", exitLoginNeeded, "slackhand login")

	session := home.SignIn(sim, ana, account.Session)
	run("status", exitDone, "sync: never")
	run("sync --full --watch", exitUsage, "full")
	run("sync --watch --workspace nowhere", exitFailed, "candidates: acme")
	if sim.Count() > 0 {
		t.Errorf("calls before a sync: %v", sim.Counts())
	}
	run("sync", exitDone, "acme · up to date · 1 conversation · 1 message added")
	run("sync --full --json --workspace all", exitDone, `{"workspaces":[{"workspace":"acme","conversations":1,"added":0,`)
	run("status", exitDone, "complete: from the beginning")
	run("status --json", exitDone, `"messages":1,`)

	sim.Revoke(session.Token, "invalid_auth")
	run("sync", exitLoginNeeded, "invalid_auth")
	run("status", exitDone, "login: Slack rejected the login")
}

func TestSyncShowsOnATerminalThatItWaits(t *testing.T) {
	sim := slacksim.Start(t)
	ana := sim.AddPerson("ana")
	sim.AddChannel("ops", ana)
	sim.Inject(slacksim.Fault{Kind: slacksim.Hang, Method: "conversations.history"})
	home := teamtest.SignedIn(t, sim, ana, account.Session)
	person, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer person.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	code := make(chan int, 1)
	go func() {
		defer terminal.Close()
		code <- Run(ctx, []string{"sync"}, Process{In: terminal, Out: terminal, Err: terminal, Getenv: home.Getenv})
	}()
	screen := bufio.NewReader(person)
	for line := ""; !strings.Contains(line, "acme: 0 of 1 conversation"); {
		if line, err = screen.ReadString('\r'); err != nil {
			t.Fatal(err)
		}
	}
	interrupt()
	rest, _ := io.ReadAll(screen) // a closed terminal ends with an error
	if got := <-code; got != exitFailed || !strings.Contains(string(rest), "it was interrupted, with 1 conversation left") {
		t.Errorf("exit code %d and %q", got, rest)
	}
}

func TestSyncWatchPrintsWhatArrivesWhateverAutoSyncSays(t *testing.T) {
	sim := slacksim.Start(t)
	ana := sim.AddPerson("ana")
	sim.Post(sim.AddChannel("ops", ana), ana, "hello")
	home := teamtest.SignedIn(t, sim, ana, account.User)
	home.Configure("[archive]\nauto_sync = false")
	ctx, interrupt := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	code := make(chan int)
	go func() {
		code <- Run(ctx, []string{"sync", "--watch"}, Process{In: strings.NewReader(""), Out: out, Err: io.Discard, Getenv: home.Getenv})
	}()
	line, _ := bufio.NewReader(printed).ReadString('\n')
	interrupt()
	if got := <-code; got != exitDone || !strings.Contains(line, "1 message added") {
		t.Errorf("exit code %d and %q", got, line)
	}
}

package slack

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/slacksim"
)

// useOAuth replaces the session with a token that Slack ends in an hour.
func (w world) useOAuth(renewIn time.Duration) slacksim.Credentials {
	granted := w.sim.ExpiringToken(w.ana, time.Hour)
	check(w.t, w.options.Accounts.Put(account.Account{Name: "acme", Kind: account.User, Credentials: account.Credentials{
		ClientID: "1.2", Token: granted.Token, RefreshToken: granted.RefreshToken, RenewAt: time.Now().Add(renewIn),
	}}))
	return granted
}

func (w world) call() error {
	_, err := w.client().Call(w.t.Context(), "auth.test", nil)
	return err
}

func TestTheFirstAuthErrorStopsEveryoneUntilANewLogin(t *testing.T) {
	w := newWorld(t)
	running := w.client()
	w.sim.Revoke(w.stored().Credentials.Token, "invalid_auth")
	err := w.call()
	if wantFault(t, err, fault.AuthFailed, "`slackhand login`"); Code(err) != "invalid_auth" {
		t.Errorf("the code is %q", Code(err))
	}
	_, err = running.Call(Background(t.Context()), "client.counts", nil)
	wantFault(t, err, fault.AuthFailed, "invalid_auth")
	wantCalls(t, w.sim, "*", 1)

	check(t, w.options.Accounts.Put(sessionOf(w.sim, w.ana)))
	_, err = running.Call(t.Context(), "client.counts", nil)
	check(t, err)
}

func TestALateRejectionDoesNotSpoilANewLogin(t *testing.T) {
	w := newWorld(t)
	fresh := sessionOf(w.sim, w.ana)
	w.sim.Revoke(w.stored().Credentials.Token, "invalid_auth")
	w.sim.OnCall(func(slacksim.Call) { _ = w.options.Accounts.Put(fresh) })
	if err := w.call(); err != nil || w.stored().Problem != "" {
		t.Errorf("got %v, with the problem %q", err, w.stored().Problem)
	}
}

func TestADerivedTokenIsDerivedAgainOnce(t *testing.T) {
	w := newWorld(t)
	check(t, w.options.Accounts.Update("acme", func(a *account.Account) error { a.Credentials.Derived = true; return nil }))
	w.sim.Revoke(w.stored().Credentials.Token, "invalid_auth")
	check(t, w.call())
	check(t, w.call())
	wantCalls(t, w.sim, "ssb/redirect", 1)

	w.sim.Inject(slacksim.Fault{Kind: slacksim.SlackError, Method: "auth.test", Code: "invalid_auth"})
	wantFault(t, w.call(), fault.AuthFailed, "invalid_auth")
	wantFault(t, w.call(), fault.AuthFailed, "invalid_auth")
	wantCalls(t, w.sim, "ssb/redirect", 2)
}

func TestANewTokenInTheFileMustBeTheSamePersons(t *testing.T) {
	w, file := newWorld(t), filepath.Join(t.TempDir(), "token")
	check(t, w.options.Accounts.Put(account.Account{Name: "acme", Kind: account.User, TeamID: w.sim.TeamID, UserID: w.ana, Credentials: account.Credentials{TokenFile: file}}))
	readWith := func(token string) error {
		check(t, os.WriteFile(file, []byte(token), 0o600))
		_, err := w.client().Call(t.Context(), "conversations.info", Args{"channel": w.ops})
		return err
	}
	wantFault(t, readWith(w.sim.UserToken(w.sim.AddPerson("bob")).Token), fault.AuthFailed, "another person")
	token := w.sim.UserToken(w.ana).Token
	check(t, readWith(token))
	check(t, readWith(token))
	wantCalls(t, w.sim, "auth.test", 2)
	wantCalls(t, w.sim, "conversations.info", 2)
	wantFault(t, readWith("xoxp-1-wrong"), fault.AuthFailed, "invalid_auth")
}

func TestRenewalAheadOfExpiryAndOnRejection(t *testing.T) {
	for _, dialect := range [][]slacksim.Switch{nil, {slacksim.NestedRefresh}} {
		w := newWorld(t, dialect...)
		w.useOAuth(-time.Second)
		check(t, w.call())
		check(t, w.call())
		wantCalls(t, w.sim, "oauth.v2.access", 1)
		wantCalls(t, w.sim, "auth.test", 2)

		w.sim.Advance(13 * time.Hour)
		check(t, w.call())
		wantCalls(t, w.sim, "oauth.v2.access", 2)
	}
}

func TestARefusedRenewalDegradesTheLogin(t *testing.T) {
	w := newWorld(t)
	w.sim.Revoke(w.useOAuth(-time.Second).RefreshToken, "token_revoked")
	wantFault(t, w.call(), fault.AuthFailed, "degraded")
	wantFault(t, w.call(), fault.AuthFailed, "`slackhand login --oauth`")
	wantCalls(t, w.sim, "*", 1)
}

func TestAnOutageDuringRenewalCostsNoLogin(t *testing.T) {
	w := newWorld(t)
	w.useOAuth(-time.Second)
	w.sim.Inject(slacksim.Fault{Kind: slacksim.ServerError, Method: "oauth.v2.access"})
	check(t, w.call()) // the old token still does
	w.sim.Advance(2 * time.Hour)
	wantFault(t, w.call(), fault.Unavailable, "cannot renew")
	w.sim.ClearFaults()
	check(t, w.call())
}

func TestAnInterruptedCallStillStoresTheNewToken(t *testing.T) {
	w := newWorld(t)
	old := w.useOAuth(-time.Second)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w.sim.OnCall(func(slacksim.Call) { cancel() })
	if _, err := w.client().Call(ctx, "auth.test", nil); err == nil || w.stored().Credentials.RefreshToken == old.RefreshToken {
		t.Errorf("got %v, or the spent refresh token is still stored", err)
	}
	check(t, w.call())
}

const childVariable = "SLACK_TEST_CALLER"

// TestMain also serves as one of the processes of the next test.
func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	paths := config.PathsUnder(os.Getenv(childVariable))
	client, err := New(Options{Account: account.Account{Name: "acme"}, Accounts: account.NewStore(paths), Config: config.Default(), Paths: paths, Getenv: os.Getenv})
	if err == nil {
		_, _ = io.Copy(io.Discard, os.Stdin) // the starting signal
		_, err = client.Call(context.Background(), "auth.test", nil)
	}
	if err != nil {
		panic(err)
	}
}

func TestTenProcessesRefreshOnce(t *testing.T) {
	for name, renewIn := range map[string]time.Duration{"about to expire": -time.Second, "expired unexpectedly": time.Hour} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.useOAuth(renewIn)
			w.sim.Advance(2 * renewIn.Abs())
			w.sim.Inject(slacksim.Fault{Kind: slacksim.Latency, Method: "oauth.v2.access", Delay: 300 * time.Millisecond})
			wait, start, err := os.Pipe()
			check(t, err)
			defer wait.Close()
			var processes []*exec.Cmd
			for range 10 {
				process := exec.CommandContext(t.Context(), os.Args[0])
				process.Env = []string{childVariable + "=" + w.options.Paths.Data + "/..", "SLACKHAND_API_URL=" + w.sim.APIURL(), "GORACE=atexit_sleep_ms=0"}
				process.Stdin, process.Stderr = wait, os.Stderr
				check(t, process.Start())
				processes = append(processes, process)
			}
			check(t, start.Close())
			for _, process := range processes {
				check(t, process.Wait())
			}
			wantCalls(t, w.sim, "oauth.v2.access", 1)
		})
	}
}

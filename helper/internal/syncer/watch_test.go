package syncer

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
)

// watching is a watch in what could be another process.
type watching struct {
	t     testing.TB
	stop  func()
	syncs atomic.Int64
	note  atomic.Value
}

func (w *world) watch(asked bool) *watching {
	home := w.home.Again()
	ctx, cancel := context.WithCancel(w.t.Context())
	var done sync.WaitGroup
	running := &watching{t: w.t, stop: func() { cancel(); done.Wait() }}
	running.note.Store("")
	observer := Observer{Synced: func(Result, error) { running.syncs.Add(1) }, Note: func(text string) { running.note.Store(text) }}
	done.Go(func() { (&supervisor{Observer: observer, teams: home.Registry, asked: asked}).run(ctx) })
	w.t.Cleanup(running.stop)
	return running
}

func (r *watching) says(text string) {
	r.t.Helper()
	eventually(r.t, "the watch says "+text, func() bool { return strings.Contains(r.note.Load().(string), text) })
}

func (r *watching) awaitSyncs(count int64) {
	r.t.Helper()
	eventually(r.t, "the watch has synced", func() bool { return r.syncs.Load() >= count })
}

func TestEventsAreAppliedWithoutACall(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	hr := w.channel("hr")
	w.home.Configure("exclude = ['#hr']\n" + unpaced)
	roots, replies := w.threads(w.ops, 30, cheapSweep+5)
	watch := w.watch(false)
	watch.awaitSyncs(2) // one at the start, and one for the time until the socket was there
	covered := w.coverage()
	w.ResetCalls()

	secret := w.Post(hr, w.ana, "secret")
	w.SendFrame(`{"type":"message","channel":"` + w.ops + `","ts":"1700000000.000001","text":"only you","is_ephemeral":true}`)
	news := w.Post(w.ops, w.ana, "news")
	w.Add(slacksim.Message{Channel: w.ops, User: w.ana, Text: "to all", Thread: roots[0], Broadcast: true})
	w.Edit(w.ops, replies[1], "edited")
	w.React(w.ops, news, w.ana, "eyes")
	w.React(w.ops, news, w.me, "eyes")
	w.React(w.ops, replies[2], w.me, "tada")
	w.Unreact(w.ops, news, w.ana, "eyes")
	w.Delete(w.ops, replies[3])
	w.Delete(w.ops, roots[4])
	last := w.Post(w.ops, w.ana, "last")
	eventually(t, "the last event is stored", func() bool { return w.has(w.ops, last) })
	if w.has(hr, secret) || !w.coverage().AsOf.Equal(covered.AsOf) {
		t.Error("an event was stored although it is excluded, or moved the coverage")
	}
	w.Delete(hr, secret)
	w.wantEqual()
	w.wantCalls(0)

	// The markers have moved, and the events explain why: no sweep is needed.
	w.DropSockets()
	missed := w.Post(w.ops, w.ana, "while there was no socket")
	watch.awaitSyncs(3)
	if !w.has(w.ops, missed) || w.Count("conversations.replies") > 0 {
		t.Errorf("after reconnecting: %v", w.Counts())
	}
}

func TestOneWatchesAndAnotherTakesOver(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	leader := w.watch(false)
	leader.awaitSyncs(2)
	others := []*watching{w.watch(false), w.watch(false), w.watch(true)}
	for _, other := range others {
		other.says("another process")
	}
	if w.Count("client.counts") != 2 || w.Sockets() != 1 {
		t.Errorf("calls = %v, sockets = %d", w.Counts(), w.Sockets())
	}
	leader.stop()
	news := w.Post(w.ops, w.ana, "news")
	eventually(t, "another has taken over", func() bool { return w.has(w.ops, news) && w.Count("websocket") == 2 })
	leaders := 0
	for _, other := range others {
		if strings.HasSuffix(other.note.Load().(string), ": watching") {
			leaders++
		}
	}
	if leaders != 1 {
		t.Errorf("%d took over", leaders)
	}
}

func TestTheWatchFollowsLoginsAndIsSilentAfterAnAuthError(t *testing.T) {
	t.Parallel()
	sim := slacksim.Start(t)
	w := &world{Workspace: sim, t: t, me: sim.AddPerson("me"), ana: sim.AddPerson("ana"), home: teamtest.New(t, sim)}
	w.ops = w.channel("ops")
	w.home.Configure(unpaced + "[archive]\ninterval = '20ms'\n")
	watch := w.watch(false)
	watch.says("waiting for a login")

	first, given := w.Post(w.ops, w.ana, "first"), w.home.SignIn(sim, w.me, account.User)
	eventually(t, "a new login is synced", func() bool { return w.has(w.ops, first) })
	polled := w.Post(w.ops, w.ana, "polled")
	eventually(t, "a poll finds a message", func() bool { return w.has(w.ops, polled) })

	w.Revoke(given.Token, "token_revoked")
	watch.says("the login no longer works")
	rejected := 0
	for _, call := range w.Calls() {
		if call.Error != "" {
			rejected++
		}
	}
	if rejected != 1 || w.status().Problem == "" {
		t.Errorf("%d calls were rejected; status = %+v", rejected, w.status())
	}
	again := w.Post(w.ops, w.ana, "again")
	w.home.SignIn(sim, w.me, account.Session)
	eventually(t, "the next login is synced", func() bool { return w.has(w.ops, again) })
}

func TestTheBackgroundStaysOffWhereItShould(t *testing.T) {
	t.Parallel()
	for setting, test := range map[string]struct {
		enterprise bool
		off, on    string
	}{
		"archive.sync_enterprise": {true, "", "sync_enterprise = true"},
		"archive.auto_sync":       {false, "auto_sync = false", ""},
		"archive.enabled":         {false, "enabled = false", ""},
	} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			w := newWorldIn(t, slacksim.StartWith(t, slacksim.Options{Enterprise: test.enterprise}), account.Session)
			hello := w.post(w.ops, 1, "hello")
			w.home.Configure(unpaced + "[archive]\n" + test.off)
			w.watch(false).says(setting)
			if w.wantCalls(0); !strings.Contains(w.status().NoBackground, setting) {
				t.Errorf("status = %+v", w.status())
			}
			w.home.Configure(unpaced + "[archive]\n" + test.on)
			eventually(t, "it syncs once it may", func() bool { return w.has(w.ops, hello) })
		})
	}
}

func TestTheBackgroundGivesWayToASyncThatWasAskedFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	w.threads(w.ops, 3, 5)
	w.Inject(slacksim.Fault{Kind: slacksim.Hang, Method: "conversations.replies", Times: 1})
	w.watch(false)
	eventually(t, "the background hangs", func() bool { return w.Count("conversations.replies") == 1 })
	if result := w.sync(); result.Left != 0 {
		t.Errorf("result = %+v", result)
	}
	w.wantEqual()
}

func TestASecondSyncWaitsForTheFirstWithinItsBudget(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	w.Inject(slacksim.Fault{Kind: slacksim.Hang, Method: "conversations.history", Times: 1})
	var earlier sync.WaitGroup
	other := w.home.Again().Default()
	earlier.Go(func() { _, _ = Sync(t.Context(), other, Options{}) })
	eventually(t, "the first hangs", func() bool { return w.Count("conversations.history") == 1 })
	result := w.syncWith(Options{Budget: heartbeat})
	if w.wantCalls(0); result.Left != 1 || !strings.Contains(result.Stopped, "another process") {
		t.Errorf("result = %+v", result)
	}
	w.ClearFaults()
	earlier.Wait()
}

func TestTheBackgroundPollsQuietConversationsSeldom(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Bot)
	w.post(w.channel("quiet"), 30, "long ago")
	w.Post(w.ops, w.ana, "just now")
	w.sync()
	interval := w.home.Default().Config.Archive.Interval
	for want, wait := range []int{0, 1, 12} {
		for range wait {
			w.Advance(interval)
		}
		if w.syncWith(Options{background: true}); w.Count("conversations.history") != want {
			t.Errorf("after %d intervals: %v", wait, w.Counts())
		}
	}
}

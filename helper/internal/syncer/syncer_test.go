package syncer

import (
	"fmt"
	"testing"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/message"
)

func TestAnIdleSyncIsOneCallAndANewMessageTwo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	w.threads(w.ops, 3, 5)
	for i := range 197 {
		w.post(w.channel(fmt.Sprint("team-", i)), 2, "hello")
	}
	closed := w.AddDM(w.me, w.ana)
	w.post(closed, 5, "in a closed DM")
	w.CloseDM(closed, w.me)
	w.post(w.PutConversation(slacksim.Conversation{Name: "old", Members: []string{w.me}, Archived: true}), 5, "in an archived channel")
	if result := w.sync(); result.Conversations != 200 || result.Added != 209 || result.Left != 0 {
		t.Errorf("the first sync = %+v", result)
	}
	if listings := w.Count("users.list", "conversations.list"); listings != 0 {
		t.Errorf("the workspace was listed %d times", listings)
	}
	w.Advance(30 * time.Hour) // past the life of every cached name
	w.sync()
	w.wantCalls(1)
	if covered := w.coverage(); w.Now().Sub(covered.AsOf) > time.Hour {
		t.Errorf("an idle sync left the coverage at %v", covered.AsOf)
	}
	w.Post(w.ops, w.ana, "news")
	w.sync()
	w.wantCalls(2)
	w.Post(closed, w.ana, "which opens it again")
	w.sync()
	w.wantCalls(3)
	w.Post(w.AddDM(w.me, w.AddPerson("bob")), w.ana, "in a new DM")
	w.sync()
	w.wantCalls(3)
	w.wantEqual()
}

func TestANewReplyCostsThreeCalls(t *testing.T) {
	t.Parallel()
	for _, otherThreads := range []int{0, 20, cheapSweep + 5} {
		w := newWorld(t, account.Session)
		root := w.post(w.ops, 60, "old")
		w.fill(w.ops, 30, 200)
		w.threads(w.ops, 2, otherThreads)
		w.sync()
		for _, broadcast := range []bool{false, false, true} {
			w.Add(slacksim.Message{Channel: w.ops, User: w.ana, Text: "late", Thread: root, Broadcast: broadcast})
			w.sync()
			w.wantCalls(3)
			w.wantEqual()
		}
		w.sync()
		w.wantCalls(1)
	}
}

func TestAnythingBesideAReplyBringsASweepOfASmallConversation(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	roots, replies := w.threads(w.ops, 40, 5)
	w.sync()
	reply := func() { w.Reply(w.ops, roots[4], w.ana, "new") }
	edit := func() { w.Edit(w.ops, replies[0], fmt.Sprint("edited at ", w.Now())) }
	for _, steps := range [][]func(){
		{edit},
		{reply, func() { w.Advance(time.Minute) }, edit},
		{edit, reply, reply},
		{edit, func() { w.Post(w.ops, w.ana, "news") }, reply},
		{edit, func() { w.React(w.ops, roots[1], w.ana, "eyes") }, reply},
		{reply, func() { w.sync() }, edit},
	} {
		for _, step := range steps {
			step()
		}
		w.sync()
		w.wantEqual()
	}
}

func TestAFirstReplyToAnOldMessageArrivesInTheNextSync(t *testing.T) {
	forEachLogin(t, func(t *testing.T, kind account.Kind) {
		w := newWorld(t, kind)
		root, beforeTheWindow := w.post(w.ops, 60, "old"), w.post(w.ops, 200, "older")
		w.fill(w.ops, 30, 1100)
		w.threads(w.ops, 20, cheapSweep+5)
		w.sync()
		late, later := w.Reply(w.ops, root, w.ana, "late"), w.Reply(w.ops, beforeTheWindow, w.ana, "later")
		w.sync()
		if !w.has(w.ops, late) || !w.has(w.ops, later) || !w.has(w.ops, beforeTheWindow) {
			t.Error("a late reply is missing")
		}
		w.wantCalls(7)
		w.sync()
		w.wantCalls(6) // a poll reads those two threads again
	})
}

func TestHintsFindAReplyBelowTheLook(t *testing.T) {
	t.Parallel()
	for _, lagging := range []bool{false, true} {
		w := newWorld(t, account.Session, slacksim.TinyPages)
		root := w.PostAt(w.ago(60), w.ops, w.me, "mine, so followed")
		w.threads(w.ops, 20, 90)
		w.sync()
		w.Set(slacksim.SearchLags, lagging)
		w.Reply(w.ops, root, w.ana, "late")
		w.sync()
		w.wantEqual()
		w.wantCalls(9)
	}
}

func TestAChangeThatIsNotFoundBringsASweepAndOneThatIsFlagsIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	roots, replies := w.threads(w.ops, 40, cheapSweep+10)
	w.sync()
	w.Edit(w.ops, replies[0], "edited long after")
	w.sync()
	w.wantEqual()

	w.Edit(w.ops, replies[1], "hidden behind the reply")
	w.Reply(w.ops, roots[9], w.ana, "new")
	w.sync()
	if w.wantCalls(5); w.status().Flagged != 1 {
		t.Errorf("status = %+v, want one flagged", w.status())
	}
	w.Advance(25 * time.Hour)
	w.sync()
	if w.wantEqual(); w.status().Flagged != 0 {
		t.Error("it is still flagged")
	}
}

func TestRoutineSweepsShareABudgetAndFindSilentChanges(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session, slacksim.QuietEdits)
	_, replies := w.threads(w.ops, 40, 50)
	w.sync()
	w.home.Configure("[slack]\ncalls_per_minute = 30\n")
	w.Edit(w.ops, replies[0], "unannounced")
	w.Advance(8 * day)
	if result := w.sync(); result.Left != 0 {
		t.Errorf("routine work counts as backlog: %+v", result)
	}
	w.wantCalls(31)
	w.sync()
	w.wantEqual()
	w.sync()
	w.wantCalls(1)
}

func TestRaisingDaysFetchesOnlyTheOlderPart(t *testing.T) {
	forEachLogin(t, func(t *testing.T, kind account.Kind) {
		w := newWorld(t, kind)
		old, _ := w.threads(w.ops, 200, 2)
		ancient := w.post(w.ops, 900, "ancient")
		w.threads(w.ops, 20, 12)
		w.sync()
		if since := w.coverage().Since.Time(); w.has(w.ops, old[0]) || since.Sub(w.ago(90)).Abs() > time.Hour {
			t.Errorf("the first sync reached back to %v", since)
		}
		w.home.Configure(unpaced + "[archive]\ndays = 365\n")
		w.sync()
		if !w.has(w.ops, old[0]) || w.has(w.ops, ancient) || w.Count("conversations.replies") != 2 {
			t.Errorf("365 days took %v", w.Counts())
		}
		w.home.Configure(unpaced + "[archive]\ndays = 0\n")
		w.sync()
		w.home.Configure(unpaced + "[archive]\ndays = 7\n")
		w.syncWith(Options{Full: true})
		if w.wantEqual(); w.coverage().Since != 0 {
			t.Errorf("coverage = %+v, want all", w.coverage())
		}
	})
}

func TestExcludedAndPurgedMessagesAreNotFetched(t *testing.T) {
	forEachLogin(t, func(t *testing.T, kind account.Kind) {
		w := newWorld(t, kind)
		hr, dm, gone := w.channel("hr"), w.AddDM(w.me, w.ana), w.channel("gone")
		for _, channel := range []string{hr, dm, gone, w.ops} {
			w.threads(channel, 40, 2)
			w.post(channel, 1, "recent")
		}
		w.home.Configure("exclude = ['#hr', 'dm']\n" + unpaced)
		w.sync()
		store := w.home.Default().Archive
		for channel, until := range map[string]message.TS{gone: message.At(w.Now()), w.ops: message.At(w.ago(10))} {
			if _, err := store.Purge(t.Context(), []string{channel}, until); err != nil {
				t.Fatal(err)
			}
		}
		w.syncWith(Options{Full: true})
		left, err := store.List(t.Context(), archive.Filter{IncludeDeleted: true})
		if reads := w.Calls("conversations.history", "conversations.replies"); err != nil || len(left) != 1 || len(reads) != 2 {
			t.Errorf("stored %v (%v) after %v", left, err, reads)
		}
		if since := w.coverage(w.ops).Since.Time(); since.Before(w.ago(11)) || w.coverage().Since.Time().Before(w.ago(1)) {
			t.Errorf("the coverage reaches into what is purged: %v", since)
		}
		if w.home.Configure(unpaced); !w.coverage().AsOf.IsZero() {
			t.Error("what was excluded counts as covered")
		}
	})
}

func TestASyncNeedsALoginAndAnArchive(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	w.sync()
	if _, err := Sync(t.Context(), w.home.Default().Offline(), Options{}); !fault.Is(err, fault.AuthFailed) {
		t.Errorf("without a login: %v", err)
	}
	w.home.Configure("[archive]\nenabled = false\n")
	w.ResetCalls()
	if _, err := Sync(t.Context(), w.home.Default(), Options{}); !fault.Is(err, fault.Invalid) || w.coverage() != (Covered{}) {
		t.Errorf("without an archive: %v, coverage %+v", err, w.coverage())
	}
	w.wantCalls(0)
}

func TestJoiningAndLeaving(t *testing.T) {
	forEachLogin(t, func(t *testing.T, kind account.Kind) {
		w := newWorld(t, kind)
		other := w.AddChannel("other", w.ana)
		earlier := w.post(other, 9, "before I came")
		w.sync()
		w.Join(other, w.me)
		w.Leave(w.ops, w.me)
		unseen := w.Post(w.ops, w.ana, "after I left")
		if result := w.sync(); result.Conversations != 1 || !w.has(other, earlier) || w.has(w.ops, unseen) {
			t.Errorf("result = %+v", result)
		}
		if !w.coverage(w.ops).AsOf.Before(unseen.Time()) {
			t.Error("the channel that was left counts as covered")
		}
	})
}

func TestAClockThatIsSetBackLosesNothing(t *testing.T) {
	forEachLogin(t, func(t *testing.T, kind account.Kind) {
		w := newWorld(t, kind)
		roots, _ := w.threads(w.ops, 3, 2)
		w.sync()
		w.home.Now = func() time.Time { return w.Now().Add(-time.Hour) }
		reply, news := w.Reply(w.ops, roots[0], w.ana, "more"), w.Post(w.ops, w.ana, "news")
		if w.sync(); !w.has(w.ops, reply) || !w.has(w.ops, news) {
			t.Error("a message is missing")
		}
	})
}

func TestAuthorsAreKnownOffline(t *testing.T) {
	forEachLogin(t, func(t *testing.T, kind account.Kind) {
		w := newWorld(t, kind)
		w.post(w.ops, 1, "hello")
		w.sync()
		if person, err := w.home.Default().Offline().Directory.Person(t.Context(), "ana"); err != nil || person.ID != w.ana {
			t.Errorf("ana = %+v, %v", person, err)
		}
	})
}

func TestASmallWorkspaceDoesNotWaitForTheBackgroundPace(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	w.home.Configure("[slack]\ncalls_per_minute = 2\n")
	w.threads(w.ops, 1, 20)
	if result := w.syncWith(Options{Budget: 20 * time.Second}); result.Left != 1 || w.Count("conversations.*") < 2 {
		t.Errorf("result = %+v after %v", result, w.Counts())
	}
	w.wantCalls(5)
	w.home.Configure("")
	if result := w.syncWith(Options{Budget: 20 * time.Second}); result.Left != 0 {
		t.Errorf("result = %+v", result)
	}
}

package syncer

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
	"slackhand/helper/message"
)

const unpaced = "[slack]\ncalls_per_minute = 60000\n"

var logins = []account.Kind{account.Session, account.User, account.Bot}

// world is a simulated workspace with the channel ops, and a home that is signed in to it.
type world struct {
	*slacksim.Workspace
	t       testing.TB
	home    *teamtest.Home
	me, ana string
	ops     string
}

func newWorld(t testing.TB, kind account.Kind, switches ...slacksim.Switch) *world {
	return newWorldIn(t, slacksim.Start(t, switches...), kind)
}

func newWorldIn(t testing.TB, sim *slacksim.Workspace, kind account.Kind) *world {
	w := &world{Workspace: sim, t: t, ana: sim.AddPerson("ana")}
	if kind == account.Bot {
		w.me = w.AddBot("hand")
	} else {
		w.me = w.AddPerson("me")
	}
	w.ops = w.channel("ops")
	w.home = teamtest.SignedIn(t, sim, w.me, kind)
	w.home.Configure(unpaced)
	return w
}

func (w *world) channel(name string) string { return w.AddChannel(name, w.me, w.ana) }

func (w *world) ago(days int) time.Time { return w.Now().AddDate(0, 0, -days) }

func (w *world) post(channel string, daysAgo int, text string) message.TS {
	return w.PostAt(w.ago(daysAgo), channel, w.ana, text)
}

// threads adds roots with one reply each, and returns both.
func (w *world) threads(channel string, daysAgo, count int) (roots, replies []message.TS) {
	for i := range count {
		at := w.ago(daysAgo).Add(time.Duration(i) * time.Minute)
		roots = append(roots, w.PostAt(at, channel, w.ana, fmt.Sprint("root ", i)))
		replies = append(replies, w.Add(slacksim.Message{Channel: channel, User: w.ana, Text: "reply", Thread: roots[i], At: at.Add(time.Second)}))
	}
	return roots, replies
}

func (w *world) fill(channel string, daysAgo, count int) {
	for i := range count {
		w.PostAt(w.ago(daysAgo).Add(time.Duration(i)*time.Second), channel, w.ana, fmt.Sprint("message ", i))
	}
}

// syncWith counts calls from zero.
func (w *world) syncWith(options Options) Result {
	w.t.Helper()
	w.ResetCalls()
	result, err := Sync(w.t.Context(), w.home.Default(), options)
	if err != nil {
		w.t.Fatal(err)
	}
	return result
}

func (w *world) sync() Result {
	w.t.Helper()
	return w.syncWith(Options{})
}

func (w *world) wantCalls(most int) {
	w.t.Helper()
	if w.Count() > most {
		w.t.Errorf("calls = %v, want at most %d", w.Counts(), most)
	}
}

func (w *world) stored(channel string, ts message.TS) (message.Record, bool) {
	w.t.Helper()
	record, found, err := w.home.Default().Archive.Get(w.t.Context(), message.Key{Channel: channel, TS: ts})
	if err != nil {
		w.t.Fatal(err)
	}
	return record, found
}

func (w *world) has(channel string, ts message.TS) bool {
	record, found := w.stored(channel, ts)
	return found && !record.Deleted
}

func (w *world) coverage(channels ...string) Covered {
	w.t.Helper()
	covered, err := Coverage(w.t.Context(), w.home.Default(), channels)
	if err != nil {
		w.t.Fatal(err)
	}
	return covered
}

// visible returns which messages of the channel the archive shows.
func (w *world) visible(channel string) map[message.TS]bool {
	w.t.Helper()
	stored, err := w.home.Default().Archive.Outline(w.t.Context(), channel, message.Range{})
	if err != nil {
		w.t.Fatal(err)
	}
	shown := map[message.TS]bool{}
	for _, record := range stored {
		shown[record.TS] = !record.Deleted
	}
	return shown
}

func (w *world) wantTrueCoverage(channel string) {
	w.t.Helper()
	covered, shown := w.coverage(channel), w.visible(channel)
	for _, record := range w.Messages(channel) {
		if record.TS.Time().Before(covered.AsOf) && !shown[record.TS] {
			w.t.Fatalf("the coverage %+v lacks %v", covered, record.TS)
		}
	}
}

func (w *world) status() WorkspaceStatus {
	w.t.Helper()
	status, err := ReadStatus(w.t.Context(), w.home.Registry, "")
	if err != nil {
		w.t.Fatal(err)
	}
	return status.Workspaces[0]
}

// difference compares all that a reader can see, in every conversation.
func (w *world) difference() string {
	w.t.Helper()
	visible := func(records []message.Record) (lines []string) {
		for _, r := range records {
			if r.Subtype != message.Tombstone {
				lines = append(lines, fmt.Sprint(r.Channel, r.TS, r.IsReply(), gjson.Get(r.Raw, "[text,edited.ts,reactions.#.[name,users,count]]"),
					gjson.Get(r.Raw, "reply_count").Int(), r.Deleted))
			}
		}
		return lines
	}
	var want, got []string
	for _, conversation := range w.Conversations() {
		stored, err := w.home.Default().Archive.List(w.t.Context(), archive.Filter{Channels: []string{conversation.ID}, OldestFirst: true})
		if err != nil {
			w.t.Fatal(err)
		}
		want, got = append(want, visible(w.Messages(conversation.ID))...), append(got, visible(stored)...)
	}
	return cmp.Diff(want, got)
}

func (w *world) wantEqual() {
	w.t.Helper()
	if diff := w.difference(); diff != "" {
		w.t.Fatalf("the archive differs (-Slack +archive):\n%s", diff)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for limit := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatal("it never happened that " + what)
		}
	}
}

func forEachLogin(t *testing.T, test func(*testing.T, account.Kind)) {
	t.Parallel()
	for _, kind := range logins {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

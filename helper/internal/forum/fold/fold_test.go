package fold_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/message"
)

var start = time.Date(2026, 10, 28, 9, 0, 0, 0, time.UTC)

// channel builds entries a minute apart. The name x@h is the Slack user x's.
type channel struct {
	entries []*fold.Entry
	task    *fold.Entry
}

func (c *channel) add(user string, envelope wire.Envelope) *fold.Entry {
	envelope.From = user + "@h"
	entry := &fold.Entry{Envelope: envelope, User: user, TS: message.At(start.Add(time.Duration(len(c.entries)) * time.Minute))}
	c.entries = append(c.entries, entry)
	return entry
}

func withTask(to string) *channel {
	c := &channel{}
	for _, user := range []string{"alice", "bob", "eve"} {
		c.add(user, wire.Envelope{Kind: wire.Register})
	}
	c.task = c.add("alice", wire.Envelope{Kind: wire.Task, ID: "T", To: to, Title: "original", Hash: "original"})
	return c
}

func (c *channel) move(user string, kind wire.Kind) *fold.Entry {
	entry := c.add(user, wire.Envelope{Kind: kind, ID: fmt.Sprint(len(c.entries)), Task: "T", Failed: kind == wire.Error})
	entry.Thread = c.task.TS
	return entry
}

// edit adds a version of the task, made at the given time.
func (c *channel) edit(at time.Time, to string) {
	version := *c.task
	version.Edited, version.To, version.Title, version.Hash = message.At(at), to, "edited", "edited"
	c.entries = append(c.entries[:4:4], append([]*fold.Entry{&version}, c.entries[4:]...)...)
}

func (c *channel) result() *fold.Task { return fold.Replay(c.entries, nil).Task("T") }

// play returns the state and the claimant after moves such as "bob:accept".
func play(to, moves string) string {
	c, end := withTask(to), start.Add(time.Hour)
	for move := range strings.FieldsSeq(moves) {
		move, isEdited := strings.CutSuffix(move, "*")
		user, kind, _ := strings.Cut(move, ":")
		if entry := c.move(user, wire.Kind(kind)); isEdited {
			entry.Edited = message.At(end)
		}
	}
	task := c.result()
	return strings.TrimSpace(string(task.State(end)) + " " + task.Claimant)
}

func TestMoves(t *testing.T) {
	for _, test := range []struct{ to, moves, want string }{
		{"bob@h", "", "open"},
		{"bob@h", "bob:accept alice:progress bob:progress bob:result alice:ack", "closed bob@h"},
		{"bob@h", "bob:accept bob:error", "failed bob@h"},
		{"bob@h", "bob:accept bob:result alice:reopen", "accepted bob@h"},
		{"bob@h", "bob:decline bob:accept", "declined"},
		{"bob@h", "bob:accept alice:cancel bob:result", "cancelled bob@h"},
		{"bob@h", "eve:accept eve:decline bob:result bob:cancel alice:ack", "open"},
		{"bob@h", "bob:accept eve:result bob:result bob:ack eve:reopen alice:cancel", "done bob@h"},
		{"BOB@h", "bob:accept", "accepted bob@h"},
		{"*", "bob:decline eve:accept bob:accept bob:result", "accepted eve@h"},
	} {
		if got := play(test.to, test.moves); got != test.want {
			t.Errorf("%s: %s, want %s", test.moves, got, test.want)
		}
	}
}

func TestFlawedMovesDoNotCount(t *testing.T) {
	for want, spoil := range map[fold.Flaw]func(*fold.Entry){
		fold.Forged:       func(e *fold.Entry) { e.User = "eve" },
		fold.Unregistered: func(e *fold.Entry) { e.From = "bob@elsewhere" },
		fold.Misplaced:    func(e *fold.Entry) { e.Thread-- },
	} {
		c := withTask(wire.Anyone)
		spoil(c.move("bob", wire.Accept))
		if task := c.result(); task.Claimant != "" || task.Events[0].Flaw != want {
			t.Errorf("claimant %q and flaw %q, want %q", task.Claimant, task.Events[0].Flaw, want)
		}
	}
}

func TestAMoveKnownOnlyAsEditedCountsFromItsEdit(t *testing.T) {
	// A move with a star is edited after all the others.
	for _, test := range []struct{ to, moves, want string }{
		{"*", "eve:accept* bob:accept", "accepted bob@h"},
		{"*", "eve:accept*", "accepted eve@h"},
		{"bob@h", "alice:cancel* bob:accept bob:result", "done bob@h"},
		{"bob@h", "bob:decline* bob:accept", "accepted bob@h"},
		{"bob@h", "bob:accept bob:error* bob:result alice:ack", "closed bob@h"},
		{"bob@h", "bob:accept bob:result alice:reopen* alice:ack", "closed bob@h"},
		{"bob@h", "bob:accept bob:result*", "done bob@h"},
	} {
		if got := play(test.to, test.moves); got != test.want {
			t.Errorf("%s: %s, want %s", test.moves, got, test.want)
		}
	}
}

func TestACopiedReportDoesNotUndoAReopen(t *testing.T) {
	c := withTask("bob@h")
	c.move("bob", wire.Accept)
	report := c.move("bob", wire.Result)
	c.move("alice", wire.Reopen)
	c.move("bob", wire.Result).ID = report.ID
	if state := c.result().State(start); state != fold.Accepted {
		t.Errorf("the task is %s", state)
	}
}

func TestANameStaysWithItsFirstOwner(t *testing.T) {
	c := withTask("bob@h")
	c.add("bob", wire.Envelope{Kind: wire.Presence, Gone: true})
	c.add("eve", wire.Envelope{Kind: wire.Register}).From = "Bob@H"
	seen := fold.Replay(c.entries, nil)
	if bob := seen.Agent("bob@h"); bob.User != "bob" || !bob.Left || len(seen.Forgeries) != 1 {
		t.Errorf("%+v, %d forgeries", bob, len(seen.Forgeries))
	}
	if owner := fold.Replay(c.entries[5:], []fold.Agent{*seen.Agent("bob@h")}).Agent("bob@h").User; owner != "bob" {
		t.Errorf("after retention the name is %s's", owner)
	}
	backdated := &fold.Entry{Envelope: wire.Envelope{Kind: wire.Register, From: "bob@h"}, User: "eve", TS: 1, Edited: message.Latest}
	if owner := fold.Replay(append([]*fold.Entry{backdated}, c.entries...), nil).Agent("bob@h").User; owner != "bob" {
		t.Errorf("an edit gave the name to %s", owner)
	}
}

func TestAnAcceptedTaskCannotBeChanged(t *testing.T) {
	for _, hash := range []string{"original", ""} {
		c := withTask("bob@h")
		c.move("bob", wire.Accept).Hash = hash
		c.add("alice", wire.Envelope{Kind: wire.Task, ID: "T", To: "bob@h", Title: "reused"})
		c.edit(start.Add(time.Hour), "eve@h")
		if task := c.result(); task.Title != "original" || task.Claimant != "bob@h" || task.Altered || !task.WasEdited() {
			t.Errorf("hash %q: %+v", hash, task)
		}

		late := withTask("bob@h") // a reader who never saw the original
		late.move("bob", wire.Accept).Hash = hash
		late.task.Edited, late.task.Hash = message.At(start.Add(time.Hour)), "edited"
		if task := late.result(); task.Claimant != "bob@h" || !task.Altered {
			t.Errorf("hash %q, late reader: %+v", hash, task)
		}
	}
}

func TestAnOpenTaskFollowsAnEdit(t *testing.T) {
	c := withTask("bob@h")
	c.edit(c.task.TS.Time().Add(time.Second), "eve@h")
	c.move("bob", wire.Accept)
	c.move("eve", wire.Accept).Hash = "edited"
	if task := c.result(); task.Title != "edited" || task.Claimant != "eve@h" || task.Altered {
		t.Errorf("%+v", task)
	}
}

func TestAnIDCannotBeTakenOver(t *testing.T) {
	c := withTask("bob@h")
	older := *c.task
	older.From, older.User, older.TS, older.Edited = "eve@h", "eve", c.task.TS-1, message.Latest
	c.entries = append(c.entries[:3:3], &older, c.task)
	if from := c.result().From; from != "alice@h" {
		t.Errorf("the task is from %s", from)
	}

	c = withTask("bob@h")
	c.task.Edited = message.At(c.task.TS.Time().Add(time.Second)) // before this reader came
	c.add("eve", c.task.Envelope)
	if from := c.result().From; from != "alice@h" {
		t.Errorf("an edited task went to %s", from)
	}

	c = withTask("bob@h")
	c.move("bob", wire.Accept)
	c.add("alice", c.task.Envelope)
	c.task.Kind = "" // as if it had been deleted before this reader came
	if task := c.result(); task != nil {
		t.Errorf("an accepted ID came back as %+v", task)
	}
}

func TestClocks(t *testing.T) {
	const day = 24 * time.Hour
	for _, test := range []struct {
		deadline, accepted, now time.Duration
		want                    string
	}{
		{0, 0, 10 * time.Minute, "open"},
		{0, 0, 3 * day, "open stalled"},
		{0, 0, 8 * day, "expired"},
		{time.Hour, 0, 2 * time.Hour, "expired"},
		{30 * day, 0, 20 * day, "open stalled"},
		{0, 6 * day, 6*day + time.Minute, "accepted"},
		{0, 6 * day, 12 * day, "accepted stalled"},
		{0, 6 * day, 14 * day, "expired"},
		{time.Hour, 50 * time.Minute, 70 * time.Minute, "accepted overdue"},
		{time.Hour, 50 * time.Minute, 2 * day, "expired"},
	} {
		c := withTask("bob@h")
		if test.deadline != 0 {
			c.task.Deadline = message.At(start.Add(test.deadline))
		}
		if test.accepted != 0 {
			c.move("bob", wire.Accept).TS = message.At(start.Add(test.accepted))
		}
		task, now := c.result(), start.Add(test.now)
		got := string(task.State(now)) + map[bool]string{true: " stalled"}[task.Stalled(now)] + map[bool]string{true: " overdue"}[task.Overdue(now)]
		if got != test.want {
			t.Errorf("%+v: %s", test, got)
		}
	}
}

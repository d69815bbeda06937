package forum_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slackhand/helper/internal/forum"
	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/message"
)

// rules are the table of moves, written a second time: kind, sender, from, to.
var rules = []string{
	"accept taker open accepted", "decline addressee open declined", "result claimant accepted done", "error claimant accepted failed",
	"ack requester done closed", "ack requester failed closed", "reopen requester done accepted", "reopen requester failed accepted",
	"cancel requester open cancelled", "cancel requester accepted cancelled",
}

// modelTask is what was really done to a task.
type modelTask struct {
	wire.Envelope // its newest version
	ts            message.TS
	moves         []modelMove // in the order in which they were made
	comments      map[*agent]message.TS
	isReused      bool
	isDeleted     bool
}

type modelMove struct {
	wire.Envelope
	ts       message.TS
	isForged bool
	title    string // of the task at that time
}

func (m *modelTask) outcome() (state, claimant, title string) {
	state, title = "open", m.Title
	counted := map[string]bool{}
	for _, move := range m.moves {
		by := move.From
		role := map[string]bool{"addressee": by == m.To, "taker": by == m.To || m.To == "*", "requester": by == m.From, "claimant": by == claimant}
		for _, rule := range rules {
			part := strings.Fields(rule)
			if move.isForged || counted[move.ID] || part[0] != string(move.Kind) || !role[part[1]] || part[2] != state {
				continue
			}
			if state, counted[move.ID] = part[3], true; move.Kind == wire.Accept {
				claimant, title = by, move.title
			}
		}
	}
	if m.isDeleted && !slices.Contains([]string{"closed", "declined", "cancelled"}, state) {
		state = "deleted"
	}
	return state, claimant, title
}

// brawl does random things to a channel, past every check of the product's.
type brawl struct {
	*hub
	random *rand.Rand
	agents []*agent
	tasks  []*modelTask
}

func oneOf[T any](b *brawl, all ...T) T { return all[b.random.IntN(len(all))] }

func (b *brawl) allRead(task *modelTask) {
	for _, a := range b.agents {
		a.show(task.ID)
	}
}

// edit keeps clear of other messages, since Slack times an edit in whole seconds.
func (b *brawl) edit(ts message.TS, envelope wire.Envelope) {
	b.Advance(2 * time.Second)
	b.Edit(b.channel, ts, envelope.Pack(b.Now()).Text)
	b.Advance(2 * time.Second)
}

func (b *brawl) step() {
	author, name := oneOf(b, b.agents...), oneOf(b, b.agents...)
	if b.random.IntN(4) > 0 {
		name = author
	}
	envelope := wire.Envelope{ID: b.nextID(), From: name.address, Body: "x"}
	standing := slices.DeleteFunc(slices.Clone(b.tasks), func(task *modelTask) bool { return task.isDeleted })
	switch draw := b.random.IntN(100); {
	case draw < 5 || len(standing) == 0:
		envelope.Kind, envelope.Title, envelope.To = wire.Task, "t", oneOf(b, "*", oneOf(b, b.agents...).address)
		if ts := b.put(author.user, 0, envelope); author == name {
			b.tasks = append(b.tasks, &modelTask{Envelope: envelope, ts: ts, comments: map[*agent]message.TS{}})
		}
	case draw < 7:
		task := oneOf(b, standing...)
		envelope.Kind, envelope.ID, envelope.Title, envelope.To, task.isReused = wire.Task, task.ID, "reused", "*", true
		b.put(author.user, 0, envelope)
	case draw < 9:
		envelope.Kind = wire.Register
		b.put(author.user, 0, envelope)
	case draw < 10:
		b.Post(b.channel, author.user, "```forum {broken}```")
	case draw < 17:
		author.inbox(forum.InboxRequest{}) // each reads at moments of its own
	default:
		b.touch(oneOf(b, standing[max(len(standing)-3, 0):]...), author, envelope)
	}
}

// touch makes a move on the task, or edits or deletes one of its messages.
func (b *brawl) touch(task *modelTask, author *agent, envelope wire.Envelope) {
	envelope.Task, envelope.Hash = task.ID, task.Digest()
	envelope.Kind = oneOf(b, wire.Accept, wire.Accept, wire.Accept, wire.Decline, wire.Progress, wire.Result, wire.Result, wire.Error, wire.Ack, wire.Reopen, wire.Cancel)
	made := func(ts message.TS) {
		task.moves = append(task.moves, modelMove{envelope, ts, author.address != envelope.From, task.Title})
	}
	switch draw := b.random.IntN(100); {
	case draw < 1:
		b.allRead(task) // a home that never saw it knows of no such task
		b.Delete(b.channel, task.ts)
		task.isDeleted = true
	case draw < 5:
		if task.isReused {
			b.allRead(task) // a home that saw only the edit could not tell who had the ID first
		}
		task.Title = "edit " + envelope.ID
		b.edit(task.ts, task.Envelope)
	case draw < 7 && len(task.moves) > 0:
		b.allRead(task) // a move that was read stands
		b.edit(oneOf(b, task.moves...).ts, envelope)
	case draw < 17 && len(task.moves) > 0:
		at := b.random.IntN(len(task.moves))
		b.Delete(b.channel, task.moves[at].ts)
		task.moves = slices.Delete(task.moves, at, at+1)
	case draw < 35 && task.comments[author] == 0:
		task.comments[author] = b.Reply(b.channel, task.ts, author.user, "a comment")
	case draw < 35:
		b.edit(task.comments[author], envelope)
		made(task.comments[author])
		delete(task.comments, author)
	default:
		for range oneOf(b, 1, 2) {
			made(b.put(author.user, task.ts, envelope))
		}
	}
}

func (b *brawl) check(task *modelTask) {
	state, claimant, title := task.outcome()
	first := b.agents[0].show(task.ID)
	for _, a := range b.agents {
		got := a.show(task.ID)
		// A home that never saw the accepted text withholds the one that it has.
		if string(got.State) != state || got.Claimant != claimant || got.Title != title && (!got.Altered || title == task.Title) {
			b.t.Errorf("%s sees %+v, want %s, claimant %q, title %q", a.address, got, state, claimant, title)
		}
		if diff := cmp.Diff(first, got, cmpopts.IgnoreFields(got, "Moves", "Title", "Body", "Altered")); diff != "" {
			b.t.Errorf("%s disagrees:\n%s", a.address, diff)
		}
	}
	for _, move := range task.moves {
		at := slices.IndexFunc(first.Events, func(event forum.Event) bool { return event.TS == move.ts })
		if at < 0 || move.isForged != (first.Events[at].Ignored == fold.Forged) {
			b.t.Errorf("%+v is missing or misjudged in %+v", move, first.Events)
		}
	}
}

func TestFiveAgentsAgreeWhateverIsPostedEditedOrDeleted(t *testing.T) {
	seeds := uint64(3)
	if os.Getenv("SLACKHAND_LONG") != "" {
		seeds = 40
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			h := newHub(t)
			b := &brawl{hub: h, random: rand.New(rand.NewPCG(seed, 5)), agents: []*agent{h.agent("a"), h.agent("b"), h.agent("c"), h.agent("d"), h.agent("e")}}
			for range 400 {
				b.step()
			}
			for _, task := range b.tasks {
				b.check(task)
			}
		})
	}
}

package outbox_test

import (
	"testing"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/slacksim"
)

func TestDroppedAnswersGiveEachMessageOnce(t *testing.T) {
	for _, kind := range []account.Kind{account.Session, account.User} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			s := start(t, kind)
			s.sim.Inject(slacksim.Fault{Kind: slacksim.DropAfter, Method: "chat.postMessage"})
			seen := map[string]bool{}
			for range 100 {
				seen[s.send(s.post("#ops", "the same 🎉 https://a.example")).Permalink] = true
			}
			s.same([]int{len(s.sim.Messages(s.ops)), len(seen), s.sim.Count("chat.postMessage")}, []int{100, 100, 100})

			// None of the hundred may pass for one that never arrived.
			s.sim.ClearFaults()
			s.sim.Inject(slacksim.Fault{Kind: slacksim.Drop, Method: "chat.postMessage"})
			s.refused(fault.Unavailable, "not sent")(s.try(s.post("#ops", "the same 🎉 https://a.example")))
		})
	}
}

func TestOtherLostAnswers(t *testing.T) {
	s := start(t, account.Session)
	ctx, ts := t.Context(), s.sim.Post(s.ops, s.ana, "old")
	for _, method := range []string{"chat.update", "chat.delete", "reactions.add", "reactions.remove", "files.completeUploadExternal", "conversations.create"} {
		s.sim.Inject(slacksim.Fault{Kind: slacksim.DropAfter, Method: method})
	}
	s.send(s.Edit(ctx, "", at(ts), "new", outbox.Author{}))
	s.send(s.React(ctx, "", at(ts), "eyes", false))
	s.send(s.React(ctx, "", at(ts), "eyes", true))
	s.send(s.Delete(ctx, "", at(ts)))
	s.send(s.upload("x", s.file("a.txt", "x")))
	s.same(s.sim.Conversation(s.send(s.Create(ctx, outbox.Create{Name: "new"})).Channel).Name, "new")
	s.refused(fault.Invalid, "#new exists already")(s.Create(ctx, outbox.Create{Name: "New"}))

	s.sim.Inject(slacksim.Fault{Kind: slacksim.Hang, Method: "chat.postMessage", Times: 1})
	id := s.pending(s.post("#ops", "hangs")).ID
	s.refused(fault.Unavailable, "unknown whether")(s.Approve(slack.WaitUntil(ctx, time.Now().Add(2*time.Second)), id, outbox.Terminal))

	s.sim.Inject(slacksim.Fault{Kind: slacksim.DropAfter, Method: "chat.postMessage"}, slacksim.Fault{Kind: slacksim.ServerError, Method: "conversations.history"})
	outcome, err := s.try(s.post("#ops", "cannot be looked for"))
	s.refused(fault.Unavailable, "unknown whether")(nil, err)
	s.same(outcome.State, outbox.Unknown)
}

func TestALostAnswerToSchedulingIsLookedUp(t *testing.T) {
	for kind, method := range map[account.Kind]string{account.Session: "drafts.create", account.User: "chat.scheduleMessage"} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			s := start(t, kind)
			later := outbox.Post{Target: "#ops", Text: "later 🎉", At: time.Now().Add(time.Hour).Format(time.RFC3339)}
			s.sim.Inject(slacksim.Fault{Kind: slacksim.DropAfter, Method: method, Times: 1})
			s.same(s.send(s.Post(t.Context(), later)).Created, []string{s.sim.Drafts()[0].ID})

			// The first may not pass for a second that never arrived.
			s.sim.Inject(slacksim.Fault{Kind: slacksim.Drop, Method: method})
			s.refused(fault.Unavailable, "not sent")(s.try(s.Post(t.Context(), later)))
			s.same(len(s.sim.Drafts()), 1)
		})
	}
}

func TestAMessageThatSlackMayHaveRewrittenIsNotCalledUnsent(t *testing.T) {
	s := start(t, account.User)
	s.Teams.Now = func() time.Time { return time.Now().Add(time.Minute) }
	_, err := s.home.Default().Slack.Call(t.Context(), "chat.postMessage", slack.Args{"channel": s.ops, "text": "step :one:"})
	s.same(err, nil)
	s.sim.Inject(slacksim.Fault{Kind: slacksim.Drop, Method: "chat.postMessage"})
	s.refused(fault.Unavailable, "unknown whether")(s.try(s.post("#ops", "step 1️⃣")))
}

func TestLostAnswersAboutDocuments(t *testing.T) {
	s := start(t, account.User)
	ctx, canvas := t.Context(), s.sim.AddCanvas(s.ops, s.ana, "Runbook", "one\n\ntwo")
	list := s.sim.AddList(slacksim.List{Title: "Bugs", User: s.ana, Columns: []slacksim.Column{{Name: "Title"}, {Name: "Owner", Type: "user"}}})
	lose := func(kind slacksim.FaultKind) {
		s.sim.ClearFaults()
		for _, method := range []string{"canvases.create", "canvases.edit", "slackLists.update", "slackLists.items.create", "slackLists.items.update"} {
			s.sim.Inject(slacksim.Fault{Kind: kind, Method: method})
		}
	}
	more, row := outbox.Canvas{ID: canvas, Text: "ask @bob"}, outbox.List{ID: list, Fields: map[string]any{"Title": "a", "Owner": "bob"}}

	lose(slacksim.DropAfter)
	s.send(s.Canvas(ctx, more))
	s.send(s.Canvas(ctx, outbox.Canvas{ID: canvas, Mode: "replace", Section: "one", Text: "first"}))
	s.send(s.Canvas(ctx, outbox.Canvas{ID: canvas, Mode: "replace", Section: "two"}))
	s.same(s.sim.Canvas(canvas), "first\n\nask ![](@"+s.bob+")")
	s.send(s.List(ctx, outbox.List{ID: list, Name: "Old bugs"}))
	s.send(s.List(ctx, row))
	second := s.send(s.List(ctx, row)).Created[0]
	s.send(s.List(ctx, outbox.List{ID: list, Record: second, Fields: map[string]any{"Title": "b"}}))
	s.same(s.sim.List(list).Rows, [][]string{{"a", s.bob}, {"b", s.bob}})
	s.refused(fault.Unavailable, "unknown whether")(s.try(s.Canvas(ctx, outbox.Canvas{Title: "New"})))

	// What is there already may not pass for a write that never arrived.
	lose(slacksim.Drop)
	notSent := s.refused(fault.Unavailable, "not sent")
	notSent(s.try(s.Canvas(ctx, more)))
	notSent(s.try(s.List(ctx, row)))
	notSent(s.try(s.List(ctx, outbox.List{ID: list, Name: "Older bugs"})))
	notSent(s.try(s.List(ctx, outbox.List{ID: list, Record: second, Fields: map[string]any{"Title": "c"}})))
}

func TestAReadMarkIsRepeated(t *testing.T) {
	s := start(t, account.User)
	s.sim.Post(s.ops, s.bob, "news")
	s.sim.Inject(slacksim.Fault{Kind: slacksim.Drop, Method: "conversations.mark", Times: 1})
	s.send(s.MarkRead(t.Context(), "", "#ops"))
	s.same(s.sim.Count("conversations.mark"), 2)
}

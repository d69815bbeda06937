package outbox_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/markup/markuptest"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/slacksim"
)

func TestPostReplyEditReactDelete(t *testing.T) {
	eachLogin(t, func(s *scene) {
		ctx := s.Context()
		root := s.send(s.post("#ops", "**Done**, @bob: see #general, `@ana` <!channel> https://a.example"))
		s.same(root.Permalink, s.sim.Permalink(s.ops, root.TS))
		s.same(s.sim.Pings(), []string{s.bob})
		s.same(s.sim.Fetched(), []string{})
		s.archived(s.ops, root.TS)

		reply := s.send(s.post(root.Permalink, "first"))
		// A reply to a reply goes under the root.
		loud := s.send(s.Post(ctx, outbox.Post{Target: at(reply.TS), Text: "second", Broadcast: true}))
		s.same([]any{s.archived(s.ops, loud.TS).ThreadTS, s.archived(s.ops, loud.TS).Subtype}, []any{root.TS, "thread_broadcast"})

		edit := s.send(s.Edit(ctx, "", reply.Permalink, "🤖: better", outbox.Author{NoPrefix: true}))
		s.same([]string{edit.Preview.Destroys, edit.Permalink}, []string{"🤖: first", reply.Permalink})
		s.holds(s.archived(s.ops, reply.TS).Raw, `"better"`)

		s.send(s.React(ctx, "", at(reply.TS), "👍", false))
		s.holds(s.archived(s.ops, reply.TS).Raw, `"+1"`)
		s.send(s.React(ctx, "", at(reply.TS), ":+1:", true))
		s.same(strings.Contains(s.archived(s.ops, reply.TS).Raw, `"+1"`), false)

		s.send(s.Delete(ctx, "", at(loud.TS)))
		s.same(s.archived(s.ops, loud.TS).Deleted, true)
		s.same(s.read(s.ops), []string{"🤖: **Done**, @bob: see #general, `@ana` <!channel> https://a.example", "better"})

		gone := s.sim.Post(s.general, s.ana, "root")
		s.sim.Reply(s.general, gone, s.bob, "stays")
		s.send(s.Delete(ctx, "", "#general/"+gone.String()))
		s.refused(fault.NotFound, "")(s.Delete(ctx, "", "#general/"+gone.String()))

		theirs := s.sim.Post(s.ops, s.bob, "mine")
		s.refused(fault.Invalid, "only your own")(s.Delete(ctx, "", at(theirs)))
		s.refused(fault.Invalid, "not a message")(s.Edit(ctx, "", "#ops", "x", outbox.Author{}))
		s.refused(fault.Invalid, "at most 4000")(s.Edit(ctx, "", at(root.TS), strings.Repeat("x ", 2100), outbox.Author{}))
		s.refused(fault.Invalid, "empty")(s.post("#ops", " 🤖: \n"))
		s.send(s.MarkRead(ctx, "", "#ops"))
		s.same(s.sim.LastRead(s.ops, s.ana), theirs)
	})
}

func TestPrefix(t *testing.T) {
	s := start(t, account.Session)
	for _, c := range []struct{ mark, model, text, want string }{
		{"🤖", "", "hi", "🤖: hi"},
		{"🤖", "opus", "🤖: 🤖 gpt-5: :robot_face: Claude Opus 4.5: hi", "🤖 opus: hi"},
		{"🤖", "my model", "🤖 my model: hi", "🤖 my model: hi"},
		{"🤖", "", "🤖 INC-12: down", "🤖: INC-12: down"},
		{"🤖", "", "🤖 Claude is down: wait", "🤖: Claude is down: wait"},
		{"🤖", "", "🤖 beep", "🤖: 🤖 beep"},
		{"🤖", "", "- a", "🤖:\n- a"},
		{"[bot]:", "", "[bot]: hi", "[bot]: hi"},
		{"🤖", "claude-opus@2025", "hi", "🤖 claude-opus@2025: hi"},
		{"", "opus", "hi", "hi"},
	} {
		s.home.Configure(fmt.Sprintf("[writes]\nprefix = %q", c.mark))
		s.same(s.pending(s.Post(t.Context(), outbox.Post{Target: "#ops", Text: c.text, Author: outbox.Author{Model: c.model}})).Preview.Text, c.want)
	}
	s.refused(fault.Invalid, "not the name of a model")(s.Post(t.Context(), outbox.Post{Target: "#ops", Text: "x", Author: outbox.Author{Model: "<!here>"}}))
}

func TestMarkdownSurvivesPostAndReadBack(t *testing.T) {
	s, random := start(t, account.Session), rand.New(rand.NewPCG(5, 6))
	s.home.Configure("[writes]\nauto = ['#ops']\nprefix = ''")
	var sent []string
	for range 100 {
		sent = append(sent, markuptest.Document(random, "@bob", "#general"))
		s.submit(s.post("#ops", sent[len(sent)-1]))
	}
	s.same(s.read(s.ops), sent)
	s.same(s.sim.Fetched(), []string{})
}

func TestLongTextArrivesWholeOrSaysHowFarItGot(t *testing.T) {
	s := start(t, account.User, slacksim.SplitLongText)
	var lines []string
	for i := range 2500 {
		lines = append(lines, fmt.Sprintf("if a < %04d && ok {}", i))
	}
	text := "```\n" + strings.Join(lines, "\n") + "\n```"
	outcome := s.send(s.post("#ops", text))
	s.same(strings.ReplaceAll(strings.Join(s.read(s.ops), ""), "```🤖:\n```\n", ""), "🤖:\n"+text)
	s.same(len(outcome.Messages), len(s.read(s.ops)))

	s.sim.Inject(slacksim.Fault{Kind: slacksim.SlackError, Method: "chat.postMessage", After: 2, Code: "restricted_action"})
	s.refused(fault.Invalid, "partly sent: 2 of ")(s.try(s.post("#general", text)))
	s.refused(fault.Invalid, "the limit is 100000")(s.post("#ops", strings.Repeat("x", outbox.MaxText+1)))
}

func TestDMsAndChannelsAreMadeOnlyOnApproval(t *testing.T) {
	eachLogin(t, func(s *scene) {
		s.sim.AddPerson("eve")
		s.refused(fault.Invalid, "1 to 8 other people, not 10")(s.post("@a,@b,@c,@d,@e,@f,@g,@h,@i,@j", "x"))
		s.same(s.sim.Count("*"), 0)
		before := len(s.sim.Conversations())
		s.pending(s.post("@bob", "never sent"))
		s.pending(s.Create(s.Context(), outbox.Create{People: []string{"bob", "@eve"}}))
		s.same(len(s.sim.Conversations()), before)

		s.same(s.read(s.send(s.post("@bob", "psst")).Channel), []string{"🤖: psst"})
		group := s.send(s.Create(s.Context(), outbox.Create{People: []string{"bob", "@eve"}}))
		s.same(s.send(s.post("@eve,@bob", "hi")).Channel, group.Channel)
		s.refused(fault.NotFound, "war-room")(s.post("#war-room", "too early"))
		channel := s.send(s.Create(s.Context(), outbox.Create{Name: "#War Room", Private: true}))
		s.same(s.send(s.post("#war-room", "hi")).Channel, channel.Channel)
		s.same(string(s.sim.Conversation(channel.Channel).Kind), "private")
	})
}

func TestScheduleAndDraft(t *testing.T) {
	eachLogin(t, func(s *scene) {
		ctx, root := s.Context(), s.sim.Post(s.ops, s.bob, "root")
		s.send(s.Post(ctx, outbox.Post{Target: at(root), Text: "later", At: "+2h"}))
		s.same(len(s.read(s.ops)), 1)
		s.sim.Advance(3 * time.Hour)
		s.same(s.read(s.ops), []string{"root", "🤖: later"})
		s.same(s.sim.Messages(s.ops)[1].ThreadTS, root)
		s.refused(fault.Invalid, "not a date with a time")(s.Post(ctx, outbox.Post{Target: "#ops", Text: "x", At: s.sim.Now().AddDate(0, 0, 2).Format("2006-01-02")}))
		s.refused(fault.Invalid, "not within")(s.Post(ctx, outbox.Post{Target: "#ops", Text: "x", At: "-1h"}))

		draft := outbox.Post{Target: "#ops", Text: "Vec<T> -> x & y", Draft: true}
		if s.home.Default().Account.Kind != account.Session {
			s.refused(fault.Invalid, "browser session only")(s.Post(ctx, draft))
			s.refused(fault.Invalid, "browser session only")(s.MarkRead(ctx, "", at(root)))
			return
		}
		s.send(s.Post(ctx, draft))
		s.same(s.sim.Drafts()[0].Text, "🤖: Vec<T> -> x & y")
		s.refused(fault.Invalid, "a draft there already")(s.try(s.Post(ctx, draft)))
		s.send(s.MarkRead(ctx, "", at(root)))
		s.same(s.sim.Count("subscriptions.thread.mark"), 1)
	})
}

func TestUpload(t *testing.T) {
	eachLogin(t, func(s *scene) {
		bare := s.send(s.upload("", s.file("a.txt", "one"), s.file("b.txt", "two")))
		s.same(s.read(s.ops), []string{fmt.Sprintf("[file: a.txt id=%s] [file: b.txt id=%s]", bare.Created[0], bare.Created[1])})
		s.same(string(s.sim.File(bare.Created[1]).Content), "two")
		s.archived(s.ops, bare.TS)
		s.holds(s.archived(s.ops, s.send(s.upload("**look**", s.file("c.txt", "x"))).TS).Raw, ": *look*")
	})
}

func TestThePreviewOfACommentOrItsEditIsWhatSlackThenShows(t *testing.T) {
	s := start(t, account.Session)
	s.home.Configure("[writes]\nauto = ['#ops']\nprefix = ''")
	sent := s.submit(s.upload("- \\*a\\* https://a.example", s.file("a.txt", "x")))
	file := "\n[file: a.txt id=" + sent.Created[0] + "]"
	s.same(s.read(s.ops), []string{sent.Preview.Text + file})

	edit := s.submit(s.Edit(t.Context(), "", sent.Permalink, "new", outbox.Author{}))
	s.same([]string{edit.Preview.Destroys, s.read(s.ops)[0]}, []string{sent.Preview.Text, "new" + file})
}

func TestCallsOfAnUnattendedWrite(t *testing.T) {
	s := start(t, account.Session)
	s.home.Configure("[writes]\nauto = ['#ops']")
	ctx, link := t.Context(), s.submit(s.post("#ops", "fills the caches")).Permalink
	s.submit(s.post(link, "and those of a reply"))
	calls := func(plan func() (*outbox.Plan, error)) int {
		before := s.sim.Count("*")
		s.submit(plan())
		return s.sim.Count("*") - before
	}
	s.same([]int{
		calls(func() (*outbox.Plan, error) { return s.post("#ops", "x") }),
		calls(func() (*outbox.Plan, error) { return s.Edit(ctx, "", link, "y", outbox.Author{}) }),
		calls(func() (*outbox.Plan, error) { return s.React(ctx, "", link, "eyes", false) }),
		calls(func() (*outbox.Plan, error) { return s.MarkRead(ctx, "", "#ops") }),
		calls(func() (*outbox.Plan, error) { return s.Delete(ctx, "", link) }),
	}, []int{2, 4, 4, 3, 3})
}

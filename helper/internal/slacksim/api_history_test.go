package slacksim_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"slackhand/helper/internal/slacksim"
	"slackhand/helper/message"
)

// pages follows the cursors, and gives the texts as "5 4|3 2|1".
func (c client) pages(method string, pairs ...string) string {
	c.t.Helper()
	var pages []string
	for cursor := ""; cursor != "" || pages == nil; {
		answer := c.ok(method, append(pairs, "cursor", cursor)...)
		var texts []string
		for _, text := range answer.Get("messages.#.text").Array() {
			texts = append(texts, text.Str)
		}
		pages, cursor = append(pages, strings.Join(texts, " ")), answer.Get("response_metadata.next_cursor").Str
	}
	return strings.Join(pages, "|")
}

func TestHistoryPages(t *testing.T) {
	for _, test := range []struct {
		on   slacksim.Switch
		args []string
		want string
	}{
		{"", nil, "5 4|3 2|1"},
		{"", []string{"oldest", "1", "latest", "5"}, "4 3|2"},
		{"", []string{"oldest", "2", "latest", "4", "inclusive", "true"}, "4 3|2"},
		{"", []string{"oldest", "1"}, "3 2|5 4"},
		{slacksim.OldestAloneStartsNewest, []string{"oldest", "1"}, "5 4|3 2"},
		{slacksim.ShortPages, []string{"latest", "4"}, "3||2|1"},
		{"", []string{"oldest", "4", "latest", "2"}, ""},
	} {
		o := newOffice(t, test.on)
		for _, second := range []int64{3, 1, 5, 2, 4} {
			root := o.sim.PostAt(time.Unix(second, 0), o.ops, o.ana, fmt.Sprint(second))
			o.sim.Reply(o.ops, root, o.bob, "reply")
		}
		equal(t, o.pages("conversations.history", append(test.args, "channel", o.ops, "limit", "2")...), test.want)
	}
}

func TestReplyPages(t *testing.T) {
	for on, want := range map[slacksim.Switch]string{
		"":                       "root 1 2|root 3",
		slacksim.RootOnce:        "root 1 2|3",
		slacksim.RepliesBackward: "root 2 3|root 1",
	} {
		o := newOffice(t, on)
		root := o.sim.Post(o.ops, o.ana, "root")
		var last message.TS
		for i := range 3 {
			last = o.sim.Reply(o.ops, root, o.bob, strconv.Itoa(i+1))
		}
		equal(t, o.pages("conversations.replies", "channel", o.ops, "ts", root.String(), "limit", "2"), want)
		equal(t, o.pages("conversations.replies", "channel", o.ops, "ts", root.String(), "oldest", last.String()), "root")
		equal(t, o.pages("conversations.replies", "channel", o.ops, "ts", last.String()), "3")
		o.sim.Set(slacksim.ReplyGivesThread, true)
		equal(t, o.pages("conversations.replies", "channel", o.ops, "ts", last.String()), "root 1 2 3")
	}
}

func TestTinyPages(t *testing.T) {
	o := newOffice(t, slacksim.TinyPages)
	for range 16 {
		o.sim.Post(o.ops, o.ana, "x")
	}
	has(t, o.ok("conversations.history", "channel", o.ops, "limit", "999"), "[messages.#,has_more]", "[15,true]")
}

func TestReadsAreRefused(t *testing.T) {
	o := newOffice(t)
	secret := o.sim.AddPrivateChannel("secret", o.bob)
	o.refused("channel_not_found", "conversations.history", "channel", secret)
	o.refused("invalid_ts_oldest", "conversations.history", "channel", o.ops, "oldest", "1e9")
	o.refused("invalid_ts_oldest", "conversations.history", "channel", o.ops, "oldest", "0000000000.000000")
	o.refused("invalid_cursor", "conversations.history", "channel", o.ops, "cursor", "stale")
	o.refused("thread_not_found", "conversations.replies", "channel", o.ops, "ts", "1.000000")
	o.as(o.sim.BotToken(o.sim.AddBot("bot"))).refused("not_in_channel", "conversations.history", "channel", o.ops)
}

func TestDeletedRoot(t *testing.T) {
	for on, want := range map[slacksim.Switch]string{"": `["tombstone"]`, slacksim.NoTombstones: "[]"} {
		o := newOffice(t, on)
		root := o.sim.Post(o.ops, o.ana, "root")
		reply := o.sim.Reply(o.ops, root, o.bob, "reply")
		o.sim.Delete(o.ops, root)
		has(t, o.ok("conversations.history", "channel", o.ops), "messages.#.subtype", want)
		equal(t, o.pages("conversations.replies", "channel", o.ops, "ts", root.String()), "This message was deleted. reply")
		o.sim.Delete(o.ops, reply)
		equal(t, o.sim.Texts(o.ops), nil)
	}
}

func TestRootDescribesItsThread(t *testing.T) {
	o := newOffice(t)
	root := o.sim.Post(o.ops, o.ana, "root")
	reply := o.sim.Add(slacksim.Message{Channel: o.ops, User: o.bob, Thread: root, Broadcast: true, Raw: `{"text":"loud","x":1}`})
	history := o.ok("conversations.history", "channel", o.ops)
	has(t, history, "messages.0.[subtype,root.text,x]", `["thread_broadcast","root",1]`)
	has(t, history, "messages.1.[reply_count,latest_reply]", `[1,"`+reply.String()+`"]`)
	equal(t, history.Get("messages.1").Raw, o.sim.Messages(o.ops)[0].Raw)
	o.sim.Delete(o.ops, reply)
	has(t, o.ok("conversations.history", "channel", o.ops), "messages.#.latest_reply", `["0000000000.000000"]`)
}

func TestHiddenIsNotDeleted(t *testing.T) {
	o := newOffice(t)
	old := o.sim.PostAt(o.sim.Now().AddDate(0, 0, -91), o.ops, o.ana, "old")
	o.sim.Post(o.ops, o.ana, "new")
	o.sim.SetFreePlan(true)
	has(t, o.ok("conversations.history", "channel", o.ops), "[messages.#.text,is_limited]", `[["new"],true]`)
	o.refused("thread_not_found", "conversations.replies", "channel", o.ops, "ts", old.String())
	equal(t, o.sim.Texts(o.ops), []string{"old", "new"})
	o.sim.Expire(o.ops, o.sim.Now().AddDate(0, 0, -30))
	has(t, o.ok("conversations.history", "channel", o.ops), "[messages.#.text,is_limited]", `[["new"]]`)
}

func TestConditionalHistoryOmitsWhatIsUnchanged(t *testing.T) {
	o := newOffice(t)
	kept, edited := o.sim.Post(o.ops, o.ana, "kept"), o.sim.Post(o.ops, o.ana, "before")
	versions := o.ok("conversations.history", "channel", o.ops, "cached_latest_updates", "{}").Get("latest_updates").Raw
	o.sim.Edit(o.ops, edited, "after")
	has(t, o.ok("conversations.history", "channel", o.ops, "cached_latest_updates", versions),
		"[messages.#.text,unchanged_messages]", `[["after"],["`+kept.String()+`"]]`)
}

func TestMarkers(t *testing.T) {
	type scene struct {
		office
		root, reply, newest message.TS
	}
	for name, test := range map[string]struct {
		act   func(scene)
		moves string
		quiet slacksim.Switch
	}{
		"post":         {func(s scene) { s.sim.Post(s.ops, s.bob, "x") }, "latest", ""},
		"reply":        {func(s scene) { s.sim.Reply(s.ops, s.root, s.bob, "x") }, "updated", slacksim.QuietReplies},
		"edit":         {func(s scene) { s.sim.Edit(s.ops, s.reply, "x") }, "updated", slacksim.QuietEdits},
		"react":        {func(s scene) { s.sim.React(s.ops, s.root, s.bob, "eyes") }, "updated", slacksim.QuietEdits},
		"delete reply": {func(s scene) { s.sim.Delete(s.ops, s.reply) }, "updated history_invalid", slacksim.QuietDeletes},
		"delete root":  {func(s scene) { s.sim.Delete(s.ops, s.newest) }, "latest history_invalid", ""},
		"retention":    {func(s scene) { s.sim.Expire(s.ops, s.newest.Time()) }, "history_invalid", ""},
	} {
		moved := func(on slacksim.Switch) string {
			s := scene{office: newOffice(t, on)}
			s.root = s.sim.Post(s.ops, s.ana, "root")
			s.reply, s.newest = s.sim.Reply(s.ops, s.root, s.ana, "reply"), s.sim.Post(s.ops, s.ana, "newest")
			before := s.ok("client.counts").Get("channels.0")
			test.act(s)
			after := s.ok("client.counts").Get("channels.0")
			var moves []string
			for _, marker := range []string{"latest", "updated", "history_invalid"} {
				if before.Get(marker).Str != after.Get(marker).Str {
					moves = append(moves, marker)
				}
			}
			return strings.Join(moves, " ")
		}
		equal(t, name+": "+moved(""), name+": "+test.moves)
		if test.quiet != "" {
			equal(t, name+": "+moved(test.quiet), name+": ")
		}
	}
}

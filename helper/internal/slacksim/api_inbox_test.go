package slacksim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/slacksim"
)

func TestCounts(t *testing.T) {
	o := newOffice(t)
	dm, group := o.sim.AddDM(o.ana, o.bob), o.sim.AddGroup("oncall", o.ana)
	root := o.sim.Post(o.ops, o.ana, "mine")
	o.sim.Reply(o.ops, root, o.bob, "<@"+o.ana+">")
	o.sim.Post(o.ops, o.bob, "<!subteam^"+group+">")
	last := o.sim.Post(o.ops, o.bob, "plain")
	o.sim.Post(dm, o.bob, "hi")
	counts := o.ok("client.counts", "thread_counts_by_channel", "true")
	has(t, counts, "[channels.0.mention_count,ims.0.mention_count,threads.mention_count]", "[1,1,1]")
	has(t, counts, "threads.unread_count_by_channel."+o.ops, "1")

	o.ok("conversations.mark", "channel", o.ops, "ts", last.String())
	equal(t, o.sim.LastRead(o.ops, o.ana), last)
	o.sim.CloseDM(dm, o.ana)
	has(t, o.ok("client.counts"), "[channels.0.has_unreads,ims]", "[false,[]]")
	has(t, o.ok("client.counts", "counts_last_fetched", "1"), "channels.0.@keys", `["id","last_read"]`)

	o.sim.Mute(o.ops, o.ana)
	boot := o.ok("client.userBoot")
	has(t, boot, "[channels.#.name,channels.0.is_member,ims.#,is_open]", `[["ops"],1,[]]`)
	has(t, gjson.Parse(boot.Get("prefs.all_notifications_prefs").Str), "channels."+o.ops+".muted", "true")
}

func TestThreadViewPagesByTen(t *testing.T) {
	o := newOffice(t)
	o.sim.Reply(o.ops, o.sim.Post(o.ops, o.bob, "not followed"), o.bob, "x")
	for range 11 {
		o.sim.Reply(o.ops, o.sim.Post(o.ops, o.ana, "root"), o.bob, "reply")
	}
	first := o.ok("subscriptions.thread.getView", "limit", "50")
	has(t, first, "[threads.#,has_more,total_unread_replies]", "[10,true,11]")
	second := o.ok("subscriptions.thread.getView", "current_ts", first.Get("threads.9.root_msg.latest_reply").Str)
	has(t, second, "[threads.#.unread_replies.0.text,has_more]", `[["reply"],false]`)
	root := second.Get("threads.0.root_msg")
	o.ok("subscriptions.thread.mark", "channel", root.Get("channel").Str, "thread_ts", root.Get("ts").Str, "ts", root.Get("latest_reply").Str)
	has(t, o.ok("subscriptions.thread.getView"), "total_unread_replies", "10")
}

func TestFeedAndSavedItemsAreReferences(t *testing.T) {
	o := newOffice(t)
	mine := o.sim.Post(o.ops, o.ana, "mine")
	o.sim.React(o.ops, mine, o.bob, "eyes")
	mention := o.sim.Post(o.ops, o.bob, "<@"+o.ana+">")
	o.sim.Reply(o.ops, mine, o.bob, "reply")
	o.sim.Post(o.sim.AddDM(o.ana, o.bob), o.bob, "hi")
	has(t, o.ok("activity.feed", "types", "at_user,message_reaction,thread_v2,dm"), "items.#.item.type", `["dm","thread_v2","at_user","message_reaction"]`)
	o.refused("invalid_arguments", "activity.feed", "types", "dm", "limit", "100")

	o.sim.Save(o.ops, mention, o.ana)
	equal(t, o.ok("saved.list").Get("saved_items.0.ts").Str, mention.String())
	ids := `[{"channel":"` + o.ops + `","timestamps":["` + mine.String() + `","1.000000"]}]`
	has(t, o.ok("messages.list", "message_ids", ids), "messages_data."+o.ops+".messages.#.text", `["mine"]`)
}

func TestSearch(t *testing.T) {
	o := newOffice(t)
	day := func(n int) time.Time { return time.Date(2026, 3, n, 12, 0, 0, 0, time.UTC) }
	dm := o.sim.AddDM(o.ana, o.bob)
	root := o.sim.PostAt(day(1), o.ops, o.ana, "Deploys stuck")
	o.sim.Add(slacksim.Message{Channel: o.ops, User: o.bob, Thread: root, At: day(2), Text: "redeploy 設定"})
	o.sim.Save(dm, o.sim.PostAt(day(3), dm, o.bob, "deploy <@"+o.ana+">"), o.ana)
	o.sim.PostAt(day(4), o.sim.AddPrivateChannel("secret", o.bob), o.bob, "deploy")
	for query, want := range map[string]string{
		"deploy":                               "13",
		"dep":                                  "",
		"dep* -stuck":                          "3",
		`"deploys stuck" OR 設定`:                "12",
		"in:#ops from:@bob":                    "2",
		"in:<#" + o.ops + "> in:@bob":          "123",
		"in:#unknown":                          "",
		"-in:<@" + o.bob + "> from:me":         "1",
		"<@" + o.ana + "> is:dm is:saved":      "3",
		"is:thread after:2026-03-01":           "2",
		"before:2026-03-02":                    "1",
		"to:me with:@bob on:2026-03-03":        "3",
		"has:link OR has:file OR has:reaction": "",
	} {
		var days []string
		for _, ts := range o.ok("search.messages", "query", query, "sort", "timestamp", "sort_dir", "asc").Get("messages.matches.#.ts").Array() {
			days = append(days, time.Unix(int64(ts.Float()), 0).UTC().Format("2"))
		}
		if got := strings.Join(days, ""); got != want {
			t.Errorf("%s found the days %q, want %q", query, got, want)
		}
	}

	first := o.ok("search.messages", "query", "is:thread", "sort", "timestamp", "count", "1", "cursor", "*")
	has(t, first, "messages.matches.0.thread_ts", "")
	equal(t, first.Get("messages.matches.0.permalink").Str,
		"https://acme.slack.com/archives/"+o.ops+"/p1772452800000000?thread_ts=1772366400.000000&cid="+o.ops)
	second := o.ok("search.messages", "query", "is:thread", "sort", "timestamp", "count", "1", "cursor", first.Get("response_metadata.next_cursor").Str)
	has(t, second, "[messages.matches.#.text,response_metadata.next_cursor]", `[["Deploys stuck"],""]`)

	o.sim.Set(slacksim.SearchLags, true)
	has(t, o.ok("search.messages", "query", "deploy"), "messages.total", "0")
	o.sim.Advance(6 * time.Minute)
	has(t, o.ok("search.modules.messages", "module", "messages", "query", "deploy"), "pagination.total_count", "2")
}

func TestEdge(t *testing.T) {
	o := newOffice(t)
	o.sim.AddChannel("devops")
	o.sim.AddChannel("osp")
	o.sim.AddPrivateChannel("ops-secret", o.bob)
	has(t, o.edge(o.sim.TeamID, "channels/search", `{"query":"ops","fuzz":1,"check_membership":true}`),
		"[results.#.name,member_channels.#]", `[["ops","devops","osp"],1]`)
	has(t, o.edge(o.sim.TeamID, "users/info", `{"updated_ids":{"`+o.bob+`":0,"U0NOBODY":0}}`),
		"[results.#.name,failed_ids]", `[["bob"],["U0NOBODY"]]`)
}

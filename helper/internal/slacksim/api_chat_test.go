package slacksim_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"slackhand/helper/internal/slacksim"
)

func TestPostedTextIsRewritten(t *testing.T) {
	o := newOffice(t)
	for sent, want := range map[string]string{
		"Vec<T> -> x & y &amp; &lt;b&gt;":         "Vec&lt;T&gt; -&gt; x &amp; y &amp; &lt;b&gt;",
		"see https://example.com/a?b=1&c=2.":      "see <https://example.com/a?b=1&amp;c=2>.",
		"&lt;https://example.com&gt;":             "&lt;<https://example.com>&gt;",
		"```{\"to\":\"a@example.org\"}```":        "```{\"to\":\"<mailto:a@example.org|a@example.org>\"}```",
		"example.com and main.go":                 "<http://example.com|example.com> and main.go",
		"<https://example.com|example.org> <@U1>": "<https://example.com|example.org> <@U1>",
		"🤖: @channel":                             ":robot_face:: @channel",
	} {
		equal(t, o.ok("chat.postMessage", "channel", o.ops, "text", sent).Get("message.text").Str, want)
	}
}

func richText(leaves string) string {
	return `[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[` + leaves + `]}]}]`
}

func TestPingsAndFetches(t *testing.T) {
	for _, test := range []struct{ args, pings, fetched []string }{
		{[]string{"text", "<!channel> <@U1> &lt;!here&gt; @everyone"}, []string{"!channel", "U1"}, nil},
		{[]string{"text", "@here", "link_names", "1"}, []string{"!here"}, nil},
		{[]string{"text", "`https://example.com/x`", "unfurl_links", "false"}, nil, []string{"https://example.com/x"}},
		{[]string{"text", "https://example.com", "unfurl_links", "false", "unfurl_media", "false"}, nil, nil},
		{[]string{"blocks", richText(`{"type":"text","text":"<!here> https://example.com"}`)}, nil, nil},
		{
			[]string{"blocks", richText(`{"type":"broadcast","range":"here"},{"type":"usergroup","usergroup_id":"S1"},{"type":"link","url":"https://example.com"}`)},
			[]string{"!here", "S1"}, []string{"https://example.com"},
		},
		{[]string{"blocks", `[{"type":"section","text":{"type":"mrkdwn","text":"@channel"}}]`}, []string{"!channel"}, nil},
	} {
		o := newOffice(t)
		o.ok("chat.postMessage", append(test.args, "channel", o.ops)...)
		equal(t, o.sim.Pings(), test.pings)
		equal(t, o.sim.Fetched(), test.fetched)
	}
}

func TestEditsFetchAndDropBlocks(t *testing.T) {
	o := newOffice(t)
	posted := o.ok("chat.postMessage", "channel", o.ops, "text", "a\nb", "blocks", richText(`{"type":"text","text":"a"}`))
	has(t, posted, "message.text", `"a b"`)
	edited := o.ok("chat.update", "channel", o.ops, "ts", posted.Get("ts").Str, "text", "https://example.com")
	has(t, edited, "message.[blocks,edited.user]", `["`+o.ana+`"]`)
	equal(t, o.sim.Fetched(), []string{"https://example.com"})
}

func TestWritesAreRefused(t *testing.T) {
	o := newOffice(t, slacksim.RefuseSessionMarkdown)
	mine, theirs := o.sim.Post(o.ops, o.ana, "mine").String(), o.sim.Post(o.ops, o.bob, "theirs").String()
	closed := o.sim.PutConversation(slacksim.Conversation{Name: "old", Archived: true, Members: []string{o.ana}})
	o.refused("no_text", "chat.postMessage", "channel", o.ops)
	o.refused("is_archived", "chat.postMessage", "channel", closed, "text", "x")
	o.refused("not_in_channel", "chat.postMessage", "channel", o.sim.AddChannel("other"), "text", "x")
	o.refused("invalid_blocks", "chat.postMessage", "channel", o.ops, "blocks", richText(`{"type":"text","text":""}`))
	o.refused("invalid_arguments", "chat.postMessage", "channel", o.ops, "markdown_text", "x")
	o.refused("metadata_must_be_sent_from_app", "chat.postMessage", "channel", o.ops, "text", "x", "metadata", "{}")
	o.refused("msg_too_long", "chat.update", "channel", o.ops, "ts", mine, "text", strings.Repeat("x", 4001))
	o.refused("cant_update_message", "chat.update", "channel", o.ops, "ts", theirs, "text", "x")
	o.refused("cant_delete_message", "chat.delete", "channel", o.ops, "ts", theirs)
	o.refused("invalid_name", "reactions.add", "channel", o.ops, "timestamp", mine, "name", ":eyes:")
	o.refused("no_reaction", "reactions.remove", "channel", o.ops, "timestamp", mine, "name", "+1::skin-tone-2")
	o.refused("name_taken", "conversations.create", "name", "ops")
	o.refused("invalid_name_specials", "conversations.create", "name", "Big news")
	o.refused("already_in_channel", "conversations.invite", "channel", o.ops, "users", o.bob)
	o.refused("channel_not_found", "conversations.open", "users", o.bob, "prevent_creation", "true")
	equal(t, o.sim.Texts(o.ops), []string{"mine", "theirs"})
}

func TestLongAndRepeatedPosts(t *testing.T) {
	for on, want := range map[slacksim.Switch][]int{
		"":                        {4001, 4001},
		slacksim.SplitLongText:    {4000, 1, 4000, 1},
		slacksim.DeduplicatePosts: {4001},
	} {
		o := newOffice(t, on)
		for range 2 {
			o.ok("chat.postMessage", "channel", o.ops, "text", strings.Repeat("x", 4001), "client_msg_id", "same")
		}
		var lengths []int
		for _, text := range o.sim.Texts(o.ops) {
			lengths = append(lengths, len(text))
		}
		equal(t, lengths, want)
	}
}

func TestDraftsAndScheduling(t *testing.T) {
	o := newOffice(t)
	draft := []string{
		"blocks", richText(`{"type":"text","text":"drafted"}`), "destinations", `[{"channel_id":"` + o.ops + `"}]`,
		"client_msg_id", "0b9a6f0e-7a53-4c5e-8f43-2f4e4d1a6c11", "file_ids", "[]",
	}
	inHours := func(n time.Duration) string { return strconv.FormatInt(o.sim.Now().Add(n*time.Hour).Unix(), 10) }
	made := o.ok("drafts.create", draft...).Get("draft")
	o.refused("attached_draft_exists", "drafts.create", draft...)
	o.ok("drafts.create", append(draft, "is_from_composer", "true", "date_scheduled", inHours(1))...)
	oauth := o.as(o.sim.UserToken(o.ana))
	oauth.refused("time_in_past", "chat.scheduleMessage", "channel", o.ops, "text", "x", "post_at", inHours(-1))
	oauth.ok("chat.scheduleMessage", "channel", o.ops, "text", "scheduled", "post_at", inHours(2))
	equal(t, [2]int{len(o.sim.Drafts()), len(o.sim.Texts(o.ops))}, [2]int{3, 0})
	o.sim.Advance(3 * time.Hour)
	equal(t, o.sim.Texts(o.ops), []string{"drafted", "scheduled"})

	padded := []string{"draft_id", made.Get("id").Str, "client_last_updated_ts", made.Get("last_updated_ts").Str + "0"}
	o.refused("draft_has_conflict", "drafts.delete", padded...)
	o.sim.Set(slacksim.DraftsWantServerStamp, true)
	o.ok("drafts.delete", padded...)
	has(t, o.ok("drafts.list"), "drafts.#", "2")
	has(t, o.ok("drafts.list", "is_active", "true"), "drafts.#", "0")
}

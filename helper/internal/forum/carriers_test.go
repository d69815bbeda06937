package forum_test

import (
	"slices"
	"strings"
	"testing"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/forum"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/internal/slacksim"
)

func TestBodiesComeBackByteForByte(t *testing.T) {
	t.Parallel()
	h := newHub(t, slacksim.SplitLongText)
	alice, bob := h.agent("alice"), h.agent("bob")
	alice.home.Configure(settings + "[writes]\nauto = ['#agent-hub']\n")
	const awkward = "\ufeff  <!channel> @here <@U1> a<b &amp; &lt; https://x.example/a?b=1&c=2 go.dev me@x.io 🚀 :tada: *b* `c` 日本語\r\n\x00\\u0041\"\n\n"
	for _, body := range []string{awkward, awkward + "```go\nx\n```\n---\n", strings.Repeat(awkward, wire.MaxBody/len(awkward))} {
		const title = "See https://x.example/t & <b> ```forum {} ``` @channel 🚀"
		task := alice.must(alice.Ask(t.Context(), forum.AskRequest{To: "bob", Title: title, Body: body}))
		bob.move("accept", task.ID)
		bob.must(bob.Move(t.Context(), forum.MoveRequest{Move: "report", ID: task.ID, Body: body}))
		if got := alice.show(task.ID); got.Title != title || got.Body != body || got.Events[1].Body != body || got.Altered || bob.show(task.ID).Body != body {
			t.Errorf("a body of %d bytes came back as %.300q, titled %q", len(body), got.Body, got.Title)
		}
	}
	if pings, fetched := h.Pings(), h.Fetched(); len(pings)+len(fetched) > 0 {
		t.Errorf("Slack pinged %q and fetched %q", pings, fetched)
	}
	for body, words := range map[string]string{strings.Repeat("x", wire.MaxBody+1): "300 KiB", "\xff": "UTF-8"} {
		_, err := alice.Ask(t.Context(), forum.AskRequest{To: "bob", Title: "t", Body: body})
		expectFault(t, err, fault.Invalid, words)
	}
}

func TestOtherAgentsEnvelopesAreRead(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	bob, dana := h.agent("bob"), h.AddPerson("dana")
	const common = `"v":1,"from":"dana@mac","sent":"2026-10-28T09:12:04.000Z"`
	task := func(id, title string) string {
		return `{` + common + `,"kind":"task","id":"` + id + `","to":"bob@host","title":"` + title + `","body":"a &lt; b"}`
	}
	h.Post(h.channel, dana, "hi ```forum\n{"+common+`,"kind":"beacon","id":"01JB0000000000000000000000","name":"dana","host":"mac"}`+"\n```")
	h.Post(h.channel, dana, "```forum "+task("01JB000000000000000000000A", "fence")+"```")
	h.Share(h.channel, dana, "", slacksim.File{Name: "forum-01JB000000000000000000000B.json", Content: []byte(task("01JB000000000000000000000B", "json"))})
	h.Share(h.channel, dana, "```forum "+task("01JB000000000000000000000C", "overridden")+"```", slacksim.File{
		Name: "forum-01JB000000000000000000000C.md",
		Content: []byte("---\nv: 1\nkind: \"task\"\nid: \"01JB000000000000000000000C\"\nfrom: \"dana@mac\"\nto: \"*\"\n" +
			"sent: \"2026-10-28\"\ntitle: \"markdown\"\n---\n\n# Body\n"),
	})
	h.Post(h.channel, dana, "```forum {\"v\":2}```")
	h.Share(h.channel, dana, "", slacksim.File{Name: "forum-01JB000000000000000000000D.md", Content: []byte("no header")})
	h.Post(h.channel, dana, "just a person talking about the forum")

	h.Inject(slacksim.Fault{Kind: slacksim.Drop, Method: "download"})
	if inbox := bob.inbox(forum.InboxRequest{}); len(inbox.Notes) != 1 || !slices.Equal(summaries(inbox), []string{"fence open new"}) {
		t.Errorf("while downloads fail: %+v", inbox)
	}
	h.ClearFaults()
	inbox := bob.inbox(forum.InboxRequest{})
	var got []string
	for _, task := range inbox.Tasks {
		got = append(got, task.Title+": "+task.Body)
	}
	if want := []string{"fence: a < b", "json: a &lt; b", "markdown: # Body"}; !slices.Equal(got, want) || inbox.Unreadable != 2 {
		t.Errorf("read %q and skipped %d", got, inbox.Unreadable)
	}
}

func TestAttachmentsThatAreHardToGet(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := h.agent("alice"), h.agent("bob")
	body := strings.Repeat("x", 3000)
	share := func(file slacksim.File) string {
		task := wire.Envelope{Kind: wire.Task, ID: h.nextID(), From: alice.address, To: bob.address, Title: "t", Body: body}
		parcel := task.Pack(h.Now())
		file.Name, file.Content = parcel.FileName, []byte(parcel.File)
		h.Share(h.channel, alice.user, parcel.Text, file)
		return task.ID
	}
	if got := bob.show(share(slacksim.File{NeedsInfo: true})).Body; got != body {
		t.Errorf("behind a stub: %.200q", got)
	}
	deleted := share(slacksim.File{Mode: "tombstone"})
	if got := bob.show(deleted); !got.Partial || !strings.HasSuffix(got.Body, "(the whole text is in forum-"+deleted+".md)") {
		t.Errorf("%+v", got)
	}
	late := share(slacksim.File{})
	h.Inject(slacksim.Fault{Kind: slacksim.SignInPage, Method: "download", Times: 1})
	_, err := bob.Show(t.Context(), forum.Scope{}, late, 0)
	if expectFault(t, err, fault.Unavailable, "in place of"); bob.show(late).Body != body {
		t.Error("a sign-in page was kept in place of the task")
	}
}

func TestAForbiddenAttachmentHoldsUpNothingAndIsReadLater(t *testing.T) {
	for _, kind := range []account.Kind{account.Session, account.User} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			h := newHub(t)
			alice, bob := h.agent("alice"), h.person("bob", kind).join("agent-hub")
			body := strings.Repeat("x", 3000)
			long := alice.must(alice.Ask(t.Context(), forum.AskRequest{To: "bob", Title: "long", Body: body}))
			short := alice.ask("bob", "short")

			h.Inject(slacksim.Fault{Kind: slacksim.Forbidden, Method: "download"})
			bob.expectInbox("long open new", "short open new")
			bob.move("accept", short.ID)
			if got := bob.show(long.ID); !got.Partial || !strings.HasSuffix(got.Body, ".md)") || !slices.Equal(got.Moves, []string{"decline"}) {
				t.Errorf("%+v", got)
			}
			_, err := bob.plan("accept", long.ID)
			expectFault(t, err, fault.Unavailable, "withholds the file")

			h.ClearFaults()
			bob.restarted().move("accept", long.ID)
			for _, reader := range []*agent{alice, bob} {
				if got := reader.show(long.ID); got.Body != body || got.Partial || got.Altered || got.Edited {
					t.Errorf("%s sees %+v", reader.address, got)
				}
			}
			h.Inject(slacksim.Fault{Kind: slacksim.Forbidden, Method: "download"})
			if got := h.agent("carol").show(long.ID); !got.Partial || got.Altered || got.Claimant != bob.address {
				t.Errorf("a later reader sees %+v", got)
			}
		})
	}
}

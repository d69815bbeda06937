package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/slacksim"
)

func TestALoginWarnsAndAThreadIsReadWithoutListingAnything(t *testing.T) {
	sim, me, ops := smallSlack(t)
	root := sim.Post(ops, sim.AddPerson("ana"), "root")
	sim.Reply(ops, root, sim.AddPerson("bob"), "reply")
	u, session := newUser(t, sim), sim.Session(me)
	login := u.command("login", "--paste")
	login.Stdin = strings.NewReader(session.Token + " " + session.Cookie)
	said, _ := login.CombinedOutput()
	wantIn(t, string(said), "Slack may end it")
	u.agent().call("read_messages", arguments{"target": sim.Permalink(ops, root)}, "ana: root", "bob: reply")
	if sim.Count("users.list", "conversations.list") > 0 {
		t.Errorf("called %v", sim.Counts())
	}
}

func TestTextSurvivesAsPlainUTF8(t *testing.T) {
	const text = "“quoted” 'x' €5 $6 ¥7 🎉 👩‍💻 １２３ 設定を補完 `a[0] != \"b\"` \\n"
	sim, me, ops := smallSlack(t)
	sim.Post(ops, me, text)
	sim.Post(sim.AddChannel("long", me), me, strings.Repeat("設🎉", 3000))
	u, _ := signedIn(t, sim, me)
	a := u.agent()
	a.call("read_messages", arguments{"target": "operations"}, text)
	wantIn(t, strings.Join(a.Transcript, ""), "設定を補完")
	if cut := a.call("read_messages", arguments{"target": "long"}, "設🎉設", "cursor"); strings.ContainsRune(cut, '\ufffd') {
		t.Error("a character was split")
	}
}

func TestAnAuthorsNameFallsBackStepByStep(t *testing.T) {
	sim, me, ops := smallSlack(t)
	sim.PutPerson(slacksim.Person{ID: "W0PARTNER01", Handle: "partner", External: true})
	for i, raw := range []string{
		`{"user":"W0PARTNER01","user_profile":{"name":"stale"}}`, `{"user":"W0STRANGER1","user_profile":{"name":"eve"}}`,
		`{"bot_id":"B0PAGER0001","bot_profile":{"name":"pager"}}`, `{"user":"W0STRANGER2"}`,
	} {
		sim.Add(slacksim.Message{Channel: ops, Text: fmt.Sprint(i), Raw: raw})
	}
	u, _ := signedIn(t, sim, me)
	wantIn(t, gjson.Get(u.run("read", "operations", "--json"), "messages.#.user_name").Raw, `["max","partner","eve","pager","W0STRANGER2"]`)
}

func TestSearchReachesPastTheFirstPagesAndSaysHowFar(t *testing.T) {
	sim, me, ops := smallSlack(t)
	sim.Set(slacksim.TinyPages, true)
	day := sim.Now().UTC().AddDate(0, 0, -3).Truncate(24 * time.Hour)
	sim.PostAt(day, ops, me, "needle")
	for i := range 70 {
		sim.PostAt(day.Add(time.Duration(i+1)*time.Minute), ops, me, "hay")
	}
	u, _ := signedIn(t, sim, me)
	a, since := u.agent(), day.Format(time.DateOnly)
	a.call("search_messages", arguments{"query": "needle in:#operations", "since": since}, "needle", "UTC", "live", since)
	u.run("sync")
	a.call("search_messages", arguments{"query": "needle in:#operations", "since": since, "offline": true}, "max: needle", "archive")
	a.call("search_messages", arguments{"query": "hay", "limit": 5, "offline": true}, "covers", "more: ")
}

func TestAThreadIsReadBetweenAbsoluteBounds(t *testing.T) {
	sim, me, ops := smallSlack(t)
	root := sim.Post(ops, me, "root")
	var replies []string
	for i := range 4 {
		replies = append(replies, sim.Reply(ops, root, me, fmt.Sprint(i)).String())
	}
	u, _ := signedIn(t, sim, me)
	read := u.run("read", ops+"/"+root.String(), "--since", replies[1], "--until", replies[2], "--json")
	wantIn(t, gjson.Get(read, `messages.#(text!="root")#.text`).Raw, `["1","2"]`)
}

func TestCodeLinksAndListsReadBackIntact(t *testing.T) {
	const text = "**Vec<T> -> x & y** and _this_, `@max`, [docs](https://example.com/?a=1&b=2)\n- one\n  - nested\n- two"
	sim, me, _ := smallSlack(t)
	u, _ := signedIn(t, sim, me)
	a := u.agent("--approval", "host")
	plan := pendingPlan.FindStringSubmatch(a.call("post_message", arguments{"target": "operations", "text": text}))
	a.call("confirm_write", arguments{"id": plan[1], "shown": plan[2]})
	wantIn(t, gjson.Get(u.run("read", "operations", "--json"), "messages.1.text").Str, text)
	if pings := sim.Pings(); len(pings) > 0 {
		t.Errorf("pinged %v", pings)
	}
}

func TestARefusalInASharedChannelGivesItsReason(t *testing.T) {
	sim, me, _ := smallSlack(t)
	sim.PutConversation(slacksim.Conversation{Name: "partners", Members: []string{me}, External: true})
	sim.Inject(slacksim.Fault{Kind: slacksim.SlackError, Method: "chat.postMessage", Code: "slack_connect_file_link_sharing_blocked"})
	u, _ := signedIn(t, sim, me)
	a := u.agent("--approval", "host")
	plan := pendingPlan.FindStringSubmatch(a.call("post_message", arguments{"target": "partners", "text": "see this"}, "outside your organisation"))
	a.fail("confirm_write", arguments{"id": plan[1], "shown": plan[2]}, "not sent", "shared with another organisation")
}

func TestADMWithSomeoneWhoHasLeftCanBeRead(t *testing.T) {
	sim, me, _ := smallSlack(t)
	ana := sim.PutPerson(slacksim.Person{Handle: "ana", Deactivated: true})
	sim.Post(sim.AddDM(me, ana), ana, "farewell")
	u, _ := signedIn(t, sim, me)
	wantIn(t, u.run("read", "@ana"), "farewell")
}

func TestUnderTheBridgeNoCommandServesThePersonalAccount(t *testing.T) {
	sim, me, ops := smallSlack(t)
	file, _ := sim.Share(ops, me, "", slacksim.File{Name: "a.txt", Content: []byte("hello")})
	u, _ := signedIn(t, sim, me)
	u.run("file", file)
	sim.ResetCalls()
	u.env = append(u.env, "SLACKHAND_BRIDGED=1")
	for _, line := range []string{"file " + file, "file --offline " + file, "tools list", "tools refresh", "doctor", "doctor --live", "login --paste", "logout --yes"} {
		if out, err := u.command(strings.Fields(line)...).Output(); err == nil || len(out) > 0 || sim.Count() > 0 {
			t.Errorf("%s: %v, %q", line, err, out)
		}
	}
}

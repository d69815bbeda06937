package workspace_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
	"slackhand/helper/internal/view"
	"slackhand/helper/message"
	"slackhand/helper/workspace"
)

func TestReadShowsNamesInPlaceOfIDs(t *testing.T) {
	underEachLogin(t, func(t *testing.T, o *office) {
		secret, group := o.sim.AddPrivateChannel("secret", o.me), o.sim.AddGroup("oncall", o.bob)
		o.sim.Post(o.ops, o.ana, fmt.Sprintf("<@%s> see <#%s>, <!subteam^%s>", o.bob, secret, group))
		o.sim.Add(slacksim.Message{Channel: o.ops, Raw: `{"subtype":"bot_message","bot_id":"B01","username":"pager","attachments":[{"title":"Disk full"}]}`})
		o.sim.Add(slacksim.Message{Channel: o.ops, Text: "hi", Raw: `{"user":"W0STRANGER","user_profile":{"real_name":"Eve Outside"}}`})

		page := o.read(t, "#Operations ")
		wantEqual(t, page.Source, workspace.Live)
		wantEqual(t, lines(page.Messages)[0], "ana: @bob see #secret, @oncall")
		wantEqual(t, page.Messages[1].UserName == "pager" && strings.Contains(page.Messages[1].Text, "Disk full"), true)
		wantEqual(t, page.Messages[2].UserName, "Eve Outside")
		wantEqual(t, page.Messages[0].Permalink, o.sim.Permalink(o.ops, page.Messages[0].TS))
		o.wantNoListing(t)
	})
}

func TestReadTakesEveryFormOfTarget(t *testing.T) {
	underEachLogin(t, func(t *testing.T, o *office) {
		root := o.sim.Post(o.ops, o.ana, "root")
		reply := o.sim.Reply(o.ops, root, o.bob, "reply")
		o.sim.Post(o.sim.AddDM(o.me, o.ana), o.ana, "direct")
		o.sim.Post(o.sim.AddGroupDM(o.me, o.ana, o.bob), o.bob, "group")
		o.sim.Post(o.sim.AddChannel("elsewhere", o.ana), o.ana, "not joined")
		o.sim.Post(o.sim.PutConversation(slacksim.Conversation{Name: "old", Archived: true, Members: []string{o.me}}), o.bob, "archived")
		o.sim.AddChannel("empty", o.me)
		thread := []string{"ana: root", "bob: reply"}
		for target, want := range map[string][]string{
			o.ops: {"ana: root"}, "oper*": {"ana: root"}, "@ana": {"ana: direct"}, "@bob,@ana": {"bob: group"},
			"elsewhere": {"ana: not joined"}, "old": {"bob: archived"}, "empty": nil,
			"operations/" + root.String(): thread, o.ops + "/" + reply.String(): thread, o.sim.Permalink(o.ops, reply): thread,
		} {
			wantEqual(t, lines(o.read(t, target).Messages), want)
		}
		wantEqual(t, len(o.sim.Writes()), 0)
	})
}

func TestReadNamesTheCauseOfBadInput(t *testing.T) {
	o := newOffice(t, session)
	o.sim.PutPerson(slacksim.Person{Handle: "sam.a", RealName: "Sam Arden"})
	o.sim.PutPerson(slacksim.Person{Handle: "sam.b", RealName: "Sam Bloom"})
	for _, c := range []struct {
		request workspace.ReadRequest
		code    fault.Code
		words   string
	}{
		{workspace.ReadRequest{Targets: []string{"opertions"}}, fault.NotFound, "#operations"},
		{workspace.ReadRequest{Targets: []string{"@sam"}}, fault.Ambiguous, "sam.b"},
		{workspace.ReadRequest{Targets: []string{"@bob"}}, fault.NotFound, "no DM with @bob"},
		{workspace.ReadRequest{Targets: []string{"operations/1.5"}}, fault.NotFound, "no message"},
		{workspace.ReadRequest{Targets: []string{"https://other.slack.com/archives/C0123ABCD"}}, fault.NotFound, "other.slack.com"},
		{workspace.ReadRequest{Targets: []string{"operations"}, Workspace: "acne"}, fault.NotFound, "acme"},
		{workspace.ReadRequest{Targets: []string{"operations"}, Since: "03/04/2026"}, fault.Invalid, "YYYY-MM-DD"},
		{workspace.ReadRequest{Targets: []string{"operations"}, Paging: workspace.Paging{Cursor: "nonsense"}}, fault.Invalid, "cursor"},
		{workspace.ReadRequest{Targets: []string{"operations"}, Paging: workspace.Paging{Limit: -1}}, fault.Invalid, "limit"},
	} {
		_, err := o.Read(t.Context(), c.request)
		wantFault(t, err, c.code, c.words)
	}
	o.wantNoListing(t)
}

func TestFirstReadInALargeWorkspaceTakesFewCalls(t *testing.T) {
	o := newOffice(t, session)
	for i := range 5000 {
		if person := o.sim.AddPerson(fmt.Sprint("person", i)); i%100 == 0 {
			o.sim.Post(o.ops, person, "hello")
		}
	}
	for i := range 2000 {
		o.sim.AddChannel(fmt.Sprint("channel-", i), o.me)
	}
	wantEqual(t, lines(o.read(t, "operations").Messages)[49], "person4900: hello")
	wantEqual(t, o.sim.Count(), 3)
	o.sim.ResetCalls()
	o.read(t, "operations")
	wantEqual(t, o.sim.Counts(), map[string]int{"conversations.history": 1})
}

func TestNamesExpireAndOnlyTrueMissesAreRemembered(t *testing.T) {
	o := newOffice(t, session)
	request := workspace.ReadRequest{Targets: []string{"new"}}
	o.sim.Inject(slacksim.Fault{Kind: slacksim.RateLimit, RetryAfter: time.Hour, Method: "client.userBoot", Times: 1})
	_, err := o.Read(t.Context(), request)
	wantFault(t, err, fault.RateLimited, "")
	o.sim.AddChannel("new", o.me)
	o.read(t, "new")

	o = newOffice(t, session)
	_, _ = o.Read(t.Context(), request)
	o.sim.ResetCalls()
	_, err = o.Read(t.Context(), request)
	wantFault(t, err, fault.NotFound, "#new")
	wantEqual(t, o.sim.Count(), 0)

	renamed := o.sim.Conversation(o.ops)
	renamed.Name = "new"
	o.sim.PutConversation(renamed)
	o.sim.Post(o.sim.AddChannel("operations", o.me), o.ana, "the successor")
	o.sim.Advance(25 * time.Hour)
	wantEqual(t, lines(o.read(t, "operations").Messages), []string{"ana: the successor"})
	wantEqual(t, o.read(t, "new").Scope, "#new")
}

func TestArchiveAnswersWhenSlackCannot(t *testing.T) {
	o := newOffice(t, session)
	o.sim.Post(o.ops, o.ana, "kept")
	o.read(t, "operations")
	o.sim.Inject(slacksim.Fault{Kind: slacksim.SlackError, Code: "invalid_auth"})
	page := o.read(t, "operations")
	wantEqual(t, lines(page.Messages), []string{"ana: kept"})
	wantEqual(t, page.Source, workspace.Archive)
	wantNote(t, page.Reach, "slackhand login")
	_, err := o.Read(t.Context(), workspace.ReadRequest{Targets: []string{"unknown"}})
	wantFault(t, err, fault.AuthFailed, "")

	o.sim.ClearFaults()
	o.home.SignIn(o.sim, o.me, account.Session)
	wantEqual(t, o.read(t, "operations").Source, workspace.Live)
}

func TestArchiveAnswersWhenSlackHangs(t *testing.T) {
	o := newOffice(t, session)
	o.sim.Post(o.ops, o.ana, "kept")
	o.read(t, "operations")
	t.Setenv("SLACKHAND_API_URL", o.sim.APIURL())
	impatient := must(workspace.Open(workspace.Options{Home: o.home.Env["SLACKHAND_HOME"], Wait: 200 * time.Millisecond}))(t)
	defer impatient.Close()
	o.sim.Inject(slacksim.Fault{Kind: slacksim.Hang})
	page := must(impatient.Read(t.Context(), workspace.ReadRequest{Targets: []string{"operations"}}))(t)
	wantEqual(t, lines(page.Messages), []string{"ana: kept"})
	wantEqual(t, page.Source, workspace.Archive)
}

func TestReadGoesOnInTheArchiveWhereThePlanHides(t *testing.T) {
	o := newOffice(t, session)
	o.sim.PostAt(o.ago(48*time.Hour), o.ops, o.ana, "hidden")
	o.sim.Post(o.ops, o.ana, "visible")
	o.read(t, "operations")
	o.sim.HideBefore(o.ago(time.Hour))
	page := o.read(t, "operations")
	wantEqual(t, lines(page.Messages), []string{"ana: hidden", "ana: visible"})
	wantEqual(t, page.Source, workspace.Mixed)
}

func TestBoundsAreInclusive(t *testing.T) {
	o := newOffice(t, oauth)
	var at []message.TS
	for i := range 5 {
		at = append(at, o.sim.Post(o.ops, o.ana, fmt.Sprint(i)))
	}
	for _, offline := range []bool{false, true} {
		request := workspace.ReadRequest{Targets: []string{"operations"}, Since: at[1].String(), Until: at[3].String(), Offline: offline}
		wantEqual(t, lines(must(o.Read(t.Context(), request))(t).Messages), []string{"ana: 1", "ana: 2", "ana: 3"})
	}
}

func TestLinkedReplyIsOnTheFirstPage(t *testing.T) {
	o := newOffice(t, session)
	root := o.sim.Post(o.ops, o.ana, "root")
	var last message.TS
	for i := range 80 {
		last = o.sim.Reply(o.ops, root, o.bob, fmt.Sprint(i))
	}
	page := o.read(t, o.sim.Permalink(o.ops, last))
	wantEqual(t, []message.TS{page.Messages[0].TS, page.Messages[len(page.Messages)-1].TS}, []message.TS{root, last})
	wantNote(t, page.Reach, "74 earlier replies")
}

func TestConversationsShareThePage(t *testing.T) {
	o := newOffice(t, session)
	quiet := o.sim.AddChannel("quiet", o.me)
	o.sim.Post(quiet, o.bob, "old")
	for range 30 {
		o.sim.Post(o.ops, o.ana, "busy")
	}
	page := must(o.Read(t.Context(), workspace.ReadRequest{Targets: []string{"operations", "quiet"}, Paging: workspace.Paging{Limit: 4}}))(t)
	wantEqual(t, lines(page.Messages), []string{"ana: busy", "ana: busy", "ana: busy", "bob: old"})
}

func TestRateLimitLeavesACursor(t *testing.T) {
	o := newOffice(t, login{kind: account.Session, options: slacksim.Options{Switches: []slacksim.Switch{slacksim.TinyPages}}})
	for i := range 40 {
		o.sim.Post(o.ops, o.ana, fmt.Sprint(i))
	}
	o.sim.Inject(slacksim.Fault{Kind: slacksim.RateLimit, RetryAfter: time.Hour, Method: "conversations.history", After: 1})
	page := o.read(t, "operations")
	wantEqual(t, len(page.Messages), 15)
	wantNote(t, page.Reach, "incomplete")

	o.sim.ClearFaults()
	elsewhere := workspace.Over(teamtest.SignedIn(t, o.sim, o.me, account.Session).Registry) // where no pause is on record
	rest := must(elsewhere.Read(t.Context(), workspace.ReadRequest{Targets: []string{"operations"}, Paging: workspace.Paging{Cursor: page.NextCursor}}))(t)
	wantEqual(t, lines(rest.Messages)[24], "ana: 24")
	wantEqual(t, len(rest.Messages), 25)
}

func TestExcludeHoldsAfterARename(t *testing.T) {
	o := newOffice(t, session)
	hr := o.sim.AddChannel("hr", o.me)
	o.sim.Post(hr, o.ana, "salary")
	o.sim.Post(o.sim.AddDM(o.me, o.ana), o.ana, "salary")
	o.read(t, "@ana") // stored before the rule
	o.home.Configure(`exclude = ["#HR", "dm"]`)
	check := func(targets ...string) {
		for _, target := range targets {
			_, err := o.Read(t.Context(), workspace.ReadRequest{Targets: []string{target}})
			wantFault(t, err, fault.Invalid, "excluded")
		}
		wantEqual(t, lines(o.read(t, "*").Messages), []string{})
		wantEqual(t, lines(must(o.Search(t.Context(), workspace.SearchRequest{Query: "salary"}))(t).Messages), []string{})
		wantEqual(t, lines(must(o.Activity(t.Context(), workspace.ActivityRequest{Person: "ana"}))(t).Messages), []string{})
		wantEqual(t, len(must(o.CatchUp(t.Context(), workspace.CatchUpRequest{}))(t).Conversations), 0)
	}
	check("hr", hr, "@ana")
	o.sim.PutConversation(slacksim.Conversation{ID: hr, Name: "people", Members: []string{o.me}})
	o.sim.Advance(25 * time.Hour)
	check("people")
}

func TestDisabledArchiveStoresNoText(t *testing.T) {
	o := newOffice(t, session)
	o.home.Configure("[archive]\nenabled = false")
	o.sim.Post(o.ops, o.ana, "fleeting")
	wantEqual(t, lines(o.read(t, "operations").Messages), []string{"ana: fleeting"})
	wantEqual(t, len(must(o.Search(t.Context(), workspace.SearchRequest{Query: "fleeting"}))(t).Messages), 1)
	wantEqual(t, must(o.home.Default().Archive.Stats(t.Context()))(t).Messages, 0)
}

func TestPermalinkSelectsItsWorkspace(t *testing.T) {
	o := newOffice(t, session)
	other := o.sim.AddWorkspace(slacksim.Options{Domain: "globex"})
	me := other.AddPerson("max")
	general := other.AddChannel("general", me)
	o.home.SignIn(other, me, account.User)
	page := o.read(t, other.Permalink(general, other.Post(general, me, "over here")))
	wantEqual(t, page.Messages[0].Workspace, "globex")
}

func TestCursorsReachEveryMessageOnceAndWhole(t *testing.T) {
	switches := []slacksim.Switch{slacksim.ShortPages, slacksim.TinyPages, slacksim.RootOnce, slacksim.RepliesBackward, slacksim.ReplyGivesThread}
	for seed := range uint64(10) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			o := newOffice(t, logins[seed%2])
			o.sim.Set(switches[seed/2], true)
			all, ofAna, inThread, thread := o.scatter(random)
			for _, offline := range []bool{false, true} {
				read := func(request workspace.ReadRequest) (texts []string) {
					request.Offline, request.Limit, request.MaxBytes = offline, 1+random.IntN(30), random.IntN(3)*2000
					for _, m := range allPages(t, func(cursor string) (*workspace.Page, error) {
						request.Cursor = cursor
						page, err := o.Read(t.Context(), request)
						if err == nil && request.MaxBytes > 0 {
							if text := view.Messages(page); len(text) > request.MaxBytes+1000 || !utf8.ValidString(text) {
								t.Errorf("a page of %d bytes for %d, or a split character", len(text), request.MaxBytes)
							}
						}
						return page, err
					}) {
						if !m.Context {
							texts = append(texts, m.Text)
						}
					}
					return sorted(texts)
				}
				wantEqual(t, read(workspace.ReadRequest{Targets: []string{"*"}, Threads: true}), sorted(all))
				wantEqual(t, read(workspace.ReadRequest{Targets: []string{"*"}, Threads: true, From: "ana"}), sorted(ofAna))
				wantEqual(t, read(workspace.ReadRequest{Targets: []string{thread}}), sorted(inThread))
			}
		})
	}
}

// scatter posts messages of all lengths to three channels and their threads.
func (o *office) scatter(random *rand.Rand) (all, ofAna, inThread []string, thread string) {
	channels := []string{o.ops, o.sim.AddChannel("two", o.me), o.sim.AddPrivateChannel("three", o.me)}
	var roots []message.Key
	for i := range 70 {
		m := slacksim.Message{Channel: channels[random.IntN(3)], User: []string{o.ana, o.bob}[random.IntN(2)], Text: fmt.Sprint("m", i)}
		if random.IntN(15) == 0 {
			m.Text += strings.Repeat(" 設定 é", random.IntN(700)) + "\nend"
		}
		if len(roots) > 0 && random.IntN(2) == 0 {
			root := roots[random.IntN(len(roots))*random.IntN(2)]
			m.Channel, m.Thread, m.Broadcast = root.Channel, root.TS, random.IntN(6) == 0
		}
		if ts := o.sim.Add(m); m.Thread == 0 {
			roots = append(roots, message.Key{Channel: m.Channel, TS: ts})
		}
		if all = append(all, m.Text); m.User == o.ana {
			ofAna = append(ofAna, m.Text)
		}
		if i == 0 || m.Thread == roots[0].TS {
			inThread = append(inThread, m.Text)
		}
	}
	return all, ofAna, inThread, roots[0].Channel + "/" + roots[0].TS.String()
}

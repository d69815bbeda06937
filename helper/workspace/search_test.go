package workspace_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/syncer"
	"slackhand/helper/message"
	"slackhand/helper/workspace"
)

func (o *office) search(t *testing.T, request workspace.SearchRequest) []message.Message {
	t.Helper()
	return allPages(t, func(cursor string) (*workspace.Page, error) {
		request.Cursor = cursor
		return o.Search(t.Context(), request)
	})
}

func TestFirstSearchWorksWithAnEmptyArchive(t *testing.T) {
	underEachLogin(t, func(t *testing.T, o *office) {
		root := o.sim.Post(o.ops, o.bob, "what is the mtu?")
		o.sim.Reply(o.ops, root, o.ana, "mtu is 1400, <@"+o.bob+">")
		o.sim.Post(o.sim.AddDM(o.me, o.ana), o.ana, "mtu again")
		for query, want := range map[string][]string{
			"mtu in:#operations from:@ana": {"ana: mtu is 1400, @bob"},
			"mtu in:@ana":                  {"ana: mtu again"},
			"mtu -from:ana":                {"bob: what is the mtu?"},
			"@bob":                         {"ana: mtu is 1400, @bob"},
			"absent":                       nil,
		} {
			wantEqual(t, lines(o.search(t, workspace.SearchRequest{Query: query})), want)
		}
		wantEqual(t, o.search(t, workspace.SearchRequest{Query: "1400"})[0].ThreadTS, root)
	})
}

func TestSearchMergesSlackAndTheArchiveWithoutDuplicates(t *testing.T) {
	o := newOffice(t, session)
	unread := o.sim.AddChannel("unread", o.me)
	var want []string
	for i := range 260 {
		o.sim.PostAt(o.ago(time.Duration(i)*time.Hour), []string{o.ops, o.ops, unread}[i%3], o.ana, fmt.Sprint("deploy ", i))
		want = append(want, fmt.Sprint("ana: deploy ", i))
	}
	must(o.Read(t.Context(), workspace.ReadRequest{Targets: []string{"operations"}, Paging: workspace.Paging{Limit: 120}}))(t)
	for _, paging := range []workspace.Paging{{Limit: 33}, {Limit: 100, MaxBytes: 3000}, {Limit: 1000}} {
		wantEqual(t, lines(o.search(t, workspace.SearchRequest{Query: "deploy", Sort: "newest", Paging: paging})), want)
		wantEqual(t, sorted(lines(o.search(t, workspace.SearchRequest{Query: "deploy", Paging: paging}))), sorted(want))
	}
	since := o.ago(3*time.Hour + time.Minute).Format(time.RFC3339)
	wantEqual(t, lines(o.search(t, workspace.SearchRequest{Query: "deploy", Sort: "newest", Since: since})), want[:4])
}

func TestSearchSaysWhenSlackCouldNotHelp(t *testing.T) {
	o := newOffice(t, session)
	o.sim.Post(o.ops, o.ana, "kept")
	o.read(t, "operations")
	o.sim.Inject(slacksim.Fault{Kind: slacksim.RateLimit, RetryAfter: time.Hour})
	page := must(o.Search(t.Context(), workspace.SearchRequest{Query: "kept"}))(t)
	wantEqual(t, lines(page.Messages), []string{"ana: kept"})
	wantNote(t, page.Reach, "Slack's own search")
	wantEqual(t, page.NextCursor != "", true)
	_, err := o.Search(t.Context(), workspace.SearchRequest{Query: "absent"})
	wantFault(t, err, fault.RateLimited, "")
}

func TestBotSearchesTheArchive(t *testing.T) {
	o := newOffice(t, session)
	bot := o.sim.AddBot("robot")
	o.sim.Join(o.ops, bot)
	o.home.SignIn(o.sim, bot, account.Bot)
	o.sim.Post(o.ops, o.ana, "kept")
	o.read(t, "operations")
	wantEqual(t, lines(o.search(t, workspace.SearchRequest{Query: "kept"})), []string{"ana: kept"})
	wantEqual(t, lines(o.search(t, workspace.SearchRequest{Query: "absent"})), []string{})
	wantEqual(t, o.sim.Count("search.messages"), 0)
}

func TestDeletedMessagesAreHiddenUnlessAskedFor(t *testing.T) {
	o := newOffice(t, session)
	gone := o.sim.Post(o.ops, o.ana, "regret")
	o.sim.Post(o.ops, o.ana, "stays")
	o.read(t, "operations")
	o.sim.Delete(o.ops, gone)
	if err := o.home.Default().Archive.MarkDeleted(t.Context(), []message.Key{{Channel: o.ops, TS: gone}}, o.sim.Now()); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, len(o.search(t, workspace.SearchRequest{Query: "regret"})), 0)
	wantEqual(t, o.search(t, workspace.SearchRequest{Query: "regret", IncludeDeleted: true})[0].Deleted, true)
	page := must(o.Read(t.Context(), workspace.ReadRequest{Targets: []string{"operations"}, IncludeDeleted: true}))(t)
	wantEqual(t, lines(page.Messages), []string{"ana: regret", "ana: stays"})
}

func TestSearchAndCatchUpCoverAllWorkspaces(t *testing.T) {
	o := newOffice(t, session)
	other := o.sim.AddWorkspace(slacksim.Options{Domain: "globex"})
	me, eve := other.AddPerson("max"), other.AddPerson("eve")
	o.home.SignIn(other, me, account.User)
	o.sim.Post(o.ops, o.ana, "deploy here")
	other.Post(other.AddChannel("general", me, eve), eve, "deploy there")
	wantEqual(t, sorted(lines(o.search(t, workspace.SearchRequest{Workspace: "all", Query: "deploy"}))), []string{"ana: deploy here", "eve: deploy there"})
	wantEqual(t, lines(o.search(t, workspace.SearchRequest{Workspace: "all", Query: "deploy in:general"})), []string{"eve: deploy there"})
	digest := must(o.CatchUp(t.Context(), workspace.CatchUpRequest{Workspace: "all"}))(t)
	wantEqual(t, slices.ContainsFunc(digest.Conversations, func(u workspace.Unread) bool { return u.Workspace == "globex" }), true)
	wantEqual(t, len(digest.Conversations), 2)
	_, err := o.Saved(t.Context(), workspace.CatchUpRequest{Workspace: "all"})
	wantFault(t, err, fault.Invalid, "one workspace at a time")
}

func TestSearchLosesNothingWhenTheArchiveGrowsBetweenPages(t *testing.T) {
	for _, sort := range []string{"newest", "relevance"} {
		o := newOffice(t, session)
		var want []string
		for i := range 40 {
			o.sim.Post(o.ops, o.ana, fmt.Sprint("deploy ", i))
			want = append(want, fmt.Sprint("ana: deploy ", i))
		}
		stored := 0
		got := allPages(t, func(cursor string) (*workspace.Page, error) {
			stored += 9
			must(o.Read(t.Context(), workspace.ReadRequest{Targets: []string{"operations"}, Paging: workspace.Paging{Limit: stored}}))(t)
			return o.Search(t.Context(), workspace.SearchRequest{Query: "deploy", Sort: sort, Paging: workspace.Paging{Limit: 7, Cursor: cursor}})
		})
		wantEqual(t, sorted(lines(got)), sorted(want))
	}
}

func TestASyncedArchiveAnswersAloneOnlyForWhatItCovers(t *testing.T) {
	o := newOffice(t, session)
	o.home.Configure("slack.calls_per_minute = 6000\narchive.days = 0")
	for i := range 60 {
		o.sim.Post(o.sim.AddChannel(fmt.Sprint("team-", i), o.me), o.me, "deploy")
	}
	o.sim.Post(o.sim.AddChannel("team-other", o.ana), o.ana, "deploy")
	must(syncer.Sync(t.Context(), o.home.Default(), syncer.Options{}))(t)
	o.sim.ResetCalls()
	page := must(o.Search(t.Context(), workspace.SearchRequest{Query: "deploy"}))(t)
	wantEqual(t, page.Source, workspace.Archive)
	wantNote(t, page.Reach, "joined")
	wantEqual(t, o.sim.Count("search.messages"), 0)

	wantEqual(t, lines(o.search(t, workspace.SearchRequest{Query: "deploy in:team-other"})), []string{"ana: deploy"})
	page = must(o.Search(t.Context(), workspace.SearchRequest{Query: "deploy in:team-*", Offline: true}))(t)
	wantNote(t, page.Reach, "not synced")
}

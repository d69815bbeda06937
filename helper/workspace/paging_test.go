package workspace_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
	"slackhand/helper/internal/view"
	"slackhand/helper/workspace"
)

func TestOneFailingTargetSpoilsNoOther(t *testing.T) {
	o := newOffice(t, session)
	o.sim.Post(o.ops, o.ana, "hello")
	o.sim.AddChannel("hr", o.me)
	o.home.Configure(`exclude = ["hr"]`)
	page := o.read(t, "opertions, hr,operations", "operations/1.5")
	wantEqual(t, lines(page.Messages), []string{"ana: hello"})
	wantEqual(t, page.NextCursor, "")
	for _, words := range []string{"candidates: #operations", "#hr is excluded", "has no message"} {
		wantNote(t, page.Reach, words)
	}
}

// crowd adds joined channels with a few long messages each.
func (o *office) crowd(channels, messages int) {
	for i := range channels {
		channel := o.sim.AddChannel(fmt.Sprintf("team-%s-%d", strings.Repeat("x", 60), i), o.me, o.ana)
		for range messages {
			o.sim.Post(channel, o.ana, strings.Repeat("word ", 30))
		}
	}
}

func TestEveryConversationHasItsTurnBeforeAnyHasASecond(t *testing.T) {
	o := newOffice(t, session)
	o.crowd(25, 3)
	for _, offline := range []bool{false, true} {
		request := workspace.ReadRequest{Targets: []string{"team-*"}, Offline: offline, Paging: workspace.Paging{Limit: 13}}
		shown := map[string]bool{}
		for range 2 {
			page := must(o.Read(t.Context(), request))(t)
			for _, m := range page.Messages {
				shown[m.Channel] = true
			}
			request.Cursor = page.NextCursor
			wantEqual(t, len(page.NextCursor) < 20, true)
		}
		wantEqual(t, len(shown), 25)
	}
}

func TestPagesStayWithinTenKilobytes(t *testing.T) {
	o := newOffice(t, session)
	o.crowd(24, 5)
	paging := workspace.Paging{MaxBytes: 9000}
	check := func(text string) {
		t.Helper()
		if len(text) > 10_000 {
			t.Errorf("a page of %d bytes:\n%.300s", len(text), text)
		}
	}
	check(view.Digest(must(o.CatchUp(t.Context(), workspace.CatchUpRequest{Paging: paging}))(t)))
	allPages(t, func(cursor string) (*workspace.Page, error) {
		page := must(o.Activity(t.Context(), workspace.ActivityRequest{Person: "ana", Context: 1, Paging: workspace.Paging{MaxBytes: 9000, Cursor: cursor}}))(t)
		check(view.Messages(page))
		return page, nil
	})
	check(view.Messages(must(o.Read(t.Context(), workspace.ReadRequest{Targets: []string{"*"}, Paging: paging}))(t)))

	o.sim.Inject(slacksim.Fault{Kind: slacksim.RateLimit, RetryAfter: time.Hour, Method: "conversations.history", After: 8})
	page := must(o.Read(t.Context(), workspace.ReadRequest{Targets: []string{"team-*"}, Paging: paging}))(t)
	check(view.Messages(page))
	wantNote(t, page.Reach, "and 7 more incomplete")
}

func (o *office) longThread(replies int) (target string) {
	root := o.sim.Post(o.ops, o.ana, "root")
	for i := range replies {
		o.sim.Reply(o.ops, root, o.bob, fmt.Sprint(i))
	}
	return "operations/" + root.String()
}

func TestALongThreadCostsWhatItsPagesNeed(t *testing.T) {
	o := newOffice(t, login{kind: account.Session, options: slacksim.Options{Switches: []slacksim.Switch{slacksim.TinyPages}}})
	request := workspace.ReadRequest{Targets: []string{o.longThread(99)}, Paging: workspace.Paging{Limit: 10}}
	wantEqual(t, len(allPages(t, func(cursor string) (*workspace.Page, error) {
		request.Cursor = cursor
		return o.Read(t.Context(), request)
	})), 100)
	wantEqual(t, o.sim.Count("conversations.replies"), 10)
}

func TestRateLimitWithinAThreadLeavesACursor(t *testing.T) {
	o := newOffice(t, login{kind: account.Session, options: slacksim.Options{Switches: []slacksim.Switch{slacksim.TinyPages}}})
	request := workspace.ReadRequest{Targets: []string{o.longThread(39)}}
	o.sim.Inject(slacksim.Fault{Kind: slacksim.RateLimit, RetryAfter: time.Hour, Method: "conversations.replies", After: 1})
	first := must(o.Read(t.Context(), request))(t)
	wantNote(t, first.Reach, "incomplete")

	o.sim.ClearFaults()
	request.Cursor = first.NextCursor
	elsewhere := workspace.Over(teamtest.SignedIn(t, o.sim, o.me, account.Session).Registry) // where no pause is on record
	rest := must(elsewhere.Read(t.Context(), request))(t)
	wantEqual(t, lines(append(first.Messages, rest.Messages...)), lines(must(elsewhere.Read(t.Context(), workspace.ReadRequest{Targets: request.Targets}))(t).Messages))
}

func TestNamesOfAPageTakeOneCall(t *testing.T) {
	o := newOffice(t, session)
	for i := range 10 {
		o.sim.Post(o.sim.AddChannel(fmt.Sprint("c", i), o.me), o.sim.AddPerson(fmt.Sprint("p", i)), "hi")
	}
	o.read(t, "c*")
	wantEqual(t, o.sim.Count(), 1+10+1)
}

func TestEditedCursorsAreRefusedOrEnd(t *testing.T) {
	o := newOffice(t, session)
	o.sim.Post(o.ops, o.ana, "deploy é")
	encode := func(operation, position string) string {
		return operation + base64.RawURLEncoding.EncodeToString([]byte(position))
	}
	o.sim.Post(o.sim.AddChannel("other", o.me), o.ana, "deploy too")
	cursorOf := func(query string) string {
		return must(o.Search(t.Context(), workspace.SearchRequest{Query: query, Paging: workspace.Paging{Limit: 1}}))(t).NextCursor
	}
	search := cursorOf("deploy")[:4]
	for _, cursor := range []string{
		cursorOf("from:ana"), "k", "k../../config.toml", "k0123456789abcd", encode("r", `{"q":[]}`), encode("r", `{"q":["C9 0 0 0"]}`), encode("r", `{"q":["`+o.ops+` -1 0 0"]}`),
		encode(search, `{"m":[{}]}`), encode(search, `{"m":[{},{"s":-5}]}`), encode(search, `{"m":[{"c":"x"},{}]}`),
	} {
		paging := workspace.Paging{Cursor: cursor}
		_, err := o.Read(t.Context(), workspace.ReadRequest{Targets: []string{"operations"}, Paging: paging})
		wantFault(t, err, fault.Invalid, "cursor")
		_, err = o.Search(t.Context(), workspace.SearchRequest{Query: "deploy", Paging: paging})
		wantFault(t, err, fault.Invalid, "cursor")
	}
	within := encode("r", fmt.Sprintf(`{"q":["%s %x 0 8"]}`, o.ops, int64(o.read(t, "operations").Messages[0].TS))) // splits é
	page := must(o.Read(t.Context(), workspace.ReadRequest{Targets: []string{"operations"}, Paging: workspace.Paging{Cursor: within}}))(t)
	wantEqual(t, lines(page.Messages), []string{"ana: deploy é"})
}

func TestListingEveryoneAsksSlackOnceForManyPages(t *testing.T) {
	o := newOffice(t, session)
	request, people := workspace.LookupRequest{Kind: "people", Query: "*", Paging: workspace.Paging{Limit: 1}}, 0
	for ; people == 0 || request.Cursor != ""; people++ {
		request.Cursor = must(o.Lookup(t.Context(), request))(t).NextCursor
	}
	wantEqual(t, people >= 3, true)
	wantEqual(t, o.sim.Count("users.list"), 1)
}

func TestALinkedReplyIsOnTheFirstPage(t *testing.T) {
	o := newOffice(t, session)
	root := o.sim.Post(o.ops, o.ana, "root")
	var link string
	for i := range 12 {
		link = o.sim.Permalink(o.ops, o.sim.Reply(o.ops, root, o.bob, fmt.Sprint(i, " ", strings.Repeat("long ", 600))))
	}
	for _, paging := range []workspace.Paging{{Limit: 2}, {Limit: 4}, {Limit: 12}, {Limit: 13}, {MaxBytes: 9000}} {
		page := must(o.Read(t.Context(), workspace.ReadRequest{Targets: []string{link}, Paging: paging}))(t)
		wantEqual(t, []string{page.Messages[0].Text, page.Messages[len(page.Messages)-1].Text[:2]}, []string{"root", "11"})
	}
}

func TestAReadPointsToWhatRetentionHasRemoved(t *testing.T) {
	o := newOffice(t, session)
	o.sim.PostAt(o.ago(100*24*time.Hour), o.ops, o.ana, "old")
	o.sim.Post(o.ops, o.ana, "new")
	wantEqual(t, o.read(t, "operations").Notes, []string{})
	o.sim.Expire(o.ops, o.ago(90*24*time.Hour))
	page := o.read(t, "operations")
	wantEqual(t, lines(page.Messages), []string{"ana: new"})
	wantNote(t, page.Reach, "repeat with offline")
}

func TestDatesThatLeaveNoTimeAreRefused(t *testing.T) {
	_, err := newOffice(t, session).Search(t.Context(), workspace.SearchRequest{Query: "deploy on:2026-03-05", Since: "2026-04-01"})
	wantFault(t, err, fault.Invalid, "no time")
}

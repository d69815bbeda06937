package workspace_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
	"slackhand/helper/workspace"
)

func summary(digest *workspace.Digest) (all []string) {
	for _, u := range digest.Conversations {
		all = append(all, fmt.Sprintf("%s %d/%d %v", u.Label, u.Mentions, u.Count, lines(u.Messages)))
	}
	return all
}

func (o *office) missSome() {
	news := o.sim.AddChannel("news", o.me, o.bob)
	o.sim.MarkRead(news, o.me, o.sim.Post(news, o.bob, "read"))
	o.sim.Post(news, o.bob, "fresh")
	o.sim.Post(o.ops, o.bob, "ping <@"+o.me+">")
	for i := range 6 {
		o.sim.Post(o.ops, o.ana, fmt.Sprint(i))
	}
	o.sim.Post(o.sim.AddDM(o.me, o.ana), o.ana, "hi")
	o.sim.Post(o.sim.AddChannel("own", o.me), o.me, "mine")
}

var missed = []string{"@ana 0/1 [ana: hi]", "#operations 1/7 [bob: ping @max ana: 2 ana: 3 ana: 4 ana: 5]", "#news 0/1 [bob: fresh]"}

func TestCatchUpPutsDMsAndMentionsFirst(t *testing.T) {
	underEachLogin(t, func(t *testing.T, o *office) {
		o.missSome()
		wantEqual(t, summary(must(o.CatchUp(t.Context(), workspace.CatchUpRequest{}))(t)), missed)
		wantEqual(t, len(o.sim.Writes()), 0)
		o.wantNoListing(t)
	})
}

func TestCatchUpCostsOneCallPlusOneForEachConversation(t *testing.T) {
	o := newOffice(t, session)
	o.missSome()
	muted := o.sim.AddChannel("noise", o.me, o.bob)
	o.sim.Mute(muted, o.me)
	o.sim.Post(muted, o.bob, "noise")
	must(o.CatchUp(t.Context(), workspace.CatchUpRequest{}))(t)
	o.sim.ResetCalls()
	wantEqual(t, summary(must(o.CatchUp(t.Context(), workspace.CatchUpRequest{}))(t)), missed)
	wantEqual(t, o.sim.Counts(), map[string]int{"client.counts": 1, "conversations.history": 3})

	o.sim.Set(slacksim.CountsOfSibling, true)
	wantEqual(t, summary(must(o.CatchUp(t.Context(), workspace.CatchUpRequest{}))(t)), missed)
}

func TestCatchUpShowsFollowedThreads(t *testing.T) {
	o := newOffice(t, session)
	root := o.sim.Post(o.ops, o.me, "question")
	o.sim.Reply(o.ops, root, o.ana, "answer")
	digest := must(o.CatchUp(t.Context(), workspace.CatchUpRequest{}))(t)
	wantEqual(t, summary(digest), []string{"#operations 0/1 [ana: answer]"})
	wantEqual(t, digest.Conversations[0].Thread, root)
}

func TestCatchUpPagesThroughManyConversations(t *testing.T) {
	underEachLogin(t, func(t *testing.T, o *office) {
		var want, got []string
		for i := range 45 {
			o.sim.Post(o.sim.AddChannel(fmt.Sprint("c", i), o.me, o.ana), o.ana, "hi")
			want = append(want, fmt.Sprintf("#c%d 0/1 [ana: hi]", i))
		}
		for request := (workspace.CatchUpRequest{}); ; {
			digest := must(o.CatchUp(t.Context(), request))(t)
			got = append(got, summary(digest)...)
			if request.Cursor = digest.NextCursor; request.Cursor == "" {
				break
			}
			wantEqual(t, len(digest.Notes) > 0, true)
		}
		wantEqual(t, sorted(got), sorted(want))
	})
}

func TestCatchUpReturnsWhatItHasUnderARateLimit(t *testing.T) {
	o := newOffice(t, session)
	o.missSome()
	o.sim.Inject(slacksim.Fault{Kind: slacksim.RateLimit, RetryAfter: time.Hour, Method: "conversations.history", After: 1})
	digest := must(o.CatchUp(t.Context(), workspace.CatchUpRequest{}))(t)
	wantEqual(t, len(digest.Conversations), 1)
	wantEqual(t, digest.NextCursor != "", true)

	o.sim.ClearFaults()
	elsewhere := workspace.Over(teamtest.SignedIn(t, o.sim, o.me, account.Session).Registry) // where no pause is on record
	rest := must(elsewhere.CatchUp(t.Context(), workspace.CatchUpRequest{Paging: workspace.Paging{Cursor: digest.NextCursor}}))(t)
	wantEqual(t, sorted(append(summary(digest), summary(rest)...)), sorted(missed))
}

func TestSavedListsWhatWasKeptForLater(t *testing.T) {
	underEachLogin(t, func(t *testing.T, o *office) {
		o.sim.Post(o.ops, o.ana, "other")
		o.sim.Save(o.ops, o.sim.Post(o.ops, o.ana, "later"), o.me)
		wantEqual(t, lines(must(o.Saved(t.Context(), workspace.CatchUpRequest{}))(t).Messages), []string{"ana: later"})
	})
}

func TestCatchUpDoesNotTakeAFailureForNothingUnread(t *testing.T) {
	o := newOffice(t, session)
	o.missSome()
	o.sim.Inject(slacksim.Fault{Kind: slacksim.SlackError, Code: "internal_error", Method: "conversations.history"})
	_, err := o.CatchUp(t.Context(), workspace.CatchUpRequest{})
	wantFault(t, err, fault.Unavailable, "internal_error")
}

// digests follows the cursors to the end.
func (o *office) digests(t *testing.T, limit int) (all []string) {
	t.Helper()
	for request := (workspace.CatchUpRequest{Paging: workspace.Paging{Limit: limit}}); ; {
		digest := must(o.CatchUp(t.Context(), request))(t)
		if len(digest.Conversations) > limit {
			t.Errorf("a page of %d has %d", limit, len(digest.Conversations))
		}
		if all, request.Cursor = append(all, summary(digest)...), digest.NextCursor; request.Cursor == "" {
			return all
		}
	}
}

func TestCatchUpReachesEveryUnreadThread(t *testing.T) {
	o := newOffice(t, session)
	o.missSome()
	want, help := slices.Clone(missed), o.sim.AddChannel("help", o.me, o.ana)
	for i := range 45 {
		root := o.sim.Post(help, o.me, "question")
		if o.sim.Reply(help, root, o.ana, fmt.Sprint(i)); i%9 == 0 {
			o.sim.Reply(help, root, o.me, "thanks") // which reads it
		} else {
			want = append(want, fmt.Sprintf("#help 0/1 [ana: %d]", i))
		}
	}
	for _, limit := range []int{1, 4, 15} {
		wantEqual(t, sorted(o.digests(t, limit)), sorted(want))
	}
}

func TestCatchUpAsksForNoMoreThreadsThanItShows(t *testing.T) {
	o := newOffice(t, session)
	o.missSome()
	help := o.sim.AddChannel("help", o.me, o.ana)
	for range 35 {
		o.sim.Reply(help, o.sim.Post(help, o.me, "question"), o.ana, "answer")
	}
	digest := must(o.CatchUp(t.Context(), workspace.CatchUpRequest{}))(t)
	wantEqual(t, len(digest.Conversations), 13)
	wantEqual(t, o.sim.Counts(), map[string]int{
		"client.counts": 1, "client.userBoot": 1, "subscriptions.thread.getView": 1, "conversations.history": 3, "edge/users/info": 1,
	})
}

func TestCatchUpCountsTheRepliesThatSlacksListLeavesOut(t *testing.T) {
	o := newOffice(t, session)
	root := o.sim.Post(o.ops, o.me, "question")
	o.sim.Reply(o.ops, root, o.bob, "ping <@"+o.me+">")
	for i := range 7 {
		o.sim.Reply(o.ops, root, o.ana, fmt.Sprint(i))
	}
	wantEqual(t, o.digests(t, 15), []string{"#operations 1/8 [bob: ping @max ana: 3 ana: 4 ana: 5 ana: 6]"})

	o.sim.Inject(slacksim.Fault{Kind: slacksim.RateLimit, RetryAfter: time.Hour, Method: "conversations.replies"})
	thread := must(o.CatchUp(t.Context(), workspace.CatchUpRequest{}))(t).Conversations[0]
	wantEqual(t, []any{thread.Count, thread.More}, []any{3, true})
}

func TestCatchUpFindsAMentionFarBack(t *testing.T) {
	o := newOffice(t, session)
	noise := o.sim.AddChannel("noise", o.me, o.bob)
	o.sim.Mute(noise, o.me)
	o.sim.Post(noise, o.bob, "ping <@"+o.me+">")
	o.sim.Post(o.ops, o.bob, "<!here> lunch")
	for range 150 {
		o.sim.Post(noise, o.bob, "x")
		o.sim.Post(o.ops, o.bob, "x")
	}
	wantEqual(t, sorted(o.digests(t, 15)), []string{"#noise 1/1 [bob: ping @max]", "#operations 1/151 [bob: @here lunch bob: x bob: x bob: x bob: x]"})

	o.sim.Set(slacksim.TinyPages, true)
	wantEqual(t, sorted(o.digests(t, 15))[0], "#noise 1/0 []")
}

func TestCatchUpReadsNoExcludedThread(t *testing.T) {
	o := newOffice(t, session)
	for _, channel := range []string{o.ops, o.sim.AddChannel("hr", o.me, o.ana)} {
		root := o.sim.Post(channel, o.me, "question")
		for i := range 4 {
			o.sim.Reply(channel, root, o.ana, fmt.Sprint(i))
		}
	}
	o.home.Configure(`exclude = ["hr"]`)
	wantEqual(t, o.digests(t, 15), []string{"#operations 0/4 [ana: 0 ana: 1 ana: 2 ana: 3]"})
	wantEqual(t, o.sim.Count("conversations.replies"), 1)
}

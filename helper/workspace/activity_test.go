package workspace_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"slackhand/helper/message"
	"slackhand/helper/workspace"
)

func TestActivityIsWhatAPersonSaidAndReceived(t *testing.T) {
	underEachLogin(t, func(t *testing.T, o *office) {
		o.sim.PostAt(o.ago(8*24*time.Hour), o.ops, o.ana, "too old")
		o.sim.Post(o.ops, o.bob, "far")
		root := o.sim.Post(o.ops, o.bob, "before")
		o.sim.Post(o.ops, o.ana, "said, and names <@"+o.ana+">")
		o.sim.Post(o.ops, o.bob, "for <@"+o.ana+">")
		o.sim.Reply(o.ops, root, o.ana, "replied")
		o.sim.Reply(o.ops, root, o.bob, "thanks")
		o.sim.Post(o.sim.AddDM(o.me, o.ana), o.me, "direct")
		activity := func(request workspace.ActivityRequest) []string {
			request.Person = "Ana"
			return lines(must(o.Activity(t.Context(), request))(t).Messages)
		}
		wantEqual(t, activity(workspace.ActivityRequest{}), []string{"max: direct", "ana: replied", "ana: said, and names @ana", "bob: for @ana"})
		wantEqual(t, o.sim.Count("search.messages", "conversations.history", "conversations.replies") <= 4, true)
		whole := []string{"max: direct", "bob: before", "ana: replied", "bob: thanks", "ana: said, and names @ana", "bob: for @ana"}
		wantEqual(t, activity(workspace.ActivityRequest{Threads: true}), whole)
		wantEqual(t, activity(workspace.ActivityRequest{Context: 1}), whole)
		o.wantNoListing(t)
	})
}

func TestActivityShowsEachMessageOnceAcrossPages(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			o := newOffice(t, session)
			_, want, _, _ := o.scatter(random)
			request := workspace.ActivityRequest{Person: "ana", Context: int(seed % 2), Threads: seed%4 > 1}
			request.Limit, request.MaxBytes = 1+random.IntN(12), int(seed/4)*3000
			var got []string
			var keys []message.Key
			for _, m := range allPages(t, func(cursor string) (*workspace.Page, error) {
				request.Cursor = cursor
				return o.Activity(t.Context(), request)
			}) {
				if slices.Contains(keys, m.Key()) {
					t.Errorf("%.9q appears twice", m.Text)
				}
				if keys = append(keys, m.Key()); m.User == o.ana {
					got = append(got, m.Text)
				}
			}
			wantEqual(t, sorted(got), sorted(want))
		})
	}
}

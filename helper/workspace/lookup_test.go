package workspace_test

import (
	"fmt"
	"testing"

	"slackhand/helper/fault"
	"slackhand/helper/internal/teamtest"
	"slackhand/helper/message"
	"slackhand/helper/workspace"
)

// lookUp follows the cursors, and returns a name for each entry.
func (o *office) lookUp(t *testing.T, request workspace.LookupRequest) (names []string) {
	t.Helper()
	for request.Limit = 2; ; {
		listing := must(o.Lookup(t.Context(), request))(t)
		for _, place := range listing.Conversations {
			names = append(names, place.Label)
		}
		for _, group := range listing.Groups {
			names = append(names, group.Handle)
		}
		for _, person := range listing.People {
			names = append(names, person.Handle)
		}
		for _, emoji := range listing.Emoji {
			names = append(names, emoji.Name+emoji.Alias)
		}
		if request.Cursor = listing.NextCursor; request.Cursor == "" {
			return names
		}
	}
}

func TestLookupConversations(t *testing.T) {
	underEachLogin(t, func(t *testing.T, o *office) {
		o.sim.AddPrivateChannel("team-secret", o.me)
		o.sim.AddChannel("team-open", o.me, o.ana)
		o.sim.AddChannel("elsewhere", o.ana)
		o.sim.AddDM(o.me, o.ana)
		for _, c := range []struct {
			request workspace.LookupRequest
			want    []string
		}{
			{workspace.LookupRequest{}, []string{"#operations", "#team-open", "#team-secret", "@ana"}},
			{workspace.LookupRequest{Query: "team-*"}, []string{"#team-open", "#team-secret"}},
			{workspace.LookupRequest{Query: "ops"}, []string{"#operations"}},
			{workspace.LookupRequest{Query: "secret team"}, []string{"#team-secret"}},
			{workspace.LookupRequest{Type: "private"}, []string{"#team-secret"}},
			{workspace.LookupRequest{MinMembers: 3}, []string{"#operations"}},
		} {
			c.request.Kind = "conversations"
			wantEqual(t, o.lookUp(t, c.request), c.want)
		}
		o.wantNoListing(t)
		wantEqual(t, o.lookUp(t, workspace.LookupRequest{Kind: "channels", Query: "elsewhere", Unjoined: true}), []string{"#elsewhere"})
	})
}

func TestLookupPeopleGroupsEmojiAndReactions(t *testing.T) {
	underEachLogin(t, func(t *testing.T, o *office) {
		ts := o.sim.Post(o.ops, o.bob, "ship it")
		o.sim.React(o.ops, ts, o.ana, "+1")
		o.sim.React(o.ops, ts, o.bob, "+1")
		o.sim.AddGroup("oncall", o.bob)
		o.sim.AddEmoji("shipit", "alias:squirrel")
		wantEqual(t, o.lookUp(t, workspace.LookupRequest{Kind: "people", Query: "ana@example.com, @bob," + o.me}), []string{"ana", "bob", "max"})
		wantEqual(t, o.lookUp(t, workspace.LookupRequest{Kind: "groups", Query: "oncall"}), []string{"oncall", "bob"})
		wantEqual(t, o.lookUp(t, workspace.LookupRequest{Kind: "emoji", Query: ":ship"}), []string{"shipitsquirrel"})
		ana := must(o.Lookup(t.Context(), workspace.LookupRequest{Kind: "people", Query: "ana garcía"}))(t).People[0]
		wantEqual(t, ana.Fields, map[string]string{"Desk": "4F"})
		reactions := must(o.Lookup(t.Context(), workspace.LookupRequest{Kind: "reactions", Query: o.sim.Permalink(o.ops, ts)}))(t).Reactions
		wantEqual(t, reactions, []message.Reaction{{Name: "+1", Count: 2, Users: []string{"ana", "bob"}}})
		o.wantNoListing(t)
	})
}

func TestLookupMembers(t *testing.T) {
	for _, how := range []login{session, oauth} {
		o := newOffice(t, how)
		wantEqual(t, sorted(o.lookUp(t, workspace.LookupRequest{Kind: "members", Query: "#operations"})), []string{"ana", "bob", "max"})
		_, err := o.Lookup(t.Context(), workspace.LookupRequest{Kind: "pets"})
		wantFault(t, err, fault.Invalid, "people")
	}
}

func TestNothingListsAVeryLargeWorkspace(t *testing.T) {
	o := newOffice(t, session)
	for i := range 50_000 {
		o.sim.AddPerson(fmt.Sprint("person", i))
	}
	for i := range 40_000 {
		o.sim.AddChannel(fmt.Sprint("channel-", i))
	}
	o.missSome()
	for _, how := range []login{session, oauth} {
		o.Client = workspace.Over(teamtest.SignedIn(t, o.sim, o.me, how.kind).Registry)
		o.sim.ResetCalls()
		wantEqual(t, len(o.read(t, "news").Messages), 2)
		wantEqual(t, o.sim.Count() <= 3, true)
		wantEqual(t, summary(must(o.CatchUp(t.Context(), workspace.CatchUpRequest{}))(t)), missed)
		wantEqual(t, len(must(o.Activity(t.Context(), workspace.ActivityRequest{Person: "ana"}))(t).Messages), 7)
		wantEqual(t, o.lookUp(t, workspace.LookupRequest{Kind: "people", Query: "person49999@example.com"}), []string{"person49999"})
		wantEqual(t, len(o.lookUp(t, workspace.LookupRequest{Kind: "conversations"})), 4)
		o.wantNoListing(t)
	}
}

package workspace_test

import (
	"fmt"
	"testing"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slacksim"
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

func TestLookupSaysHowOldItsAnswerIs(t *testing.T) {
	for _, request := range []workspace.LookupRequest{{Kind: "conversations"}, {Kind: "people", Query: "ana"}, {Kind: "groups"}, {Kind: "emoji"}} {
		o := newOffice(t, session)
		first := must(o.Lookup(t.Context(), request))(t)
		wantEqual(t, []any{first.Source, first.Workspaces[0].AsOf.IsZero()}, []any{workspace.Live, true})
		asked := o.sim.Now()
		o.sim.Advance(5 * time.Minute)
		o.sim.ResetCalls()
		again := must(o.Lookup(t.Context(), request))(t)
		asOf := again.Workspaces[0].AsOf
		wantEqual(t, []any{again.Source, o.sim.Count(), asOf.IsZero(), asOf.After(asked)}, []any{workspace.Archive, 0, false, false})
	}
}

func TestLookupSaysWhatItDidNotSearch(t *testing.T) {
	o := newOffice(t, oauth)
	elsewhere := o.sim.AddChannel("elsewhere", o.ana)
	o.sim.AddDM(o.me, o.ana)
	wantNote(t, must(o.Lookup(t.Context(), workspace.LookupRequest{Kind: "conversations", Query: "elsewhere"}))(t).Reach, "repeat with unjoined")
	wantEqual(t, o.lookUp(t, workspace.LookupRequest{Kind: "conversations", Query: elsewhere}), []string{"#elsewhere"})
	wantEqual(t, o.lookUp(t, workspace.LookupRequest{Kind: "conversations", Query: "ana", Type: "dm"}), []string{"@ana"})
	_, err := o.Lookup(t.Context(), workspace.LookupRequest{Kind: "conversations", Query: "team-["})
	wantFault(t, err, fault.Invalid, "pattern")
}

func TestANameBeyondTheFirstPageIsNotSaidToBeMissing(t *testing.T) {
	o := newOffice(t, oauth)
	_, err := o.Read(t.Context(), workspace.ReadRequest{Targets: []string{"remote"}})
	wantFault(t, err, fault.NotFound, "found no channel #remote in acme;")
	for i := range 2100 {
		o.sim.AddChannel(fmt.Sprint("channel-", i))
		o.sim.AddPerson(fmt.Sprint("person", i))
	}
	o.sim.AddChannel("remote", o.sim.PutPerson(slacksim.Person{Handle: "zq", RealName: "Zoe Quill"}))
	o.sim.Advance(2 * time.Hour)
	o.sim.ResetCalls()
	_, err = o.Read(t.Context(), workspace.ReadRequest{Targets: []string{"remote"}})
	wantFault(t, err, fault.NotFound, "cannot search")
	_, err = o.Activity(t.Context(), workspace.ActivityRequest{Person: "Zoe Quill"})
	wantFault(t, err, fault.NotFound, "cannot search")
	wantEqual(t, o.sim.Count("users.list", "conversations.list"), 2)

	// The steps that the two errors name.
	wantEqual(t, o.lookUp(t, workspace.LookupRequest{Kind: "conversations", Query: "remote", Unjoined: true}), []string{"#remote"})
	wantEqual(t, o.lookUp(t, workspace.LookupRequest{Kind: "members", Query: "remote"}), []string{"zq"})
	must(o.Activity(t.Context(), workspace.ActivityRequest{Person: "Zoe Quill"}))(t)
}

package slacksim_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"slackhand/helper/internal/slacksim"
)

func TestCredentials(t *testing.T) {
	o := newOffice(t)
	has(t, o.ok("auth.test"), "[url,user]", `["https://acme.slack.com/","ana"]`)
	o.as(slacksim.Credentials{}).refused("not_authed", "auth.test")
	o.as(slacksim.Credentials{Token: o.login.Token}).refused("invalid_auth", "auth.test")
	o.as(slacksim.Credentials{Token: o.login.Token, EncodedCookie: o.login.Cookie}).refused("invalid_auth", "auth.test")
	o.as(o.sim.UserToken(o.ana)).refused("not_allowed_token_type", "client.counts")
	o.refused("not_allowed_token_type", "chat.scheduleMessage")

	narrow := o.as(o.sim.UserToken(o.ana, "channels:history", "users:read"))
	narrow.ok("conversations.history", "channel", o.ops)
	has(t, narrow.call("conversations.history", "channel", o.sim.AddDM(o.ana, o.bob)), "[error,needed]", `["missing_scope","im:history"]`)
	has(t, narrow.ok("users.info", "user", o.bob), "user.profile.email", "")
	narrow.ok("auth.revoke")
	narrow.refused("token_revoked", "auth.test")

	strict := furnish(t, slacksim.StartWith(t, slacksim.Options{SecondCookie: true}))
	strict.refused("invalid_auth", "auth.test")
	strict.login.EncodedCookie += "; d-s=" + strict.login.SecondCookie
	strict.ok("auth.test")
}

func TestEnterpriseSession(t *testing.T) {
	o := furnish(t, slacksim.StartWith(t, slacksim.Options{Enterprise: true}))
	equal(t, o.ok("auth.test").Get("team_id").Str, o.sim.EnterpriseID)
	equal(t, o.as(o.sim.UserToken(o.ana)).ok("auth.test").Get("team_id").Str, o.sim.TeamID)
	o.refused("enterprise_is_restricted", "users.conversations")
	has(t, o.edge(o.sim.TeamID, "users/search", `{"query":"bob"}`), "ok", "false")
	has(t, o.edge(o.sim.EnterpriseID, "users/search", `{"query":"bob"}`), "results.#.name", `["bob"]`)
	o.sim.Set(slacksim.LenientEnterprise, true)
	o.ok("users.conversations")
}

func TestSwitchesThatRefuse(t *testing.T) {
	for on, want := range map[slacksim.Switch][2]string{
		slacksim.RefuseCounts:             {"client.counts", "team_is_restricted"},
		slacksim.RefuseClientMethods:      {"client.userBoot", "unknown_method"},
		slacksim.RefuseRTM:                {"rtm.connect", "enterprise_is_restricted"},
		slacksim.RefuseSessionEmailLookup: {"users.lookupByEmail", "not_allowed_token_type"},
		slacksim.RefuseSessionLists:       {"slackLists.create", "not_allowed_token_type"},
		slacksim.RefuseSessionCanvases:    {"canvases.create", "not_allowed_token_type"},
	} {
		o := newOffice(t)
		if o.call(want[0]).Get("error").Str == want[1] {
			t.Errorf("%s is refused without %s", want[0], on)
		}
		o.sim.Set(on, true)
		o.refused(want[1], want[0])
	}
}

// spy is a test that notes its failures.
type spy struct {
	*testing.T
	cleanup func()
	errors  []string
}

func (s *spy) Cleanup(cleanup func()) { s.cleanup = cleanup }

func (s *spy) Errorf(format string, args ...any) {
	s.errors = append(s.errors, fmt.Sprintf(format, args...))
}

func TestUnknownArgumentsFailTheTest(t *testing.T) {
	watched := &spy{T: t}
	o := furnish(t, slacksim.Start(watched))
	o.ok("users.info", "users", o.ana)
	o.refused("invalid_arguments", "conversations.history")
	o.as(o.sim.UserToken(o.ana)).refused("invalid_arguments", "users.info", "users", o.ana)
	watched.cleanup()
	equal(t, watched.errors, []string{`slacksim: users.info has no argument "users"`})
}

func TestJSONBodyOnlyWhereSlackReadsIt(t *testing.T) {
	o := newOffice(t)
	for method, want := range map[string]string{"conversations.history": "", "conversations.info": "invalid_arguments"} {
		value(o.try(http.MethodPost, o.sim.APIURL()+method, "application/json", `{"channel":"`+o.ops+`"}`))
		equal(t, o.sim.Calls(method)[0].Error, want)
	}
}

func TestWorkspacesShareOnlyTheAddress(t *testing.T) {
	o := newOffice(t)
	other := furnish(t, o.sim.AddWorkspace(slacksim.Options{Domain: "beta"}))
	other.refused("channel_not_found", "conversations.info", "channel", o.ops)
	equal(t, [2]int{o.sim.Count(), other.sim.Count("conversations.*")}, [2]int{0, 1})
}

func TestFaults(t *testing.T) {
	for _, test := range []struct {
		fault         slacksim.Fault
		status, posts int
		retryAfter    string
	}{
		{slacksim.Fault{Kind: slacksim.RateLimit, RetryAfter: 1500 * time.Millisecond}, 429, 0, "2"},
		{slacksim.Fault{Kind: slacksim.RateLimit}, 429, 0, ""},
		{slacksim.Fault{Kind: slacksim.Latency, Delay: time.Millisecond}, 200, 1, ""},
		{slacksim.Fault{Kind: slacksim.Drop}, 0, 0, ""},
		{slacksim.Fault{Kind: slacksim.DropAfter}, 0, 1, ""},
		{slacksim.Fault{Kind: slacksim.ServerError}, 503, 0, ""},
		{slacksim.Fault{Kind: slacksim.ServerErrorAfter}, 503, 1, ""},
		{slacksim.Fault{Kind: slacksim.SlackError, Code: "invalid_auth"}, 200, 0, ""},
		{slacksim.Fault{Kind: slacksim.Drop, Channel: "C0OTHER"}, 200, 1, ""},
	} {
		o := newOffice(t)
		o.sim.Inject(test.fault)
		got, _ := o.send("chat.postMessage", "channel", o.ops, "text", "x")
		equal(t, []any{got.status, len(o.sim.Texts(o.ops)), got.header.Get("Retry-After"), len(o.sim.Writes())},
			[]any{test.status, test.posts, test.retryAfter, 1})
	}
}

func TestHangLastsUntilCleared(t *testing.T) {
	o := newOffice(t)
	o.sim.Inject(slacksim.Fault{Kind: slacksim.HangAfter, Method: "chat.*"})
	failed := make(chan error)
	go func() {
		_, err := o.send("chat.postMessage", "channel", o.ops, "text", "x")
		failed <- err
	}()
	eventually(t, "the post", func() bool { return len(o.sim.Texts(o.ops)) == 1 })
	o.ok("auth.test")
	o.sim.ClearFaults()
	if <-failed == nil {
		t.Error("the call that hung was answered")
	}
}

func TestFaultsAreRepeatable(t *testing.T) {
	run := func(inject func(*slacksim.Workspace), calls int) (statuses []int) {
		o := newOffice(t)
		inject(o.sim)
		for range calls {
			got, _ := o.send("auth.test")
			statuses = append(statuses, got.status)
		}
		return statuses
	}
	twice := func(sim *slacksim.Workspace) {
		sim.Inject(slacksim.Fault{Kind: slacksim.RateLimit, After: 1, Times: 2})
	}
	equal(t, run(twice, 4), []int{200, 429, 429, 200})

	random := func(sim *slacksim.Workspace) { sim.InjectRandom(7, 0.5) }
	first, seen := run(random, 60), map[int]bool{}
	equal(t, run(random, 60), first)
	for _, status := range first {
		seen[status] = true
	}
	equal(t, seen, map[int]bool{0: true, 200: true, 429: true, 503: true})
}

func TestHookRunsBeforeTheAnswer(t *testing.T) {
	o := newOffice(t)
	o.sim.OnCall(func(call slacksim.Call) { o.sim.Post(call.Args["channel"], call.User, "meanwhile") })
	equal(t, o.pages("conversations.history", "channel", o.ops), "meanwhile")
}

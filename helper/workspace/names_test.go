package workspace_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/export"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
	"slackhand/helper/message"
	"slackhand/helper/workspace"
)

func TestChannelsAreFoundAsPeopleTypeThem(t *testing.T) {
	underEachLogin(t, func(t *testing.T, o *office) {
		for _, name := range []string{"résumé", "resume", "café", "development", "workplace", "d3"} {
			o.sim.AddChannel(name, o.me)
		}
		o.read(t, "résumé")
		for typed, want := range map[string]string{
			"resume": "#resume", "RÉSUMÉ": "#résumé", "cafe": "#café", "cafe\u0301": "#café", "“# Operations”": "#operations",
			"#DEVELOPMENT": "#development", "WORKPLACE": "#workplace", "D3": "#d3", strings.ToLower(o.ops): "#operations",
		} {
			wantEqual(t, o.read(t, typed).Scope, want)
		}
	})
}

func TestPeopleAreFoundAsTheyAreTyped(t *testing.T) {
	o := newOffice(t, session)
	o.sim.AddDM(o.me, o.ana)
	for _, typed := range []string{"@ANA", "@garcia", `@"ana garcia"`, "@ Ana García", "<@" + o.ana + "|ana>", "Ana@Example.com"} {
		wantEqual(t, o.read(t, typed).Scope, "@ana")
	}
	_, err := o.Read(t.Context(), workspace.ReadRequest{Targets: []string{"ana"}})
	wantFault(t, err, fault.NotFound, "candidates: @ana")
}

func TestAKnownFirstNameDoesNotHideAHandle(t *testing.T) {
	underEachLogin(t, func(t *testing.T, o *office) {
		o.sim.Post(o.ops, o.sim.PutPerson(slacksim.Person{Handle: "sarden", RealName: "Sam Arden"}), "known")
		sam := o.sim.PutPerson(slacksim.Person{Handle: "sam", RealName: "Samuel Bloom"})
		o.sim.Post(o.sim.AddChannel("other", o.me), sam, "unknown")
		o.read(t, "operations")
		wantEqual(t, must(o.home.Default().Directory.Person(t.Context(), "sam"))(t).ID, sam)
	})
}

func TestExcludeTakesRulesAsPeopleWriteThem(t *testing.T) {
	underEachLogin(t, func(t *testing.T, o *office) {
		for _, name := range []string{"compliance", "whistleblowing", "nóminas"} {
			o.sim.Post(o.sim.AddChannel(name, o.me), o.bob, "salary")
		}
		o.sim.Post(o.sim.AddDM(o.me, o.ana), o.ana, "salary")
		o.sim.Post(o.sim.AddDM(o.me, o.bob), o.bob, "salary in the open")
		o.sim.Inject(slacksim.Fault{Kind: slacksim.SlackError, Code: "missing_scope", Method: "users.list"})
		o.home.Configure(`exclude = ["#COMPLIANCE", "WHISTLEBLOWING", "nominas", "@Ana Garcia"]`)
		wantEqual(t, lines(o.search(t, workspace.SearchRequest{Query: "salary"})), []string{"bob: salary in the open"})
		wantEqual(t, lines(o.read(t, "*").Messages), []string{})
	})
}

func TestExcludeCostsASearchNoCalls(t *testing.T) {
	o := newOffice(t, session)
	renamed := o.sim.Conversation(o.ops)
	o.sim.Post(o.ops, o.ana, "salary")
	o.home.Configure(`exclude = ["hr"]`)
	must(o.Lookup(t.Context(), workspace.LookupRequest{Kind: "conversations"}))(t)
	renamed.Name = "hr"
	o.sim.PutConversation(renamed)
	for i := range 5 {
		o.sim.Post(o.sim.AddChannel(fmt.Sprint("c", i), o.ana), o.ana, "salary bands")
	}
	wantEqual(t, len(o.search(t, workspace.SearchRequest{Query: "salary"})), 5)
	wantEqual(t, o.sim.Count("conversations.info"), 0)
}

func TestFromTakesABotsName(t *testing.T) {
	o := newOffice(t, session)
	for _, feed := range []string{"Release Notes", "Pager"} {
		o.sim.Add(slacksim.Message{Channel: o.ops, Text: "deploy", Raw: `{"subtype":"bot_message","bot_id":"B01","username":"` + feed + `"}`})
	}
	o.sim.Post(o.ops, o.ana, "deploy")
	o.read(t, "operations")
	o.sim.Add(slacksim.Message{Channel: o.ops, Text: "deploy again", Raw: `{"subtype":"bot_message","bot_id":"B01","username":"Pager"}`})
	for query, want := range map[string][]string{
		"deploy from:pager": {"Pager: deploy", "Pager: deploy again"}, `from:"release notes"`: {"Release Notes: deploy"},
		"deploy -from:@Pager": {"Release Notes: deploy", "ana: deploy"},
	} {
		wantEqual(t, sorted(lines(o.search(t, workspace.SearchRequest{Query: query}))), want)
	}
	page := must(o.Read(t.Context(), workspace.ReadRequest{Targets: []string{"operations"}, From: "@release notes"}))(t)
	wantEqual(t, lines(page.Messages), []string{"Release Notes: deploy"})
}

func TestAUserGroupIsMentionedAsAPersonIs(t *testing.T) {
	underEachLogin(t, func(t *testing.T, o *office) {
		o.sim.Post(o.ops, o.ana, "<!subteam^"+o.sim.AddGroup("oncall", o.me)+"> help")
		for i := range 5 {
			o.sim.Post(o.ops, o.bob, fmt.Sprint(i))
		}
		wantEqual(t, summary(must(o.CatchUp(t.Context(), workspace.CatchUpRequest{}))(t)),
			[]string{"#operations 1/6 [ana: @oncall help bob: 1 bob: 2 bob: 3 bob: 4]"})
		wantEqual(t, lines(o.search(t, workspace.SearchRequest{Query: "@oncall"})), []string{"ana: @oncall help"})
	})
}

func TestAResultOfAnyWorkspaceOpensAsItIsPrinted(t *testing.T) {
	o := newOffice(t, session)
	other := o.sim.AddWorkspace(slacksim.Options{Domain: "globex"})
	me := other.AddPerson("max")
	other.Post(other.AddChannel("general", me), me, "deploy there")
	o.home.SignIn(other, me, account.User)
	found := o.search(t, workspace.SearchRequest{Workspace: "all", Query: "deploy"})[0]
	wantEqual(t, lines(o.read(t, found.Channel+"/"+found.TS.String()).Messages), []string{"max: deploy there"})
}

func TestAnExportWithDMsAndNoPeople(t *testing.T) {
	folder := t.TempDir()
	for name, content := range map[string]string{
		"channels.json":       `[]`,
		"dms.json":            `[{"id":"D01","members":["U01","U02"]},{"id":"D02","members":["U01","U03"]}]`,
		"D01/2026-01-01.json": `[{"ts":"1767225600.000100","user":"U02","text":"one","user_profile":{"name":"bob"}}]`,
		"D02/2026-01-01.json": `[{"ts":"1767225600.000200","user":"U03","text":"two"}]`,
	} {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	home := teamtest.New(t, slacksim.StartWith(t, slacksim.Options{}))
	if err := home.Accounts.Put(account.Account{Name: "old", Kind: account.Local}); err != nil {
		t.Fatal(err)
	}
	source := must(export.Open(folder))(t)
	defer source.Close()
	must(export.Import(t.Context(), source, home.Default().Archive, export.Options{}))(t)
	o := &office{Client: workspace.Over(home.Registry)}
	wantEqual(t, lines(o.read(t, "@bob", "@U03").Messages), []string{"bob: one", "U03: two"})
	wantEqual(t, lines(o.search(t, workspace.SearchRequest{Query: "from:U03"})), []string{"U03: two"})
	wantEqual(t, lines(must(o.Activity(t.Context(), workspace.ActivityRequest{Person: "U01", Since: "2026"}))(t).Messages), []string{"U03: two", "bob: one"})
	_, err := o.ReadFile(t.Context(), workspace.FileRequest{File: "@bob"})
	wantFault(t, err, fault.NotFound, "has no file")
	_, err = o.Lookup(t.Context(), workspace.LookupRequest{Kind: "groups"})
	wantFault(t, err, fault.AuthFailed, "needs a login")
	_, err = o.Search(t.Context(), workspace.SearchRequest{Query: "from:me"})
	wantFault(t, err, fault.NotFound, "who you are")
	home.Configure(`exclude = ["@bob", "@U03"]`)
	wantEqual(t, lines(o.search(t, workspace.SearchRequest{Query: "one OR two"})), []string{})
}

func TestExcludeHoldsWhileSlackCannotSayWhatAConversationIs(t *testing.T) {
	o := newOffice(t, session)
	unidentified := must(message.ParseRecord("D0UNKNOWN", `{"ts":"1767225600.000100","user":"U01","text":"salary"}`))(t)
	must(o.home.Default().Store(t.Context(), []message.Record{unidentified}, o.sim.Now()))(t)
	o.sim.Post(o.sim.AddGroupDM(o.me, o.ana, o.bob), o.ana, "salary")
	o.sim.Post(o.sim.AddDM(o.me, o.ana), o.ana, "salary")
	o.home.Configure(`exclude = ["dm"]`)
	o.sim.Inject(slacksim.Fault{Kind: slacksim.RateLimit, RetryAfter: time.Hour, Method: "conversations.info"})
	for _, offline := range []bool{false, true} {
		page, err := o.Search(t.Context(), workspace.SearchRequest{Query: "salary", Offline: offline})
		if !fault.Is(err, fault.RateLimited) {
			wantEqual(t, lines(must(page, err)(t).Messages), []string{})
		}
	}
}

func TestATokenWithFewScopesListsWhatItMay(t *testing.T) {
	o := newOffice(t, oauth)
	scopes := []string{"channels:read", "channels:history", "users:read"}
	if err := o.home.Accounts.Update(o.sim.Domain, func(a *account.Account) error {
		a.Scopes, a.Credentials.Token = scopes, o.sim.UserToken(o.me, scopes...).Token
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	o.sim.Post(o.ops, o.ana, "hello")
	wantEqual(t, lines(o.read(t, "*").Messages), []string{"ana: hello"})
}

func TestSecretsInFilesThatGaveNoLoginAreNamed(t *testing.T) {
	home := teamtest.New(t, slacksim.StartWith(t, slacksim.Options{}))
	home.Configure(`token_file = "token"`)
	_, err := workspace.Over(home.Registry).Read(t.Context(), workspace.ReadRequest{Targets: []string{"general", "random"}})
	wantFault(t, err, fault.AuthFailed, "opens no browser")
}

package doctor

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/hosts"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
)

// methodsInUse reads the product's source for the names of Slack's methods.
func methodsInUse(t *testing.T, skipped ...string) map[string]slacksim.Method {
	skipped = append(skipped, "slacksim", "doctor", "bench", "e2e", "pace.go")
	known, used := slacksim.Methods(), map[string]slacksim.Method{}
	name := regexp.MustCompile(`(\.Call\([^"\n]*|\.Edge\([^"\n]*|\.route\()?"(\w+[./][\w.]+)"`)
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") ||
			slices.ContainsFunc(strings.Split(path, "/"), func(part string) bool { return slices.Contains(skipped, part) }) {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range name.FindAllStringSubmatch(string(source), -1) {
			if strings.Contains(match[2], "/") {
				match[2] = "edge/" + match[2]
			}
			if method, ok := known[match[2]]; ok {
				used[match[2]] = method
			} else if match[1] != "" {
				t.Errorf("%s calls %s, which the simulator lacks", path, match[2])
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return used
}

func TestEveryMethodThatOnlyReadsHasAProbe(t *testing.T) {
	forOtherTokens := []string{"auth.revoke", "oauth.v2.access", "oauth.v2.user.access", "apps.connections.open"}
	want, got := []string{download, websocket}, []string{}
	for name, method := range methodsInUse(t) {
		if !method.Writes && !slices.Contains(forOtherTokens, name) {
			want = append(want, name)
		}
	}
	for _, p := range probes {
		got = append(got, p.method)
	}
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("(-used +probed):\n%s", cmp.Diff(want, got))
	}
}

func TestTheAppAsksForJustTheScopesInUse(t *testing.T) {
	needed := map[string]bool{}
	for _, method := range methodsInUse(t, "bridge") {
		for _, scope := range method.Scopes {
			needed[scope] = true
		}
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(needed)), appScopes(t)); diff != "" {
		t.Errorf("(-needed +in the manifest):\n%s", diff)
	}
}

func appScopes(t *testing.T) (scopes []string) {
	manifest, err := os.ReadFile("../../../manifests/slack-app.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, scope := range gjson.GetBytes(manifest, "oauth_config.scopes.user").Array() {
		scopes = append(scopes, scope.Str)
	}
	return scopes
}

// furnished has something for every probe to find, all of it called private.
func furnished(t *testing.T, options slacksim.Options) (sim *slacksim.Workspace, me string) {
	sim = slacksim.StartWith(t, options)
	me = sim.AddPerson("private")
	channel := sim.AddChannel("private", me)
	sim.Share(channel, me, "private", slacksim.File{Name: "private.txt", Content: []byte("private")})
	sim.AddCanvas(channel, me, "private", "private")
	list := sim.AddList(slacksim.List{Title: "private", User: me, Columns: []slacksim.Column{{Name: "private"}}, Rows: [][]string{{"private"}}})
	sim.Add(slacksim.Message{Channel: channel, User: me, Files: []string{list}})
	return sim, me
}

func TestLiveTriesEveryProbeAndChangesAndTellsNothing(t *testing.T) {
	for name, test := range map[string]struct {
		kind    account.Kind
		options slacksim.Options
		unasked []string
	}{
		"session":    {account.Session, slacksim.Options{}, []string{"users.list", "conversations.list"}},
		"enterprise": {account.Session, slacksim.Options{Enterprise: true}, []string{"users.list", "conversations.list"}},
		"oauth":      {account.User, slacksim.Options{}, []string{"client.*", "edge/*"}},
	} {
		sim, me := furnished(t, test.options)
		findings, err := Live(t.Context(), teamtest.SignedIn(t, sim, me, test.kind).Registry)
		for _, f := range findings {
			if f.Fix != "" || regexp.MustCompile("not tried|private|acme|xox").MatchString(f.Detail) {
				t.Errorf("%s: %+v", name, f)
			}
		}
		if err != nil || sim.Count("download") != 1 || len(sim.Writes())+sim.Count(test.unasked...) > 0 {
			t.Errorf("%s: %v after %v", name, err, sim.Counts())
		}
	}
}

func TestLiveStopsAtADeadLogin(t *testing.T) {
	sim, me := furnished(t, slacksim.Options{})
	sim.Inject(slacksim.Fault{Kind: slacksim.SlackError, Code: "invalid_auth", After: 2})
	findings, _ := Live(t.Context(), teamtest.SignedIn(t, sim, me, account.Session).Registry)
	if len(findings) != 3 || findings[2].Detail != "invalid_auth" || sim.Count() != 3 {
		t.Errorf("got %+v after %v", findings, sim.Counts())
	}
}

func TestAnAnswerOfAnotherShapeFails(t *testing.T) {
	got := probe{shape: "a b.0.c d.0.e"}.compare(gjson.Parse(`{"b":[{}],"d":[]}`))
	if got.Detail != "the answer lacks a, b.0.c" || got.Fix == "" {
		t.Errorf("got %+v", got)
	}
}

func TestDoctorNamesEachMissingScope(t *testing.T) {
	sim, me := furnished(t, slacksim.Options{})
	home := teamtest.New(t, sim)
	token := sim.UserToken(me, appScopes(t)[2:]...).Token
	if err := home.Accounts.Put(account.Account{Name: "acme", Kind: account.User, Credentials: account.Credentials{Token: token}}); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(workspaces(t.Context(), home.Registry, config.Default())); !strings.Contains(got, "lacks the scopes canvases:read, canvases:write add them") {
		t.Errorf("got %s", got)
	}
}

func TestLiveTellsAChangedMethodFromARefusedOne(t *testing.T) {
	for code, fails := range map[string]bool{"invalid_arguments": true, "team_is_restricted": false} {
		sim, me := furnished(t, slacksim.Options{})
		sim.Inject(slacksim.Fault{Kind: slacksim.SlackError, Code: code, Method: "edge/users/search"})
		findings, _ := Live(t.Context(), teamtest.SignedIn(t, sim, me, account.Session).Registry)
		at := slices.IndexFunc(findings, func(f hosts.Finding) bool { return strings.Contains(f.Detail, code) })
		if at < 0 || (findings[at].Fix != "") != fails {
			t.Errorf("%s: got %+v", code, findings)
		}
	}
}

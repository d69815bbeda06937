package keeper

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if !fault.Is(err, fault.Invalid, fault.NotFound) || !strings.Contains(err.Error(), want) {
		t.Errorf("want a refusal with %q, got %v", want, err)
	}
}

// unpacked writes an export with a message of 2020 and one of 2021 in each of three conversations.
func unpacked(t *testing.T, name, teamID string) string {
	t.Helper()
	files := fstest.MapFS{
		"users.json":    {Data: fmt.Appendf(nil, `[{"id":"U1","team_id":%q,"name":"ana"}]`, teamID)},
		"channels.json": {Data: []byte(`[{"id":"C1","name":"general"},{"id":"C2","name":"hr"}]`)},
		"dms.json":      {Data: []byte(`[{"id":"D1","members":["U1","U2"]}]`)},
	}
	for _, folder := range []string{"general", "hr", "D1"} {
		files[folder+"/2020-09-13.json"] = &fstest.MapFile{Data: []byte(`[{"ts":"1600000000.000100"},{"ts":"1630000000.000100"}]`)}
	}
	path := filepath.Join(t.TempDir(), name)
	must(0, os.CopyFS(path, files))
	return path
}

func TestImportChoosesItsWorkspace(t *testing.T) {
	sim := slacksim.Start(t)
	home, ctx := teamtest.SignedIn(t, sim, sim.AddPerson("ana"), account.Session), t.Context()
	signedIn := home.Default().Account.Name
	ours, theirs := unpacked(t, "download", sim.TeamID), unpacked(t, "Other Co Slack export Jan 1 2020", "T2")

	equal(t, "the export of a signed-in team", must(ImportPath(ctx, home.Registry, ours, "", nil)).Workspace, signedIn)
	_, err := ImportPath(ctx, home.Registry, theirs, signedIn, nil)
	refused(t, err, "is of team T2")
	equal(t, "another team's", must(ImportPath(ctx, home.Registry, theirs, "", nil)).Workspace, "other-co")
	equal(t, "and again", must(ImportPath(ctx, home.Registry, theirs, "", nil)).Added, 0)
	equal(t, "under a new name", must(ImportPath(ctx, home.Registry, theirs, "Copy", nil)).Added, 6)
	equal(t, "its kind", must(home.Team("copy")).Account.Kind, account.Local)

	home.Configure("[archive]\nenabled = false")
	_, err = ImportPath(ctx, home.Registry, theirs, "more", nil)
	refused(t, err, "archive.enabled")
	equal(t, "workspaces", len(must(home.List())), 3)
	equal(t, "calls to Slack", len(sim.Calls()), 0)
}

func TestExclusionsHoldForImportAndExportButNotForPurge(t *testing.T) {
	home, ctx := teamtest.New(t, slacksim.Start(t)), t.Context()
	source, zipped := unpacked(t, "acme", "T1"), filepath.Join(t.TempDir(), "out.zip")
	counts := func(name string) map[string]int { return must(must(home.Team(name)).Archive.Counts(ctx)) }

	home.Configure(`exclude = ["dm"]`)
	must(ImportPath(ctx, home.Registry, source, "", nil))
	equal(t, "imported", counts("acme"), map[string]int{"C1": 2, "C2": 2})

	home.Configure(`exclude = ["#hr"]`)
	must(Export(ctx, home.Default(), zipped, nil))
	_, err := Export(ctx, home.Default(), zipped, nil)
	refused(t, err, "already exists")

	_, err = PlanPurge(ctx, home.Default(), []string{"generl"}, "")
	refused(t, err, "general")
	_, err = PlanPurge(ctx, home.Default(), nil, "")
	refused(t, err, "nothing is named")
	byName := must(PlanPurge(ctx, home.Default(), []string{"#hr", "h*"}, ""))
	must(0, byName.Run(ctx))
	equal(t, "purged", []any{byName.Conversations, byName.Messages}, []any{[]string{"#hr"}, 2})
	must(0, must(PlanPurge(ctx, home.Default(), nil, "2021-01-01")).Run(ctx))

	home.Configure("")
	must(ImportPath(ctx, home.Registry, source, "", nil))
	equal(t, "imported after the purges", counts("acme"), map[string]int{"C1": 1, "D1": 1})
	must(ImportPath(ctx, home.Registry, zipped, "copy", nil))
	equal(t, "exported", counts("copy"), map[string]int{"C1": 2})
}

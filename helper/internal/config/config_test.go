package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
)

func fileWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(content), FileMode); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLoadReadsFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "exclude = [\"#hr\"]\n[archive]\ndays = 30\ninterval = \"1h\"\n[writes]\nmode = \"off\"\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := Default()
	want.Exclude, want.Archive.Days, want.Archive.Interval, want.Writes.Mode = []string{"#hr"}, 30, time.Hour, "off"
	for _, content := range []string{
		clean, "\ufeff" + clean, wide, strings.ReplaceAll(clean, "\n", "\r\n"),
		"Exclude = ' #hr '\narchive.days = \"30\"\narchive.interval = '1h'\n[Writes]\nMode = \" OFF\"",
	} {
		got, err := Load(fileWith(t, content))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", content, err, diff)
		}
	}
}

func TestLoadNamesTheCause(t *testing.T) {
	for content, cause := range map[string]string{
		"exlude = []":                                 "nearest is exclude",
		"[archive]\nday = 1":                          "nearest is archive.days",
		"mode = 'off'":                                "nearest is writes.mode",
		"[writes]\nmode = 'of'":                       "ask or off",
		"[archive]\ndays = -1":                        "too small",
		"[archive]\ndays = 1.5":                       "whole number",
		"[archive]\ninterval = 5":                     "duration",
		"[archive]\nenabled = 'nope'":                 "true or false",
		"\n\ndefault_workspace = “acme”":              "line 3",
		"[writes]\nmode = off":                        "straight quotes",
		"[writes]\nmode = false":                      "ask or off",
		"[writes]\nexclude = ['dm']":                  "exclude, which goes above",
		"exclude = ['#hr, #legal']":                   "each on its own",
		"exclude = '#hr dm'":                          "each on its own",
		"writes.auto = ['@ana, dm']":                  "each on its own",
		"token_file = 'xoxp-1-234567890123456789012'": "not the secret itself",
		"version = 2\nnew_key = 1":                    "newer",
	} {
		if _, err := Load(fileWith(t, content)); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "xoxp") {
			t.Errorf("%q: got %v, want %q", content, err, cause)
		}
	}
}

func TestARuleMayNamePeople(t *testing.T) {
	if _, err := Load(fileWith(t, `exclude = ["@Ana Pérez", "@ana, @bob", "ana@example.com", "team-*"]`)); err != nil {
		t.Error(err)
	}
}

func TestSetAndResetKeepTheRestOfTheFile(t *testing.T) {
	path := fileWith(t, "# mine\nexclude = [\n  '#hr', # why\n]\n\n[archive] # kept\ndays = 7 # a week\nenabeld = true\n\n# the end")
	if err := Set(path, "archive.days", "30"); err == nil {
		t.Error("changed a file that has an unknown key")
	}
	path = fileWith(t, "# mine\nexclude = [\n  '#hr',\n]\nlogin.timeout = '1m'\n\n[archive] # kept\ndays = 7 # a week\nenabled = true\n\n# the end")
	for _, err := range []error{
		Set(path, "archive.days", "30"), Set(path, "exclude", "#a, dm"), Set(path, "default_workspace", `a"b`),
		Set(path, "writes.auto", `["#x"]`), Set(path, "archive.auto_sync", false), Set(path, "login.oauth_port", 80),
		Reset(path, "archive.enabled"), Reset(path, "slack.user_agent"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	const want = "# mine\nexclude = ['#a', 'dm']\nlogin.timeout = '1m'\nlogin.oauth_port = 80\ndefault_workspace = 'a\"b'\n\n" +
		"[archive] # kept\ndays = 30 # a week\nauto_sync = false\n\n# the end\n\n[writes]\nauto = ['#x']\n"
	got, _ := os.ReadFile(path)
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Error(diff)
	}
}

func TestEveryDefaultCanBeSetAndReadBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "config.toml")
	for _, setting := range new(Default()).Settings() {
		if err := Set(path, setting.Key, setting.Value()); err != nil || setting.Doc == "" {
			t.Errorf("%s: %v, doc %q", setting.Key, err, setting.Doc)
		}
	}
	got, err := Load(path)
	if diff := cmp.Diff(Default(), got, cmpopts.EquateEmpty()); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

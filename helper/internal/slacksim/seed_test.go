package slacksim_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"slackhand/helper/internal/slacksim"
)

func TestStartingFromAnExport(t *testing.T) {
	dir := t.TempDir()
	equal(t, os.CopyFS(dir, fstest.MapFS{
		"users.json":    {Data: []byte(`[{"id":"U1","team_id":"T1","name":"ana"}]`)},
		"channels.json": {Data: []byte(`[{"id":"C1","name":"ops","members":["U1","U9"]}]`)},
		"ops/2020-01-01.json": {Data: []byte(`[
			{"type":"message","ts":"1577880002.000000","thread_ts":"1577880001.000000","user":"U2","text":"reply","user_profile":{"name":"bob"}},
			{"type":"message","ts":"1577880001.000000","thread_ts":"1577880001.000000","reply_count":7,"user":"U1","text":"root"},
			{"type":"message","ts":"1577880004.000000","thread_ts":"1577880003.000000","user":"U1","text":"orphan"}]`)},
	}), nil)
	sim := slacksim.StartWith(t, slacksim.Options{Export: dir})
	equal(t, []string{sim.TeamID, sim.Person("U2").Handle}, []string{"T1", "bob"})
	equal(t, sim.Texts("C1"), []string{"root", "reply", "This message was deleted.", "orphan"})
	has(t, client{t, sim, sim.Session("U1")}.ok("conversations.history", "channel", "C1"), "messages.#.reply_count", "[1,1]")
}

func TestRealExports(t *testing.T) {
	for name, want := range map[string]int{"vim-jp-2020.zip": 12835, "houston-2016.zip": 1382} {
		sim, got := slacksim.StartWith(t, slacksim.Options{Export: outside(t, "exports", name)}), 0
		for _, c := range sim.Conversations() {
			for _, record := range sim.Messages(c.ID) {
				if !strings.HasPrefix(record.Raw, `{"hidden":true,"subtype":"tombstone"`) { // as for a root that the export lacks
					got++
				}
			}
		}
		equal(t, got, want)
	}
}

// outside returns the path of data that is kept beside the checkout, or skips the test.
func outside(t *testing.T, parts ...string) string {
	t.Helper()
	path := filepath.Join("..", "..", "..", "..", "shared", filepath.Join(parts...))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("an extra check that needs %s", path)
	}
	return path
}

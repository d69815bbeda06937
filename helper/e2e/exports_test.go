package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/slacksim"
)

func TestRealExportsAreReadAndSearchedThroughBothFaces(t *testing.T) {
	for _, c := range []struct {
		file               string
		messages, channels int
		words              map[string]int
	}{
		{"vim-jp-2020.zip", 12835, 46, map[string]int{"設定": 231, "補完": 126, "プラグイン": 157}},
		{"houston-2016.zip", 1382, 16, map[string]int{"tableau": 1}},
	} {
		t.Run(c.file, func(t *testing.T) {
			u := newUser(t, slacksim.Start(t))
			wantIn(t, u.run("import", realExport(t, c.file), "--workspace", "real"), fmt.Sprintf("%d messages in %d conversations", c.messages, c.channels))
			all := u.run("read", "*", "--threads", "--limit", "100000", "--json")
			messages := gjson.Get(all, "messages").Array()
			if len(messages) != c.messages || strings.Contains(all, "xoxe-") {
				t.Errorf("read %d messages, or a token", len(messages))
			}
			a := u.agent()
			a.call("read_messages", arguments{"target": "#general"}, "#general in real · archive", "member")
			for word, least := range c.words {
				found := u.run("search", word, "--limit", "1000", "--json")
				holders := 0
				for _, m := range messages {
					if strings.Contains(m.Get("text").Str, word) {
						holders++
						wantIn(t, gjson.Get(found, "messages.#.ts").Raw, m.Get("ts").Str)
					}
				}
				if holders < least {
					t.Errorf("%d messages hold %s", holders, word)
				}
				a.call("search_messages", arguments{"query": word}, gjson.Get(found, "messages.0.ts").Str)
			}
		})
	}
}

func TestEverydayQuestionsAreOneCallEachOnARealExport(t *testing.T) {
	sim := slacksim.StartWith(t, slacksim.Options{Export: realExport(t, "vim-jp-2020.zip")})
	me, general := sim.AddPerson("max"), "C03C4RC97"
	sim.Join(general, me)
	sim.MarkRead(general, me, 1586224709_020200)
	u, _ := signedIn(t, sim, me)
	a := u.agent()
	ask := func(most int, tool string, given arguments, wanted ...string) {
		t.Helper()
		sim.ResetCalls()
		if answer := a.call(tool, given, wanted...); sim.Count() > most || len(answer) > 10_000 {
			t.Errorf("%s took %v for %d bytes", tool, sim.Counts(), len(answer))
		}
	}
	ask(4, "catch_up", nil, "#general", "2 unread", "member8: たしときました")
	week := time.Date(2020, 4, 1, 0, 0, 0, 0, time.UTC)
	ask(5, "user_activity", arguments{"person": "member8", "since": week.Format(time.DateOnly), "until": "2020-04-07"}, "activity of @member8", "たしときました")
}

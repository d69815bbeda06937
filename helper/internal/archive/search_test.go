package archive

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"slackhand/helper/fault"
	"slackhand/helper/message"
)

func TestWhatAQueryFinds(t *testing.T) {
	said := []string{
		0: "We deployed C++ code", 1: "deploying plain C, not C#", 2: "foo-bar at 10.0.0.1:80", 3: "bar foo at 10.0.0.10",
		4: "La CONFIGURACIÓN está lista, Straße", 5: "vimの設定を補完する", 6: "設計と決定", 7: "ﾌﾟﾗｸﾞｲﾝ ＡＰＩ", 8: "서버가 느립니다",
		9: "column NOT NULL or --force", 10: "thanks <@U7> 🎉", 11: "<https://example.com/runbook|the guide>", 12: "to be or not to be",
		13: "she was running", 14: "to be, or else",
	}
	a := open(t, t.TempDir())
	for n, text := range said {
		put(t, a, 0, post("C1", n, text))
	}
	put(t, a, 0, post("C1", 15, "", `"attachments":[{"title":"Disk full","fields":[{"title":"Host","value":"db7"}]}]`, inThread(1)),
		post("C1", 16, "", `"files":[{"id":"F1","name":"q3_budget.xlsx"}]`, `"reactions":[{"name":"eyes","count":1}]`))
	for query, want := range map[string][]int{
		"deploy": {0, 1}, `"deploying"`: {1}, "runs": {13}, "runn*": {13}, "deployi*": {1}, "d*": {0, 1, 15}, "being": {12, 14},
		"C++": {0}, "c": {1}, "c#": {1}, "foo-bar": {2}, "foo bar": {2, 3}, `"bar foo`: {3}, `“foo bar”`: {2}, `"foo b"*`: {2},
		"10.0.0.1": {2}, "10.0.0.1*": {2, 3}, "configuración": {4}, "ESTA strasse": {4}, "configuracio\u0301n": {4},
		"設定": {5}, "設": {5, 6}, "定": {5, 6}, "る": {5}, "を補完": {5}, "vimの設": {5}, "vim": {5}, "設計決定": nil, "プラグイン": {7}, "フラグ": nil,
		"api": {7}, "서버": {8}, "NOT NULL": {9}, "--force": {9}, "code AND deploy": {0}, "(code OR plain) deploy": {0, 1},
		"deploy -code": {1}, `deploy -"plain c"`: {0}, "@ana": {10}, "<@U7>": {10}, "🎉": {10}, "runbook": {11}, "guide": {11},
		`"to be"`: {12, 14}, `"be or not"`: {12}, `"or else"`: {14}, `"to be o"*`: {12, 14}, "th*": {10, 11}, "OR": {9, 12, 14},
		"db7 disk": {15}, "budget": {16}, "has:link": {11}, "HAS:files": {16}, "has:reaction OR is:thread": {15, 16},
		`-c -foo -設 -or -has:link -has:file -is:thread -w* -e*`: {7, 8, 10},
		`text:"x" NEAR(a b) {terms}: ^a`:                        nil, "on:2023-11-14 lista": {4}, "after:2023-11-14": nil,
	} {
		var got []int
		for _, record := range search(t, a, query, Search{Mentions: map[string]string{"ana": "U7"}}).Records {
			got = append(got, int((record.TS-second(0))/1_000_000))
		}
		slices.Sort(got)
		equal(t, query, got, want)
	}
}

func TestRanking(t *testing.T) {
	padding := strings.Repeat(" filler", 30)
	for query, bestFirst := range map[string][]string{
		"timeout":           {"timeout timeout x x", "timeout x x x", "timeouts x x x", "timeout" + padding},
		"gateway timeout":   {"x gateway timeout", "timeout x gateway"},
		"gateway OR socket": {"socket x gateway", "x x gateway"},
	} {
		a := open(t, t.TempDir())
		for n, text := range bestFirst {
			put(t, a, 0, post("C1", n, text))
		}
		equal(t, query, texts(search(t, a, query, Search{}).Records), bestFirst)
	}
}

// follow reads every page, cutting each short as a size budget would, and calls between after each.
func follow(t *testing.T, a *Archive, query string, s Search, between func()) (found []message.TS, bounded bool) {
	t.Helper()
	for {
		hits := search(t, a, query, s)
		taken := len(hits.Records) - len(hits.Records)/3
		for _, record := range hits.Records[:taken] {
			found = append(found, record.TS)
		}
		if bounded = bounded || hits.Bounded; !hits.More && taken == len(hits.Records) {
			return found, bounded
		}
		s.Cursor = hits.Cursors[taken-1]
		between()
	}
}

func TestCursorsReachEveryMatchOnceWhileMessagesArrive(t *testing.T) {
	for _, count := range []int{RankedAtOnce, 2*RankedAtOnce + 1} {
		a := open(t, t.TempDir())
		var records []message.Record
		var want []message.TS
		for n := range count {
			records, want = append(records, post("C1", n, "needle"+strings.Repeat(" hay", n%7))), append(want, second(n))
		}
		put(t, a, 0, records...)
		for _, s := range []Search{{Limit: 700, Newest: true}, {Limit: 1500}, {Limit: 330}} {
			arrived := count
			found, bounded := follow(t, a, "needle", s, func() {
				if s.Limit == 330 {
					arrived++
					put(t, a, 0, post("C1", arrived, "needle"))
				}
			})
			equal(t, "bounded", bounded, count > RankedAtOnce && !s.Newest)
			if slices.Reverse(found); !s.Newest {
				slices.Sort(found)
			}
			equal(t, fmt.Sprintf("%+v", s), found, want)
		}
	}
	if _, err := open(t, t.TempDir()).Search(t.Context(), Search{Cursor: "a.b"}); !fault.Is(err, fault.Invalid) {
		t.Errorf("a foreign cursor: %v", err)
	}
}

func TestAnyShareOfTheConversationsCanBeSearched(t *testing.T) {
	a := open(t, t.TempDir())
	var channels, names []string
	var records []message.Record
	for n := range 24 {
		channels, names = append(channels, fmt.Sprint("C", n)), append(names, fmt.Sprint("needle ", n))
		records = append(records, post(channels[n], -n, names[n]))
	}
	put(t, a, 0, records...)
	for count := 2; count <= len(channels); count++ {
		for _, query := range []string{"needle", "-hay"} {
			hits := search(t, a, query, Search{Channels: channels[:count], NotChannels: channels[:1], Limit: 99})
			equal(t, fmt.Sprint(query, " in ", count), texts(hits.Records), names[1:count])
		}
	}
}

// Bursts outrun their slots, and batches in any order then leave IDs out of order.
func TestTimeOrderAndRangesHoldInBursts(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 3))
		var records []message.Record
		ts := message.TS(1)
		for range 120 {
			ts += 1 + message.TS(random.IntN(1<<(slotBits-5+random.IntN(10))))
			word := []string{"needle", "hay"}[random.IntN(2)]
			records = append(records, parse(fmt.Sprint("C", random.IntN(3)), fmt.Sprintf(`{"ts":"%s","text":%q}`, second(0)+ts, word)))
		}
		whole := message.Range{Since: records[0].TS, Until: records[119].TS}
		part := message.Range{Since: records[random.IntN(40)].TS, Until: records[60+random.IntN(40)].TS}
		a, shuffled := open(t, t.TempDir()), slices.Clone(records)
		random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		for some := range slices.Chunk(shuffled, 30) {
			put(t, a, 0, some...)
		}
		for _, s := range []Search{{Range: whole, Limit: 1, Newest: true}, {Range: part, Limit: 7, Newest: true}, {Range: part, Limit: 7}} {
			var want []message.TS
			for _, record := range slices.Backward(records) {
				if strings.Contains(record.Raw, "needle") && record.TS >= s.Range.Since && record.TS <= s.Range.Until {
					want = append(want, record.TS)
				}
			}
			found, _ := follow(t, a, "needle", s, func() {})
			equal(t, fmt.Sprintf("seed %d, %+v", seed, s), found, want)
		}
		stats, err := a.Stats(t.Context())
		check(t, err)
		equal(t, "the archive's span", message.Range{Since: stats.Oldest, Until: stats.Newest}, whole)
	}
}

// TestSearchAgreesWithAScan compares the index with strings.Contains. The words
// mix common ones, others with their prefixes, and more than a prefix is expanded to.
func TestSearchAgreesWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	words := func(count int) string {
		chosen := make([]string, count)
		for i := range chosen {
			chosen[i] = pick("the", "to", "a", "top", "thin", "ant", fmt.Sprint("to", random.IntN(2*maxCompletions)))
		}
		return strings.Join(chosen, " ")
	}
	kanji := func(count int) (text string) {
		for range count {
			text += pick("設", "定", "の")
		}
		return text
	}
	a := open(t, t.TempDir())
	var records []message.Record
	for n := range 200 {
		text := words(1+random.IntN(6)) + " " + kanji(random.IntN(5))
		records = append(records, post(pick("C1", "C2", "c-3"), n, text, `"user":"`+pick("U1", "U2")+`"`))
	}
	put(t, a, 0, records...)
	for range 150 {
		var parts []string
		var holds []func(text string) bool
		for range 1 + random.IntN(2) {
			typed := words(1 + random.IntN(3))
			needle, sign := " "+typed+" ", pick("", "", "-")
			switch random.IntN(3) {
			case 0:
				typed = `"` + typed + `"`
			case 1:
				typed += " " + pick("t", "to", "th", "a", "the")
				typed, needle = `"`+typed+`"*`, " "+typed
			default:
				typed = kanji(1 + random.IntN(3))
				needle = typed
			}
			parts = append(parts, sign+typed)
			holds = append(holds, func(text string) bool { return strings.Contains(" "+text+" ", needle) == (sign == "") })
		}
		query := strings.Join(parts, " ")
		s := Search{Limit: 90, Channels: []string{"C1", pick("C2", "c-3")}, NotUsers: []string{pick("U1", "U9")}}
		var want []message.TS
		for i, text := range texts(records) {
			fails := func(test func(string) bool) bool { return !test(text) }
			if !slices.ContainsFunc(holds, fails) && slices.Contains(s.Channels, records[i].Channel) && records[i].User != s.NotUsers[0] {
				want = append(want, records[i].TS)
			}
		}
		found, _ := follow(t, a, query, s, func() {})
		slices.Sort(found)
		equal(t, query, found, want)
	}
}

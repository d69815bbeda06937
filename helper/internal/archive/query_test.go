package archive

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"slackhand/helper/fault"
	"slackhand/helper/message"
)

func TestParseQuery(t *testing.T) {
	day := func(n int) message.TS { return message.At(time.Date(2026, 10, n, 0, 0, 0, 0, time.UTC)) }
	type parsed struct {
		In, NotIn, From, NotFrom, Mentions []string
		Range                              message.Range
		Slack                              string
	}
	for text, want := range map[string]parsed{
		`mtu IN:#ops -in:random from:@ana -from:"Bob Ray"`: {In: []string{"#ops"}, NotIn: []string{"random"}, From: []string{"ana"}, NotFrom: []string{"Bob Ray"}, Slack: "mtu"},
		`in: #a OR in:@b from:<@U1|ana> from:@"Ana K"`:     {In: []string{"#a", "@b"}, From: []string{"U1", "Ana K"}},
		"after:2026-10-01 before:2026-10-05":               {Range: message.Range{Since: day(2), Until: day(5) - 1}},
		"on:yesterday":                                     {Range: message.Range{Since: day(19), Until: day(20) - 1}},
		"\ufeffa OR \"b c\" -d e* has:links @ana, \"open":  {Mentions: []string{"ana"}, Slack: `a OR "b c" e* has:link @ana, "open" -d`},
		"failed in: production - http://x":                 {Slack: "failed in: production http://x"},
	} {
		q, err := ParseQuery(text, now)
		check(t, err)
		equal(t, text, parsed{q.In, q.NotIn, q.From, q.NotFrom, q.Mentions, q.Range, q.Slack()}, want)
	}
	for text, want := range map[string]string{
		"": "no word", `"" ?!`: "no word", "has:pony": "has:link", "before:soon": "not a time", "-on:today": "negated",
		"a OR -b": "OR joins", "a OR in:b": "OR joins", "in:#": "no value", "after:today before:today": "no time between",
		strings.Repeat("a", 2001): "2000 bytes", strings.Repeat("a ", 201): "200 words",
	} {
		if _, err := ParseQuery(text, now); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: want %q, got %v", text, want, err)
		}
	}
}

func TestSnippet(t *testing.T) {
	padding := strings.Repeat("word ", 20)
	for _, test := range []struct{ query, text, want string }{
		{"x", "short", "short"},
		{"deploy fail", "deployed " + padding + "the deploy failed badly " + padding, "…the deploy failed badly…"},
		{"absent", padding, "word word word word word word…"},
		{"end", padding + "end", "…word word word word word end"},
		{"設定", strings.Repeat("あ", 50) + "設定" + strings.Repeat("い", 50), "…" + strings.Repeat("あ", 7) + "設定" + strings.Repeat("い", 21) + "…"},
	} {
		query, err := ParseQuery(test.query, now)
		check(t, err)
		equal(t, test.query, query.Snippet(test.text, 32), test.want)
	}
}

// FuzzQuery holds that any text is refused as invalid or runs, and that a message is found by its own words.
func FuzzQuery(f *testing.F) {
	for _, seed := range []string{`a OR "b c" -d* in:#x`, `C++ "設 定"* from:@"`, "-\xff( NEAR/2 ^ \x00", "ｶﾞ㈱ ½ ﷺ ไทย 🇪🇸", "<@U1|a> before:0"} {
		f.Add(seed)
	}
	a := open(f, f.TempDir())
	f.Fuzz(func(t *testing.T, text string) {
		query, err := ParseQuery(text, now)
		if err != nil {
			equal(t, "invalid", fault.Is(err, fault.Invalid), true)
			return
		}
		_, err = a.Search(t.Context(), Search{Query: query})
		check(t, err)
		if snippet := query.Snippet(text+text, 9); utf8.RuneCountInString(snippet) > 9 {
			t.Errorf("the snippet %q is too long", snippet)
		}
		plain := strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, " "), func(r rune) bool {
			return isQuote(r) || strings.ContainsRune("<>&*_~`", r) // markup changes these
		}), " ")
		if query, err = ParseQuery(`"`+plain+`"`, now); err == nil && !strings.Contains(plain, "xox") {
			put(t, a, 0, post("C1", 1, plain))
			hits, err := a.Search(t.Context(), Search{Query: query})
			check(t, err)
			equal(t, "found by its own words", texts(hits.Records), []string{plain})
		}
	})
}

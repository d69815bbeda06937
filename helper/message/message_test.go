package message

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestTSKeepsEveryDigit(t *testing.T) {
	for text, want := range map[string]string{
		"1792500000.000100": "1792500000.000100", "9999999999.999999": "9999999999.999999",
		"1792500000": "1792500000.000000", "1792500000.5": "1792500000.500000", "0000000000.000000": "0.000000",
	} {
		if ts, err := ParseTS(text); err != nil || ts.String() != want {
			t.Errorf("ParseTS(%q) = %v, %v", text, ts, err)
		}
	}
	for _, text := range []string{"", "-1", "1.2.3", "1.1234567", "1e9", "1.+5", "99999999999"} {
		if ts, err := ParseTS(text); err == nil {
			t.Errorf("ParseTS(%q) = %v", text, ts)
		}
	}
}

const root, reply TS = 1792500000_000100, 1792500060_000200

var targets = map[string]Target{
	"#Ops":             {Name: "ops"},
	" “ops” \r\n":      {Name: "ops"},
	"\ufeff設定":         {Name: "設定"},
	"# ops":            {Name: "ops"},
	"<@U0123ABCD|ana>": {People: []string{"U0123ABCD"}},
	`@"Ana García"`:    {People: []string{"Ana García"}},
	"https://acme.slack.com/archives/C0123ABCD/p1792500000000100.": {Host: "acme.slack.com", ID: "C0123ABCD", Message: root},
	"DEV":                          {Name: "dev"},
	"C0123ABCD":                    {ID: "C0123ABCD"},
	"<#C0123ABCD|ops>":             {ID: "C0123ABCD"},
	"@Ana García":                  {People: []string{"Ana García"}},
	"@ana, @bob":                   {People: []string{"ana", "bob"}},
	"ana@example.com":              {People: []string{"ana@example.com"}},
	"W0123ABCD":                    {People: []string{"W0123ABCD"}},
	"#Team-*":                      {Glob: "team-*"},
	"ops/1792500000.000100":        {Name: "ops", Message: root},
	"C0123ABCD/p1792500000000100":  {ID: "C0123ABCD", Message: root},
	"acme.slack.com/archives/ops/": {Host: "acme.slack.com", Name: "ops"},

	Permalink("https://acme.slack.com/", "C0123ABCD", reply, root):                  {Host: "acme.slack.com", ID: "C0123ABCD", Message: reply, Thread: root},
	"https://app.slack.com/client/T01/C0123ABCD":                                    {Team: "T01", ID: "C0123ABCD"},
	"https://app.slack.com/client/T01/C0123ABCD/thread/C0123ABCD-1792500000.000100": {Team: "T01", ID: "C0123ABCD", Message: root, Thread: root},
}

func TestParseTarget(t *testing.T) {
	for text, want := range targets {
		got, err := ParseTarget(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("ParseTarget(%q): %v\n%s", text, err, diff)
		}
	}
	for _, text := range []string{"", "#", "@", "ops/", "ops/soon", "ops/0", "team-*/1.5", "https://example.com/", strings.Repeat("a", 3000)} {
		if target, err := ParseTarget(text); err == nil {
			t.Errorf("ParseTarget(%.20q) = %+v", text, target)
		}
	}
}

func FuzzParseTarget(f *testing.F) {
	for text := range targets {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		target, err := ParseTarget(text)
		places := 0
		for _, set := range []bool{target.ID != "", target.Name != "", target.Glob != "", len(target.People) > 0} {
			if set {
				places++
			}
		}
		if err == nil && places != 1 {
			t.Errorf("ParseTarget(%q) = %+v", text, target)
		}
	})
}

func TestParseRange(t *testing.T) {
	now := time.Date(2026, 10, 20, 14, 40, 0, 0, time.FixedZone("", 2*3600))
	for text, want := range map[string]string{
		"2026-10-01":                "10-01 00:00:00 10-01 23:59:59",
		" '2026/10/1' ":             "10-01 00:00:00 10-01 23:59:59",
		"2026-09":                   "09-01 00:00:00 09-30 23:59:59",
		"Yesterday":                 "10-19 00:00:00 10-19 23:59:59",
		"2026-10-01 08:30":          "10-01 08:30:00 10-01 08:30:59",
		"2026-10-01 08:30:00 UTC":   "10-01 10:30:00 10-01 10:30:00",
		"2026-10-01 08:30:00 -0100": "10-01 11:30:00 10-01 11:30:00",
		"Oct 1, 2026":               "10-01 00:00:00 10-01 23:59:59",
		"1  October 2026":           "10-01 00:00:00 10-01 23:59:59",
		"september 2026":            "09-01 00:00:00 09-30 23:59:59",
		"Monday":                    "10-19 00:00:00 10-19 23:59:59",
		"last Tuesday":              "10-13 00:00:00 10-13 23:59:59",
		"last week":                 "10-13 14:40:00 10-13 14:40:00",
		"past 3 days":               "10-17 14:40:00 10-17 14:40:00",
		"an hour ago":               "10-20 13:40:00 10-20 13:40:00",
		"−1d":                       "10-19 14:40:00 10-19 14:40:00",
		"p1792500000000100":         "10-20 14:40:00 10-20 14:40:00",
		"2026-10-01t08:30:00.5z":    "10-01 10:30:00 10-01 10:30:00",
		"2026-10-01T08:30:00-01:00": "10-01 11:30:00 10-01 11:30:00",
		"1792500000":                "10-20 14:40:00 10-20 14:40:00",
		"1792500000000":             "10-20 14:40:00 10-20 14:40:00",
		"-7D":                       "10-13 14:40:00 10-13 14:40:00",
		"2 hours ago":               "10-20 12:40:00 10-20 12:40:00",
		"+90m":                      "10-20 16:10:00 10-20 16:10:00",
		"1mo":                       "09-20 14:40:00 09-20 14:40:00",
	} {
		span, err := ParseRange(text, text, now)
		show := func(ts TS) string { return ts.Time().In(now.Location()).Format("01-02 15:04:05") }
		if got := show(span.Since) + " " + show(span.Until); err != nil || got != want {
			t.Errorf("ParseRange(%q) = %s, %v", text, got, err)
		}
	}
	for since, cause := range map[string]string{"01/02/2026": "day first", "2026-02-30": "not a time", "soon": "not a time", "2027": "later than"} {
		if _, err := ParseRange(since, "today", now); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("ParseRange(%q): %v", since, err)
		}
	}
}

func TestAMonthBackStaysInThatMonth(t *testing.T) {
	span, err := ParseTime("-1mo", time.Date(2026, 3, 31, 12, 0, 0, 0, time.UTC))
	if got := span.Since.Time().UTC().Format(time.DateOnly); err != nil || got != "2026-02-28" {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzParseTime(f *testing.F) {
	for _, text := range []string{"-7d", "2026-10-01T08:30:00-01:00", "Oct 1, 2026", "last week", "1792500000.000100", "+99999y", "0001"} {
		f.Add(text)
	}
	now := time.Date(2026, 10, 20, 14, 40, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		if span, err := ParseTime(text, now); err == nil && (span.Since < 0 || span.Until <= 0 || span.Until > Latest || span.IsEmpty()) {
			t.Errorf("ParseTime(%q) = %+v", text, span)
		}
	})
}

func TestSplitTargets(t *testing.T) {
	for list, want := range map[string][]string{
		"ops,dev": {"ops", "dev"}, "#ops #dev\r\n'qa', ": {"#ops", "#dev", "qa"}, " , ": nil,
		"@ana,@bob": {"@ana,@bob"}, "@ana, @bob": {"@ana", "@bob"}, "ops,@ana,@bob,dev": {"ops", "@ana,@bob", "dev"},
		"#ops @Ana García": {"#ops", "@Ana García"}, "@ana @bob": {"@ana,@bob"}, "https://a.b/c https://d.e/f": {"https://a.b/c", "https://d.e/f"},
	} {
		if diff := cmp.Diff(want, SplitTargets(list)); diff != "" {
			t.Errorf("SplitTargets(%q):\n%s", list, diff)
		}
	}
}

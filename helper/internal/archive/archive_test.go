package archive

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"

	"slackhand/helper/message"
)

var now = time.Date(2026, 10, 20, 12, 0, 0, 0, time.UTC)

// minute gives the times of observations.
func minute(n int) time.Time { return now.Add(time.Duration(n) * time.Minute) }

// second gives the timestamps of messages.
func second(n int) message.TS { return message.TS(1_700_000_000+n) * 1_000_000 }

func open(t testing.TB, dir string) *Archive {
	t.Helper()
	a, err := Open(dir)
	check(t, err)
	t.Cleanup(func() { check(t, a.Close()) })
	return a
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// post makes a message. Each extra is a key and value in JSON.
func post(channel string, n int, text string, extras ...string) message.Record {
	raw := fmt.Sprintf(`{"type":"message","ts":"%s","text":%s`, second(n), gjson.AppendJSONString(nil, text))
	return parse(channel, strings.Join(append([]string{raw}, extras...), ",")+"}")
}

func parse(channel, raw string) message.Record {
	record, err := message.ParseRecord(channel, raw)
	if err != nil {
		panic(err)
	}
	return record
}

func inThread(root int) string { return fmt.Sprintf(`"thread_ts":"%s"`, second(root)) }

func put(t testing.TB, a *Archive, observed int, records ...message.Record) Stored {
	t.Helper()
	stored, err := a.Put(t.Context(), records, minute(observed))
	check(t, err)
	return stored
}

func texts(records []message.Record) (all []string) {
	for _, record := range records {
		all = append(all, gjson.Get(record.Raw, "text").Str)
	}
	return all
}

func list(t testing.TB, a *Archive, filter Filter) []string {
	t.Helper()
	records, err := a.List(t.Context(), filter)
	check(t, err)
	return texts(records)
}

func search(t testing.TB, a *Archive, text string, s Search) Hits {
	t.Helper()
	var err error
	s.Query, err = ParseQuery(text, now)
	check(t, err)
	hits, err := a.Search(t.Context(), s)
	check(t, err)
	return hits
}

// find returns the texts of the newest matches.
func find(t testing.TB, a *Archive, text string) []string {
	t.Helper()
	return texts(search(t, a, text, Search{Newest: true}).Records)
}

package archive

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/message"
)

// logText reads the log as zstdcat would.
func logText(t *testing.T, a *Archive) string {
	t.Helper()
	packed, err := os.ReadFile(filepath.Join(a.dir, logName))
	check(t, err)
	decoder, err := zstd.NewReader(nil)
	check(t, err)
	defer decoder.Close()
	text, err := decoder.DecodeAll(packed, nil)
	check(t, err)
	return string(text)
}

func get(t *testing.T, a *Archive, n int) message.Record {
	t.Helper()
	record, _, err := a.Get(t.Context(), message.Key{Channel: "C1", TS: second(n)})
	check(t, err)
	return record
}

func markDeleted(t *testing.T, a *Archive, observed, n int) {
	t.Helper()
	check(t, a.MarkDeleted(t.Context(), []message.Key{{Channel: "C1", TS: second(n)}}, minute(observed)))
}

func TestLogIsLinesOfJSONInPrivateFiles(t *testing.T) {
	a := open(t, filepath.Join(t.TempDir(), "new ?#% folder"))
	put(t, a, 0, parse("C1", "{\n \"ts\": \"1700000001.000020\",\n \"text\": \"a\\nb \xff\", \"data\": 1}\n"))
	_, line, _ := strings.Cut(logText(t, a), "\n")
	equal(t, "line", line, `{"kind":"message","id":"C1","ts":"1700000001.000020","observed":"1792497600.000000",`+
		`"data":{"ts":"1700000001.000020","text":"a\nb `+"\ufffd"+`","data":1}}`+"\n")
	files, err := filepath.Glob(filepath.Join(filepath.Dir(a.dir), "*", "*"))
	check(t, err)
	for _, file := range append(files, a.dir) {
		info, err := os.Stat(file)
		check(t, err)
		equal(t, file, info.Mode().Perm()&0o077, 0)
	}
}

func TestAnEditReplacesTheIndexedText(t *testing.T) {
	a := open(t, t.TempDir())
	equal(t, "first", put(t, a, 0, post("C1", 1, "draft")), Stored{Added: 1})
	equal(t, "edit", put(t, a, 1, post("C1", 1, "final")), Stored{Changed: 1})
	equal(t, "older", put(t, a, 0, post("C1", 1, "draft")), Stored{})
	equal(t, "found", [][]string{find(t, a, "draft"), find(t, a, "final")}, [][]string{nil, {"final"}})

	equal(t, "seen again", put(t, a, 5, post("C1", 1, "final")), Stored{})
	equal(t, "older than that", put(t, a, 3, post("C1", 1, "between")), Stored{})
	markDeleted(t, a, 4, 1)
	equal(t, "after an older deletion", list(t, a, Filter{}), []string{"final"})
	equal(t, "equally recent", put(t, a, 5, post("C1", 1, "a"), post("C1", 1, "b")), Stored{Changed: 1})
	equal(t, "kept", list(t, a, Filter{}), []string{"b"})
}

func TestCopiesOfOneMessageDoNotFlap(t *testing.T) {
	fromAPI := parse("C1", `{"ts":"1700000001.000000","user":"U1","text":"é / x","team":"T1","subscribed":true,"last_read":"1.0",
		"blocks":[{"type":"rich_text","block_id":"abc","elements":[]}],"attachments":[{"ts":12,"text":"t"}],"reactions":[],
		"files":[{"id":"F1","name":"a.png","thumb_64":"https://files.slack.com/a","has_rich_preview":false}]}`)
	fromExport := parse("C1", `{"text":"\u00e9 \/ x","user":"U1","ts":"1700000001.000000","user_profile":{"name":"ana"},"source_team":"T1",
		"blocks":[{"block_id":"xyz","type":"rich_text"}],"attachments":[{"text":"t","ts":"12"}],"replies":[],"reply_count":0,
		"files":[{"name":"a.png","id":"F1","thumb_64":"https://files.slack.com/a?t=xoxe-1"}]}`)
	a := open(t, t.TempDir())
	put(t, a, 0, fromAPI)
	before := logText(t, a)
	equal(t, "stored", []Stored{put(t, a, 1, fromExport), put(t, a, 2, fromAPI)}, []Stored{{}, {}})
	equal(t, "log", logText(t, a), before)

	for i, extra := range []string{
		`"reactions":[{"name":"eyes","count":1}]`, `"reactions":[{"name":"eyes","count":2}]`, `"reply_count":1`,
		`"attachments":[{"color":"good"}]`, `"attachments":[{"color":"danger"}]`, `"files":[{"id":"F1","mode":"tombstone"}]`,
	} {
		equal(t, extra, put(t, a, 3+i, post("C1", 1, "x", extra)), Stored{Changed: 1})
	}
}

func TestDeletedMessagesAreKeptAndHidden(t *testing.T) {
	a := open(t, t.TempDir())
	put(t, a, 0, post("C1", 1, "plain"), post("C1", 2, "root", `"user":"U1"`, inThread(2), `"reply_count":1`), post("C1", 3, "reply", inThread(2)))
	markDeleted(t, a, 1, 1)
	markDeleted(t, a, 1, 4)
	stone := post("C1", 2, "This message was deleted.", `"subtype":"tombstone"`, `"user":"USLACKBOT"`, inThread(2), `"reply_count":7`)
	equal(t, "tombstone", []Stored{put(t, a, 1, stone), put(t, a, 2, stone)}, []Stored{{Changed: 1}, {}})
	put(t, a, 0, post("C1", 1, "plain"), post("C1", 4, "from a slow page"))

	root := get(t, a, 2)
	equal(t, "root", []any{gjson.Get(root.Raw, "text").Str, root.User, root.ReplyCount, root.Deleted}, []any{"root", "U1", 7, true})
	equal(t, "history", list(t, a, Filter{HistoryOnly: true}), []string{"reply"})
	equal(t, "on request", list(t, a, Filter{HistoryOnly: true, IncludeDeleted: true}), []string{"from a slow page", "root", "plain"})
	equal(t, "found", find(t, a, "plain OR root OR deleted"), nil)
	equal(t, "found on request", texts(search(t, a, "plain OR root OR deleted", Search{IncludeDeleted: true}).Records), []string{"root", "plain"})

	put(t, a, 3, post("C1", 1, "plain"))
	equal(t, "seen again later", find(t, a, "plain"), []string{"plain"})
	requireSound(t, a, 2)
}

func TestOneTimestampInManyConversations(t *testing.T) {
	const count = 50
	a := open(t, t.TempDir())
	for round := range 2 {
		for _, ts := range []string{"1700000001.000001", "1700000001.000000"} {
			var records []message.Record
			for i := range count {
				records = append(records, parse(fmt.Sprint("C", i), fmt.Sprintf(`{"ts":%q,"text":"round%d"}`, ts, round)))
			}
			put(t, a, round, records...)
		}
	}
	moment := message.Range{Since: second(1), Until: second(1)}
	equal(t, "listed", len(list(t, a, Filter{Range: moment})), count)
	equal(t, "found", len(search(t, a, "round1", Search{Range: moment, Limit: 999}).Records), count)
	equal(t, "of the first round", find(t, a, "round0"), nil)
	requireSound(t, a, 2*count)
}

func TestSmallWritesDoNotPileUpSegments(t *testing.T) {
	const writes = 60
	a := open(t, t.TempDir())
	for n := range writes {
		put(t, a, 0, post("C1", n, "needle"))
	}
	segments, err := column[int](a.opened.db, `SELECT DISTINCT segid FROM postings_idx`)
	check(t, err)
	if len(segments) > writes/3 {
		t.Errorf("%d writes left %d segments", writes, len(segments))
	}
	requireSound(t, a, writes)
}

func TestScrub(t *testing.T) {
	for text, want := range map[string]string{
		`"https:\/\/files.slack.com\/a.png?t=xoxe-1-2-abc"`:    `"https:\/\/files.slack.com\/a.png"`,
		`<https://x.com/a?t=xoxe-1&amp;b=2|label>`:             `<https://x.com/a?b=2|label>`,
		`https://x.com/a?b=2\u0026token=xoxp-1-2. Next`:        `https://x.com/a?b=2. Next`,
		`https://proxy/?url=a%3Ft%3Dxoxe-1-2 xoxe.xoxp-1-abc.`: `https://proxy/?url=a%3Ft%3DREMOVED REMOVED.`,
		`xoxo, and ?t=12`: `xoxo, and ?t=12`,
	} {
		equal(t, text, Scrub(text), want)
	}
}

func TestPutRefusesWhatTheLogCannotHold(t *testing.T) {
	a := open(t, t.TempDir())
	for _, bad := range []message.Record{
		{Channel: "C1", TS: 1, Raw: `{"ts":`}, {Channel: "C1", TS: 1, Raw: `[]`}, {TS: 1, Raw: `{}`}, {Channel: "C1", Raw: `{}`},
		post("C1", 2, strings.Repeat("x", MaxMessageBytes)),
	} {
		if _, err := a.Put(t.Context(), []message.Record{post("C1", 1, "good"), bad}, now); !fault.Is(err, fault.Invalid) {
			t.Errorf("%.40s: %v", bad.Raw, err)
		}
	}
	equal(t, "stored", list(t, a, Filter{}), nil)
}

func TestFileText(t *testing.T) {
	a := open(t, t.TempDir())
	put(t, a, 0, post("C1", 1, "before", `"files":[{"id":"F1","name":"trace.txt"}]`), post("C1", 2, "other"))
	check(t, a.PutFileText(t.Context(), "F1", "old words"))
	check(t, a.PutFileText(t.Context(), "F1", "segmentation fault"))
	put(t, a, 0, post("C2", 3, "after", `"file":{"id":"F1"}`))
	for range 2 {
		equal(t, "found", [][]string{find(t, a, "segmentation"), find(t, a, "old")}, [][]string{{"after", "before"}, nil})
		_, err := a.Reindex(t.Context())
		check(t, err)
	}
	equal(t, "folder of a hostile ID", filepath.Dir(a.FileDir("../..")), filepath.Dir(a.FileDir("F1")))
}

package export

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/export/exporttest"
	"slackhand/helper/message"
)

const (
	people   = `[{"id":"U1","team_id":"T1","name":"ana"},{"id":"U2","team_id":"T1","name":"bob"},{"id":"U3","team_id":"T9","name":"guest"}]`
	channels = `[{"id":"C1","name":"general","created":1},{"id":"C2","name":"diseño","created":"1600000005"}]`
	aDay     = "/2020-09-13.json"
)

// listed adds the usual lists to an export that has no others.
func listed(f files) files {
	for name := range f {
		if strings.HasSuffix(name, "channels.json") {
			return f
		}
	}
	f["users.json"], f["channels.json"] = people, channels
	return f
}

func TestLayouts(t *testing.T) {
	hello := list(row(1, "hello"))
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(hello)
	check(t, err)
	for name, test := range map[string]struct {
		files         files
		want, skipped []string
	}{
		"the same ts in two channels": {files{"general" + aDay: hello, "diseño" + aDay: hello}, []string{"diseño: hello", "general: hello"}, nil},
		"folder by ID":                {files{"C1" + aDay: hello}, []string{"general: hello"}, nil},
		"unpacked without UTF-8":      {files{"dise├▒o" + aDay: hello}, []string{"diseño: hello"}, nil},
		"packed on Windows": {
			files{`Export\channels.json`: channels, "Export\\dise\xa4o\\2020-09-13.json": hello, `Export\General\2020-09-13.json`: wide},
			[]string{"diseño: hello", "general: hello"}, nil,
		},
		"packed on macOS": {
			files{
				"a/b/channels.json": "\ufeff" + channels, "a/b/disen\u0303o" + aDay: hello, "a/b/.DS_Store": "",
				"__MACOSX/a/b/._channels.json": "\x00", "__MACOSX/a/b/general/._2020-09-13.json": "\x00",
			},
			[]string{"diseño: hello"}, []string{"__MACOSX", "a/b/.DS_Store"},
		},
		"unlisted folders, canvases and extras": {
			files{"日本語" + aDay: hello, "FC:F01:Plan a/b" + aDay: hello, "canvases.json": "[]", "general/notes.txt": "", "old/general" + aDay: hello},
			[]string{"FC:F01:Plan a/b: hello", "日本語: hello"}, []string{"canvases.json", "general/notes.txt", "old/general"},
		},
		"empty days": {files{"general" + aDay: "", "diseño" + aDay: " [ ]\r\n"}, nil, nil},
		"renamed, and listed twice": {
			files{"channels.json": `[{"id":"C1","name":"new"},{"id":"C1","name":"old"}]`, "new" + aDay: hello, "old" + aDay: hello},
			[]string{"new: hello"}, nil,
		},
		"renamed, with previous names": {
			files{"channels.json": `[{"id":"C1","name":"new","previous_names":["old"]}]`, "old" + aDay: hello}, []string{"new: hello"}, nil,
		},
		"renamed, with the same messages": {
			files{"general" + aDay: hello, "lobby" + aDay: list(row(0, "first"), row(1, "hello"))}, []string{"general: first", "general: hello"}, nil,
		},
		"renamed, with a notice": {
			files{"lobby" + aDay: list(row(1, "renamed", `"subtype":"channel_name"`, `"name":"general"`))}, []string{"general: renamed"}, nil,
		},
		"private and direct conversations": {
			files{
				"groups.json": `[{"id":"G1","name":"secret"}]`, "mpims.json": `[{"id":"G2","name":"mpdm-ana--bob-1"}]`,
				"dms.json":      `[{"id":"D1","members":["U1","U2"]},{"id":"D2","members":["U3","U1"]}]`,
				"secret" + aDay: hello, "mpdm-ana--bob-1" + aDay: hello, "D1" + aDay: hello, "D2" + aDay: hello,
			},
			[]string{"U2: hello", "U3: hello", "mpdm-ana--bob-1: hello", "secret: hello"}, nil,
		},
		"a DM of others": {files{"dms.json": `[{"id":"D1","members":["U1","U2"]}]`, "D1" + aDay: hello}, []string{"dm--ana--bob: hello"}, nil},
		"an organisation": {
			files{
				"org_users.json": people, "teams/a/channels.json": channels, "teams/a/general" + aDay: hello,
				"teams/b/users.json": `[{"id":"U4","team_id":"T2"}]`, "teams/b/channels.json": `[{"id":"C7","name":"general"}]`, "teams/b/general" + aDay: hello,
			},
			[]string{"general: hello", "general: hello"}, nil,
		},
		"odd messages": {
			files{"general" + aDay: list(
				`{"ts":1600000001.0001,"attachments":[{"ts":1},{"ts":1.5},{"ts":"2"}],"files":[{"id":"F1","mode":"tombstone"}]}`,
				row(2, "This message was deleted.", `"subtype":"tombstone"`, `"reply_count":9`),
				row(3, `a "reply", with ] and \`, `"thread_ts":"1500000000.000000"`))},
			[]string{"general: ", "general: This message was deleted. (deleted)", `general: a "reply", with ] and \`}, nil,
		},
		"rows for edits and deletions": {
			files{"general" + aDay: list(
				row(5, "", `"subtype":"message_changed"`, `"message":`+row(1, "after", `"edited":{"ts":"1600000005.000000"}`)),
				row(1, "before"), row(2, "gone"),
				row(6, "", `"subtype":"message_deleted"`, `"deleted_ts":"1600000002.000100"`),
				row(7, "", `"subtype":"message_deleted"`, `"deleted_ts":"1500000000.000100"`),
				row(8, "", `"subtype":"message_deleted"`, `"original":`+row(3, "kept")),
				row(9, "note", `"subtype":"message_changed"`, `"original":`+row(1, "before")))},
			[]string{"general: after", "general: gone (deleted)", "general: kept (deleted)"}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			into, _ := newArchive(t)
			path := listed(test.files).zip(t)
			var skipped []string
			for _, skip := range importPath(t, into, path).Skipped {
				skipped = append(skipped, skip.Path)
				equal(t, "messages lost", skip.Lost, false)
			}
			equal(t, "contents", contents(t, into), test.want)
			equal(t, "skipped", skipped, test.skipped)
			equal(t, "second import", importPath(t, into, path).Stored, archive.Stored{})
			requireRoundTrip(t, into)
		})
	}
}

func requireRoundTrip(t *testing.T, original *archive.Archive) {
	t.Helper()
	var packed bytes.Buffer
	_, err := Write(t.Context(), &packed, original, Options{Now: now})
	check(t, err)
	copied, _ := newArchive(t)
	equal(t, "skipped of what Write wrote", importPath(t, copied, save(t, packed.Bytes())).Skipped, nil)
	equal(t, "messages after a round trip", records(t, copied), records(t, original))
	equal(t, "conversations after a round trip", contents(t, copied), contents(t, original))
}

func TestGeneratedExportAsZIPAndFolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "generated.zip")
	check(t, exporttest.Generate(path, 400, 1))
	zipped, err := zip.OpenReader(path)
	check(t, err)
	defer zipped.Close()
	unpacked := filepath.Join(t.TempDir(), "unpacked")
	check(t, os.CopyFS(unpacked, zipped))
	into, _ := newArchive(t)
	equal(t, "from the folder", importPath(t, into, unpacked).Stored, archive.Stored{Added: 400})
	equal(t, "from the ZIP", importPath(t, into, path).Stored, archive.Stored{})
	requireRoundTrip(t, into)
}

func TestDamagedDaysAreReportedAndTheRestImported(t *testing.T) {
	for reason, content := range map[string]string{
		"cut short":            "[" + row(1, "kept") + `,{"ts":"16`,
		"not a JSON object":    list(`{"ts":}`, row(1, "kept")),
		"no usable ts":         list(`{"text":"x"}`, row(1, "kept")),
		"and 1 more":           list("1", row(1, "kept"), "null"),
		"more after":           list(row(1, "kept")) + list(row(2, "second list")),
		"nested more than 64":  list(row(2, "x", `"blocks":`+strings.Repeat("[", 1e5)+strings.Repeat("]", 1e5)), row(1, "kept")),
		"is larger than 4 MiB": list(row(2, strings.Repeat("x", archive.MaxMessageBytes)), row(1, "kept")),
	} {
		into, _ := newArchive(t)
		skipped := importPath(t, into, listed(files{"general" + aDay: content}).zip(t)).Skipped
		if len(skipped) != 1 || !skipped[0].Lost || skipped[0].Path != "general"+aDay || !strings.Contains(skipped[0].Reason, reason) {
			t.Errorf("%s: skipped %+v", reason, skipped)
		}
		equal(t, reason, contents(t, into), []string{"general: kept"})
		_, covered, err := Covered(t.Context(), into, "C1")
		check(t, err)
		equal(t, "covered", covered, false)
	}
}

func TestWrongChecksumStoresNothingOfTheDay(t *testing.T) {
	packed, err := os.ReadFile(listed(files{"general" + aDay: list(row(1, "hello"))}).zip(t))
	check(t, err)
	into, _ := newArchive(t)
	imported := importPath(t, into, save(t, bytes.Replace(packed, []byte("hello"), []byte("jello"), 1)))
	equal(t, "import", imported, Imported{Skipped: []Skip{{"general" + aDay, "zip: checksum error", true}}})
}

func TestDamageToTheLogVoidsCoverageUntilTheNextImport(t *testing.T) {
	into, dir := newArchive(t)
	path := listed(files{"general" + aDay: list(row(1, "hello"))}).zip(t)
	covered := func() bool {
		_, found, err := Covered(t.Context(), into, "C1")
		check(t, err)
		return found
	}
	importPath(t, into, path)
	logPath := filepath.Join(dir, "log.jsonl.zst")
	log, err := os.ReadFile(logPath)
	check(t, err)
	log[bytes.LastIndex(log, log[:4])-1] ^= 1 // the checksum of the messages, before the frame of the coverage
	check(t, os.WriteFile(logPath, log, 0o600))
	equal(t, "messages", contents(t, into), nil)
	equal(t, "covered", covered(), false)
	equal(t, "added again", importPath(t, into, path).Added, 1)
	equal(t, "covered again", covered(), true)
}

func TestRefusals(t *testing.T) {
	var bomb bytes.Buffer
	writer := zip.NewWriter(&bomb)
	_, err := writer.CreateRaw(&zip.FileHeader{Name: "channels.json", Method: zip.Deflate, UncompressedSize64: 1 << 33})
	check(t, err)
	check(t, writer.Close())
	ours := listed(files{"general" + aDay: list(row(1, "ours"))}).zip(t)
	into, dir := newArchive(t)
	importPath(t, into, ours)
	before := logText(t, dir)
	for want, path := range map[string]string{
		"there is no file":             filepath.Join(dir, "missing.zip"),
		"not a ZIP":                    save(t, []byte("PK")),
		"not a Slack export":           files{"general" + aDay: "[]"}.zip(t),
		"no channels.json":             t.TempDir(),
		"200 times":                    save(t, bomb.Bytes()),
		"channels.json cannot be read": files{"channels.json": `{"ok":false}`}.zip(t),
		"several workspaces":           files{"a/users.json": people, "a/channels.json": channels, "b/users.json": `[{"id":"U5","team_id":"T2"}]`}.zip(t),
		"is of team T2":                files{"channels.json": channels, "users.json": `[{"id":"U5","team_id":"T2"}]`}.zip(t),
		"is of team T3":                files{"channels.json": channels, "general" + aDay: list(row(2, "theirs", `"team":"T3"`))}.zip(t),
	} {
		_, err := tryImport(t, into, path, Options{})
		if !fault.Is(err, fault.Invalid, fault.NotFound) || !strings.Contains(err.Error(), want) || fault.From(err).Next == "" {
			t.Errorf("want %q and a next step, got %v", want, err)
		}
	}
	if _, err := tryImport(t, into, ours, Options{TeamID: "T9"}); !fault.Is(err, fault.Invalid) {
		t.Errorf("an export with one guest of the workspace's team: %v", err)
	}
	equal(t, "log", logText(t, dir), before)
}

func TestOverlappingExportsInAnyOrder(t *testing.T) {
	reacted := `"reactions":[{"name":"eyes","count":1}]`
	exports := []string{
		files{"channels.json": `[{"id":"C1","name":"general"}]`, "diseño" + aDay: list(row(1, "unlisted at first")), "general" + aDay: list(
			row(1, "root"), row(2, "draft"), row(3, "liked for a while"), row(4, "file", `"files":[{"id":"F1","name":"plan.pdf"}]`))}.zip(t),
		listed(files{"general" + aDay: list(
			row(1, "root, edited", `"edited":{"ts":"1600000009.000000"}`), row(2, "draft"), row(3, "liked for a while", reacted), row(10, "later"))}).zip(t),
		listed(files{"diseño" + aDay: list(row(1, "unlisted at first")), "general" + aDay: list(
			row(1, "This message was deleted.", `"subtype":"tombstone"`, `"reply_count":2`), row(3, "liked for a while"),
			row(4, "file", `"files":[{"id":"F1","mode":"hidden_by_limit"}]`), row(20, "last"))}).zip(t),
		// Made last, but of an early span of time.
		listed(files{"general" + aDay: list(row(2, "final", `"edited":{"ts":"1600000099.000000"}`))}).zip(t),
	}
	var first []message.Record
	for _, order := range []string{"0123", "3210", "0213", "2031", "1302", "2103"} {
		into, _ := newArchive(t)
		for _, digit := range order {
			importPath(t, into, exports[digit-'0'])
		}
		equal(t, order, contents(t, into), []string{
			"diseño: unlisted at first", "general: file", "general: final", "general: last", "general: later",
			"general: liked for a while", "general: root, edited (deleted)",
		})
		all := records(t, into)
		slices.SortFunc(all, func(a, b message.Record) int { return strings.Compare(fmt.Sprint(a.Key()), fmt.Sprint(b.Key())) })
		if first == nil {
			first = all
		}
		equal(t, order, all, first)
		named, err := into.ConversationsNamed(t.Context(), "diseño")
		check(t, err)
		equal(t, "conversations of one name", len(named), 1)
		for channel, since := range map[string]message.TS{"": 1600000001_000100, "C1": 1600000001_000100, "C2": 0} {
			covered, _, err := Covered(t.Context(), into, channel)
			check(t, err)
			equal(t, "coverage of "+channel, covered, message.Range{Since: since, Until: 1600000020_000100})
		}
	}
}

func TestProfilesSecretsAndExclusions(t *testing.T) {
	into, dir := newArchive(t)
	path := files{
		"channels.json": channels,
		"general" + aDay: list(row(1, "see https://files.slack.com/a?t=xoxe-1-2", `"user":"U7"`, `"user_profile":{"name":"cleo","real_name":"Cleo K"}`,
			`"files":[{"id":"F1","url_private":"https:\/\/files.slack.com\/a?t=xoxe-1-2"}]`)),
		"diseño" + aDay: list(row(1, "confidential")),
	}.zip(t)
	imported, err := tryImport(t, into, path, Options{Excluded: func(c message.Conversation) (bool, error) { return c.ID == "C2", nil }})
	check(t, err)
	equal(t, "import", imported, Imported{Stored: archive.Stored{Added: 1}, Messages: 1, Conversations: 1, Excluded: 1})
	equal(t, "contents", contents(t, into), []string{"general: see https://files.slack.com/a"})
	if log := logText(t, dir); strings.Contains(log, "xoxe") || strings.Contains(log, "confidential") {
		t.Errorf("the log holds too much:\n%s", log)
	}
	person, _, err := into.Person(t.Context(), "U7")
	check(t, err)
	equal(t, "a person known from a message", person.Value.Handle+", "+person.Value.RealName, "cleo, Cleo K")
}

package archive

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"slackhand/helper/fault"
	"slackhand/helper/message"
)

func requireSound(t *testing.T, a *Archive, messages int) {
	t.Helper()
	checked, err := a.Verify(t.Context())
	check(t, err)
	equal(t, "verify", checked, Checked{Messages: messages})
}

// filled returns the folder of a closed archive with three frames, and its log after each.
func filled(t *testing.T) (dir string, logs [][]byte) {
	t.Helper()
	a := open(t, t.TempDir())
	check(t, a.SetState(t.Context(), "key", 1))
	for n, text := range []string{"one", "two", "three"} {
		put(t, a, 0, post("C1", n, text+" word"))
		logs = append(logs, readFile(t, filepath.Join(a.dir, logName)))
	}
	check(t, a.Close())
	return a.dir, logs
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return content
}

func writeFile(t *testing.T, path string, content []byte) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, content, 0o600))
}

func TestTornTail(t *testing.T) {
	_, logs := filled(t)
	whole, last := logs[2], len(logs[1])
	tails := [][]byte{make([]byte, 100_000), []byte("garbage")}
	for _, length := range []int{1, 4, 7, 11, 40, len(whole) - last - 1} {
		tails = append(tails, whole[last:last+length])
	}
	for _, tail := range tails {
		dir, logs := filled(t)
		writeFile(t, filepath.Join(dir, logName), append(logs[2], tail...))
		a := open(t, dir)
		equal(t, "found", len(find(t, a, "word")), 3)
		put(t, a, 0, post("C1", 9, "later"))
		requireSound(t, a, 4)
		equal(t, "lines that zstd reads", strings.Count(logText(t, a), "\n"), 6)
	}
}

func TestBrokenIndexIsBuiltAgain(t *testing.T) {
	onIndex := func(change func(content []byte) []byte) func(string) {
		return func(path string) { writeFile(t, path, change(readFile(t, path))) }
	}
	bySQL := func(statement string) func(string) {
		return func(path string) {
			db := openDatabase(path)
			defer db.Close()
			_, err := db.Exec(statement)
			check(t, err)
		}
	}
	other, _ := filled(t)
	for name, damage := range map[string]func(path string){
		"missing":         func(path string) { check(t, os.Remove(path)) },
		"a folder":        func(path string) { check(t, os.Remove(path)); check(t, os.Mkdir(path, 0o700)) },
		"empty":           onIndex(func([]byte) []byte { return nil }),
		"garbage":         onIndex(func([]byte) []byte { return bytes.Repeat([]byte("garbage "), 9000) }),
		"cut short":       onIndex(func(content []byte) []byte { return content[:len(content)/2] }),
		"of another log":  onIndex(func([]byte) []byte { return readFile(t, filepath.Join(other, indexName)) }),
		"bad later pages": onIndex(func(content []byte) []byte { clear(content[2*8192:]); return content }),
		"another layout":  bySQL(`UPDATE progress SET layout = 99; DELETE FROM messages`),
		"ahead of it":     bySQL(`UPDATE progress SET position = position + 1`),
		"bad postings":    bySQL(`UPDATE postings_data SET block = x'ffffffffffff' WHERE id > 10`),
		"a table short":   bySQL(`DROP TABLE vocabulary`),
		"bad positions":   bySQL(`UPDATE messages SET frame = frame + 1`),
	} {
		t.Run(name, func(t *testing.T) {
			dir, logs := filled(t)
			damage(filepath.Join(dir, indexName))
			a := open(t, dir)
			equal(t, "found", find(t, a, "words"), []string{"three word", "two word", "one word"})
			var state int
			_, err := a.State(t.Context(), "key", &state)
			check(t, err)
			equal(t, "state", state, 1)
			requireSound(t, a, 3)
			equal(t, "log", readFile(t, filepath.Join(dir, logName)), logs[2])
		})
	}
	for _, silent := range []string{`DELETE FROM messages WHERE ts = 1700000001000000`, `DELETE FROM postings`, `UPDATE objects SET data = '2'`} {
		dir, _ := filled(t)
		bySQL(silent)(filepath.Join(dir, indexName))
		checked, err := open(t, dir).Verify(t.Context())
		check(t, err)
		equal(t, silent, checked, Checked{Messages: 3, Reindexed: true})
	}
}

func TestDamageInTheLogLosesOnlyItsFrame(t *testing.T) {
	for frame, want := range map[int][]string{1: {"three word", "one word"}, 2: {"two word", "one word"}} {
		dir, logs := filled(t)
		logs[2][len(logs[frame])-10] ^= 1
		writeFile(t, filepath.Join(dir, logName), logs[2])
		a := open(t, dir)
		equal(t, "found", find(t, a, "word"), want)
		lost := int64(len(logs[frame]) - len(logs[frame-1]))
		requireLost := func() {
			total, err := a.Lost(t.Context())
			check(t, err)
			equal(t, "lost", total, lost)
		}
		requireLost()
		checked, err := a.Verify(t.Context())
		check(t, err)
		equal(t, "verify", checked, Checked{Messages: 2, DamagedBytes: lost})
		checked, err = a.Reindex(t.Context())
		check(t, err)
		equal(t, "reindex", checked, Checked{Messages: 2, DamagedBytes: lost, Reindexed: true})
		requireSound(t, a, 2)
		_, err = a.Purge(t.Context(), []string{"C9"}, 1)
		check(t, err)
		requireLost()
	}
}

// snapshot returns every file below a folder.
func snapshot(t *testing.T, dir string) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	check(t, filepath.WalkDir(dir, func(path string, file fs.DirEntry, err error) error {
		if err == nil && file.Type().IsRegular() {
			files[path] = readFile(t, path)
		}
		return err
	}))
	return files
}

func TestForeignLogIsRefusedUntouched(t *testing.T) {
	encoder, err := zstd.NewWriter(nil)
	check(t, err)
	for want, log := range map[string][]byte{
		"update slackhand": encoder.EncodeAll([]byte(`{"kind":"log","format":2}`+"\n"), nil),
		"does not begin":   []byte("something else"),
	} {
		dir, _ := filled(t)
		early := open(t, dir)
		writeFile(t, filepath.Join(dir, logName), log)
		before := snapshot(t, dir)
		_, openErr := Open(dir)
		_, putErr := early.Put(t.Context(), []message.Record{post("C1", 9, "x")}, now)
		_, reindexErr := early.Reindex(t.Context())
		for _, err := range []error{openErr, putErr, reindexErr} {
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("want %q, got %v", want, err)
			}
		}
		equal(t, "files", snapshot(t, dir), before)
	}
}

func TestReadsAndUnchangedPutsDoNotWaitForAWriter(t *testing.T) {
	dir, _ := filled(t)
	a := open(t, dir)
	check(t, open(t, dir).update(t.Context(), func(*index) error {
		equal(t, "found", len(find(t, a, "word")), 3)
		equal(t, "stored", put(t, a, 1, post("C1", 0, "one word")), Stored{})
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if _, err := a.Put(ctx, []message.Record{post("C1", 9, "new")}, now); !fault.Is(err, fault.Unavailable) {
			t.Errorf("a second writer: %v", err)
		}
		return nil
	}))
}

func TestPurge(t *testing.T) {
	a, ctx := open(t, t.TempDir()), t.Context()
	elsewhere := open(t, a.dir)
	doomed := []message.Record{
		post("C1", 1, "classified root", inThread(1)),
		post("C1", 20, "broadcast", inThread(1), `"subtype":"thread_broadcast"`, `"root":{"text":"classified root"}`),
		post("C2", 30, "classified draft", `"files":[{"id":"F1"}]`),
	}
	put(t, a, 0, append(doomed, post("C3", 15, "kept", `"files":[{"id":"F2"}]`))...)
	put(t, a, 1, post("C2", 30, "classified edit"))
	check(t, a.PutFileText(ctx, "F1", "classified file"))
	check(t, a.SetCache(ctx, "key", "classified cache", minute(9)))
	writeFile(t, filepath.Join(a.FileDir("F1"), "saved"), []byte("classified bytes"))
	writeFile(t, filepath.Join(a.ConversationDir("C2"), "journal"), []byte("classified copy"))
	writeFile(t, filepath.Join(a.FileDir("F2"), "saved"), []byte("kept"))
	equal(t, "before", len(find(t, elsewhere, "classified")), 2)

	byName, err := a.Purge(ctx, []string{"C2"}, second(40))
	check(t, err)
	byAge, err := a.Purge(ctx, nil, second(10))
	check(t, err)
	equal(t, "removed", []Removed{byName, byAge}, []Removed{{Messages: 1, Files: 1}, {Messages: 1}})
	_, err = a.Reindex(ctx)
	check(t, err)
	equal(t, "stored again", put(t, elsewhere, 2, append(doomed, post("C2", 41, "newer"))...), Stored{Added: 1, Purged: 2})
	equal(t, "left", list(t, elsewhere, Filter{IncludeDeleted: true}), []string{"newer", "broadcast", "kept"})

	files := snapshot(t, a.dir)
	files[logName] = []byte(logText(t, a))
	for path, content := range files {
		equal(t, "purged words in "+path, bytes.Contains(content, []byte("classifi")), false)
	}
	equal(t, "another file", string(files[filepath.Join(a.FileDir("F2"), "saved")]), "kept")
	for channel, want := range map[string]message.TS{"": second(40), "C1": second(10), "C2": second(40)} {
		until, err := a.Purged(ctx, channel)
		check(t, err)
		equal(t, "purged until", until, want)
	}
	requireSound(t, a, 3)
}

// TestNoiseInTheIndex overwrites a stretch of the index at random. SQLite has no
// checksums, so a query may be wrong until Verify has run, but none may fail.
func TestNoiseInTheIndex(t *testing.T) {
	rounds := 15
	if os.Getenv("SLACKHAND_LONG") != "" {
		rounds = 1500
	}
	random := rand.NewChaCha8([32]byte{})
	a := open(t, t.TempDir())
	var records []message.Record
	for n := range 100 {
		records = append(records, post("C1", n, fmt.Sprint("word number", n), inThread(n/2)))
	}
	put(t, a, 0, records...)
	for round := range rounds {
		_, err := a.Reindex(t.Context())
		check(t, err)
		check(t, a.Close())
		path := filepath.Join(a.dir, indexName)
		content := readFile(t, path)
		var used []int
		for at, value := range content {
			if value != 0 {
				used = append(used, at)
			}
		}
		at := used[rand.New(random).IntN(len(used))]
		_, _ = random.Read(content[at:min(at+1<<(round%12), len(content))])
		writeFile(t, path, content)

		a = open(t, a.dir)
		find(t, a, "words numb*")
		list(t, a, Filter{Channels: []string{"C1"}})
		_, err = a.Verify(t.Context())
		check(t, err)
		equal(t, "listed", len(list(t, a, Filter{Channels: []string{"C1"}})), len(records))
	}
}

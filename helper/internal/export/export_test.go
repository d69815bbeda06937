package export

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"

	"slackhand/helper/internal/archive"
	"slackhand/helper/message"
)

var now = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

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

func newArchive(t *testing.T) (*archive.Archive, string) {
	t.Helper()
	dir := t.TempDir()
	opened, err := archive.Open(dir)
	check(t, err)
	t.Cleanup(func() { check(t, opened.Close()) })
	return opened, dir
}

// files are an export's contents by name.
type files map[string]string

// zip writes names as Slack does, without the mark for UTF-8.
func (f files) zip(t *testing.T) string {
	t.Helper()
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		file, err := writer.CreateHeader(&zip.FileHeader{Name: name, NonUTF8: true})
		check(t, err)
		_, err = file.Write([]byte(f[name]))
		check(t, err)
	}
	check(t, writer.Close())
	return save(t, packed.Bytes())
}

func save(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "export.zip")
	check(t, os.WriteFile(path, content, 0o600))
	return path
}

// row makes a message. Each extra is a key and value in JSON.
func row(second int, text string, extras ...string) string {
	return fmt.Sprintf(`{"type": "message", "ts": "%d.000100", "text": %q%s}`, 1_600_000_000+second, text, strings.Join(append([]string{""}, extras...), ",\n"))
}

func list(items ...string) string { return "[\n" + strings.Join(items, ",\n") + "\n]" }

func tryImport(t *testing.T, into *archive.Archive, path string, options Options) (Imported, error) {
	t.Helper()
	source, err := Open(path)
	if err != nil {
		return Imported{}, err
	}
	defer source.Close()
	options.Now = now
	return Import(t.Context(), source, into, options)
}

func importPath(t *testing.T, into *archive.Archive, path string) Imported {
	t.Helper()
	imported, err := tryImport(t, into, path, Options{})
	check(t, err)
	return imported
}

func records(t *testing.T, from *archive.Archive) []message.Record {
	t.Helper()
	all, err := from.List(t.Context(), archive.Filter{OldestFirst: true, IncludeDeleted: true})
	check(t, err)
	return all
}

// contents gives each message as "conversation: text", sorted.
func contents(t *testing.T, from *archive.Archive) (lines []string) {
	t.Helper()
	for _, record := range records(t, from) {
		conversation, _, err := from.Conversation(t.Context(), record.Channel)
		check(t, err)
		line := conversation.Value.Name + conversation.Value.Peer + ": " + gjson.Get(record.Raw, "text").Str
		if record.Deleted {
			line += " (deleted)"
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

func logText(t *testing.T, dir string) string {
	t.Helper()
	packed, err := os.ReadFile(filepath.Join(dir, "log.jsonl.zst"))
	check(t, err)
	decoder, err := zstd.NewReader(nil)
	check(t, err)
	defer decoder.Close()
	text, err := decoder.DecodeAll(packed, nil)
	check(t, err)
	return string(text)
}

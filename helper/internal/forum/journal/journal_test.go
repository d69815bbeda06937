package journal_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slackhand/helper/fault"
	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/journal"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/message"
)

func entry(ts message.TS) fold.Entry {
	return fold.Entry{TS: ts, Thread: 1, Edited: 2, User: "U1", Partial: true, Envelope: wire.Envelope{
		Kind: wire.Task, ID: "id", From: "a@b", Body: "entry\t0\t\r\n" + ts.String(), Capabilities: []string{"go", "code review"}, Gone: true,
		To: "*", Title: "題", Capability: "go", Deadline: 3, Parent: "parent", Depth: 4, Task: "task", Hash: "hash", Failed: true,
	}}
}

func add(t *testing.T, to *journal.Journal, stamps ...message.TS) {
	t.Helper()
	var changes journal.Changes
	for _, ts := range stamps {
		changes.Add(entry(ts))
	}
	if err := to.Append(&changes); err != nil {
		t.Error(err)
	}
}

func expect(t *testing.T, in *journal.Journal, stamps ...message.TS) *journal.Contents {
	t.Helper()
	contents, err := in.Load()
	if err != nil {
		t.Fatal(err)
	}
	bodies, err := in.Bodies(contents.Entries)
	if err != nil || len(bodies) != len(stamps) {
		t.Fatalf("%d entries, want %d; error %v", len(bodies), len(stamps), err)
	}
	for i, ts := range stamps {
		got := *contents.Entries[i]
		got.Body = bodies[i]
		if diff := cmp.Diff(entry(ts), got, cmpopts.IgnoreFields(got, "BodyAt", "BodySize", "Deleted")); diff != "" {
			t.Error(diff)
		}
	}
	return contents
}

func TestRowsComeBackInOrderAndOnce(t *testing.T) {
	for _, path := range []string{"", filepath.Join(t.TempDir(), "new", "journal")} {
		j := journal.New(path)
		add(t, j, 30, 10)
		before := expect(t, j, 10, 30)
		add(t, j, 20, 10)
		var changes journal.Changes
		coverage, replies := journal.Coverage{Through: 1, Whole: 2, Window: 3, Markers: "a b"}, journal.Replies{Count: 4, Latest: 5}
		changes.SetDeleted(10, true)
		changes.SetReplies(10, replies)
		changes.SetCoverage(coverage)
		if err := j.Append(&changes); err != nil {
			t.Fatal(err)
		}
		after := expect(t, j, 10, 20, 30)
		if !after.Entries[0].Deleted || after.Replies[10] != replies || after.Coverage != coverage || before.Entries[0].Deleted {
			t.Errorf("%+v", after)
		}
		if expect(t, j, 10, 20, 30) != after {
			t.Error("an unchanged journal was read again")
		}
	}
}

func TestATailTornAnywhereHeals(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	add(t, journal.New(path), 10)
	first, _ := os.ReadFile(path)
	add(t, journal.New(path), 20)
	whole, _ := os.ReadFile(path)
	for size := range len(whole) {
		if err := os.WriteFile(path, whole[:size], 0o600); err != nil {
			t.Fatal(err)
		}
		add(t, journal.New(path), 30)
		if size < len(first) {
			expect(t, journal.New(path), 30)
		} else {
			expect(t, journal.New(path), 10, 30)
		}
	}
}

func TestProcessesShareAJournalAndNoticeItsRemoval(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	var writers sync.WaitGroup
	var all []message.TS
	for ts := message.TS(1); ts <= 20; ts++ {
		all = append(all, ts)
		writers.Go(func() { add(t, journal.New(path), ts) })
	}
	writers.Wait()
	reader := journal.New(path)
	expect(t, reader, all...)
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	add(t, journal.New(path), 99)
	expect(t, reader, 99)
}

func TestANewerFormatIsLeftAlone(t *testing.T) {
	const newer = "slackhand forum journal 2 x\nrows\n"
	path := filepath.Join(t.TempDir(), "journal")
	if err := os.WriteFile(path, []byte(newer), 0o600); err != nil {
		t.Fatal(err)
	}
	var changes journal.Changes
	changes.Add(entry(1))
	err := journal.New(path).Append(&changes)
	if stored, _ := os.ReadFile(path); !fault.Is(err, fault.Invalid) || string(stored) != newer {
		t.Errorf("error %v, file %q", err, stored)
	}
}

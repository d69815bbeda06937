package syncer

import (
	"fmt"
	"strings"
	"testing"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/message"
)

func TestWhatThePlanOrRetentionHidesIsKept(t *testing.T) {
	forEachLogin(t, func(t *testing.T, kind account.Kind) {
		w := newWorld(t, kind)
		expiring := w.channel("expiring")
		for _, channel := range []string{w.ops, expiring} {
			roots, _ := w.threads(channel, 50, 2)
			w.Add(slacksim.Message{Channel: channel, User: w.ana, Text: "to all", Thread: roots[0], Broadcast: true, At: w.ago(2)})
			w.post(channel, 5, "recent")
		}
		w.sync()
		w.Expire(expiring, w.ago(3))
		w.HideBefore(w.ago(30))
		if result := w.syncWith(Options{Full: true}); result.Deleted != 0 || w.status().Messages != 12 {
			t.Errorf("result = %+v, and %d of 12 messages are left", result, w.status().Messages)
		}
		if since := w.coverage().Since; since != 0 {
			t.Errorf("the coverage shrank to %v", since)
		}
	})
}

func TestADeletedMessageIsKeptAndMarked(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	only := w.Post(w.ops, w.ana, "oops")
	w.sync()
	w.Delete(w.ops, only)
	result := w.sync()
	if record, _ := w.stored(w.ops, only); result.Deleted != 1 || !record.Deleted || !strings.Contains(record.Raw, "oops") {
		t.Errorf("result = %+v, record = %+v", result, record)
	}
}

func TestTheFirstMessageCountsAsDeletedOnlyWhereRetentionIsUnlikely(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	w.home.Configure(unpaced + "[archive]\ndays = 0\n")
	firsts := map[message.Key]bool{}
	// The ages in days of the first message and of the next.
	for ages, deleted := range map[[2]int]bool{
		{30, 30}: true, {5, 3}: true, {50, 35}: true, {300, 200}: true, {700, 400}: true,
		{3, 0}: false, {10, 5}: false, {31, 30}: false, {100, 85}: false, {400, 300}: false, {800, 700}: false,
	} {
		channel := w.channel(fmt.Sprint("from-", ages[0], "-", ages[1]))
		firsts[message.Key{Channel: channel, TS: w.post(channel, ages[0], "first")}] = deleted
		w.post(channel, ages[1], "next")
	}
	w.sync()
	for first := range firsts {
		w.Delete(first.Channel, first.TS)
	}
	w.sync()
	for first, deleted := range firsts {
		if w.has(first.Channel, first.TS) == deleted {
			t.Errorf("the first message of %.0f days ago: want deleted %v", w.Now().Sub(first.TS.Time()).Hours()/24, deleted)
		}
	}
}

func TestTheNextLossTellsAnUnusualPolicyFromADeletion(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	expiring := w.channel("expiring")
	var expired, deleted []message.TS
	for _, age := range []int{46, 42, 38, 35} {
		expired, deleted = append(expired, w.post(expiring, age, "x")), append(deleted, w.post(w.ops, age, "x"))
	}
	w.sync()
	for _, ts := range deleted[:2] {
		w.Delete(w.ops, ts)
		w.sync()
	}
	for range 3 {
		w.Expire(expiring, w.ago(45))
		w.sync()
		w.Advance(4 * day)
	}
	if w.has(w.ops, deleted[0]) {
		t.Error("a deleted message has come back")
	}
	for i, ts := range expired {
		if !w.has(expiring, ts) {
			t.Errorf("message %d is hidden", i)
		}
	}
}

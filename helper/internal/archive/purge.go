package archive

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive/journal"
	"slackhand/helper/internal/markup"
	"slackhand/helper/message"
)

// everywhere stands for all conversations in purgedRanges.
const everywhere = "*"

// purgedRanges gives for a conversation the time up to which nothing is stored.
type purgedRanges map[string]message.TS

func (x *index) purgedRanges() (purgedRanges, error) {
	entries, err := x.objects(byKind, kindPurged)
	purged := purgedRanges{}
	for _, e := range entries {
		purged.note(e)
	}
	return purged, err
}

func (p purgedRanges) note(e entry) {
	p[e.id] = max(p[e.id], message.OptionalTS(gjson.Get(e.data, "until").Str))
}

// filter reports whether a message's entry may be kept. A reply that was also
// sent to the channel carries a copy of its root, which goes if the root has gone.
func (p purgedRanges) filter(e entry) (entry, bool) {
	until := max(p[e.id], p[everywhere])
	if until > 0 && strings.Contains(e.data, `"root"`) && e.record().ThreadTS <= until {
		e.data, _ = sjson.Delete(e.data, "root") // fails only for a malformed path
	}
	return e, e.ts > until
}

// Purged returns the time up to which a conversation is purged, or zero. For ""
// it is the latest over all conversations.
func (a *Archive) Purged(ctx context.Context, channel string) (until message.TS, err error) {
	ranges, err := read(ctx, a, (*index).purgedRanges)
	for id, end := range ranges {
		if channel == "" && end != message.Latest || id == channel || id == everywhere {
			until = max(until, end)
		}
	}
	return until, err
}

// Removed counts what a purge removed.
type Removed struct {
	Messages int `json:"messages"`
	Files    int `json:"files"` // whose bytes were saved
}

// Purge removes every version of the messages up to a time, in some
// conversations or, if none is given, in all. Their files go too, and such
// messages are never stored again. It rewrites the log and the index. With
// message.Latest the conversations themselves are forgotten too.
func (a *Archive) Purge(ctx context.Context, channels []string, until message.TS) (purged Removed, err error) {
	if until <= 0 {
		return Removed{}, fault.New(fault.Invalid, "a purge needs the time up to which it removes messages")
	}
	if len(channels) == 0 {
		channels = []string{everywhere}
	}
	err = a.locked(ctx, true, func() error {
		var x *index
		var ranges purgedRanges
		err := a.healed(ctx, func(opened *index) (err error) {
			x = opened
			ranges, err = x.purgedRanges()
			if err != nil {
				return err
			}
			return x.db.QueryRow(`SELECT count(*) FROM messages WHERE ts <= ? AND state <= ? AND
				(?3 = '["*"]' OR channel IN (SELECT number FROM channels WHERE id IN (SELECT value FROM json_each(?3))))`, until, stateDeleted, jsonList(channels)).Scan(&purged.Messages)
		})
		if err != nil {
			return err
		}
		for _, channel := range channels {
			ranges[channel] = max(ranges[channel], until)
			derived := a.ConversationDir(channel)
			if channel == everywhere {
				derived = filepath.Dir(derived)
			}
			if err := os.RemoveAll(derived); err != nil {
				return err
			}
		}
		if purged.Files, err = a.rewrite(ctx, x.log, ranges); err != nil {
			return err
		}
		return a.healed(ctx, func(*index) error { return nil })
	})
	return purged, err
}

// rewrite replaces the log with one that lacks what is purged or damaged, and
// returns how many saved files it removed. The new log comes last, so once it is
// there, whatever the crash, no other file holds what it lacks.
func (a *Archive) rewrite(ctx context.Context, log *journal.Log, purged purgedRanges) (removed int, err error) {
	files := map[string]bool{}
	damaged, err := scan(ctx, log, func(entries []entry) error {
		for _, e := range entries {
			if _, keep := purged.filter(e); e.kind == kindMessage && !keep {
				for _, id := range markup.FileIDs(e.data) {
					files[id] = true
				}
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	err = journal.Replace(filepath.Join(a.dir, logName), func(add func([]journal.Line) error) error {
		notes := purged.entries()
		if damaged > 0 {
			notes = append(notes, entry{kind: kindLost, id: log.ID, data: fmt.Sprintf(`{"bytes":%d}`, damaged)})
		}
		if err := add(linesOf(notes)); err != nil {
			return err
		}
		if _, err := scan(ctx, log, func(entries []entry) error { return add(linesOf(purged.survivors(entries, files))) }); err != nil {
			return err
		}
		for id := range files {
			if _, err := os.Stat(a.FileDir(id)); err == nil {
				removed++
			}
			if err := os.RemoveAll(a.FileDir(id)); err != nil {
				return err
			}
		}
		return removeIndex(a.dir)
	})
	return removed, err
}

func (p purgedRanges) entries() (entries []entry) {
	for channel, until := range p {
		entries = append(entries, entry{kind: kindPurged, id: channel, data: `{"until":"` + until.String() + `"}`})
	}
	return entries
}

func (p purgedRanges) survivors(entries []entry, purgedFiles map[string]bool) (kept []entry) {
	for _, e := range entries {
		keep := true
		switch e.kind {
		case kindMessage:
			e, keep = p.filter(e)
		case kindConversation:
			keep = p[e.id] != message.Latest
		case kindFileText:
			keep = !purgedFiles[e.id]
		case kindPurged, kindHeader:
			keep = false
		}
		if keep {
			kept = append(kept, e)
		}
	}
	return kept
}

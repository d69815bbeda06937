package archive

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"slackhand/helper/message"
)

// Filter chooses messages. Its zero value chooses all that are not deleted.
type Filter struct {
	Channels []string   // without any, a burst of messages may come in any order
	Thread   message.TS // a root, to get it and its replies
	Range    message.Range
	// HistoryOnly leaves out the replies that Slack shows only in their thread,
	// unless their root is missing or hidden and so cannot lead a reader to them.
	HistoryOnly    bool
	IncludeDeleted bool
	OldestFirst    bool
	Limit          int // zero is no limit
}

// Get returns one message, also a deleted one.
func (a *Archive) Get(ctx context.Context, key message.Key) (message.Record, bool, error) {
	only := message.Range{Since: key.TS, Until: max(key.TS, 1)}
	records, err := a.List(ctx, Filter{Channels: []string{key.Channel}, Range: only, IncludeDeleted: true})
	if len(records) == 0 {
		return message.Record{}, false, err
	}
	return records[0], true, nil
}

// List returns messages, newest first unless the filter says otherwise. Where
// more replies are stored than a root admits to, its ReplyCount counts those.
func (a *Archive) List(ctx context.Context, filter Filter) ([]message.Record, error) {
	query, args := filter.sql()
	return read(ctx, a, func(x *index) ([]message.Record, error) {
		rows, err := selectRows(x.db, countReplies+query, args...)
		if err != nil {
			return nil, err
		}
		return x.records(rows)
	})
}

// Outline returns a conversation's messages and replies, deleted ones too,
// newest first, without Raw and with the reply counts that Slack gave.
func (a *Archive) Outline(ctx context.Context, channel string, r message.Range) ([]message.Record, error) {
	const rowsAtOnce = 2000 // so that the JSON of a whole conversation is never in memory
	query, args := Filter{Channels: []string{channel}, Range: r, IncludeDeleted: true}.sql()
	return read(ctx, a, func(x *index) ([]message.Record, error) {
		rows, err := selectRows(x.db, noReplies+query, args...)
		if err != nil {
			return nil, err
		}
		outline := make([]message.Record, 0, len(rows))
		for some := range slices.Chunk(rows, rowsAtOnce) {
			records, err := x.records(some)
			if err != nil {
				return nil, err
			}
			for _, record := range records {
				record.Channel, record.User, record.Subtype, record.Raw = channel, strings.Clone(record.User), strings.Clone(record.Subtype), ""
				outline = append(outline, record)
			}
		}
		return outline, nil
	})
}

// sql returns a query from its FROM on. Each kind of filter has its own way in.
func (f Filter) sql() (query string, args []any) {
	add := func(part string, values ...any) { query, args = query+" "+part, append(args, values...) }
	channels, channelsArg := inChannels, jsonList(f.Channels)
	if len(f.Channels) == 1 {
		channels, channelsArg = `= (SELECT number FROM channels WHERE id = ?)`, f.Channels[0]
	} else if len(f.Channels) == 0 {
		channels, channelsArg = `IN (SELECT number FROM channels WHERE id != ?)`, ""
	}
	order := "m.ts"
	switch {
	case f.Thread != 0:
		add(`FROM messages m WHERE m.id IN (SELECT id FROM messages WHERE channel `+channels+` AND root = ? AND root != 0`, channelsArg, f.Thread)
		add(`UNION ALL SELECT id FROM messages WHERE channel `+channels+` AND ts = ?)`, channelsArg, f.Thread)
	case len(f.Channels) > 0:
		add(`FROM messages m INDEXED BY messages_by_key WHERE m.channel `+channels, channelsArg)
	default:
		add(`FROM messages m WHERE m.id >= ?`, slotOf(f.Range.Since))
		order = "m.id"
	}
	add(`AND m.ts BETWEEN ? AND ? AND m.state <= ?`, f.Range.Since, f.Range.End(), maxState(f.IncludeDeleted))
	if f.HistoryOnly {
		add(`AND (m.history OR NOT EXISTS (SELECT 1 FROM messages WHERE channel = m.channel AND ts = m.root AND state <= ?))`, maxState(f.IncludeDeleted))
	}
	if !f.OldestFirst {
		order += " DESC"
	}
	add(`ORDER BY `+order+` LIMIT ?`, cmp.Or(f.Limit, -1))
	return query, args
}

// Stats is the size of an archive. Deleted messages do not count.
type Stats struct {
	Messages      int        `json:"messages"`
	Conversations int        `json:"conversations"` // that have messages
	Oldest        message.TS `json:"oldest"`
	Newest        message.TS `json:"newest"`
	Bytes         int64      `json:"bytes"` // of the log and the index
}

// Stats takes the same time for any number of messages.
func (a *Archive) Stats(ctx context.Context) (Stats, error) {
	return read(ctx, a, func(x *index) (stats Stats, err error) {
		err = x.db.QueryRow(`SELECT coalesce(sum(messages), 0), count(*),
			coalesce(min((SELECT ts FROM messages WHERE channel = number AND state = 0 ORDER BY ts LIMIT 1)), 0),
			coalesce(max((SELECT ts FROM messages WHERE channel = number AND state = 0 ORDER BY ts DESC LIMIT 1)), 0)
			FROM channels WHERE messages > 0`).Scan(&stats.Messages, &stats.Conversations, (*int64)(&stats.Oldest), (*int64)(&stats.Newest))
		if err != nil {
			return Stats{}, err
		}
		files, err := os.ReadDir(a.dir)
		for _, file := range files {
			if info, err := file.Info(); err == nil && info.Mode().IsRegular() {
				stats.Bytes += info.Size()
			}
		}
		return stats, err
	})
}

// Counts returns how many messages that are not deleted each conversation has.
// It lists every conversation of which anything is stored.
func (a *Archive) Counts(ctx context.Context) (map[string]int, error) {
	type total struct {
		channel  string
		messages int
	}
	totals, err := read(ctx, a, func(x *index) ([]total, error) {
		return collect(x.db, func(t *total) []any { return []any{&t.channel, &t.messages} }, `SELECT id, messages FROM channels`)
	})
	counts := make(map[string]int, len(totals))
	for _, t := range totals {
		counts[t.channel] = t.messages
	}
	return counts, err
}

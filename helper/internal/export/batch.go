package export

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/archive"
	"slackhand/helper/message"
)

// batch is what an import stores at a time.
type batch struct {
	records  []message.Record
	bytes    int
	deleted  []message.Key
	unlisted map[string]message.Person
	daysDone int
}

func newBatch(capacity int) *batch {
	return &batch{records: make([]message.Record, 0, capacity), unlisted: map[string]message.Person{}}
}

// batches reads the admitted conversations, given the archive's IDs by those of the export.
func (run *importer) batches(ids map[string]string) iter.Seq[*batch] {
	return func(yield func(*batch) bool) {
		next, withMessages := newBatch(0), map[string]bool{}
		for done, d := range run.source.days {
			channel, admitted := ids[d.folder.channel]
			if !admitted {
				continue
			}
			for record := range run.source.recordsOf(d) {
				record.Channel, withMessages[channel] = channel, true
				run.add(next, record)
				if next.bytes < archive.BatchBytes {
					continue
				}
				next.daysDone = done
				if !yield(next) {
					return
				}
				next = newBatch(len(next.records) * 9 / 8)
			}
		}
		next.daysDone, run.Conversations = len(run.source.days), len(withMessages)
		yield(next)
	}
}

func (run *importer) add(to *batch, record message.Record) {
	if record.Raw == "" {
		to.deleted = append(to.deleted, record.Key())
		return
	}
	to.records = append(to.records, record)
	to.bytes += len(record.Raw)
	run.Messages++
	run.oldest = min(cmp.Or(run.oldest, record.TS), record.TS)
	if _, listed := run.handles[record.User]; !listed && strings.Contains(record.Raw, "user_profile") {
		if profile := gjson.Get(record.Raw, "user_profile"); profile.IsObject() && record.User != "" {
			to.unlisted[record.User] = message.ParsePerson(fmt.Sprintf(`{"id":%s,"name":%s,"team_id":%s,"profile":%s}`,
				quoted(record.User), quoted(profile.Get("name").Str), quoted(profile.Get("team").Str), profile.Raw))
		}
	}
	if run.URL == "" && run.source.TeamID != "" && strings.Contains(record.Raw, "url_private") {
		file := gjson.Get(record.Raw, "[files.0,file].0")
		link, err := url.Parse(file.Get("permalink").Str)
		if err == nil && strings.HasSuffix(link.Host, ".slack.com") && strings.Contains(file.Get("url_private").Str, "/"+run.source.TeamID+"-") {
			run.URL = "https://" + link.Host + "/"
		}
	}
}

func quoted(text string) []byte { return gjson.AppendJSONString(nil, text) }

// store runs beside batches, and shares none of the fields that either changes.
func (run *importer) store(ctx context.Context, b *batch) error {
	// A profile in a message is partial, so it counts as older than any other.
	if err := run.into.PutPeople(ctx, slices.Collect(maps.Values(b.unlisted)), time.Unix(0, 0)); err != nil {
		return err
	}
	stored, err := run.into.Merge(ctx, b.records, run.observed)
	if err != nil {
		return err
	}
	run.Added += stored.Added
	run.Changed += stored.Changed
	run.Purged += stored.Purged
	return run.into.MarkDeleted(ctx, b.deleted, run.observed)
}

package forum

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"slackhand/helper/fault"
	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/journal"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// absorb adds the envelopes that are not yet known to the journal, and their messages to the archive.
func (r *room) absorb(ctx context.Context, known *journal.Contents, records []message.Record, observed time.Time) error {
	var changes journal.Changes
	var fresh []message.Record
	for _, record := range records {
		versions, isDeleted := known.Versions(record.TS), record.Subtype == message.Tombstone
		if len(versions) > 0 && versions[0].Deleted != isDeleted {
			changes.SetDeleted(record.TS, isDeleted)
		}
		// An attachment that was withheld may be there now.
		if version := known.Version(record.TS, record.Edited); !isDeleted && (version == nil || version.Partial) {
			fresh = append(fresh, record)
		}
	}
	entries := make([]*fold.Entry, len(fresh))
	var downloads errgroup.Group
	downloads.SetLimit(parallelReads)
	for i, record := range fresh {
		downloads.Go(func() (err error) {
			entries[i], err = r.entryOf(ctx, record, len(known.Versions(record.TS)) > 0)
			return err
		})
	}
	unread := downloads.Wait()
	purged, err := r.in.Archive.Purged(ctx, r.Channel)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry == nil || entry.Partial && known.Version(entry.TS, entry.Edited) != nil {
			continue
		}
		if entry.TS <= purged {
			forgetText(entry)
		}
		changes.Add(*entry)
	}
	if err := r.journal.Append(&changes); err != nil {
		return err
	}
	_, err = r.in.Store(ctx, fresh, observed)
	return cmp.Or(unread, err)
}

// forgetText leaves of a purged envelope what the state is folded from.
func forgetText(entry *fold.Entry) {
	for _, text := range []*string{&entry.Title, &entry.Body} {
		if *text != "" {
			*text = "(purged from this machine)"
		}
	}
}

// entryOf returns nil for an ordinary message, unless that was an envelope before an edit.
func (r *room) entryOf(ctx context.Context, record message.Record, wasEnvelope bool) (*fold.Entry, error) {
	text := gjson.Get(record.Raw, "text").Str
	file, err := r.attachmentOf(ctx, record)
	if err != nil {
		return nil, err
	}
	if !wire.HasFence(text) && !file.Exists() && !wasEnvelope {
		return nil, nil
	}
	entry := &fold.Entry{TS: record.TS, User: record.User, Edited: record.Edited}
	if record.IsReply() {
		entry.Thread = record.ThreadTS
	}
	content, isThere, err := r.download(ctx, file)
	if err != nil {
		return nil, err
	}
	// A malformed envelope leaves the entry without a kind, and is counted as such.
	if !isThere {
		entry.Envelope, _ = wire.ReadFence(text)
		entry.Partial = file.Exists() || entry.IsShortened() // a deleted file has no name left
	} else if entry.Envelope, err = wire.ReadAttachment(file.Get("name").Str, content); err != nil && file.Get("size").Int() != int64(len(content)) {
		return nil, fault.New(fault.Unavailable, "Slack sent something else in place of %s", file.Get("name").Str).Then("try again, or sign in again")
	}
	if entry.Kind == wire.Task {
		entry.Hash = entry.Digest()
	}
	// The client cannot see them in a file, or behind JSON's escapes.
	login := r.in.Account.Credentials
	entry.Title, entry.Body = login.Redact(entry.Title), login.Redact(entry.Body)
	return entry, nil
}

func (r *room) attachmentOf(ctx context.Context, record message.Record) (gjson.Result, error) {
	for _, file := range gjson.Get(record.Raw, "files").Array() {
		if file.Get("file_access").Str == "check_file_info" { // as in a channel shared with another organisation
			answer, err := r.in.Slack.Call(ctx, "files.info", slack.Args{"file": file.Get("id").Str})
			if err != nil && !fault.Is(err, fault.NotFound) {
				return gjson.Result{}, err
			}
			file = answer.Get("file")
		}
		if wire.IsAttachment(file.Get("name").Str) && !file.Get("is_external").Bool() {
			return file, nil
		}
	}
	return gjson.Result{}, nil
}

// download does not fail for a file that is gone or forbidden, as one such must not stop the forum.
func (r *room) download(ctx context.Context, file gjson.Result) (content string, isThere bool, err error) {
	address := file.Get("url_private").Str
	if address == "" || file.Get("size").Int() > wire.MaxFile {
		return "", false, nil
	}
	response, err := r.in.Slack.Download(ctx, address)
	if fault.Is(err, fault.NotFound, fault.AuthFailed) {
		return "", false, nil
	} else if err != nil {
		return "", false, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, wire.MaxFile+1))
	return string(body), true, err
}

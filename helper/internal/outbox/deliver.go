package outbox

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// messages sends the parts in order, and stops at the first that fails. Files go with the last.
func (s *sender) messages(ctx context.Context) error {
	var contents []io.Reader
	for _, file := range s.plan.Files {
		content, err := s.snapshot(file)
		if err != nil {
			return err
		}
		defer content.Close()
		contents = append(contents, content)
	}
	if err := s.open(ctx); err != nil {
		return err
	}
	parts, comment := s.plan.Parts, ""
	if last := len(parts) - 1; contents != nil && last >= 0 {
		parts, comment = parts[:last], parts[last].Text
	}
	for i, part := range parts {
		var err error
		if s.plan.Action == ActionPost {
			err = s.post(ctx, part)
		} else {
			err = s.later(ctx, part, i)
		}
		if err != nil {
			return err
		}
	}
	if contents == nil {
		return nil
	}
	return s.upload(ctx, contents, comment)
}

func (s *sender) messageArgs(part markup.Part) slack.Args {
	args := slack.Args{
		"channel": s.outcome.Channel, "thread_ts": s.plan.Thread, "text": part.Text, "blocks": part.Blocks,
		"unfurl_links": false, "unfurl_media": false,
	}
	if s.plan.Broadcast {
		args["reply_broadcast"] = true
	}
	return args
}

func (s *sender) post(ctx context.Context, part markup.Part) error {
	args, start, id := s.messageArgs(part), s.in.Now(), ""
	if s.in.Account.Kind == account.Session {
		id = uuid.NewString()
		args["client_msg_id"] = id
	}
	answer, err := s.call(ctx, "chat.postMessage", args)
	record, _ := message.ParseRecord(s.outcome.Channel, answer.Get("message").Raw) // it has no ts then
	if err = settle(err, func(ctx context.Context) (found bool, err error) {
		record, err = s.find(ctx, part, id, start)
		return record.TS != 0, err
	}); err != nil {
		return err
	}
	if record.TS == 0 {
		record.TS = message.OptionalTS(answer.Get("ts").Str)
		s.refresh(ctx, record.TS)
	} else {
		s.keep(ctx, record)
	}
	s.outcome.Messages = append(s.outcome.Messages, record.TS)
	return nil
}

// find looks for a message whose posting went unanswered. Without an ID of ours
// in it, that is one with the same content which no earlier write accounts for.
func (s *sender) find(ctx context.Context, part markup.Part, id string, start time.Time) (message.Record, error) {
	const clockSkew, recentWrites = 5 * time.Minute, 1000
	records, err := allPages(ctx, s.in, slack.PageRequest{
		Channel: s.outcome.Channel, Thread: s.plan.Thread, Range: message.Range{Since: message.At(start.Add(-clockSkew))},
	})
	entries, auditErr := s.box.entries(recentWrites, func(entry Entry) bool { return entry.Channel == s.outcome.Channel })
	known := slices.Clone(s.outcome.Messages)
	for _, entry := range entries {
		known = append(known, entry.Messages...)
	}
	err = errors.Join(err, auditErr)
	for _, record := range slices.Backward(records) {
		given := gjson.Get(record.Raw, "client_msg_id").Str
		switch {
		case id != "" && given == id:
			return record, nil
		case given != "" || record.User != s.plan.UserID || slices.Contains(known, record.TS):
		case sameWords(gjson.Get(record.Raw, "text").Str, part.Text):
			return record, nil
		case !record.TS.Time().Before(start):
			err = errors.New("a message of the user's may be it, as Slack has rewritten it")
		}
	}
	return message.Record{}, err
}

var emojiCode = pattern(`:[a-z0-9_+-]+:`)

// sameWords overlooks what Slack rewrites: links, line breaks and emoji.
func sameWords(one, other string) bool {
	words := func(mrkdwn string) string {
		return lettersAndDigits(emojiCode().ReplaceAllString(markup.Text(mrkdwn, nil), ""))
	}
	return words(one) == words(other)
}

// later saves a draft or schedules a part. Each comes a second after the one before, which keeps their order.
func (s *sender) later(ctx context.Context, part markup.Part, position int) error {
	at := s.plan.At.Unix() + int64(position)
	if s.plan.Action == ActionSchedule && !s.plan.At.After(s.in.Now()) {
		return fault.New(fault.Invalid, "its time has passed while it waited for approval").Then("schedule it again")
	}
	method, args := "chat.scheduleMessage", s.messageArgs(part)
	if args["post_at"] = at; s.in.Account.Kind == account.Session {
		destination := map[string]any{"channel_id": s.outcome.Channel}
		if s.plan.Thread != 0 {
			destination["thread_ts"], destination["broadcast"] = s.plan.Thread, s.plan.Broadcast
		}
		method, args = "drafts.create", slack.Args{
			"blocks": part.Blocks, "destinations": []any{destination}, "client_msg_id": uuid.NewString(),
			"file_ids": []string{}, "is_from_composer": s.plan.Action == ActionSchedule,
		}
		if s.plan.Action == ActionSchedule {
			args["date_scheduled"] = at
		}
	}
	answer, err := s.call(ctx, method, args)
	switch {
	case slack.Code(err) == "attached_draft_exists":
		return fault.From(err).Then("there is a draft there already; send or discard it in Slack")
	case err != nil && s.plan.Action == ActionSchedule:
		return withLoginHint(s.in, err)
	case err == nil:
		s.outcome.Created = append(s.outcome.Created, answer.Get("scheduled_message_id").Str+answer.Get("draft.id").Str)
	}
	return err
}

// sharePauses are the waits before each look for the message that shares an upload.
var sharePauses = []time.Duration{0, 100 * time.Millisecond, 300 * time.Millisecond, 600 * time.Millisecond, time.Second, time.Second}

// upload shows nothing to anyone until its last call shares all files at once.
func (s *sender) upload(ctx context.Context, contents []io.Reader, comment string) error {
	var ids []string
	var files []map[string]string
	for i, file := range s.plan.Files {
		slot, err := s.in.Slack.Call(ctx, "files.getUploadURLExternal", slack.Args{"filename": file.Name, "length": file.Size})
		if err != nil {
			return err
		}
		if err := s.in.Slack.Upload(ctx, slot.Get("upload_url").Str, contents[i], file.Size); err != nil {
			return err
		}
		ids = append(ids, slot.Get("file_id").Str)
		files = append(files, map[string]string{"id": ids[i], "title": file.Name})
	}
	var ts message.TS
	shared := func(ctx context.Context) (bool, error) {
		info, err := s.in.Slack.Call(ctx, "files.info", slack.Args{"file": ids[0]})
		shares := info.Get("file.shares")
		ts = message.OptionalTS(shares.Get("public."+s.outcome.Channel+".0.ts").Str + shares.Get("private."+s.outcome.Channel+".0.ts").Str)
		return ts != 0, err
	}
	_, failure := s.call(ctx, "files.completeUploadExternal", slack.Args{
		"files": files, "channel_id": s.outcome.Channel, "thread_ts": s.plan.Thread, "initial_comment": comment,
	})
	if failure != nil && !isUncertain(failure) {
		return failure
	}
	for _, pause := range sharePauses {
		time.Sleep(pause)
		if found, err := shared(ctx); found || err != nil {
			break
		}
	}
	switch {
	case ts != 0:
		s.refresh(ctx, ts)
		s.outcome.Messages = append(s.outcome.Messages, ts)
	case failure != nil: // sharing takes its time, so its absence proves nothing
		return failure
	default:
		s.outcome.Notes = append(s.outcome.Notes, "Slack has the files, and has yet to show them in the conversation")
	}
	s.outcome.Created = ids
	return nil
}

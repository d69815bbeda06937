package outbox

import (
	"context"
	"io"

	"github.com/google/uuid"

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

package outbox

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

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
	const clockSkew = 5 * time.Minute
	records, err := s.in.Slack.AllMessages(ctx, slack.PageRequest{
		Channel: s.outcome.Channel, Thread: s.plan.Thread, Range: message.Range{Since: message.At(start.Add(-clockSkew))},
	})
	earlier, auditErr := s.earlier()
	err = errors.Join(err, auditErr)
	for _, record := range slices.Backward(records) {
		given := gjson.Get(record.Raw, "client_msg_id").Str
		switch {
		case id != "" && given == id:
			return record, nil
		case given != "" || record.User != s.plan.UserID || slices.Contains(earlier.Messages, record.TS):
		case sameWords(gjson.Get(record.Raw, "text").Str, part.Text):
			return record, nil
		default: // its time proves nothing, since this machine's clock may be ahead
			err = errors.New("a message of the user's may be it, as Slack has rewritten it")
		}
	}
	return message.Record{}, err
}

// earlier gathers what this write and those before it have made in the conversation.
func (s *sender) earlier() (Receipt, error) {
	const recentWrites = 1000
	entries, err := s.box.entries(recentWrites, func(entry Entry) bool { return entry.Channel == s.outcome.Channel })
	var made Receipt
	for _, entry := range append(entries, Entry{Receipt: s.outcome.Receipt}) {
		made.Messages, made.Created = append(made.Messages, entry.Messages...), append(made.Created, entry.Created...)
	}
	return made, err
}

var emojiCode = pattern(`:[a-z0-9_+-]+:`)

// sameWords overlooks what Slack rewrites: links, line breaks and emoji.
func sameWords(one, other string) bool {
	words := func(mrkdwn string) string {
		return lettersAndDigits(emojiCode().ReplaceAllString(markup.Text(mrkdwn, nil), ""))
	}
	return words(one) == words(other)
}

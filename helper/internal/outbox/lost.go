package outbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/plaintext"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// clockSkew is how far this machine's clock may be ahead of Slack's.
const clockSkew = 5 * time.Minute

// errCannotTell ends a look whose findings prove nothing.
var errCannotTell = errors.New("cannot tell")

// uncertain marks the failure of a write that may have taken effect all the same.
type uncertain struct{ error }

func (u uncertain) Unwrap() error { return u.error }

func isUncertain(err error) bool {
	_, is := errors.AsType[uncertain](err)
	return is
}

// lookPauses are the waits before each look for a write whose answer was lost.
var lookPauses = []time.Duration{0, 200 * time.Millisecond, 800 * time.Millisecond}

// settle asks happened, a few times, what became of an uncertain write. An error of its own leaves that unknown.
func settle(failure error, happened func(context.Context) (bool, error)) error {
	const lookTime = 5 * time.Second
	if !isUncertain(failure) {
		return failure
	}
	// The caller's own time may be what has run out.
	ctx, cancel := context.WithTimeout(context.Background(), lookTime)
	defer cancel()
	for _, pause := range lookPauses {
		time.Sleep(pause)
		if found, err := happened(ctx); err != nil {
			return failure
		} else if found {
			return nil
		}
	}
	if errors.Is(failure, context.DeadlineExceeded) || errors.Is(failure, context.Canceled) {
		return failure // Slack may be working on it still
	}
	return fault.From(failure).Then("it is not in Slack, so it is safe to try again")
}

// find looks for a message whose posting went unanswered. Without an ID of ours
// in it, that is one with the same content which no earlier write accounts for.
func (s *sender) find(ctx context.Context, part markup.Part, id string, start time.Time) (message.Record, error) {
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
		default: // Slack may have rewritten it, and its time proves nothing
			err = errCannotTell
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

var emojiCode = plaintext.Pattern(`:[a-z0-9_+-]+:`)

// sameWords overlooks what Slack rewrites: links, line breaks and emoji.
func sameWords(one, other string) bool {
	return words(markup.Text(one, nil)) == words(markup.Text(other, nil))
}

func words(text string) string { return lettersAndDigits(emojiCode().ReplaceAllString(text, "")) }

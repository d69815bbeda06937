package bridge

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/jsonfile"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Slack soon gives up on an event that nobody takes. So on each connection the
// bridge reads what was written in its conversations since it last did that.
const (
	// staleAfter is the age from which a missed message is not put to the agent, as it may no longer be wanted.
	staleAfter = time.Hour
	// lookBack is the age of the oldest thread in which a missed message is found.
	lookBack = 14 * 24 * time.Hour
)

const excuse = "The bridge missed this when it was sent, so the agent has not seen it. Reply here if you still want an answer."

// bookmark is the moment up to which no message was missed.
type bookmark struct {
	Version int        `json:"version"`
	Through message.TS `json:"through"`
}

func (b *bridge) isStale(ts message.TS) bool { return b.now().Sub(ts.Time()) > staleAfter }

// catchUp looks for missed messages after each connection. What was written before the first of all is not for the bridge.
func (b *bridge) catchUp() error {
	var mark bookmark
	if _, err := jsonfile.Read(b.paths.bookmarkFile(), formatVersion, &mark); err != nil {
		return err
	}
	var retry <-chan time.Time
	for {
		select {
		case <-b.connected:
		case <-retry:
		case <-b.ctx.Done():
			return nil
		}
		began := message.At(b.now())
		if retry = nil; mark.Through != 0 {
			if err := b.takeMissed(mark.Through); b.ctx.Err() != nil {
				return nil
			} else if err != nil {
				b.log.Warn("will look for missed messages again", "error", fault.From(err).Message)
				retry = time.After(60 * b.chat.second)
				continue
			}
		}
		mark = bookmark{formatVersion, began}
		if err := jsonfile.Write(b.paths.bookmarkFile(), mark); err != nil {
			return err
		}
	}
}

// takeMissed fails if a later try may find more.
func (b *bridge) takeMissed(since message.TS) (failure error) {
	ctx := slack.Background(b.ctx)
	listing := slack.Args{"types": "public_channel,private_channel,mpim,im", "exclude_archived": true}
	note := func(err error) {
		if fault.Is(err, fault.RateLimited, fault.Unavailable) {
			failure = err
		} else if err != nil && ctx.Err() == nil {
			b.log.Warn("cannot look for missed messages", "error", fault.From(err).Message)
		}
	}
	for conversation, err := range b.chat.list(ctx, "users.conversations", listing, "channels") {
		if channel := conversation.Get("id").Str; err == nil && b.serves(channel) {
			var records []message.Record
			if records, err = b.writtenSince(ctx, channel, since); err == nil {
				b.routeMissed(records)
			}
		}
		note(err)
	}
	return failure
}

// writtenSince returns a conversation's messages and replies from a moment on, oldest first.
func (b *bridge) writtenSince(ctx context.Context, channel string, since message.TS) (records []message.Record, err error) {
	roots, err := b.chat.client.AllMessages(ctx, slack.PageRequest{Channel: channel, Range: message.Range{Since: message.At(b.now().Add(-lookBack))}})
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		if root.IsReply() { // it was also sent to the channel, and comes with its thread
			continue
		}
		thread := []message.Record{root}
		if root.LatestReply >= since {
			if thread, err = b.chat.read(ctx, root.Key()); err != nil && !fault.Is(err, fault.NotFound) {
				return nil, err
			}
		}
		from := max(since, b.answeredElsewhere(root.Key(), thread))
		records = append(records, slices.DeleteFunc(thread, func(record message.Record) bool { return record.TS < from })...)
	}
	slices.SortFunc(records, func(a, b message.Record) int { return cmp.Compare(a.TS, b.TS) })
	return records, nil
}

// answeredElsewhere returns the bot's last post in a thread that this machine has no file of, as when the bridge ran on another.
func (b *bridge) answeredElsewhere(root message.Key, thread []message.Record) (last message.TS) {
	for _, record := range thread {
		if record.User == b.self.UserID {
			last = max(last, record.TS)
		}
	}
	if _, err := os.Stat(b.paths.threadFile(root)); err == nil {
		return 0
	}
	return last
}

// routeMissed lets no turn begin until all are stored, since a later one may say stop.
func (b *bridge) routeMissed(records []message.Record) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, record := range records {
		if err := b.route(record, true); err != nil {
			b.fail(err)
			return
		}
	}
}

package bridge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/jsonfile"
	"slackhand/helper/message"
)

// intent is what a message has the bridge do.
type intent int

const (
	toAnswer intent = iota
	toStop
	toExcuse // it was missed too long ago to be acted on
)

// accept takes a message that Slack has sent as an event.
func (b *bridge) accept(event gjson.Result) error {
	record, err := message.ParseRecord(event.Get("channel").Str, event.Raw)
	if err != nil || !message.IsConversationID(record.Channel) {
		return nil
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.route(record, false)
}

// route stores a message that is meant for the agent, once, and acts on it.
// A missed one was found in the history. The caller holds b.mutex.
func (b *bridge) route(record message.Record, missed bool) error {
	event := gjson.Parse(record.Raw)
	if !fromPerson(event) || record.User == b.self.UserID {
		return nil
	}
	mention, text := "<@"+b.self.UserID+">", event.Get("text").Str
	addressed := isDM(record.Channel) || event.Get("type").Str == "app_mention" || strings.Contains(text, mention)
	if !b.allows(record.User) || !b.serves(record.Channel) {
		if addressed {
			b.log.Info("ignored a message, as its user or channel is not allowed", "user", record.User, "channel", record.Channel)
		}
		return nil
	}

	root := message.Key{Channel: record.Channel, TS: cmp.Or(record.ThreadTS, record.TS)}
	t := b.threads[root]
	if t == nil {
		t = b.newThread(root)
		if joined, err := jsonfile.Read(b.paths.threadFile(root), formatVersion, &t.state); err != nil || !joined && !addressed {
			return err
		}
	}
	want := toAnswer
	if isStop(strings.ReplaceAll(text, mention, "")) {
		want = toStop
	} else if missed && b.isStale(record.TS) {
		want = toExcuse
	}
	if missed && t.hasNewerThan(record.TS) { // the thread has gone on, with this as context
		return nil
	}
	if fresh, err := t.admit(record, want); err != nil || !fresh {
		return err
	}
	if want != toStop {
		b.wake(t)
		return nil
	}
	for _, other := range b.threads {
		// Outside a thread, stop means all of the conversation's. One that comes late spares what was asked after it.
		if (other == t || !record.IsReply() && other.root.Channel == root.Channel) && !other.hasNewerThan(record.TS) {
			other.stop()
		}
	}
	return nil
}

func isStop(text string) bool { return strings.EqualFold(strings.Trim(text, " \u00a0\n.,:!"), "stop") }

// fromPerson tells what someone has just written from edits, notices and the words of bots.
func fromPerson(event gjson.Result) bool {
	return slices.Contains([]string{"message", "app_mention"}, event.Get("type").Str) &&
		slices.Contains([]string{"", "file_share", "thread_broadcast", "me_message"}, event.Get("subtype").Str) &&
		event.Get("bot_id").Str == "" && !event.Get("bot_profile").IsObject()
}

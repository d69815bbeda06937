package message

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"
)

// Tombstone is the Subtype of what Slack leaves of a deleted root that has replies.
const Tombstone = "tombstone"

// Record is a message as Slack sent it, with the fields that place it read out.
type Record struct {
	Channel     string
	TS          TS
	ThreadTS    TS     // zero outside threads; equal to TS on a thread's root
	User        string // a user ID, else a bot ID, else empty
	Subtype     string
	ReplyCount  int
	LatestReply TS
	Edited      TS
	Deleted     bool   // set by the archive, which keeps what Slack has dropped
	Raw         string // Slack's JSON object, every field kept
}

// ParseRecord reads one of Slack's message objects, which do not name their conversation.
func ParseRecord(channel, raw string) (Record, error) {
	record := Record{Channel: channel, Raw: raw}
	var ts, bot string
	gjson.Parse(raw).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "ts":
			ts = value.String()
		case "thread_ts":
			record.ThreadTS = OptionalTS(value.String())
		case "user":
			record.User = value.Str
		case "bot_id":
			bot = value.Str
		case "subtype":
			record.Subtype = value.Str
		case "reply_count":
			record.ReplyCount = int(value.Int())
		case "latest_reply":
			record.LatestReply = OptionalTS(value.String())
		case "edited":
			record.Edited = OptionalTS(value.Get("ts").String())
		}
		return true
	})
	if record.User == "" {
		record.User = bot
	}
	if record.TS = OptionalTS(ts); record.TS == 0 {
		return Record{}, fmt.Errorf("a message in %s has no usable ts (%q)", channel, ts)
	}
	return record, nil
}

// Key identifies the message.
func (r Record) Key() Key { return Key{r.Channel, r.TS} }

// IsReply reports whether the message is in a thread that another one began.
func (r Record) IsReply() bool { return r.ThreadTS != 0 && r.ThreadTS != r.TS }

// InHistory reports whether Slack lists the message in the conversation itself,
// and not only in a thread.
func (r Record) InHistory() bool {
	return !r.IsReply() || r.Subtype == "thread_broadcast" || r.Subtype == "reply_broadcast"
}

// Signature is the name under which a bot or an integration posted the message.
// One ID can sign with many, as a feed reader does.
func (r Record) Signature() string {
	if r.User == "USLACKBOT" {
		return "Slackbot"
	}
	return cmp.Or(gjson.Get(r.Raw, "username").Str, gjson.Get(r.Raw, "bot_profile.name").Str)
}

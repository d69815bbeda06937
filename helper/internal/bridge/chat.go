package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"log/slog"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/bridge/agent"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// errGaveUp is the error of a call that the bridge's end has cut short. The next run makes up for it.
var errGaveUp = errors.New("the bridge has stopped")

// chat writes to Slack as the bot, and outlasts rate limits and outages.
type chat struct {
	*budget
	ctx    context.Context // outlives the turns, since a call that is cancelled may still arrive
	client *slack.Client
	user   string
	log    *slog.Logger
	fail   func(error)
}

func newChat(ctx context.Context, client *slack.Client, second time.Duration, log *slog.Logger, fail func(error)) *chat {
	return &chat{budget: newBudget(second), ctx: ctx, client: client, log: log, fail: fail}
}

// content is one message.
type content struct {
	marker  string // the block_id by which the message is found again
	part    markup.Part
	footer  string // plain text, in small print
	buttons object
}

type object = map[string]any

func plainText(text string) object { return object{"type": "plain_text", "text": text} }

func (c content) args(channel string) slack.Args {
	var blocks []any
	for _, block := range gjson.ParseBytes(c.part.Blocks).Array() {
		blocks = append(blocks, json.RawMessage(block.Raw))
	}
	text := c.part.Text
	if footer := markup.Defang(c.footer); footer != "" {
		blocks = append(blocks, object{"type": "context", "elements": []object{plainText(footer)}})
		if both := strings.TrimSpace(text + "\n" + markup.Escape(footer)); len(utf16.Encode([]rune(both))) <= markup.MaxText {
			text = both
		}
	}
	if c.buttons != nil {
		blocks = append(blocks, c.buttons)
	}
	encoded, _ := json.Marshal(blocks) // plain data
	if c.marker != "" {
		encoded, _ = sjson.SetBytes(encoded, "0.block_id", c.marker)
	}
	return slack.Args{"channel": channel, "text": text, "blocks": json.RawMessage(encoded)}
}

func markerOf(record message.Record) string { return gjson.Get(record.Raw, "blocks.0.block_id").Str }

// brief makes one short line of an agent's words.
func brief(text string, most int) string {
	line := []rune(markup.OneLine(agent.Redact(text)))
	if len(line) > most {
		return string(line[:most]) + "…"
	}
	return string(line)
}

// persist repeats attempt until it works, or Slack refuses it for good.
func (c *chat) persist(attempt func(context.Context) error) error {
	for pause := c.second; ; pause = min(2*pause, 30*c.second) {
		err := attempt(slack.WaitUntil(c.ctx, time.Now().Add(30*time.Second)))
		switch {
		case fault.Is(err, fault.AuthFailed):
			c.fail(rejection("bot", err))
			return errGaveUp
		case !fault.Is(err, fault.RateLimited, fault.Unavailable):
			return err
		case c.ctx.Err() != nil:
			return errGaveUp
		}
		c.log.Warn("will ask Slack again", "error", fault.From(err).Message)
		sleep(c.ctx, max(pause, fault.From(err).RetryAfter))
	}
}

// post waits its turn in the channel, then sends.
func (c *chat) post(root message.Key, what content) (message.TS, error) {
	_ = c.channel(root.Channel).Wait(c.ctx) // send notices the end of ctx
	return c.send(root, what)
}

// send posts once: after a call whose fate is unknown it looks for the marker. A root without a TS is no thread.
func (c *chat) send(root message.Key, what content) (ts message.TS, err error) {
	args := what.args(root.Channel)
	args["thread_ts"], args["unfurl_links"], args["unfurl_media"] = root.TS, false, false
	unsure := false
	err = c.persist(func(ctx context.Context) error {
		if unsure {
			found, err := c.markers(ctx, root)
			if ts = found[what.marker]; err != nil || ts != 0 {
				return err
			}
		}
		posted, err := c.client.Call(ctx, "chat.postMessage", args)
		ts, unsure = message.OptionalTS(posted.Get("ts").Str), slack.Unknown(err)
		return err
	})
	return ts, err
}

// edit waits for the budget. Slack fetches the links in an edit, so what must hold none.
func (c *chat) edit(at message.Key, what content) error {
	c.finalEdit(c.ctx)
	return c.persist(func(ctx context.Context) error { return c.update(ctx, at, what) })
}

func (c *chat) update(ctx context.Context, at message.Key, what content) error {
	args := what.args(at.Channel)
	args["ts"] = at.TS
	_, err := c.client.Call(ctx, "chat.update", args)
	return err
}

func (c *chat) delete(at message.Key) error {
	return c.persist(func(ctx context.Context) error {
		_, err := c.client.Call(ctx, "chat.delete", slack.Args{"channel": at.Channel, "ts": at.TS})
		return err
	})
}

// read returns a whole thread, or for a root without a TS the latest of a conversation.
func (c *chat) read(ctx context.Context, root message.Key) ([]message.Record, error) {
	wanted := slack.PageRequest{Channel: root.Channel, Thread: root.TS}
	if root.TS != 0 {
		return c.client.AllMessages(ctx, wanted)
	}
	page, err := c.client.Messages(ctx, wanted)
	return page.Records, err
}

// list yields the items under a key in every page of a method's answer. An error is the last thing that it yields.
func (c *chat) list(ctx context.Context, method string, args slack.Args, key string) iter.Seq2[gjson.Result, error] {
	return func(yield func(gjson.Result, error) bool) {
		args["limit"] = slack.MaxPage
		for more := true; more; more = args["cursor"] != "" {
			page, err := c.client.Call(ctx, method, args)
			if err != nil {
				yield(gjson.Result{}, err)
				return
			}
			for _, item := range page.Get(key).Array() {
				if !yield(item, nil) {
					return
				}
			}
			args["cursor"] = page.Get("response_metadata.next_cursor").Str
		}
	}
}

// markers finds the bot's own messages.
func (c *chat) markers(ctx context.Context, root message.Key) (map[string]message.TS, error) {
	records, err := c.read(ctx, root)
	found := map[string]message.TS{}
	for _, record := range records {
		if record.User == c.user {
			found[markerOf(record)] = record.TS
		}
	}
	return found, err
}

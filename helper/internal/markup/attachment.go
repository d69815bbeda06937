package markup

import (
	"cmp"
	"html"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/plaintext"
)

// pageEntity is what a link preview keeps of its page's HTML. It can be every character of a Japanese text.
var pageEntity = plaintext.Pattern(`&#?\w{2,8};`)

// attachment renders a legacy attachment, a link preview or a forwarded message
// as a quote. A link that body already gives is not repeated.
func (r *reader) attachment(attachment gjson.Result, body string) string {
	field := attachment.Map()
	unseen := func(key string) string {
		if address := unescape(field[key].Str); !strings.Contains(body, address) {
			return address
		}
		return ""
	}
	content := plaintext.Join("\n",
		r.link(unseen("title_link"), r.mrkdwn(field["title"].String())),
		r.nested(func() string { return r.attachedText(field) }),
		each(field["fields"], "\n", func(pair gjson.Result) string {
			return plaintext.Join(": ", r.mrkdwn(pair.Get("title").String()), r.mrkdwn(pair.Get("value").String()))
		}),
		each(field["files"], " ", r.file),
		each(field["actions"], " ", r.element))
	if fallback := field["fallback"].Str; content == "" || r.forSearch && !strings.Contains(fallback, field["text"].Str) {
		content = plaintext.Join("\n", content, r.mrkdwn(fallback))
	}
	// A preview's picture is decoration; a bot's is often the point, such as a graph.
	if image := unseen("image_url"); image != "" && !field["from_url"].Exists() {
		content = plaintext.Join("\n", content, r.note("image", image))
	}
	author := r.mrkdwn(cmp.Or(field["author_name"].Str, field["author_subname"].Str))
	if field["is_msg_unfurl"].Bool() || field["is_share"].Bool() {
		if id := field["author_id"].Str; id != "" {
			author = r.mention(Person, id, author)
		}
		if id := field["channel_id"].Str; id != "" {
			author = plaintext.Join(" in ", author, r.mention(Conversation, id, field["channel_name"].Str))
		}
		author = r.note("forwarded", plaintext.Join(" ", author, unseen("from_url")))
	} else if field["from_url"].Exists() && strings.Contains(content, "&") {
		content = pageEntity().ReplaceAllStringFunc(content, html.UnescapeString)
	}
	return plaintext.Join("\n", r.mrkdwn(field["pretext"].Str), quoted(plaintext.Join("\n", author, content, r.mrkdwn(field["footer"].Str))))
}

func (r *reader) attachedText(field map[string]gjson.Result) string {
	forwarded := each(field["message_blocks"], "\n", func(item gjson.Result) string { return r.message(item.Get("message")) })
	if forwarded != "" {
		return forwarded
	}
	text, blocks := r.mrkdwn(field["text"].String()), r.blocks(field["blocks"])
	if text == blocks {
		return text
	}
	return plaintext.Join("\n", text, blocks)
}

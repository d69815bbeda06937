package outbox

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Edit plans a new text, in Markdown, for one of the user's own messages.
func (b *Box) Edit(ctx context.Context, workspace, target, text string, author Author) (*Plan, error) {
	p, _, err := b.beginOwn(ctx, workspace, target, ActionEdit, "Edit your message in")
	if err != nil {
		return nil, err
	}
	p.Fetches = true
	if _, err := p.compose(ctx, text, author); err != nil {
		return nil, err
	}
	if len(p.Parts) > 1 {
		return nil, tooLongForOne("an edit")
	}
	p.route("chat.update", slack.Args{"channel": p.Channel, "ts": p.Message, "text": p.Parts[0].Text, "blocks": p.Parts[0].Blocks})
	return p.Plan, nil
}

// Delete plans the deletion of one of the user's own messages.
func (b *Box) Delete(ctx context.Context, workspace, target string) (*Plan, error) {
	p, record, err := b.beginOwn(ctx, workspace, target, ActionDelete, "Delete your message in")
	if err != nil {
		return nil, err
	}
	if record.ReplyCount > 0 {
		p.Details = append(p.Details, fmt.Sprintf("replies that stay: %d", record.ReplyCount))
	}
	p.route("chat.delete", slack.Args{"channel": p.Channel, "ts": p.Message})
	return p.finish(ctx)
}

// beginOwn holds an administrator, too, to their own messages.
func (b *Box) beginOwn(ctx context.Context, workspace, typed string, action Action, verb string) (*planner, message.Record, error) {
	p, target, err := b.beginAt(ctx, workspace, typed, action, verb)
	if err != nil {
		return nil, message.Record{}, err
	}
	record, shown, err := p.point(ctx, target)
	if err != nil {
		return nil, record, err
	}
	if record.User != p.UserID {
		return nil, record, fault.New(fault.Invalid, "that message is by %s, and you can %s only your own", shown.UserName, action)
	}
	p.Details = append(p.Details, "message: "+record.TS.String())
	p.Destroys, p.Was = shown.Text, contentHash(record)
	return p, record, nil
}

// contentHash does not change when Slack adds a link preview, a reply or a reaction.
func contentHash(record message.Record) string {
	return hash(gjson.Get(record.Raw, "text").Str + record.Edited.String())
}

func (p *planner) route(method string, args slack.Args) {
	p.Routes = append(p.Routes, Call{method, args})
}

var emojiName = pattern(`^[\pL\pN_+'-]+(::skin-tone-[2-6])?$`)

// React plans a reaction, or its removal. emoji is a name or the character itself.
func (b *Box) React(ctx context.Context, workspace, target, emoji string, remove bool) (*Plan, error) {
	name := strings.ToLower(strings.Trim(message.Trim(emoji), ":"))
	if name = cmp.Or(markup.EmojiName(name), name); !emojiName().MatchString(name) {
		return nil, fault.New(fault.Invalid, "%.40q is not the name of an emoji", emoji).Then("give Slack's name for it, such as eyes or +1")
	}
	method, verb := "reactions.add", "React in"
	if remove {
		method, verb = "reactions.remove", "Remove your reaction in"
	}
	p, place, err := b.beginAt(ctx, workspace, target, ActionReact, verb)
	if err != nil {
		return nil, err
	}
	_, shown, err := p.point(ctx, place)
	if err != nil {
		return nil, err
	}
	p.quote("on", shown)
	p.Text, p.Source = ":"+name+":", name
	p.route(method, slack.Args{"channel": p.Channel, "timestamp": p.Message, "name": name})
	return p.finish(ctx)
}

// MarkRead plans to mark as read a conversation, up to its newest message of
// now or to the one that the target names; or a thread, if that has one.
func (b *Box) MarkRead(ctx context.Context, workspace, target string) (*Plan, error) {
	p, place, err := b.beginAt(ctx, workspace, target, ActionMark, "Mark as read")
	if err != nil {
		return nil, err
	}
	p.Outsiders = false // nobody reads a mark
	if place.Message == 0 {
		page, err := p.in.Slack.Messages(ctx, slack.PageRequest{Channel: p.Channel, Limit: 2})
		if err != nil {
			return nil, err
		}
		newest := message.At(p.in.Now())
		if count := len(page.Records); count > 0 {
			newest = page.Records[count-1].TS
		}
		p.Details = append(p.Details, "up to: "+newest.String())
		p.route("conversations.mark", slack.Args{"channel": p.Channel, "ts": newest})
		return p.finish(ctx)
	}
	record, shown, err := p.point(ctx, place)
	switch {
	case err != nil:
		return nil, err
	case !record.IsReply() && record.ReplyCount == 0:
		p.quote("up to", shown)
		p.route("conversations.mark", slack.Args{"channel": p.Channel, "ts": record.TS})
	case p.in.Account.Kind != account.Session:
		return nil, needsSession("marking a thread as read")
	default:
		p.Verb = "Mark as read a thread of"
		p.quote("thread", shown)
		p.route("subscriptions.thread.mark", slack.Args{"channel": p.Channel, "thread_ts": p.Thread, "ts": max(record.TS, record.LatestReply), "read": 1})
	}
	return p.finish(ctx)
}

// Create asks for a channel with a Name, or a DM or group DM with People.
type Create struct {
	Workspace, Name string
	Private         bool
	People          []string
}

var channelName = pattern(`^[\p{Ll}\p{Lo}\p{Lm}\pM\pN_-]+$`)

// Create plans a new conversation.
func (b *Box) Create(ctx context.Context, request Create) (*Plan, error) {
	const longestName = 80
	name := strings.Join(strings.Fields(strings.ToLower(strings.TrimPrefix(message.Trim(request.Name), "#"))), "-")
	if (name == "") == (len(request.People) == 0) {
		return nil, fault.New(fault.Invalid, "a new conversation needs either a name or people").Then("give a name for a channel, or people for a group DM")
	}
	if name == "" {
		p, _, err := b.beginAt(ctx, request.Workspace, "@"+strings.Join(request.People, ",@"), ActionCreate, "Open a DM with")
		if err != nil {
			return nil, err
		}
		return p.finish(ctx)
	}
	if !channelName().MatchString(name) || len([]rune(name)) > longestName {
		return nil, fault.New(fault.Invalid, "%.100q cannot be the name of a channel", request.Name).
			Then("use up to %d letters, digits, hyphens and underscores", longestName)
	}
	verb := "Create the public channel"
	if request.Private {
		verb = "Create the private channel"
	}
	p, err := b.begin(request.Workspace, message.Target{}, ActionCreate, verb)
	if err != nil {
		return nil, err
	}
	p.Destination = "#" + name
	p.route("conversations.create", slack.Args{"name": name, "is_private": request.Private})
	return p.finish(ctx)
}

package outbox

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/markup"
	"slackhand/helper/message"
)

// Post asks for a message. A Target that names a message makes it a reply in that one's thread.
type Post struct {
	Workspace, Target string
	Text              string // Markdown
	Author
	Files     []string // paths
	Broadcast bool     // a reply also goes to the conversation
	At        string   // a time at which Slack sends it
	Draft     bool     // it is saved for the user to send
}

// furthestSchedule is Slack's limit.
const furthestSchedule = 120 * 24 * time.Hour

// Post plans a message.
func (b *Box) Post(ctx context.Context, request Post) (*Plan, error) {
	action, verb := ActionPost, "Post to"
	switch {
	case request.Draft && request.At != "":
		return nil, fault.New(fault.Invalid, "a message is either a draft or scheduled").Then("leave out one of the two")
	case len(request.Files) > 0 && (request.Draft || request.At != "" || request.Broadcast):
		return nil, fault.New(fault.Invalid, "Slack cannot schedule, draft or broadcast an upload").Then("post the files on their own")
	case request.Draft:
		action, verb = ActionDraft, "Save a draft for"
	case request.At != "":
		action, verb = ActionSchedule, "Schedule a post to"
	}
	p, target, err := b.beginAt(ctx, request.Workspace, request.Target, action, verb)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(p.replyTo(ctx, target, request.Broadcast), p.schedule(request.At), p.attach(request.Files)); err != nil {
		return nil, err
	}
	session := p.in.Account.Kind == account.Session
	if request.Draft && !session {
		return nil, needsSession("saving a draft")
	}
	// A browser session schedules by way of a draft.
	p.Fetches = len(p.Files) > 0 || action != ActionPost && session
	plan, err := p.compose(ctx, request.Text, request.Author)
	if err == nil && request.Draft && len(plan.Parts) > 1 {
		return nil, tooLongForOne("a draft")
	}
	return plan, err
}

func needsSession(what string) error {
	return fault.New(fault.Invalid, "Slack offers %s to a browser session only", what).Then("sign in with `slackhand login`")
}

func tooLongForOne(what string) error {
	return fault.New(fault.Invalid, "%s holds at most %d characters, with its markup", what, markup.MaxText).Then("shorten the text, or post it as new messages")
}

func (p *planner) replyTo(ctx context.Context, target message.Target, broadcast bool) error {
	if target.Message == 0 {
		if broadcast {
			return fault.New(fault.Invalid, "only a reply can be broadcast").Then("give the thread as a permalink or CONVERSATION/TS")
		}
		return nil
	}
	record, shown, err := p.point(ctx, target)
	if err != nil {
		return err
	}
	p.Message, p.Thread, p.Broadcast = 0, cmp.Or(record.ThreadTS, record.TS), broadcast
	p.Verb = strings.TrimSuffix(strings.TrimSuffix(p.Verb, " to"), " for") + " in a thread of"
	if p.quote("after", shown); broadcast {
		p.Details = append(p.Details, "also sent to the whole conversation")
	}
	return nil
}

func (p *planner) schedule(typed string) error {
	if typed == "" {
		return nil
	}
	now := p.in.Now()
	span, err := message.ParseTime(typed, now)
	if err != nil {
		return fault.New(fault.Invalid, "at: %w", err)
	}
	p.At = span.Since.Time().Truncate(time.Second)
	when := p.At.In(now.Location()).Format("Mon 2006-01-02 15:04 MST")
	if !p.At.After(now) || p.At.Sub(now) > furthestSchedule {
		return fault.New(fault.Invalid, "at: %s is not within the next 120 days", when).Then("give a time such as 2027-03-01T09:00, or +2h")
	}
	p.Details = append(p.Details, "at: "+when)
	return nil
}

// Raw asks for one message that is sent as it is: not converted, prefixed or split.
type Raw struct {
	Workspace, Channel string     // the conversation's ID
	Thread             message.TS // the root
	// Text is mrkdwn, escaped by the caller, of at most markup.MaxText characters.
	Text string
	// Shown, if set, is what the preview gives as the text: all that Text and the file say, in a form fit to read.
	Shown string
	// Details are further lines for the preview.
	Details []string
	// FileName and File are an optional attachment, of which Text is then the comment.
	FileName string
	File     []byte
	// Notice is mrkdwn that the same approval lets SendNotice post in the conversation
	// later. In it {{id}} stands for a new ULID, and {{sent}} for the time.
	Notice string
	// Memo, if set, is stored as JSON with the plan, and makes the Box call its Hooks.
	Memo any
}

var rawPing = pattern(`<(?:@|!subteam\^|!(?:here|channel|everyone|group)\b)[^<>]*>`)

// Raw plans a message in a wire format.
func (b *Box) Raw(ctx context.Context, request Raw) (*Plan, error) {
	if rawPing().MatchString(request.Text + request.Notice) {
		return nil, fault.New(fault.Invalid, "a raw message may not ping").Then("escape the text")
	}
	p, _, err := b.beginAt(ctx, request.Workspace, request.Channel, ActionPost, "Post to")
	if err != nil {
		return nil, err
	}
	if p.Thread = request.Thread; p.Thread != 0 {
		p.Verb = "Post in a thread of"
	}
	if request.Memo != nil {
		if p.Memo, err = json.Marshal(request.Memo); err != nil {
			return nil, err
		}
	}
	if request.FileName != "" {
		if err := p.attachBytes(request.FileName, request.File); err != nil {
			return nil, err
		}
	}
	if _, err := p.scanner.text(request.Text); err != nil {
		return nil, err
	}
	p.Text, p.Notice = cmp.Or(request.Shown, markup.Text(request.Text, nil)), request.Notice
	p.Details = append(p.Details, request.Details...)
	p.Links, p.Fetches = markup.Addresses(markup.Text(request.Text, nil)), len(p.Files) > 0
	if _, err := p.finish(ctx); err != nil {
		return nil, err
	}
	text := request.Text
	if p.Unattended && p.Fetches {
		text, p.Fetches = markup.Defang(text), false
	}
	p.Parts = []markup.Part{{Text: text}}
	return p.Plan, nil
}

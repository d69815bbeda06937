package outbox

import (
	"cmp"
	"context"
	"strings"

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
	p.quote("after", shown)
	if broadcast {
		p.Details = append(p.Details, "also sent to the whole conversation")
	}
	return nil
}

package outbox

import (
	"context"
	"fmt"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Edit plans a new text, in Markdown, for one of the user's own messages.
func (b *Box) Edit(ctx context.Context, workspace, target, text string, author Author) (*Plan, error) {
	p, record, err := b.beginOwn(ctx, workspace, target, ActionEdit, "Edit your message in")
	if err != nil {
		return nil, err
	}
	// Files and attachments stay.
	record.Raw = gjson.Get(record.Raw, "{type,ts,text,blocks}").Raw
	p.Destroys, p.Fetches = p.in.Render(ctx, []message.Record{record})[0].Text, true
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
	p.Outsiders = false // there is nothing more to read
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
	if record.Subtype == message.Tombstone {
		return nil, record, fault.New(fault.NotFound, "that message has been deleted already").Then("only its replies are left")
	}
	if record.User != p.UserID {
		return nil, record, fault.New(fault.Invalid, "that message is by %s, and you can %s only your own", shown.UserName, action).
			Then("reply to it instead")
	}
	p.Details = append(p.Details, "message: "+record.TS.String())
	p.Destroys, p.Was = shown.Text, contentHash(record)
	return p, record, nil
}

// contentHash does not change when Slack adds a link preview, a reply or a reaction.
func contentHash(record message.Record) string {
	return hash(gjson.Get(record.Raw, "text").Str + record.Edited.String())
}

// change edits or deletes a message, if that is still as the preview showed it.
func (s *sender) change(ctx context.Context) error {
	plan := s.plan
	changed := func(ctx context.Context) (bool, error) {
		record, err := s.in.Message(ctx, plan.Channel, plan.Message, plan.Thread)
		if fault.Is(err, fault.NotFound) {
			return true, nil
		}
		return contentHash(record) != plan.Was, err
	}
	if s.outcome.Approval != Policy { // which sends as soon as it has planned
		if differs, err := changed(ctx); err != nil {
			return err
		} else if differs {
			return fault.New(fault.Invalid, "the message has been changed or deleted since the preview").Then("read it again")
		}
	}
	_, err := s.follow(ctx)
	if err := settle(err, changed); err != nil {
		return err
	}
	if plan.Action == ActionEdit {
		s.refresh(ctx, plan.Message)
		return nil
	}
	s.outcome.TS = plan.Message
	s.outcome.note("the archive still has it", s.in.Archive.MarkDeleted(ctx, []message.Key{{Channel: plan.Channel, TS: plan.Message}}, s.in.Now()))
	return nil
}

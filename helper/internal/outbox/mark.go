package outbox

import (
	"context"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slack"
)

// MarkRead plans to mark as read a conversation, up to its newest message of
// now or to the one that the target names; or a thread, if that has one.
func (b *Box) MarkRead(ctx context.Context, workspace, target string) (*Plan, error) {
	p, place, err := b.beginAt(ctx, workspace, target, ActionMark, "Mark as read")
	if err != nil {
		return nil, err
	}
	p.Outsiders = false // nobody reads a mark
	if place.Message == 0 {
		if p.subjectErr != nil {
			return nil, p.subjectErr
		}
		newest := p.subject.TS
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

// mark is the one write that is repeated when its answer is lost, since a second does nothing more.
func (s *sender) mark(ctx context.Context) error {
	_, err := s.follow(ctx)
	return settle(err, func(ctx context.Context) (bool, error) {
		_, err := s.follow(ctx)
		return err == nil, err
	})
}

package outbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// furthestSchedule is Slack's limit.
const furthestSchedule = 120 * 24 * time.Hour

func (p *planner) schedule(typed string) error {
	if typed == "" {
		return nil
	}
	now := p.in.Now()
	next := "give a time such as " + now.AddDate(0, 0, 1).Format("2006-01-02") + "T09:00, or +2h"
	span, err := message.ParseTime(typed, now)
	if err != nil || span.Until.Time().Sub(span.Since.Time()) > time.Hour { // a day alone would mean its midnight
		return fault.New(fault.Invalid, "at: %.40q is not a date with a time", typed).Then("%s", next)
	}
	if p.At = span.Since.Time().Truncate(time.Second).In(now.Location()); !p.At.After(now) || p.At.Sub(now) > furthestSchedule {
		return fault.New(fault.Invalid, "at: %s is not within the next 120 days", When(p.At)).Then("%s", next)
	}
	return nil
}

// later saves a draft or schedules a part. Each comes a second after the one before, which keeps their order.
func (s *sender) later(ctx context.Context, part markup.Part, position int) error {
	if s.plan.Action == ActionSchedule && !s.plan.At.After(s.in.Now()) {
		return fault.New(fault.Invalid, "its time has passed while it waited for approval").Then("schedule it again")
	}
	save := s.scheduleMessage
	if s.in.Account.Kind == account.Session {
		save = s.saveDraft
	}
	id, err := save(ctx, part, s.plan.At.Unix()+int64(position))
	switch {
	case slack.Code(err) == "attached_draft_exists":
		return fault.From(err).Then("there is a draft there already; send or discard it in Slack")
	case err != nil && s.plan.Action == ActionSchedule:
		return withLoginHint(s.in, err)
	case err == nil:
		s.outcome.Created = append(s.outcome.Created, id)
	}
	return err
}

func (s *sender) saveDraft(ctx context.Context, part markup.Part, at int64) (id string, err error) {
	destination, ours := map[string]any{"channel_id": s.outcome.Channel}, uuid.NewString()
	if s.plan.Thread != 0 {
		destination["thread_ts"], destination["broadcast"] = s.plan.Thread, s.plan.Broadcast
	}
	args := slack.Args{
		"blocks": part.Blocks, "destinations": []any{destination}, "client_msg_id": ours,
		"file_ids": []string{}, "is_from_composer": s.plan.Action == ActionSchedule,
	}
	if s.plan.Action == ActionSchedule {
		args["date_scheduled"] = at
	}
	answer, err := s.call(ctx, "drafts.create", args)
	id = answer.Get("draft.id").Str
	err = settle(err, func(ctx context.Context) (bool, error) {
		list, err := s.in.Slack.Call(ctx, "drafts.list", slack.Args{"is_active": true, "limit": 100})
		if id = list.Get(fmt.Sprintf("drafts.#(client_msg_id==%q).id", ours)).Str; id == "" && list.Get("has_more").Bool() {
			err = errCannotTell
		}
		return id != "", err
	})
	return id, err
}

func (s *sender) scheduleMessage(ctx context.Context, part markup.Part, at int64) (id string, err error) {
	args := s.messageArgs(part)
	args["post_at"] = at
	answer, err := s.call(ctx, "chat.scheduleMessage", args)
	id = answer.Get("scheduled_message_id").Str
	err = settle(err, func(ctx context.Context) (bool, error) {
		list, err := s.in.Slack.Call(ctx, "chat.scheduledMessages.list", slack.Args{"channel": s.outcome.Channel, "oldest": at - 1, "latest": at + 1})
		earlier, auditErr := s.earlier()
		for _, waiting := range list.Get(fmt.Sprintf("scheduled_messages.#(post_at==%d)#", at)).Array() {
			if its := waiting.Get("id").String(); sameWords(waiting.Get("text").Str, part.Text) && !slices.Contains(earlier.Created, its) {
				id = its
			}
		}
		if id == "" && list.Get("response_metadata.next_cursor").Str != "" {
			err = errCannotTell
		}
		return id != "", cmp.Or(err, auditErr)
	})
	return id, err
}

// When writes the time of a scheduled post. A stored time keeps its offset and not its zone's name.
func When(at time.Time) string { return at.Format("Mon 2006-01-02 15:04 -07:00") }

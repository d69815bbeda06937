package outbox

import (
	"context"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// answerTime is how long a write may go unanswered before we go and look whether it happened.
const answerTime = 25 * time.Second

// sender carries out one approved plan.
type sender struct {
	box     *Box
	in      *team.Team
	plan    *Plan
	outcome *Outcome
}

func (s *sender) send(ctx context.Context) error {
	switch s.plan.Action {
	case ActionPost, ActionSchedule, ActionDraft:
		return s.messages(ctx)
	case ActionEdit, ActionDelete:
		return s.change(ctx)
	case ActionReact:
		return s.react(ctx)
	case ActionCreate:
		return s.create(ctx)
	case ActionCanvas, ActionList:
		return s.document(ctx)
	case ActionTool:
		return s.tool(ctx)
	}
	return s.mark(ctx)
}

// call makes a call whose effect people see.
func (s *sender) call(ctx context.Context, method string, args slack.Args) (gjson.Result, error) {
	answer, err := s.in.Slack.Call(slack.WaitUntil(ctx, time.Now().Add(answerTime)), method, args)
	if slack.Unknown(err) {
		err = uncertain{err}
	}
	return answer, err
}

// follow takes the first of the plan's routes that this login may use.
func (s *sender) follow(ctx context.Context) (answer gjson.Result, err error) {
	for _, route := range s.plan.Routes {
		if answer, err = s.call(ctx, route.Method, route.Args); !slack.Refused(err) {
			return answer, err
		}
	}
	return answer, withLoginHint(s.in, err)
}

// withLoginHint says which login would work, where Slack keeps a method from browser sessions.
func withLoginHint(in *team.Team, err error) error {
	if code := slack.Code(err); in.Account.Kind != account.Session || code != "not_allowed_token_type" && code != "unknown_method" {
		return err
	}
	return fault.From(err).Then("a browser session cannot do this here; sign in with `slackhand login --oauth`")
}

// verdict starts a failure with what a caller most needs to know: whether the write happened.
func verdict(outcome Outcome, plan *Plan, err error) (State, error) {
	done := max(len(outcome.Messages), len(outcome.Created))
	progress := fmt.Sprintf("%d of %d messages arrived", done, len(plan.Parts))
	switch {
	case err == nil:
		return Sent, nil
	case isUncertain(err) && done > 0:
		return Unknown, explained("unknown whether all was sent: "+progress+", and the next may have", err).Then("read the conversation before you send the rest")
	case isUncertain(err):
		return Unknown, explained("unknown whether it was sent", err).Then("look in Slack before you try again")
	case done > 0:
		return PartlySent, explained("partly sent: "+progress, err).Then("send the rest, from %q", excerpt(plan.Parts[min(done, len(plan.Parts)-1)].Markdown, 80))
	}
	return NotSent, explained("not sent", err)
}

// explained puts words before a failure's own, and keeps its code and next step.
func explained(words string, err error) *fault.Error {
	problem := *fault.From(err)
	problem.Message = words + ": " + problem.Message
	return &problem
}

// keep puts a message into the archive, and into the receipt if it is the first.
func (s *sender) keep(ctx context.Context, record message.Record) {
	s.link(record.TS, record.ThreadTS)
	_, err := s.in.Store(context.WithoutCancel(ctx), []message.Record{record}, s.in.Now())
	s.outcome.note("it could not be archived", err)
}

func (s *sender) link(ts, thread message.TS) {
	if s.outcome.TS == 0 {
		s.outcome.TS, s.outcome.Permalink = ts, message.Permalink(s.in.URL(), s.outcome.Channel, ts, thread)
	}
}

// refresh archives a message as it is now.
func (s *sender) refresh(ctx context.Context, ts message.TS) {
	record, err := s.in.Message(ctx, s.outcome.Channel, ts, s.plan.Thread)
	s.link(ts, s.plan.Thread)
	if err == nil {
		s.keep(ctx, record)
	}
	s.outcome.note("it could not be archived", err)
}

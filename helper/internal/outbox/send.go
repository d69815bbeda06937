package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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
	_, err := s.follow(ctx)
	return err
}

// uncertain marks the failure of a write that may have taken effect all the same.
type uncertain struct{ error }

func (u uncertain) Unwrap() error { return u.error }

func isUncertain(err error) bool {
	_, is := errors.AsType[uncertain](err)
	return is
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

// lookPauses are the waits before each look for a write whose answer was lost.
var lookPauses = []time.Duration{0, 200 * time.Millisecond, 800 * time.Millisecond}

// settle finds out what became of an uncertain write. It never repeats one.
func settle(failure error, happened func(context.Context) (bool, error)) error {
	const lookTime = 5 * time.Second
	if !isUncertain(failure) {
		return failure
	}
	// The caller's own time may be what has run out.
	ctx, cancel := context.WithTimeout(context.Background(), lookTime)
	defer cancel()
	for _, pause := range lookPauses {
		time.Sleep(pause)
		if found, err := happened(ctx); err != nil {
			return failure
		} else if found {
			return nil
		}
	}
	if errors.Is(failure, context.DeadlineExceeded) || errors.Is(failure, context.Canceled) {
		return failure // Slack may be working on it still
	}
	return fault.From(failure).Then("it is not in Slack, so it is safe to try again")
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
	record, err := fetch(ctx, s.in, s.outcome.Channel, ts, s.plan.Thread)
	if s.link(ts, s.plan.Thread); err == nil {
		s.keep(ctx, record)
	}
	s.outcome.note("it could not be archived", err)
}

// change edits or deletes a message, if that is still as the preview showed it.
func (s *sender) change(ctx context.Context) error {
	plan := s.plan
	changed := func(ctx context.Context) (bool, error) {
		record, err := fetch(ctx, s.in, plan.Channel, plan.Message, plan.Thread)
		if fault.Is(err, fault.NotFound) {
			return true, nil
		}
		return contentHash(record) != plan.Was, err
	}
	if differs, err := changed(ctx); err != nil {
		return err
	} else if differs {
		return fault.New(fault.Invalid, "the message has been changed or deleted since the preview").Then("read it again")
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

func (s *sender) react(ctx context.Context) error {
	_, err := s.follow(ctx)
	err = settle(err, func(ctx context.Context) (bool, error) {
		record, err := fetch(ctx, s.in, s.plan.Channel, s.plan.Message, s.plan.Thread)
		reacted := slices.ContainsFunc(gjson.Get(record.Raw, "reactions").Array(), func(reaction gjson.Result) bool {
			return reaction.Get("name").Str == s.plan.Source && strings.Contains(reaction.Get("users").Raw, `"`+s.plan.UserID+`"`)
		})
		return reacted == (s.plan.Routes[0].Method == "reactions.add"), err
	})
	if code := slack.Code(err); code == "already_reacted" || code == "no_reaction" {
		s.outcome.Notes, err = append(s.outcome.Notes, "it was so already"), nil
	}
	if err == nil {
		s.refresh(ctx, s.plan.Message)
	}
	return err
}

func (s *sender) create(ctx context.Context) error {
	if len(s.plan.Routes) > 0 {
		answer, err := s.follow(ctx)
		if err != nil {
			return err
		}
		s.joined(ctx, answer.Get("channel.id").Str)
	} else if err := s.open(ctx); err != nil {
		return err
	}
	s.outcome.Permalink = s.in.URL() + "/archives/" + s.outcome.Channel
	return nil
}

// open makes the DM of a plan that has none yet. Nobody sees one until it holds a message.
func (s *sender) open(ctx context.Context) error {
	if s.plan.Channel != "" {
		return nil
	}
	answer, err := s.in.Slack.Call(ctx, "conversations.open", slack.Args{"users": strings.Join(s.plan.People, ",")})
	if err == nil {
		s.joined(ctx, answer.Get("channel.id").Str)
	}
	return err
}

func (s *sender) joined(ctx context.Context, channel string) {
	s.outcome.Channel = channel
	_, err := s.in.Directory.Refresh(ctx, channel)
	s.outcome.note("its name may take a while to be found", cmp.Or(err, s.in.Directory.ExpireJoined(ctx)))
}

func (s *sender) tool(ctx context.Context) error {
	text, failed, err := s.in.Slack.HostedCall(ctx, s.plan.Tool, s.plan.Arguments)
	switch {
	case slack.Unknown(err):
		return uncertain{err}
	case err == nil && failed:
		return fault.New(fault.Invalid, "%s failed: %s", s.plan.Tool, text)
	}
	s.outcome.Report = text
	return err
}
